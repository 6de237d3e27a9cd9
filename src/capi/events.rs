//! User events and context events.

use std::ffi::{c_char, c_void};
use std::ptr;

use super::convert::{self, Handled};
use crate::measure::names::event;
use crate::measure::{Event, probe, threads};
use crate::sys::guard;

/// Returns the handle of the event with this name, making it if it is new.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_get_userevent(name: *const c_char) -> *mut c_void {
    let mut handle = ptr::null_mut();
    // SAFETY: the interface's contract.
    unsafe { Tau_register_event(&mut handle, name) };
    handle
}

/// As Tau_get_userevent, into `*handle`, unless that is set already. Threads may share the variable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_register_event(handle: *mut *mut c_void, name: *const c_char) {
    // SAFETY: the interface's contract.
    unsafe {
        convert::fill_once(handle, || {
            threads::register_if_main();
            let name = convert::required(name, "an event's name")?;
            let own = threads::current().and_then(|it| it.to_tidy(|session| session.event(name)));
            own.unwrap_or_else(|| guard::call(|| Some(event::register(name))))
        });
    }
}

/// The same as Tau_register_event: any event can be recorded with its context.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_get_context_userevent(handle: *mut *mut c_void, name: *const c_char) {
    // SAFETY: the interface's contract.
    unsafe { Tau_register_event(handle, name) }
}

/// Records a value. NaN and infinite ones are left out, with a message.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_userevent(handle: *mut c_void, value: f64) {
    // SAFETY: the interface's contract.
    if let Some(event) = unsafe { Event::from_handle(handle) } {
        probe::record(event, value);
    }
}

/// Records a value, and also in the row `event : outer => inner` of the running timers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_context_userevent(handle: *mut c_void, value: f64) {
    // SAFETY: the interface's contract.
    match unsafe { Event::from_handle(handle) } {
        Some(event) if event.has_flag(Event::NO_CONTEXT) => probe::record(event, value),
        Some(event) => probe::record_in_context(event, value),
        None => {}
    }
}

/// The event's values go into its own row only, until Tau_enable_context_event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_disable_context_event(handle: *mut c_void) {
    // SAFETY: the interface's contract.
    unsafe { disable(handle, Event::NO_CONTEXT) }
}

/// Undoes Tau_disable_context_event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_enable_context_event(handle: *mut c_void) {
    // SAFETY: the interface's contract.
    if let Some(event) = unsafe { Event::from_handle(handle) } {
        guard::probe(|| event.clear_flag(Event::NO_CONTEXT));
    }
}

unsafe fn trigger(name: *const c_char, value: f64, in_context: bool) {
    // SAFETY: the interface's contract.
    if let Some(name) = unsafe { convert::required(name, "an event's name") } {
        probe::with_session(|session| {
            (session.event(name)).inspect(|event| session.record_as(event, value, in_context));
        });
    }
}

/// As Tau_userevent, for the event with this name, which is made if it is new.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_trigger_userevent(name: *const c_char, value: f64) {
    // SAFETY: the interface's contract.
    unsafe { trigger(name, value, false) }
}

/// As Tau_context_userevent, for the event with this name, which is made if it is new.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_trigger_context_event(name: *const c_char, value: f64) {
    // SAFETY: the interface's contract.
    unsafe { trigger(name, value, true) }
}

/// Renames an event, with the values that it has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_set_event_name(handle: *mut c_void, name: *const c_char) {
    // SAFETY: the interface's contract.
    let given = unsafe {
        (
            Event::from_handle(handle),
            convert::required(name, "an event's name"),
        )
    };
    if let (Some(event), Some(name)) = given {
        guard::probe(|| event.rename(name));
    }
}

unsafe fn disable(handle: *mut c_void, statistic: u8) {
    // SAFETY: the interface's contract.
    if let Some(event) = unsafe { Event::from_handle(handle) } {
        guard::probe(|| event.set_flag(statistic));
    }
}

/// The event's minimum is written as 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_event_disable_min(handle: *mut c_void) {
    // SAFETY: the interface's contract.
    unsafe { disable(handle, Event::NO_MIN) }
}

/// The event's maximum is written as 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_event_disable_max(handle: *mut c_void) {
    // SAFETY: the interface's contract.
    unsafe { disable(handle, Event::NO_MAX) }
}

/// The event's mean is written as 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_event_disable_mean(handle: *mut c_void) {
    // SAFETY: the interface's contract.
    unsafe { disable(handle, Event::NO_MEAN) }
}

/// The event's sum of squares is written as 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_event_disable_stddev(handle: *mut c_void) {
    // SAFETY: the interface's contract.
    unsafe { disable(handle, Event::NO_DEVIATION) }
}
