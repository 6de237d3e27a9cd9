//! Where rings change hands: from the pool to a thread, to the writer's care, and back.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crossbeam_queue::SegQueue;

use super::ring::Ring;
use crate::sys::cell::Ref;

/// A new thread waits while this many rings of ended threads are still to be written.
const MOST_RETIRED: usize = 16;

/// A ring, and whose file it goes to.
#[derive(Clone, Copy)]
pub struct Lease {
    pub ring: &'static Ring,
    pub thread: u32,
    /// Other threads fill it, with events that they record for this one.
    pub is_guest: bool,
}

/// Its queues are used only from `inside`, so no signal handler finds one half changed.
pub struct Pool {
    free: SegQueue<&'static Ring>,
    /// Those that the writer does not know of yet.
    new: SegQueue<Lease>,
    retired: AtomicUsize,
    is_closed: AtomicBool,
    lacks_memory: AtomicBool,
}

static FIRST: Pool = Pool::new();
static CURRENT: Ref<Pool> = Ref::new(&FIRST);

pub fn get() -> &'static Pool {
    CURRENT.get()
}

/// Another thread may have been in the middle of the old one.
pub fn restart_in_child() {
    CURRENT.set(Box::leak(Box::new(Pool::new())));
}

impl Pool {
    const fn new() -> Self {
        Self {
            free: SegQueue::new(),
            new: SegQueue::new(),
            retired: AtomicUsize::new(0),
            is_closed: AtomicBool::new(false),
            lacks_memory: AtomicBool::new(false),
        }
    }

    /// The trace takes no more entries.
    pub fn close(&self) {
        self.is_closed.store(true, Relaxed);
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Relaxed)
    }

    /// Whether a thread has got no ring, so that the trace cannot be whole.
    pub fn lacks_memory(&self) -> bool {
        self.lacks_memory.load(Relaxed)
    }

    pub fn is_backed_up(&self) -> bool {
        self.free.is_empty() && self.retired.load(Relaxed) >= MOST_RETIRED
    }

    pub fn lease(&self, thread: u32, is_guest: bool) -> Option<&'static Ring> {
        let Some(ring) = self.free.pop().or_else(Ring::map) else {
            self.lacks_memory.store(true, Relaxed);
            return None;
        };
        ring.take_buffer();
        self.new.push(Lease {
            ring,
            thread,
            is_guest,
        });
        Some(ring)
    }

    pub fn retire(&self, ring: &'static Ring) {
        self.retired.fetch_add(1, Relaxed);
        ring.retire();
    }

    /// The oldest lease that the writer has not taken.
    pub fn new_lease(&self) -> Option<Lease> {
        self.new.pop()
    }

    /// For a ring that is retired and empty.
    pub fn give_back(&self, ring: &'static Ring) {
        ring.reset();
        self.free.push(ring);
        self.retired.fetch_sub(1, Relaxed);
    }
}
