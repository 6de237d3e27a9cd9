//! Leaving single timers out. One that is running is stopped as it was started.

use std::ffi::{c_char, c_void};

use super::convert::{self, Handled};
use crate::measure::Timer;
use crate::measure::names::registry;
use crate::sys::guard;

unsafe fn mark(handle: *mut c_void, excluded: bool) {
    // SAFETY: the interface's contract.
    if let Some(timer) = unsafe { Timer::from_handle(handle) } {
        guard::probe(|| registry::with_exclusions(|rules| rules.mark(timer, excluded)));
    }
}

unsafe fn mark_matching(part: *const c_char, excluded: bool) {
    // SAFETY: the interface's contract.
    if let Some(part) = unsafe { convert::required(part, "a timer's name") } {
        guard::probe(|| {
            let part = String::from_utf8_lossy(part);
            registry::change_exclusions(|rules, all| rules.mark_matching(&part, excluded, all));
        });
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
    guard::probe(|| registry::change_exclusions(|rules, all| rules.set_in_force(true, all)));
}

/// Marked timers run again, and stay marked.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_disable_function_exclusion() {
    guard::probe(|| registry::change_exclusions(|rules, all| rules.set_in_force(false, all)));
}

/// Timers in the group TAU_DEFAULT no longer run.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_exclude_default_group() {
    guard::probe(|| registry::change_exclusions(|rules, all| rules.set_default_group(true, all)));
}

/// Undoes Tau_exclude_default_group.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_include_default_group() {
    guard::probe(|| registry::change_exclusions(|rules, all| rules.set_default_group(false, all)));
}
