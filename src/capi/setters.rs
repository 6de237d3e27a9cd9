//! Setting a timer's figures, for measurements that were made elsewhere.

use std::ffi::{c_int, c_long, c_void};
use std::slice;

use super::convert::{self, Handled};
use crate::measure::{Timer, tasks};
use crate::output::profile::{Figures, offsets};
use crate::sys::guard;
use crate::warn;

unsafe fn set(handle: *mut c_void, task: c_int, change: impl FnOnce(&mut Figures)) {
    guard::call(|| {
        // SAFETY: the interface's contract.
        let timer = unsafe { Timer::from_handle(handle) }?;
        let recorder = tasks::with_session(task, |session| {
            session.reserve_row(timer);
            Some(session.recorder())
        });
        recorder.map(|recorder| offsets::set(recorder, timer, change))
    });
}

fn store_count(place: &mut u64, count: c_long) {
    match u64::try_from(count) {
        Ok(count) => *place = count,
        Err(_) => warn!("a timer's calls cannot be set to {count}; the call is ignored"),
    }
}

unsafe fn store_values(place: &mut [f64], values: *const f64) {
    if values.is_null() {
        return convert::report_null("a timer's values");
    }
    // SAFETY: the interface's contract: there is one for each counter.
    let values = unsafe { slice::from_raw_parts(values, place.len()) };
    match values
        .iter()
        .find(|value| !(0.0..f64::INFINITY).contains(*value))
    {
        None => place.copy_from_slice(values),
        Some(value) => warn!("a timer's value cannot be set to {value}; the call is ignored"),
    }
}

/// Sets the calls in a timer's own row, on a task or the calling thread. Later calls add to them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_set_calls(handle: *mut c_void, calls: c_long, task: c_int) {
    // SAFETY: the interface's contract.
    unsafe { set(handle, task, |row| store_count(&mut row.calls, calls)) }
}

/// As Tau_set_calls, for the calls that the timer made.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_set_child_calls(handle: *mut c_void, calls: c_long, task: c_int) {
    // SAFETY: the interface's contract.
    unsafe { set(handle, task, |row| store_count(&mut row.child_calls, calls)) }
}

/// As Tau_set_calls, for the inclusive values, one for each counter. Times are microseconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_set_inclusive_values(
    handle: *mut c_void,
    values: *const f64,
    task: c_int,
) {
    // SAFETY: the interface's contract.
    unsafe { set(handle, task, |row| store_values(&mut row.inclusive, values)) }
}

/// As Tau_set_inclusive_values, for the exclusive ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_set_exclusive_values(
    handle: *mut c_void,
    values: *const f64,
    task: c_int,
) {
    // SAFETY: the interface's contract.
    unsafe { set(handle, task, |row| store_values(&mut row.exclusive, values)) }
}
