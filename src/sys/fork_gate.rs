//! Which thread is forking. Meanwhile the others take no lock, unless they already hold one.
//!
//! Unlike held locks, this can be passed by a thread that the fork is waiting for.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use super::host;

/// A serial number, above the kernel's number for the thread.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Fork(u64);

const NONE: Fork = Fork(0);

static CLOSED_FOR: AtomicU64 = AtomicU64::new(NONE.0);

thread_local! {
    /// How many forks are under way, since a signal handler may make one within another, and the first.
    static OWN: Cell<(u32, Fork)> = const { Cell::new((0, NONE)) };
    /// With how many more times it may find the gate open.
    static PASSED: Cell<(Fork, u32)> = const { Cell::new((NONE, 0)) };
}

impl Fork {
    fn new() -> Self {
        static SERIAL: AtomicU32 = AtomicU32::new(0);
        Self(u64::from(SERIAL.fetch_add(1, Relaxed)) << 32 | host::thread_id())
    }

    pub(super) fn thread(self) -> u32 {
        self.0 as u32
    }

    /// Lets the calling thread through, for a call or two: what it has in use when the fork goes on is
    /// lost to the child.
    pub(super) fn pass(self) {
        const LOOKS: u32 = 500;
        PASSED.set((self, LOOKS));
    }

    fn is_passed(self) -> bool {
        let (fork, looks) = PASSED.get();
        PASSED.set((fork, looks.saturating_sub(1)));
        fork == self && looks > 0
    }

    /// Lets every thread through.
    pub(super) fn end(self) {
        _ = CLOSED_FOR.compare_exchange(self.0, NONE.0, Relaxed, Relaxed);
    }
}

/// The fork that the calling thread has to wait for.
#[inline]
pub(super) fn obstacle() -> Option<Fork> {
    Some(Fork(CLOSED_FOR.load(Relaxed))).filter(|&it| it != NONE && !is_own() && !it.is_passed())
}

/// Whether the calling thread is forking.
pub(super) fn is_own() -> bool {
    OWN.get().0 > 0
}

/// The caller holds every lock.
pub(super) fn close() {
    let (forks, mut first) = OWN.get();
    if forks == 0 {
        first = Fork::new();
        CLOSED_FOR.store(first.0, Relaxed);
    }
    OWN.set((forks + 1, first));
}

/// Undoes the calling thread's last `close`, if there is one. In the child, all are void.
pub(super) fn open() {
    let (forks, mut first) = OWN.get();
    if is_in_child() {
        CLOSED_FOR.store(NONE.0, Relaxed);
        first = Fork::new();
    } else if forks == 1 {
        first.end();
    }
    OWN.set((forks.saturating_sub(1), first));
}

/// Whether this is the copy of a forking thread that was not alone, before its `open`.
pub fn is_in_child() -> bool {
    is_own() && OWN.get().1.thread() != host::thread_id() as u32
}
