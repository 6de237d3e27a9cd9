//! Transfers whose requests are not complete yet, and the plans of persistent requests.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::{FxBuildHasher, FxHashMap};
use tau::facade::sync::Shared;
use tau::facade::sync::thread_identity;

use super::buffer::Buffer;
use super::checker::IS_CONCURRENT;
use super::fence::{self, Fence};
use super::report::Origin;
use super::snapshot::Snapshot;
use super::transfer::{self, Arrival, Transfer, Verdict};
use crate::library::Handle;

/// A buffer with more fragments gets one label for them all: Memcheck searches labels one by one.
const MOST_LABELS: u64 = 32;

/// MPI gives one handle to all requests that are complete at birth. The program may touch none of
/// their buffers until it has completed one of them, so they all end then.
static PENDING: Shared<FxHashMap<Handle, Vec<Pending>>> =
    Shared::new(FxHashMap::with_hasher(FxBuildHasher));
static PLANS: Shared<FxHashMap<Handle, Arc<Transfer>>> =
    Shared::new(FxHashMap::with_hasher(FxBuildHasher));

pub struct Pending {
    transfer: Arc<Transfer>,
    thread: usize,
    fence: Option<Fence>,
    snapshot: Option<Snapshot>,
}

pub fn keep_plan(request: Handle, transfer: Transfer) {
    PLANS.with(|plans| plans.insert(request, Arc::new(transfer)));
}

pub fn move_plan(from: Handle, to: Handle) {
    PLANS.with(|plans| plans.remove(&from).and_then(|plan| plans.insert(to, plan)));
}

pub fn plan(request: Handle) -> Option<Arc<Transfer>> {
    PLANS.with(|plans| plans.get(&request).cloned())
}

/// Starts to watch the buffers that passed their check.
pub fn watch(request: Handle, origin: Origin, transfer: Arc<Transfer>, verdict: Verdict) {
    let watches_sends = verdict.sends && !transfer.is_in_place;
    let watches_receives = verdict.receives && !transfer.receives.is_empty();
    let pending = Pending {
        thread: thread_identity(),
        snapshot: watches_sends
            .then(|| Snapshot::of(&transfer.sends))
            .flatten(),
        fence: watches_receives
            .then(|| fence_receives(origin, &transfer))
            .flatten(),
        transfer,
    };
    put(request, vec![pending]);
}

fn fence_receives(origin: Origin, transfer: &Transfer) -> Option<Fence> {
    let mut fence = Fence::around(transfer.checker, || {
        let mut regions = Vec::new();
        for buffer in &transfer.receives {
            buffer.for_each(|place| regions.push(place.fragment.region()));
        }
        regions
    })?;
    let origin = origin.to_string();
    for buffer in &transfer.receives {
        label(&mut fence, buffer, &origin);
    }
    Some(fence)
}

fn label(fence: &mut Fence, buffer: &Buffer, origin: &str) {
    if buffer.fragments() <= MOST_LABELS {
        return buffer.for_each(|place| {
            fence.label(
                place.fragment.region(),
                format!("pending {buffer}; {origin}; {place}"),
            );
        });
    }
    let (mut start, mut end) = (usize::MAX, 0);
    buffer.for_each(|place| {
        let region = place.fragment.region();
        (start, end) = (start.min(region.start), end.max(region.end));
    });
    let offset = buffer.offset_of(start);
    fence.label(
        start..end,
        format!("pending {buffer}; {origin}; all fragments (offset {offset})"),
    );
}

pub fn put(request: Handle, transfers: Vec<Pending>) {
    PENDING.with(|all| all.entry(request).or_default().extend(transfers));
}

pub fn take(request: Handle) -> Option<Vec<Pending>> {
    PENDING.with(|all| all.remove(&request))
}

/// For a request that the program frees, perhaps before it is complete.
pub fn abandon(request: Handle) {
    PLANS.with(|plans| plans.remove(&request));
    take(request)
        .into_iter()
        .flatten()
        .for_each(Pending::abandon);
}

pub fn abandon_all() {
    let all = PENDING.with(std::mem::take);
    all.into_values().flatten().for_each(Pending::abandon);
}

pub fn mend_fences() {
    if fence::any() {
        PENDING.with(|all| {
            all.values()
                .flatten()
                .flat_map(|transfer| &transfer.fence)
                .for_each(Fence::mend)
        });
    }
}

impl Pending {
    /// The call at `origin` has completed the request. `arrival` reads its status.
    pub fn complete(mut self, origin: Origin, arrival: impl FnOnce() -> Arrival) {
        self.fence = None;
        let is_sized = self.transfer.is_sized_by_status();
        self.transfer
            .define(if is_sized { arrival() } else { Arrival::All });
        // Another thread's send may share the handle, and be over and its buffer in use by now.
        if !IS_CONCURRENT.load(Relaxed) || self.thread == thread_identity() {
            self.check_unchanged(origin);
        }
    }

    pub fn abandon(mut self) {
        self.fence = None;
        self.transfer.define(Arrival::All);
    }

    fn check_unchanged(&self, origin: Origin) {
        let Some(snapshot) = &self.snapshot else {
            return;
        };
        let Transfer {
            checker,
            sends,
            function: poster,
            ..
        } = &*self.transfer;
        if let Some(fault) =
            transfer::first_fault(sends, &|region| checker.check_addressable(region))
        {
            fault.report(
                origin,
                &format!("was freed or received into while {poster} was pending"),
            );
        } else if let Some(fault) = snapshot.first_change(sends) {
            // So that Memcheck counts the error too, and prints the stack.
            let byte = fault.address..fault.address + 1;
            if let Some(mut fence) = Fence::around(*checker, || vec![byte.clone()]) {
                fence.label(
                    byte.clone(),
                    format!("send buffer changed while {poster} was pending"),
                );
                let _ = checker.check_addressable(byte);
            }
            fault.report(origin, &format!("was changed while {poster} was pending"));
        }
    }
}
