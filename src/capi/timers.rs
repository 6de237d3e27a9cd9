//! Making, starting and stopping timers.

use std::ffi::{c_char, c_int, c_long, c_void};
use std::ptr;

use super::TauGroup_t;
use super::convert::{self, Handled};
use crate::measure::names::{Description, registry};
use crate::measure::{Timer, probe};
use crate::output::profile;
use crate::sys::guard;

/// Returns the handle of the timer with this name and type, making it if it is new. `group` decides
/// when it runs; `group_name` is what its row shows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_get_profiler(
    name: *const c_char,
    type_name: *const c_char,
    group: TauGroup_t,
    group_name: *const c_char,
) -> *mut c_void {
    let mut handle = ptr::null_mut();
    // SAFETY: the interface's contract.
    unsafe { Tau_profile_c_timer(&mut handle, name, type_name, group, group_name) };
    handle
}

/// As Tau_get_profiler, into `*handle`, unless that is set already. Threads may share the variable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_profile_c_timer(
    handle: *mut *mut c_void,
    name: *const c_char,
    type_name: *const c_char,
    group: TauGroup_t,
    group_name: *const c_char,
) {
    // SAFETY: the interface's contract.
    unsafe {
        convert::fill_once(handle, || {
            convert::register(&convert::description(name, type_name, group, group_name)?)
        });
    }
}

/// As Tau_profile_c_timer, for the timer `name[iteration]`. It is a phase when started as one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_profile_dynamic_auto(
    iteration: c_int,
    handle: *mut *mut c_void,
    name: *const c_char,
    type_name: *const c_char,
    group: TauGroup_t,
    group_name: *const c_char,
    _is_phase: c_int,
) {
    // SAFETY: the interface's contract.
    unsafe {
        convert::fill_once(handle, || {
            let plain = convert::description(name, type_name, group, group_name)?;
            let name = &probe::numbered(plain.name, iteration);
            convert::register(&Description { name, ..plain })
        });
    }
}

/// Starts a timer on the calling thread; as a phase, if `phase` is not 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_start_timer(handle: *mut c_void, phase: c_int) {
    // SAFETY: the interface's contract.
    unsafe {
        match phase {
            0 => start_plainly(handle),
            _ => start_as_phase(handle),
        }
    }
}

#[inline(always)]
pub(crate) unsafe fn start_plainly(handle: *mut c_void) {
    // SAFETY: the interface's contract.
    unsafe {
        probe::start_or(
            handle.cast(),
            || Timer::behind(handle),
            || start_checked(handle),
        )
    }
}

#[cold]
#[inline(never)]
unsafe extern "C" fn start_checked(handle: *mut c_void) {
    // SAFETY: the interface's contract.
    if let Some(timer) = unsafe { Timer::from_handle(handle) } {
        probe::start_again(timer);
    }
}

#[cold]
#[inline(never)]
pub(crate) unsafe extern "C" fn start_as_phase(handle: *mut c_void) {
    // SAFETY: the interface's contract.
    if let Some(timer) = unsafe { Timer::from_handle(handle) } {
        probe::start_phase(timer);
    }
}

/// Stops a timer or a phase. Any that were started inside it are stopped too, with a message.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_stop_timer(handle: *mut c_void) {
    // SAFETY: the interface's contract.
    probe::stop_or(handle.cast(), move || unsafe { stop_checked(handle) });
}

#[cold]
#[inline(never)]
pub(crate) unsafe extern "C" fn stop_checked(handle: *mut c_void) {
    // SAFETY: the interface's contract.
    if let Some(timer) = unsafe { Timer::from_handle(handle) } {
        probe::with_session(|session| session.stop(timer));
    }
}

/// Stops the innermost running timer.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_global_stop() {
    probe::with_session(|session| session.stop_innermost());
}

/// Starts the timer with this name, making it in the group TAU_USER if it is new.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_start(name: *const c_char) {
    if name.is_null() {
        return convert::report_null("a timer's name");
    }
    // SAFETY: the interface's contract.
    unsafe { probe::start_named(name) }
}

