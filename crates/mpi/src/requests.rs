//! The requests whose start or completion has something to record.

use std::ffi::c_int;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use tau::facade::guard;

use crate::abi::SUCCESS;
use crate::call::{Call, Word};
use crate::communicators::Communicator;
use crate::mpi::Handle;
use crate::point_to_point::{self, Outgoing};
use crate::shared_map::SharedMap;
use crate::status::{Status, Statuses};
use crate::{file_io, pmpi};

/// What a request's data is counted as.
pub enum Transfer {
    /// Counted at each start.
    Send(Box<Outgoing>),
    Receive(Communicator),
    FileRead {
        most_bytes: u64,
    },
}

/// It is dropped when its request is freed, by completing or by `MPI_Request_free`.
pub struct Pending {
    transfer: Transfer,
    /// False for a persistent request between its runs.
    is_active: bool,
}

static PENDING: SharedMap<Handle, Pending> = SharedMap::new();
/// The size of the map, so that a wait for nothing of ours takes no lock.
static COUNT: AtomicUsize = AtomicUsize::new(0);

impl Pending {
    pub fn new(transfer: Transfer, is_persistent: bool) -> Self {
        Self {
            transfer,
            is_active: !is_persistent,
        }
    }

    /// Files it under the request that the call, which succeeded, returned in its last argument.
    #[inline(always)]
    pub fn file(self, call: &Call) {
        // SAFETY: MPI has stored a request there.
        put(unsafe { call.mpi.handle_at(call.last_argument(), 0) }, self);
    }

    /// A persistent request has been started.
    fn started(&mut self, call: &Call) {
        self.is_active = true;
        if let Transfer::Send(outgoing) = &self.transfer {
            outgoing.record(call);
        }
    }

    /// The operation is over. It has no status if it failed.
    #[inline(always)]
    pub fn finished(&mut self, call: &Call, status: Option<Status>) {
        if !std::mem::take(&mut self.is_active) {
            return;
        }
        match (&self.transfer, status) {
            (Transfer::Receive(comm), Some(status)) => {
                point_to_point::record_awaited(call.mpi, comm, status);
            }
            (&Transfer::FileRead { most_bytes }, Some(status)) => {
                file_io::record_read(status.bytes.min(most_bytes));
            }
            _ => {}
        }
    }
}

#[inline]
pub fn any() -> bool {
    COUNT.load(Relaxed) != 0
}

/// Live requests share a handle only if MPI finished them at once, so the newest is enough.
#[inline(always)]
pub fn put(request: Handle, pending: Pending) {
    let mut all = PENDING.lock();
    let earlier = all.insert(request, pending);
    COUNT.store(all.len(), Relaxed);
    drop(all);
    drop(earlier);
}

/// Removes each of these requests that is known, and hands it to `keep`, which must not call MPI.
#[inline(always)]
pub fn take_each<T>(requests: impl Iterator<Item = (T, Handle)>, mut keep: impl FnMut(T, Pending)) {
    let mut all = PENDING.lock();
    for (label, request) in requests {
        if let Some(pending) = all.remove(&request) {
            keep(label, pending);
        }
    }
    COUNT.store(all.len(), Relaxed);
}

pub fn take(request: Handle) -> Option<Pending> {
    let mut found = None;
    take_each([((), request)].into_iter(), |(), pending| {
        found = Some(pending)
    });
    found
}

pub fn start(call: &mut Call) -> c_int {
    let [request] = call.arguments(0);
    start_array(call, 1, request)
}

pub fn start_all(call: &mut Call) -> c_int {
    let [count, requests] = call.arguments(0);
    start_array(call, count.int(), requests)
}

fn start_array(call: &mut Call, count: c_int, requests: Word) -> c_int {
    if !any() || count <= 0 || requests.is_null() {
        return call.forward();
    }
    let mpi = call.mpi;
    // SAFETY: the array has `count` requests.
    let handle = |index| unsafe { mpi.handle_at(requests, index) };
    // Open MPI may replace a request that it starts, so each is filed anew afterwards.
    let mut starting = smallvec::SmallVec::<[_; 4]>::new();
    guard::probe(|| {
        let all = (0..count as usize).map(|index| (index, handle(index)));
        take_each(all, |index, pending| starting.push((index, pending)));
    });
    let code = call.forward();
    guard::probe(|| {
        for (index, mut pending) in starting {
            if code == SUCCESS {
                pending.started(call);
            }
            put(handle(index), pending);
        }
    });
    code
}

/// A receive that is freed counts if its message has arrived by now.
pub fn free(call: &mut Call) -> c_int {
    let [request] = call.arguments(0);
    if any() && !request.is_null() {
        // SAFETY: the argument points to a request.
        let request = unsafe { call.mpi.handle_at(request, 0) };
        guard::probe(|| {
            if let Some(mut pending) = take(request)
                && pending.is_active
                && let Some(status) = peek(call, request)
            {
                pending.finished(call, Some(status));
            }
        });
    }
    call.forward()
}

fn peek(call: &Call, request: Handle) -> Option<Status> {
    let mut status = Statuses::new(call.mpi, Word(call.mpi.abi.status_ignore), 1);
    let mut is_complete: c_int = 0;
    // SAFETY: the request is live, and the status is read only once MPI has filled it in.
    unsafe {
        let code = pmpi!(Request_get_status(
            request,
            &raw mut is_complete,
            status.address()
        ));
        (code == SUCCESS && is_complete != 0).then(|| status.get(0))
    }
}
