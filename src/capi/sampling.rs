//! Turning the sampler on and off. While `TAU_SAMPLING` is off, these calls do nothing.

use std::ffi::c_int;

use crate::measure::threads;
use crate::sources::sampling;
use crate::sys::guard;
use crate::warn;

fn set_suspended(thread: Option<c_int>, is_suspended: bool) {
    guard::call(|| {
        threads::current_or_new();
        let numbered = |number: c_int| threads::numbered(number.try_into().ok()?);
        match thread
            .map(|number| numbered(number).ok_or(number))
            .transpose()
        {
            Ok(recorder) => sampling::set_suspended(recorder, is_suspended),
            Err(number) => warn!("there is no thread {number} to sample; the call is ignored"),
        }
    });
}

/// Takes no samples of that thread until Tau_sampling_resume.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_sampling_suspend(tid: c_int) {
    set_suspended(Some(tid), true);
}

/// Samples that thread again.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_sampling_resume(tid: c_int) {
    set_suspended(Some(tid), false);
}

/// As Tau_sampling_suspend, for the calling thread.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_sampling_timer_pause() {
    set_suspended(None, true);
}

/// As Tau_sampling_resume, for the calling thread.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_sampling_timer_resume() {
    set_suspended(None, false);
}

/// Begins to sample the calling thread, as its first timer would.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_sampling_init_if_necessary() {
    guard::call(|| _ = threads::current_or_new());
}

/// The same as Tau_sampling_init_if_necessary.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_sampling_defer_init() {
    Tau_sampling_init_if_necessary();
}

/// The same as Tau_sampling_suspend. The samples so far are kept.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_sampling_finalize_if_necessary(tid: c_int) {
    set_suspended(Some(tid), true);
}

/// Ends the sampling of all threads, for good. The samples so far are kept.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_sampling_stop_sampling() {
    guard::call(sampling::stop);
}

/// The same as Tau_sampling_stop_sampling.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_sampling_disable_signal() {
    guard::call(sampling::stop);
}
