//! Asking which timers are running.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use super::convert;
use crate::measure::{Path, Timer, probe, tasks};
use crate::sys::guard;

fn handle(stack: Option<&'static Path>) -> *mut c_void {
    stack.map_or(ptr::null(), ptr::from_ref).cast_mut().cast()
}

/// The stack below the call, and its timer.
unsafe fn split(call: *mut c_void) -> Option<(&'static Path, &'static Timer)> {
    // SAFETY: the interface's contract: it came from `handle`, and paths are never freed.
    unsafe { call.cast::<Path>().as_ref() }?.split_last()
}

fn name(timer: Option<&Timer>) -> *const c_char {
    guard::probe(|| timer.map_or(ptr::null(), |timer| convert::lasting(timer.label().name())))
}

/// Returns the calling thread's innermost running call. It stays valid after the call has ended.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_query_current_event() -> *mut c_void {
    handle(probe::with_session(|session| session.running_path()))
}

/// Returns the call that this one was made in. Returns NULL for the root's, and for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_query_parent_event(call: *mut c_void) -> *mut c_void {
    // SAFETY: the interface's contract.
    let below = unsafe { split(call) }.map(|(below, _)| below);
    handle(below.filter(|below| below.length() > 0))
}

/// Returns the name of a call's timer, without its type; NULL for NULL. The string lasts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_query_event_name(call: *mut c_void) -> *const c_char {
    // SAFETY: the interface's contract.
    name(unsafe { split(call) }.map(|(_, timer)| timer))
}

/// Returns the name of the innermost timer of a task, or of the calling thread given its number.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_get_current_timer_name(task: c_int) -> *const c_char {
    name(tasks::with_session(task, |session| {
        session.running().next_back()
    }))
}

/// Returns how many timers are running on a task or the calling thread, besides the root.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_get_current_stack_depth(task: c_int) -> c_int {
    tasks::with_session(task, |session| session.running().count() as c_int - 1)
}
