//! Phases: timers to which everything that runs inside them is also charged.

use std::ffi::{c_char, c_void};
use std::ptr;

use super::{convert, timers};
use crate::measure::probe;
use crate::sys::guard;

/// Starts the phase with this name, making it if it is new.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_static_phase_start(name: *const c_char) {
    if name.is_null() {
        return convert::report_null("a phase's name");
    }
    // SAFETY: the interface's contract.
    unsafe { probe::start_named_phase(name) }
}

/// Stops the phase with this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_static_phase_stop(name: *const c_char) {
    // SAFETY: the interface's contract.
    unsafe { timers::Tau_stop(name) }
}

/// Returns `group` with TAU_PHASE added, or NULL if `*handle` is set already. Do not free it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_phase_enable_once(
    group: *const c_char,
    handle: *mut *mut c_void,
) -> *mut c_char {
    // SAFETY: the interface's contract.
    let (group, handle) = unsafe { (convert::bytes(group), handle.as_ref()) };
    if handle.is_some_and(|handle| !handle.is_null()) {
        return ptr::null_mut();
    }
    guard::probe(|| {
        let group = String::from_utf8_lossy(group.unwrap_or_default());
        convert::lasting(&format!("{group} | TAU_PHASE")).cast_mut()
    })
}

/// Returns `group` with TAU_PHASE added. Do not free it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_phase_enable(group: *const c_char) -> *mut c_char {
    // SAFETY: the interface's contract.
    unsafe { Tau_phase_enable_once(group, ptr::null_mut()) }
}
