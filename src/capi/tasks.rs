//! Calls that name a task or a thread. Timers take a task or the caller's own number; events take
//! any number.

use std::ffi::{c_char, c_int, c_void};

use super::convert::{self, Handled};
use crate::measure::names::{Description, groups};
use crate::measure::{Event, Session, Timer, probe, tasks, threads};
use crate::output::ending;
use crate::sys::guard;

/// Returns the number of a new task: a profile of its own, `profile.N.C.<number>`, that any thread
/// may record into. Returns -1 if there is no memory for it.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_create_task() -> c_int {
    guard::probe(tasks::create).map_or(-1, |task| task as c_int)
}

/// As Tau_start_timer, on a task.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_start_timer_task(handle: *mut c_void, phase: c_int, task: c_int) {
    // SAFETY: the interface's contract.
    match unsafe { Timer::from_handle(handle) } {
        Some(timer) if phase == 0 && tasks::is_caller(task) => probe::start(timer),
        Some(timer) if phase == 0 => tasks::with_session(task, |session| session.start(timer)),
        Some(timer) => tasks::with_session(task, |session| session.start_phase(timer)),
        None => {}
    }
}

/// As Tau_stop_timer, on a task.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_stop_timer_task(handle: *mut c_void, task: c_int) {
    // SAFETY: the interface's contract.
    match unsafe { Timer::from_handle(handle) } {
        Some(timer) if tasks::is_caller(task) => probe::stop(timer),
        Some(timer) => tasks::with_session(task, |session| session.stop(timer)),
        None => {}
    }
}

/// As Tau_start, on a task.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_pure_start_task(name: *const c_char, task: c_int) {
    // SAFETY: the interface's contract.
    unsafe { Tau_pure_start_task_group(name, task, std::ptr::null()) }
}

/// As Tau_pure_start_task. A new timer goes in the group so named; in TAU_USER for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_pure_start_task_group(
    name: *const c_char,
    task: c_int,
    group_name: *const c_char,
) {
    // SAFETY: the interface's contract.
    let given = unsafe {
        (
            convert::required(name, "a timer's name"),
            convert::bytes(group_name),
        )
    };
    let (Some(name), group) = given else { return };
    tasks::with_session(task, |session| {
        let timer = session.known_timer(name).or_else(|| {
            let plain = Description::named(name);
            session.timer(&group.map_or(plain, |groups| Description {
                mask: groups::named(groups),
                groups,
                ..plain
            }))
        });
        timer.inspect(|timer| session.start(timer));
    });
}

/// As Tau_stop, on a task.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_pure_stop_task(name: *const c_char, task: c_int) {
    // SAFETY: the interface's contract.
    if let Some(name) = unsafe { convert::required(name, "a timer's name") } {
        tasks::with_session(task, |session| session.stop_named(name));
    }
}

/// Stops the task's innermost running timer.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_stop_current_timer_task(task: c_int) {
    tasks::with_session(task, Session::stop_innermost);
}

/// Stops all the task's running timers but its root.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_stop_all_timers(task: c_int) {
    tasks::with_session(task, Session::stop_all);
}

/// Makes the task, if the number is not in use. A task's root runs from its creation.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_create_top_level_timer_if_necessary_task(task: c_int) {
    guard::probe(|| tasks::require(task));
}

/// Stops the running timers of every task, and of the caller unless it is thread 0. Those of other
/// threads are counted when the profile is written.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_profile_exit_most_threads() {
    guard::probe(|| {
        tasks::cut_all_short();
        if threads::current().is_some_and(|owner| owner.recorder().thread() != 0) {
            probe::with_session(Session::cut_short);
        }
    });
}

/// Stops the running timers of every task and of the caller, and writes every profile, as Tau_exit.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_profile_exit_all_threads() {
    guard::call(|| {
        tasks::cut_all_short();
        if threads::current().is_some() {
            probe::with_session(Session::cut_short);
        }
        ending::finish(tau_format::runs::Ending::Announced);
    });
}

/// The same as Tau_profile_exit_all_threads.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_profile_exit_all_tasks() {
    Tau_profile_exit_all_threads();
}

unsafe fn record(handle: *mut c_void, value: f64, thread: c_int, in_context: bool) {
    // SAFETY: the interface's contract.
    if let Some(event) = unsafe { Event::from_handle(handle) } {
        tasks::record(thread, |_| Some(event), value, in_context);
    }
}

unsafe fn trigger(name: *const c_char, value: f64, thread: c_int, in_context: bool) {
    // SAFETY: the interface's contract.
    if let Some(name) = unsafe { convert::required(name, "an event's name") } {
        tasks::record(thread, |session| session.event(name), value, in_context);
    }
}

/// As Tau_userevent, in the profile of any task or thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_userevent_thread(handle: *mut c_void, value: f64, thread: c_int) {
    // SAFETY: the interface's contract.
    unsafe { record(handle, value, thread, false) }
}

/// As Tau_context_userevent, in the profile of any task or thread. For a thread other than the
/// caller, the value goes into the event's own row only.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_context_userevent_thread(
    handle: *mut c_void,
    value: f64,
    thread: c_int,
) {
    // SAFETY: the interface's contract.
    unsafe { record(handle, value, thread, true) }
}

/// The same as Tau_context_userevent_thread: a profile has no place for the timestamp.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_context_userevent_thread_ts(
    handle: *mut c_void,
    value: f64,
    thread: c_int,
    _timestamp: f64,
) {
    // SAFETY: the interface's contract.
    unsafe { record(handle, value, thread, true) }
}

/// As Tau_userevent_thread, for the event with this name, which is made if it is new.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_trigger_userevent_thread(
    name: *const c_char,
    value: f64,
    thread: c_int,
) {
    // SAFETY: the interface's contract.
    unsafe { trigger(name, value, thread, false) }
}

/// As Tau_context_userevent_thread, for the event with this name, which is made if it is new.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_trigger_context_event_thread(
    name: *const c_char,
    value: f64,
    thread: c_int,
) {
    // SAFETY: the interface's contract.
    unsafe { trigger(name, value, thread, true) }
}
