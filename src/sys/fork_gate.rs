//! Which thread is forking. Meanwhile the others take no lock, unless they already hold one.
//!
//! Unlike holding the locks, this can be undone by a thread that the fork is waiting for.

use std::cell::Cell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::host;

/// The kernel's number for it, or zero.
static FORKER: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// How many forks are under way, since a signal handler may make one within another, and the
    /// thread's number before the first.
    static FORKS: Cell<(u32, u32)> = const { Cell::new((0, 0)) };
}

pub(super) fn forker() -> Option<u32> {
    Some(FORKER.load(Relaxed)).filter(|&thread| thread != 0)
}

/// Whether the calling thread is forking.
pub(super) fn is_own() -> bool {
    FORKS.get().0 > 0
}

/// To the calling thread.
#[inline]
pub(super) fn is_closed() -> bool {
    forker().is_some() && !is_own()
}

/// The caller holds every lock.
pub(super) fn close() {
    let (forks, mut thread) = FORKS.get();
    if forks == 0 {
        thread = host::thread_id() as u32;
        FORKER.store(thread, Relaxed);
    }
    FORKS.set((forks + 1, thread));
}

/// Undoes the calling thread's last `close`, if there is one.
pub(super) fn open() {
    let (forks, thread) = FORKS.get();
    // Another thread may have forced the gate, and closed it for a fork of its own.
    match forks {
        1 if is_in_child() => FORKER.store(0, Relaxed),
        1 => force_open(thread),
        _ => {}
    }
    FORKS.set((forks.saturating_sub(1), thread));
}

pub(super) fn force_open(forker: u32) {
    _ = FORKER.compare_exchange(forker, 0, Relaxed, Relaxed);
}

/// Whether this is the copy of a forking thread that was not alone.
pub fn is_in_child() -> bool {
    is_own() && FORKS.get().1 != host::thread_id() as u32
}
