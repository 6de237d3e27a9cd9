//! Where rings change hands: from the pool to a thread, to the writer's care, and back.

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::ring::Ring;
use crate::sys::lock::Shared;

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

struct Pool {
    free: Vec<&'static Ring>,
    /// Those that the writer does not know of yet, oldest first.
    new: Vec<Lease>,
    retired: usize,
}

static POOL: Shared<Pool> = Shared::new(Pool {
    free: Vec::new(),
    new: Vec::new(),
    retired: 0,
});

static IS_CLOSED: AtomicBool = AtomicBool::new(false);
static LACKS_MEMORY: AtomicBool = AtomicBool::new(false);

/// The trace takes no more entries.
pub fn close() {
    IS_CLOSED.store(true, Relaxed);
}

pub fn is_closed() -> bool {
    IS_CLOSED.load(Relaxed)
}

/// Whether a thread has got no ring, so that the trace cannot be whole.
pub fn lacks_memory() -> bool {
    LACKS_MEMORY.load(Relaxed)
}

pub fn is_backed_up() -> bool {
    POOL.try_with(|pool| pool.free.is_empty() && pool.retired >= MOST_RETIRED) == Some(true)
}

/// `None` if this call has interrupted another.
pub fn lease(thread: u32, is_guest: bool) -> Option<io::Result<&'static Ring>> {
    POOL.try_with(|pool| {
        let ring = pool.free.pop().map_or_else(Ring::map, Ok);
        let ring = ring.inspect_err(|_| LACKS_MEMORY.store(true, Relaxed))?;
        ring.take_buffer();
        pool.new.push(Lease {
            ring,
            thread,
            is_guest,
        });
        Ok(ring)
    })
}

pub fn retire(ring: &'static Ring) {
    POOL.try_with(|pool| pool.retired += 1);
    ring.retire();
}

pub fn new_leases() -> Vec<Lease> {
    (POOL.try_with(|pool| std::mem::take(&mut pool.new))).unwrap_or_default()
}

/// For a ring that is retired and empty.
pub fn give_back(ring: &'static Ring) {
    ring.reset();
    POOL.try_with(|pool| {
        pool.retired = pool.retired.saturating_sub(1);
        pool.free.push(ring);
    });
}

pub fn restart_in_child() {
    IS_CLOSED.store(false, Relaxed);
    LACKS_MEMORY.store(false, Relaxed);
    POOL.try_with(|pool| {
        pool.new.clear();
        pool.retired = 0;
    });
}
