//! Work that is due at some time, on a thread that lives only while it does that work.
//!
//! The sampler's watcher keeps the time and starts the thread, so a process that ends before the
//! alarm pays nothing. The thread is a `BareThread` with `thread_storage`.

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};
use std::time::Duration;

use super::bare_thread::BareThread;
use super::callbacks::CALLBACKS;
use super::lock::Backoff;
use super::stack::Stack;
use super::{descriptors, guard, message, panics, thread_storage};

const NEVER: u64 = u64::MAX;
/// Above the count of those that `hold` it.
const STARTING: u32 = 1 << 31;

/// In nanoseconds of the monotonic clock.
static DUE_AT: AtomicU64 = AtomicU64::new(NEVER);
static HAS_OWN_THREAD: AtomicBool = AtomicBool::new(false);
static IS_OFF: AtomicBool = AtomicBool::new(false);
static HOLDS: AtomicU32 = AtomicU32::new(0);
static THREAD: BareThread = BareThread::new();
/// Each thread goes on with those of the last.
static STORAGE: AtomicUsize = AtomicUsize::new(0);
static STACK_TOP: AtomicUsize = AtomicUsize::new(0);

/// An earlier time that has been set stands.
pub fn set(due_at: u64) {
    DUE_AT.fetch_min(due_at, Relaxed);
}

/// Until then the watcher leaves it alone, and it is for another thread to `take_if_due`.
pub fn use_own_thread() {
    HAS_OWN_THREAD.store(true, Relaxed);
}

/// For good, and for the children of a fork too.
pub fn turn_off() {
    IS_OFF.store(true, Relaxed);
}

pub fn is_off() -> bool {
    IS_OFF.load(Relaxed)
}

/// When to `ring`.
pub fn due_at() -> Option<u64> {
    Some(DUE_AT.load(Relaxed))
        .filter(|&at| at != NEVER && !is_off() && HAS_OWN_THREAD.load(Relaxed))
}

/// Whether it was due. It is then no longer set.
pub fn take_if_due(now: u64) -> bool {
    let take = |at| (at <= now).then_some(NEVER);
    !is_off() && DUE_AT.fetch_update(Relaxed, Relaxed, take).is_ok()
}

/// Starts the thread, unless it cannot be started just now. It makes system calls only.
pub fn ring(now: u64) {
    const RETRY_NANOS: u64 = 1_000_000_000;
    if THREAD.is_living() || (HOLDS.compare_exchange(0, STARTING, AcqRel, Acquire)).is_err() {
        return;
    }
    let once = |place: &AtomicUsize, make: fn() -> Option<usize>| match place.load(Relaxed) {
        0 => make().inspect(|&made| place.store(made, Relaxed)),
        known => Some(known),
    };
    let start = || {
        let storage = once(&STORAGE, thread_storage::make)?;
        let top = once(&STACK_TOP, || Some(Stack::for_work()?.into_top()))?;
        let top = std::ptr::with_exposed_provenance_mut(top);
        // SAFETY: both last, and the thread that had them has ended.
        unsafe { THREAD.start_with_storage(run, std::ptr::null_mut(), top, Some(storage)) }
            .then_some(())
    };
    if take_if_due(now) && start().is_none() {
        set(now + RETRY_NANOS);
    }
    HOLDS.fetch_sub(STARTING, Release);
}

extern "C" fn run(_: *mut c_void) -> c_int {
    #[inline(never)]
    fn work() -> Option<()> {
        // SAFETY: this is that thread.
        let files = unsafe {
            thread_storage::settle_in();
            THREAD.settle_in()?
        };
        descriptors::note_own_table(files);
        message::note_lack_of_stderr();
        guard::call(CALLBACKS.alarm_rings);
        Some(())
    }

    panics::catch(work);
    0
}

/// No thread starts until `release`, and the kernel counts one that has.
pub fn hold() {
    HOLDS.fetch_add(1, AcqRel);
    let mut backoff = Backoff::at_most(Duration::from_secs(1));
    while HOLDS.load(Acquire) & STARTING != 0 && backoff.wait() {}
}

/// The thread should then leave the rest of its work to the next.
pub fn is_held() -> bool {
    HOLDS.load(Relaxed) & !STARTING != 0
}

pub fn release() {
    HOLDS.fetch_sub(1, Release);
}

/// Waits for the thread, if there is one, to finish the step that it is at.
pub fn join() {
    hold();
    THREAD.join_fully();
    release();
}

/// The same, but not for a file system that has stalled.
pub fn join_briefly() {
    let mut backoff = Backoff::at_most(Duration::from_secs(1));
    while THREAD.is_living() && backoff.wait() {}
}

/// The parent's thread may have been using its variables.
pub fn restart_in_child() {
    THREAD.forget();
    STORAGE.store(0, Relaxed);
    HOLDS.store(0, Relaxed);
    DUE_AT.store(NEVER, Relaxed);
}