/// Stops the timer with this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_stop(name: *const c_char) {
    if name.is_null() {
        return convert::report_null("a timer's name");
    }
    // SAFETY: the interface's contract.
    unsafe { probe::stop_named(name) }
}

/// Starts the timer or phase `name[0]`, and the next time on this thread `name[1]`. The count is
/// kept by name, so `counter` is not used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_dynamic_start(
    name: *const c_char,
    _counter: *mut c_void,
    is_phase: c_int,
) {
    // SAFETY: the interface's contract.
    if let Some(name) = unsafe { convert::required(name, "a timer's name") } {
        probe::with_session(|session| session.start_dynamic(name, is_phase != 0));
    }
}

/// Stops what Tau_dynamic_start last started under this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_dynamic_stop(
    name: *const c_char,
    _counter: *mut c_void,
    _is_phase: c_int,
) {
    // SAFETY: the interface's contract.
    if let Some(name) = unsafe { convert::required(name, "a timer's name") } {
        probe::with_session(|session| session.stop_dynamic(name));
    }
}

/// Tau_dynamic_start, with the arguments that it has in today's TAU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_start_numbered(name: *const c_char, is_phase: c_int) {
    // SAFETY: the interface's contract.
    unsafe { Tau_dynamic_start(name, ptr::null_mut(), is_phase) }
}

/// Tau_dynamic_stop, with the arguments that it has in today's TAU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_stop_numbered(name: *const c_char, is_phase: c_int) {
    // SAFETY: the interface's contract.
    unsafe { Tau_dynamic_stop(name, ptr::null_mut(), is_phase) }
}

/// Counts the running call of the innermost timer in the row `timer [ <name> = <value> ]` too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_profile_param1l(value: c_long, name: *const c_char) {
    // SAFETY: the interface's contract.
    if let Some(name) = unsafe { convert::required(name, "a parameter's name") } {
        probe::with_session(|session| session.set_parameter(name, value));
    }
}

/// The same as Tau_profile_param1l.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_specify_mapping_data1(value: c_long, name: *const c_char) {
    // SAFETY: the interface's contract.
    unsafe { Tau_profile_param1l(value, name) }
}

/// Prints the calling thread's running timers on standard output, innermost first.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_profile_callstack() {
    convert::print(|| {
        let (thread, running): (u32, Vec<&Timer>) = probe::with_session(|session| {
            (session.recorder().thread(), session.running().collect())
        });
        Some(profile::report::call_stack(thread, &running))
    });
}

/// The same as Tau_profile_callstack.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_callstack() {
    Tau_profile_callstack();
}

/// The same as Tau_get_profiler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_get_function_info(
    name: *const c_char,
    type_name: *const c_char,
    group: TauGroup_t,
    group_name: *const c_char,
) -> *mut c_void {
    // SAFETY: the interface's contract.
    unsafe { Tau_get_profiler(name, type_name, group, group_name) }
}

/// Returns the timer that Tau_start would start. If it is new and `create` is 0, returns NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_pure_search_for_function(
    name: *const c_char,
    create: c_int,
) -> *mut c_void {
    // SAFETY: the interface's contract.
    let name = unsafe { convert::required(name, "a timer's name") };
    let found = guard::probe(|| match create {
        0 => registry::find(name?),
        _ => convert::register(&Description::named(name?)),
    });
    found.map_or(ptr::null_mut(), Handled::handle)
}

/// The same as Tau_start.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_pure_start(name: *const c_char) {
    // SAFETY: the interface's contract.
    unsafe { Tau_start(name) }
}

/// The same as Tau_stop.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_pure_stop(name: *const c_char) {
    // SAFETY: the interface's contract.
    unsafe { Tau_stop(name) }
}

/// The same as Tau_start_timer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_lite_start_timer(handle: *mut c_void, phase: c_int) {
    // SAFETY: the interface's contract.
    unsafe { Tau_start_timer(handle, phase) }
}

/// The same as Tau_stop_timer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_lite_stop_timer(handle: *mut c_void) {
    // SAFETY: the interface's contract.
    unsafe { Tau_stop_timer(handle) }
}

/// The same as Tau_global_stop.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_stop_current_timer() {
    Tau_global_stop();
}
