//! Whether a thread is inside the profiler's cold code, where the host's signals and cancellation wait.
//!
//! A handler may call us, or leave by `siglongjmp`. Neither can happen while a lock is held or a
//! table is half changed, since all of that is done inside. Probes stay outside, as two system
//! calls would cost more than they do; `measure` has a guard of its own for them.

use std::cell::Cell;
use std::ffi::c_void;

use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};

use super::cancellation::{self, PutOff};
use super::masks;

/// A fault that is blocked kills without running the handler.
const FAULTS: u64 = masks::of(&[SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT]);

// ThreadSanitizer sees our calls of `memcpy`, but not our locks, and would report races.
crate::weak! {
    fn __tsan_ignore_thread_begin();
    fn __tsan_ignore_thread_end();
}

#[inline(never)]
fn tell_sanitizer(function: Option<extern "C" fn()>) {
    function.inspect(|function| function());
}

thread_local! {
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
    static PROGRAMS_MASK: Cell<u64> = const { Cell::new(0) };
}

/// Leaves on drop, unless the thread was inside already.
pub struct Inside(Option<PutOff>);

#[inline]
pub fn enter() -> Inside {
    Inside((!IS_INSIDE.get()).then(come_in))
}

/// libc is called only from inside: ThreadSanitizer runs the handlers that it has held back in such calls.
#[inline(never)]
fn come_in() -> PutOff {
    PROGRAMS_MASK.set(masks::add(masks::ALL & !FAULTS));
    tell_sanitizer(__tsan_ignore_thread_begin);
    IS_INSIDE.set(true);
    cancellation::put_off()
}

#[inline(never)]
fn leave(cancellation: PutOff) {
    extern "C" fn open_to_signals(_: *mut c_void) {
        IS_INSIDE.set(false);
        tell_sanitizer(__tsan_ignore_thread_end);
        masks::set(PROGRAMS_MASK.get());
    }

    cancellation.end_with(open_to_signals);
}

/// For a thread that is about to end the process, with a status that no signal is to change.
pub fn put_off_signals_for_good() {
    masks::add(masks::ALL & !FAULTS);
}

pub fn is_inside() -> bool {
    IS_INSIDE.get()
}

/// The signals that were blocked before the thread came inside, and will be when it leaves.
pub fn programs_mask() -> u64 {
    PROGRAMS_MASK.get()
}

pub fn set_programs_mask(mask: u64) {
    PROGRAMS_MASK.set(mask);
}

impl Drop for Inside {
    #[inline]
    fn drop(&mut self) {
        if let Some(cancellation) = self.0 {
            leave(cancellation);
        }
    }
}
