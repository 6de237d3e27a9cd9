//! The probes, for the calling thread: the quick path inline, and the general path behind it.
//!
//! None of them panics, or changes `errno` or the floating-point environment. The general paths
//! are `extern "C"` so that the quick ones can jump to them, and need no landing pad.

use std::ffi::{CStr, c_char};

use super::Declined;
use crate::measure::names::Description;
use crate::measure::{Event, Owner, Session, Timer, threads};
use crate::sys::{guard, host};

/// Runs `work` on the calling thread's recorder, which is made if this is the thread's first
/// probe. The default result is returned if the call interrupted another, or failed.
#[inline(always)]
pub fn with_session<R: Default>(work: impl FnOnce(&mut Session) -> R) -> R {
    guard::probe(|| {
        let session = threads::current_or_new().and_then(|owner| owner.enter());
        session
            .map(|mut session| work(&mut session))
            .unwrap_or_default()
    })
}

#[inline(always)]
pub fn start(timer: &'static Timer) {
    if let Some(owner) = threads::current()
        && owner.try_start::<false>(timer, timer.runs()).is_some()
    {
        return;
    }
    start_again(timer);
}

#[cold]
#[inline(never)]
pub extern "C" fn start_again(timer: &'static Timer) {
    let running = threads::current().filter(|_| timer.runs());
    if running
        .and_then(|owner| owner.try_start_again::<false>(timer))
        .is_none()
    {
        start_traced(timer);
    }
}

#[inline(never)]
extern "C" fn start_traced(timer: &'static Timer) {
    let runs = timer.runs();
    let started = threads::current().and_then(|owner| {
        (owner.try_start::<true>(timer, runs))
            .or_else(|| runs.then(|| owner.try_start_again::<true>(timer))?)
    });
    if started.is_none() {
        start_in_full(timer);
    }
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
    let Some(owner) = threads::current() else {
        return otherwise();
    };
    match owner.try_stop::<false>(timer) {
        Ok(()) => {}
        Err(Declined::At(now)) => stop_innermost_at(now),
        Err(Declined::Untouched) => stop_traced_or(timer, otherwise),
    }
}

#[cold]
#[inline(never)]
pub extern "C" fn stop_traced_or<F: FnOnce()>(timer: *const Timer, otherwise: F) {
    match threads::current().map(|owner| owner.try_stop::<true>(timer)) {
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
pub extern "C" fn stop_innermost_at(now: u64) {
    with_session(|session| session.stop_innermost_at(now));
}

/// # Safety
/// `name` points to a string that ends in NUL.
#[inline(always)]
pub unsafe fn start_named(name: *const c_char) {
    let guess = threads::current().and_then(|owner| owner.recorder.name_cache.entry(name).get());
    // SAFETY: the caller vouches for the name.
    unsafe {
        match guess {
            Some(timer) if host::same_text(name, timer.first_text()) => start(timer),
            _ => start_named_in_full(name),
        }
    }
}

#[inline(never)]
unsafe extern "C" fn start_named_in_full(name: *const c_char) {
    // SAFETY: the caller vouches for the name.
    let text = unsafe { CStr::from_ptr(name) }.to_bytes();
    with_session(|session| {
        let timer = session.timer(&Description::named(text));
        session.recorder.name_cache.entry(name).set(Some(timer));
        session.start(timer);
    });
}

/// # Safety
/// `name` points to a string that ends in NUL.
#[inline(always)]
pub unsafe fn stop_named(name: *const c_char) {
    // SAFETY: the caller vouches for the name.
    unsafe {
        match threads::current().and_then(|owner| owner.try_innermost::<false>()) {
            Some(timer) if host::same_text(name, timer.first_text()) => stop(timer),
            _ => stop_named_in_full(name),
        }
    }
}

#[inline(never)]
unsafe extern "C" fn stop_named_in_full(name: *const c_char) {
    if let Some(timer) = threads::current().and_then(|owner| owner.try_innermost::<true>())
        // SAFETY: the caller vouches for the name.
        && unsafe { host::same_text(name, timer.first_text()) }
    {
        return stop(timer);
    }
    // SAFETY: the caller vouches for the name.
    let text = unsafe { CStr::from_ptr(name) }.to_bytes();
    with_session(|session| session.stop_named(text));
}

#[inline(always)]
pub fn record(event: &'static Event, value: f64) {
    let bits = value.to_bits();
    if threads::current()
        .and_then(|owner| owner.try_record::<false>(event, bits))
        .is_none()
    {
        record_in_full(event, bits);
    }
}

#[cold]
#[inline(never)]
extern "C" fn record_in_full(event: &'static Event, bits: u64) {
    if (threads::current().and_then(|owner| owner.try_record::<true>(event, bits))).is_none() {
        with_session(|session| session.record(event, f64::from_bits(bits)));
    }
}

#[inline(always)]
pub fn record_in_context(event: &'static Event, value: f64) {
    let bits = value.to_bits();
    if (threads::current().and_then(|owner| owner.try_record_in_context::<false>(event, bits)))
        .is_none()
    {
        record_in_context_in_full(event, bits);
    }
}

#[cold]
#[inline(never)]
extern "C" fn record_in_context_in_full(event: &'static Event, bits: u64) {
    let quickly = |owner: Owner| match owner.try_recall_context() {
        Some(()) => owner.try_record_in_context::<false>(event, bits),
        None => owner.try_record_in_context::<true>(event, bits),
    };
    if threads::current().and_then(quickly).is_none() {
        with_session(|session| session.record_in_context(event, f64::from_bits(bits)));
    }
}

/// For names that come with a length and may be padded with blanks, as Fortran's do.
impl Timer {
    #[inline(always)]
    fn is_spelt(&self, padded: &[u8]) -> bool {
        padded
            .strip_prefix(self.first_text().to_bytes())
            .is_some_and(|rest| {
                let (words, bytes) = rest.as_chunks();
                words.iter().all(|word| *word == [b' '; 8])
                    && bytes.iter().all(|&byte| byte == b' ')
            })
    }

    /// The timer that this thread last gave to `Session::remember_at`, if it is still so named.
    #[inline(always)]
    pub fn remembered_at(padded: &[u8]) -> Option<&'static Self> {
        let cache = &threads::current()?.recorder.name_cache;
        (cache.entry(padded.as_ptr().cast()).get()).filter(|timer| timer.is_spelt(padded))
    }

    #[inline(always)]
    pub fn innermost_if_named(padded: &[u8]) -> Option<&'static Self> {
        (threads::current()?.try_innermost::<false>()).filter(|timer| timer.is_spelt(padded))
    }
}
