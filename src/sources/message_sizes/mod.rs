//! Message sizes, under the event names that TAU's viewers know.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use rustc_hash::{FxBuildHasher, FxHashMap};
use tau_format::trace;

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
        probe::record(SENT.get(), message.bytes as f64);
        if settings::get().comm_matrix
            && message.peer >= 0
            && let Some(event) = sent_to(message.peer)
        {
            probe::record_in_context(event, message.bytes as f64);
        }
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

/// A cell of the communication matrix. Only the peers that a thread sends to take memory.
fn sent_to(peer: i32) -> Option<&'static Event> {
    thread_local! {
        /// With no destructor, so that it still works in the host's.
        static EVENTS: RefCell<ManuallyDrop<FxHashMap<i32, &'static Event>>> =
            const { RefCell::new(ManuallyDrop::new(FxHashMap::with_hasher(FxBuildHasher))) };
    }
    EVENTS.with(|events| {
        Some(
            *events
                .try_borrow_mut()
                .ok()?
                .entry(peer)
                .or_insert_with(|| {
                    let event =
                        event::register(format!("Message size sent to node {peer}").as_bytes());
                    event.set_flag(Event::ONLY_DEEP_CONTEXTS);
                    event
                }),
        )
    })
}
