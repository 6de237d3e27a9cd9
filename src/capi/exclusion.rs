//! Leaving single timers out. One that is running is stopped as it was started.

use std::ffi::{c_char, c_void};

use super::convert::{self, Handled};
use crate::guard;
use crate::measure::{Timer, exclusion};

unsafe fn mark(handle: *mut c_void, excluded: bool) {
    // SAFETY: the interface's contract.
    if let Some(timer) = unsafe { Timer::from_handle(handle) } {
        guard::probe(|| exclusion::mark(timer, excluded));
    }
}

unsafe fn mark_matching(part: *const c_char, excluded: bool) {
    // SAFETY: the interface's contract.
    if let Some(part) = unsafe { convert::required(part, "a timer's name") } {
        guard::probe(|| exclusion::mark_matching(&String::from_utf8_lossy(part), excluded));
    }
}

/// Marks a timer, so that it does not run after Tau_enable_function_exclusion.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_exclude_function(handle: *mut c_void) {
    // SAFETY: the interface's contract.
    unsafe { mark(handle, true) }
}

/// Undoes Tau_exclude_function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_include_function(handle: *mut c_void) {
    // SAFETY: the interface's contract.
    unsafe { mark(handle, false) }
}

/// As Tau_exclude_function, for every timer whose name contains this text, later ones too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_exclude_function_by_name(part: *const c_char) {
    // SAFETY: the interface's contract.
    unsafe { mark_matching(part, true) }
}

/// Undoes Tau_exclude_function_by_name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_include_function_by_name(part: *const c_char) {
    // SAFETY: the interface's contract.
    unsafe { mark_matching(part, false) }
}

/// Marked timers, and those in the group TAU_EXCLUDE, no longer run.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_enable_function_exclusion() {
    guard::probe(|| exclusion::set_in_force(true));
}

/// Marked timers run again, and stay marked.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_disable_function_exclusion() {
    guard::probe(|| exclusion::set_in_force(false));
}

/// Timers in the group TAU_DEFAULT no longer run.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_exclude_default_group() {
    guard::probe(|| exclusion::set_default_group(true));
}

/// Undoes Tau_exclude_default_group.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_include_default_group() {
    guard::probe(|| exclusion::set_default_group(false));
}
