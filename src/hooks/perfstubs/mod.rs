//! The PerfStubs tool interface, which PETSc and ADIOS2 look for in the process.

mod queries;

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use crate::capi::convert::{self, Handled};
use crate::measure::names::{Description, event, groups};
use crate::measure::{Event, Timer, probe, threads};
use crate::output::profile::{self, Selection, Threads};
use crate::sys::guard;

#[unsafe(no_mangle)]
pub extern "C" fn ps_tool_initialize() {
    ps_tool_register_thread();
}

#[unsafe(no_mangle)]
pub extern "C" fn ps_tool_register_thread() {
    guard::probe(threads::current_or_new);
}

/// The profile is written at exit: the program may outlive any one library.
#[unsafe(no_mangle)]
pub extern "C" fn ps_tool_finalize() {}

#[unsafe(no_mangle)]
pub extern "C" fn ps_tool_pause_measurement() {
    guard::probe(|| groups::set_instrumented(false));
}

#[unsafe(no_mangle)]
pub extern "C" fn ps_tool_resume_measurement() {
    guard::probe(|| groups::set_instrumented(true));
}

#[unsafe(no_mangle)]
pub extern "C" fn ps_tool_dump_data() {
    guard::call(|| {
        let own = probe::with_session(|session| Some(session.recorder()))?;
        Some(profile::dump(
            "dump".as_ref(),
            Threads::One(own),
            &Selection::All,
        ))
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ps_tool_timer_create(name: *const c_char) -> *mut c_void {
    // SAFETY: PerfStubs passes a string.
    let name = unsafe { convert::required(name, "a timer's name") };
    guard::probe(|| convert::register(&Description::named(name?)))
        .map_or(ptr::null_mut(), Handled::handle)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ps_tool_timer_start(timer: *const c_void) {
    // SAFETY: the handle came from `ps_tool_timer_create`.
    unsafe { Timer::from_handle(timer) }.inspect(|timer| probe::start(timer));
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ps_tool_timer_stop(timer: *const c_void) {
    // SAFETY: the handle came from `ps_tool_timer_create`.
    unsafe { Timer::from_handle(timer) }.inspect(|timer| probe::stop(timer));
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ps_tool_start_string(name: *const c_char) {
    // SAFETY: PerfStubs passes a string.
    if let Some(name) = unsafe { convert::required(name, "a timer's name") } {
        let description = Description {
            groups: b"TAU_PERFSTUBS",
            ..Description::named(name)
        };
        guard::probe(|| convert::register(&description)).inspect(|timer| probe::start(timer));
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ps_tool_stop_string(name: *const c_char) {
    if name.is_null() {
        return convert::report_null("a timer's name");
    }
    // SAFETY: PerfStubs passes a string.
    unsafe { probe::stop_named(name) }
}

#[unsafe(no_mangle)]
pub extern "C" fn ps_tool_stop_current() {
    probe::with_session(|session| session.stop_innermost());
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ps_tool_set_parameter(name: *const c_char, value: i64) {
    // SAFETY: PerfStubs passes a string.
    if let Some(name) = unsafe { convert::required(name, "a parameter's name") } {
        probe::with_session(|session| session.set_parameter(name, value));
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ps_tool_dynamic_phase_start(name: *const c_char, iteration: c_int) {
    // SAFETY: PerfStubs passes a string.
    if let Some(name) = unsafe { convert::required(name, "a phase's name") } {
        probe::with_session(|session| {
            session.start_named(&probe::numbered(name, iteration), ptr::null(), true)
        });
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ps_tool_dynamic_phase_stop(name: *const c_char, iteration: c_int) {
    // SAFETY: PerfStubs passes a string.
    if let Some(name) = unsafe { convert::required(name, "a phase's name") } {
        probe::with_session(|session| session.stop_named(&probe::numbered(name, iteration)));
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ps_tool_create_counter(name: *const c_char) -> *mut c_void {
    // SAFETY: PerfStubs passes a string.
    let name = unsafe { convert::required(name, "a counter's name") };
    guard::probe(|| name.map(event::register)).map_or(ptr::null_mut(), Handled::handle)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ps_tool_sample_counter(counter: *const c_void, value: f64) {
    // SAFETY: the handle came from `ps_tool_create_counter`.
    unsafe { Event::from_handle(counter) }.inspect(|event| probe::record(event, value));
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ps_tool_set_metadata(name: *const c_char, value: *const c_char) {
    // SAFETY: PerfStubs passes two strings.
    let (name, value) = unsafe { (convert::required(name, "a name"), convert::bytes(value)) };
    guard::call(|| {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let thread = threads::current_or_new()?.recorder().thread();
        profile::pairs::set(thread, text(name?), text(value.unwrap_or_default()));
        Some(())
    });
}
