//! Message sizes, under the event names that TAU's viewers know.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use rustc_hash::{FxBuildHasher, FxHashMap};
use tau_format::names::mpi;
use tau_format::trace::{self, Collective, Request, Volume};

use crate::measure::names::event::{self, BuiltIn};
use crate::measure::{Event, probe, threads};
use crate::settings;
use crate::sys::guard;

pub static BROADCAST: BuiltIn = BuiltIn::new("Message size for broadcast");
pub static REDUCE: BuiltIn = BuiltIn::new("Message size for reduce");
pub static ALL_TO_ALL: BuiltIn = BuiltIn::new("Message size for all-to-all");
pub static SCATTER: BuiltIn = BuiltIn::new("Message size for scatter");
pub static GATHER: BuiltIn = BuiltIn::new("Message size for gather");
pub static ALL_REDUCE: BuiltIn = BuiltIn::new("Message size for all-reduce");
pub static ALL_GATHER: BuiltIn = BuiltIn::new("Message size for all-gather");
pub static REDUCE_SCATTER: BuiltIn = BuiltIn::new("Message size for reduce-scatter");
pub static SCAN: BuiltIn = BuiltIn::new("Message size for scan");

static SENT: BuiltIn = BuiltIn::new("Message size sent to all nodes");
static RECEIVED: BuiltIn = BuiltIn::new("Message size received from all nodes");

/// One point-to-point message.
#[derive(Clone, Copy)]
pub struct Message {
    /// The other side's node, which is its world rank. Negative if it has none.
    pub peer: i32,
    pub tag: i32,
    /// The same on both sides, and zero for the world.
    pub communicator: u32,
    pub bytes: u64,
    /// It is reported after the fact, and left when the innermost running timer started.
    pub is_late: bool,
}

impl Message {
    #[inline]
    fn for_trace(self) -> Option<trace::Message> {
        (settings::get().trace.is_on && self.peer >= 0).then_some(trace::Message {
            peer: self.peer,
            tag: self.tag,
            communicator: self.communicator,
            bytes: self.bytes,
        })
    }
}

/// Whether the MPI wrappers report point-to-point messages.
#[inline]
pub fn is_tracked() -> bool {
    settings::get().track_message
}

/// Whether a message's peer and communicator are of any use.
#[inline]
pub fn needs_peers() -> bool {
    settings::get().comm_matrix || settings::get().trace.is_on
}

pub fn trace_collective(collective: Collective, volume: Volume) {
    probe::with_session(|session| session.trace_collective(collective, volume));
}

pub fn trace_request(request: Request) {
    probe::with_session(|session| session.trace_request(request));
}

/// Records the size of a collective operation.
#[inline(always)]
pub fn collective(event: &BuiltIn, bytes: u64) {
    // Only the first use is guarded: a guard around it all would be a call of its own.
    if let Some(event) = guard::probe(|| Some(event.get())) {
        probe::record(event, bytes as f64);
    }
}

#[inline]
pub fn sent(message: Message) {
    guard::probe(|| {
        let traced = message.for_trace();
        if let Some(traced) = traced {
            probe::with_session(|session| session.trace_send(traced, message.is_late));
        }
        put(message.peer, message.bytes);
        if let Some(owner) = traced.and_then(|_| threads::current()) {
            owner.stop_backdating();
        }
    });
}

#[inline]
pub fn received(message: Message) {
    guard::probe(|| {
        if let Some(traced) = message.for_trace() {
            probe::with_session(|session| session.trace_receive(traced));
        }
        probe::record(RECEIVED.get(), message.bytes as f64);
    });
}

/// Bytes that leave for a node, which is negative if it is not known.
#[inline]
pub fn put(peer: i32, bytes: u64) {
    probe::record(SENT.get(), bytes as f64);
    record_in_matrix(false, peer, bytes);
}

/// Bytes that this rank reads from the memory of another.
pub fn fetched(peer: i32, bytes: u64) {
    probe::record(RECEIVED.get(), bytes as f64);
    record_in_matrix(true, peer, bytes);
}

#[inline(always)]
fn record_in_matrix(is_fetched: bool, peer: i32, bytes: u64) {
    if peer >= 0
        && settings::get().comm_matrix
        && let Some(event) = cell(is_fetched, peer)
    {
        probe::record_in_context(event, bytes as f64);
    }
}

/// Only the peers that a thread deals with take memory.
fn cell(is_fetched: bool, peer: i32) -> Option<&'static Event> {
    type Cells = FxHashMap<(bool, i32), &'static Event>;
    thread_local! {
        /// With no destructor, so that it still works in the host's.
        static CELLS: RefCell<ManuallyDrop<Cells>> =
            const { RefCell::new(ManuallyDrop::new(FxHashMap::with_hasher(FxBuildHasher))) };
    }
    let new = || {
        let way = if is_fetched {
            mpi::FETCHED_FROM
        } else {
            mpi::SENT_TO
        };
        let event = event::register(format!("{way}{peer}").as_bytes());
        event.set_flag(Event::ONLY_DEEP_CONTEXTS);
        event
    };
    CELLS.with(|cells| {
        Some(
            *cells
                .try_borrow_mut()
                .ok()?
                .entry((is_fetched, peer))
                .or_insert_with(new),
        )
    })
}
