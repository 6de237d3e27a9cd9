//! The probes, for the calling thread: the quick path inline, and the general path behind it.
//!
//! None of them panics, or changes `errno` or the floating-point environment. The general paths
//! are `extern "C"` so that the quick ones can jump to them, and need no landing pad.

use std::ffi::{CStr, c_char};

use super::{Declined, Probe};
use crate::measure::{Event, Owner, Session, Timer, threads};
use crate::sys::guard;

/// Returns if the step gives `Some`. A closure in its place would not always be inlined.
macro_rules! done_if {
    (|$probe:ident| $step:expr) => {
        if let Some($probe) = Probe::on_this_thread()
            && $step.is_some()
        {
            return;
        }
    };
}

/// Runs `work` on the calling thread's recorder, which is made if this is the thread's first
/// probe. The default result is returned if the call interrupted another, or failed.
#[inline(always)]
pub fn with_session<R: Default>(work: impl FnOnce(&mut Session) -> R) -> R {
    guard::probe(|| threads::current_or_new()?.with_session(work)).unwrap_or_default()
}

#[inline(always)]
pub fn start(timer: &'static Timer) {
    start_or(timer, move || Some(timer), move || start_again(timer));
}

/// Starts the timer that a handle points to if all is as usual; else calls `otherwise`. Only
/// `checked` follows a handle that the thread does not know.
#[inline(always)]
pub fn start_or(
    handle: *const Timer,
    checked: impl FnOnce() -> Option<&'static Timer>,
    otherwise: impl FnOnce(),
) {
    done_if!(|probe| probe.start::<false>(handle, checked, Timer::runs));
    otherwise();
}

/// For a start that `start_or` has declined.
#[cold]
#[inline(never)]
pub extern "C" fn start_again(timer: &'static Timer) {
    done_if!(|probe| probe.start_again(timer));
    start_in_full(timer);
}

#[inline(never)]
extern "C" fn start_in_full(timer: &'static Timer) {
    with_session(|session| session.start(timer));
}

#[cold]
#[inline(never)]
pub extern "C" fn start_phase(timer: &'static Timer) {
    with_session(|session| session.start_phase(timer));
}

#[inline(always)]
pub fn stop(timer: &'static Timer) {
    stop_or(timer, move || stop_in_full(timer));
}

/// Stops the timer if it is the innermost and all is as usual; else calls `otherwise`, without
/// having followed the pointer.
#[inline(always)]
pub fn stop_or(timer: *const Timer, otherwise: impl FnOnce()) {
    match Probe::on_this_thread().map(
        #[inline(always)]
        |probe| probe.stop::<false>(timer),
    ) {
        Some(Ok(())) => {}
        Some(Err(Declined::At(now))) => stop_innermost_at(now),
        _ => stop_traced_or(timer, otherwise),
    }
}

#[cold]
#[inline(never)]
extern "C" fn stop_traced_or<F: FnOnce()>(timer: *const Timer, otherwise: F) {
    match Probe::on_this_thread().map(|probe| probe.stop::<true>(timer)) {
        Some(Ok(())) => {}
        Some(Err(Declined::At(now))) => stop_innermost_at(now),
        _ => otherwise(),
    }
}

#[cold]
#[inline(never)]
extern "C" fn stop_in_full(timer: &'static Timer) {
    with_session(|session| session.stop(timer));
}

#[cold]
#[inline(never)]
extern "C" fn stop_innermost_at(now: u64) {
    with_session(|session| session.stop_innermost_at(now));
}

/// For a start that shares its reading of the clock with a stop. The general path reads it anew.
#[inline(always)]
pub fn start_at(owner: Owner, timer: &'static Timer, now: u64) {
    let start = |probe: Probe| probe.start_by::<false>(timer, || Some(timer), Timer::runs, || now);
    if Probe::of(owner).and_then(start).is_none() {
        start_again(timer);
    }
}

/// Stops a timer of ours, unless the program has stopped it with all others.
#[inline(always)]
pub fn stop_if_running(timer: &'static Timer) {
    stop_or(timer, move || stop_if_running_in_full(timer, 0));
}

/// As `stop_if_running`, at a moment that has passed.
#[inline(always)]
pub fn stop_at(owner: Owner, timer: &'static Timer, then: u64) {
    match Probe::of(owner).map(|probe| probe.stop_by::<false>(timer, || then)) {
        Some(Ok(())) => {}
        Some(Err(Declined::At(then))) => stop_innermost_at(then),
        _ => stop_if_running_in_full(timer, then),
    }
}

