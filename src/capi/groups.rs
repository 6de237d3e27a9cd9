//! Switching groups and instrumentation on and off. A timer that is running is stopped as it was
//! started, whatever is switched in between.

use std::ffi::c_char;

use super::{TauGroup_t, convert};
use crate::measure::names::groups;
use crate::sys::guard;

/// Lets timers run again, in the groups that are enabled.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_enable_instrumentation() {
    guard::probe(|| groups::set_instrumented(true));
}

/// No timer starts until Tau_enable_instrumentation.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_disable_instrumentation() {
    guard::probe(|| groups::set_instrumented(false));
}

/// Enables these groups. A timer runs if any of its groups is enabled.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_enable_group(group: TauGroup_t) {
    guard::probe(|| groups::enable(group));
}

/// Disables these groups.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_disable_group(group: TauGroup_t) {
    guard::probe(|| groups::disable(group));
}

/// Enables every group, and returns the groups now enabled.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_enable_all_groups() -> TauGroup_t {
    guard::probe(|| groups::enable(groups::ALL))
}

/// Disables every group, and returns the groups now enabled.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_disable_all_groups() -> TauGroup_t {
    guard::probe(|| groups::disable(groups::ALL))
}

/// Returns the group with this name, making it if it is new. 32 can be switched on their own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_get_profile_group(name: *const c_char) -> TauGroup_t {
    // SAFETY: the interface's contract.
    let name = unsafe { convert::required(name, "a group's name") };
    guard::probe(|| name.map_or(0, groups::named))
}

/// Enables the group with this name, and returns the groups now enabled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_enable_group_name(name: *const c_char) -> TauGroup_t {
    // SAFETY: the interface's contract.
    guard::probe(|| groups::enable(unsafe { Tau_get_profile_group(name) }))
}

/// Disables the group with this name, and returns the groups now enabled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_disable_group_name(name: *const c_char) -> TauGroup_t {
    // SAFETY: the interface's contract.
    guard::probe(|| groups::disable(unsafe { Tau_get_profile_group(name) }))
}