#[cold]
#[inline(never)]
extern "C" fn stop_if_running_in_full(timer: &'static Timer, then: u64) {
    with_session(|session| session.stop_if_running(timer, (then != 0).then_some(then)));
}

/// The timer that this thread last started by a name at about this address.
#[inline(always)]
pub fn guess_at(name: *const c_char) -> Option<&'static Timer> {
    threads::current()?.recorder().name_cache.entry(name).get()
}

/// The timer that this thread has last started and not stopped, or its root.
#[inline(always)]
pub fn innermost() -> Option<&'static Timer> {
    threads::current()?.recorder().stack.top().key.get().0
}

/// # Safety
/// `name` points to a string that ends in NUL.
#[inline(always)]
pub unsafe fn start_named(name: *const c_char) {
    match guess_at(name) {
        Some(timer) if timer.is_literally(name) => start(timer),
        // SAFETY: the caller vouches for the name.
        guess => unsafe { start_by_text(name, guess) },
    }
}

#[inline(never)]
unsafe extern "C" fn start_by_text(name: *const c_char, guess: Option<&'static Timer>) {
    // SAFETY: the caller vouches for the name.
    unsafe {
        match guess {
            Some(timer) if timer.is_called(name) => start(timer),
            _ => start_named_in_full(name, false),
        }
    }
}

/// # Safety
/// `name` points to a string that ends in NUL.
pub unsafe fn start_named_phase(name: *const c_char) {
    // SAFETY: the caller vouches for the name.
    unsafe {
        match guess_at(name) {
            Some(timer) if timer.is_literally(name) || timer.is_called(name) => start_phase(timer),
            _ => start_named_in_full(name, true),
        }
    }
}

#[inline(never)]
unsafe extern "C" fn start_named_in_full(name: *const c_char, phase: bool) {
    // SAFETY: the caller vouches for the name.
    let text = unsafe { CStr::from_ptr(name) }.to_bytes();
    with_session(|session| {
        session
            .start_named(text, name, phase)
            .inspect(|timer| timer.note_spelling(name));
    });
}

/// # Safety
/// `name` points to a string that ends in NUL.
#[inline(always)]
pub unsafe fn stop_named(name: *const c_char) {
    match innermost() {
        Some(timer) if timer.is_literally(name) => stop(timer),
        // SAFETY: the caller vouches for the name.
        guess => unsafe { stop_by_text(name, guess) },
    }
}

#[inline(never)]
unsafe extern "C" fn stop_by_text(name: *const c_char, guess: Option<&'static Timer>) {
    // SAFETY: the caller vouches for the name.
    unsafe {
        match guess {
            Some(timer) if timer.is_called(name) => stop(timer),
            _ => stop_named_in_full(name),
        }
    }
}

#[cold]
#[inline(never)]
unsafe extern "C" fn stop_named_in_full(name: *const c_char) {
    // SAFETY: the caller vouches for the name.
    let text = unsafe { CStr::from_ptr(name) }.to_bytes();
    with_session(|session| session.stop_named(text));
}

#[inline(always)]
pub fn record(event: &'static Event, value: f64) {
    let bits = value.to_bits();
    done_if!(|probe| probe.record::<false>(event, bits));
    record_in_full(event, bits);
}

#[cold]
#[inline(never)]
extern "C" fn record_in_full(event: &'static Event, bits: u64) {
    done_if!(|probe| probe.record::<true>(event, bits));
    with_session(|session| session.record(event, f64::from_bits(bits)));
}

#[inline(always)]
pub fn record_in_context(event: &'static Event, value: f64) {
    let bits = value.to_bits();
    done_if!(|probe| probe.record_in_context::<false>(event, bits));
    record_in_context_in_full(event, bits);
}

#[cold]
#[inline(never)]
extern "C" fn record_in_context_in_full(event: &'static Event, bits: u64) {
    done_if!(|probe| match probe.recall_context() {
        Some(()) => probe.record_in_context::<false>(event, bits),
        None => probe.record_in_context::<true>(event, bits),
    });
    with_session(|session| session.record_in_context(event, f64::from_bits(bits)));
}
