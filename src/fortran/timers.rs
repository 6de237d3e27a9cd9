//! Timers and phases.

use std::ffi::c_int;

use super::arguments::{Handle, Length, padded, text};
use super::subroutines;
use crate::capi::convert::{self};
use crate::capi::timers::{start_as_phase, start_plainly, stop_checked};
use crate::measure::names::{Description, groups};
use crate::measure::{Session, Timer, probe};
use crate::sys::guard;

/// `group>name` puts the timer in that group. A path's `=>` and a `->` are part of the name.
fn described(text: &[u8]) -> Description<'_> {
    let mut parts = text.splitn(2, |&byte| byte == b'>').map(<[u8]>::trim_ascii);
    match (parts.next(), parts.next()) {
        (Some(group @ [.., last]), Some(name @ [_, ..])) if !b"=-".contains(last) => Description {
            mask: groups::named(group),
            groups: group,
            ..Description::named(name)
        },
        _ => Description {
            groups: b"TAU_DEFAULT",
            ..Description::named(text)
        },
    }
}

/// Whether this is the timer's name, with or without blanks after it.
#[inline(always)]
fn is_spelt(timer: &Timer, padded: &[u8]) -> bool {
    padded.strip_prefix(timer.first_text()).is_some_and(|rest| {
        let (words, bytes) = rest.as_chunks();
        words.iter().all(|word| *word == [b' '; 8]) && bytes.iter().all(|&byte| byte == b' ')
    })
}

#[inline(always)]
fn remembered_at(padded: &[u8]) -> Option<&'static Timer> {
    probe::guess_at(padded.as_ptr().cast()).filter(|timer| is_spelt(timer, padded))
}

#[inline(never)]
unsafe extern "C" fn create(handle: &Handle, name: *const u8, length: Length) {
    handle.fill(|| {
        // SAFETY: the interface's contract.
        let name = unsafe { text(name, length) }?;
        convert::register(&described(&name))
    });
}

#[inline(never)]
unsafe fn with_name(name: *const u8, length: Length, work: impl FnOnce(&mut Session, &[u8])) {
    guard::probe(|| {
        // SAFETY: the interface's contract.
        if let Some(name) = unsafe { text(name, length) } {
            probe::with_session(|session| work(session, &name));
        }
    });
}

#[cold]
#[inline(never)]
unsafe extern "C" fn start_in_full(name: *const u8, length: Length) {
    let start = |session: &mut Session, tidied: &[u8]| {
        session.start_named(tidied, name.cast(), false);
    };
    // SAFETY: the interface's contract.
    unsafe { with_name(name, length, start) }
}

#[cold]
#[inline(never)]
unsafe extern "C" fn stop_in_full(name: *const u8, length: Length) {
    // SAFETY: the interface's contract.
    unsafe { with_name(name, length, Session::stop_named) }
}

subroutines! {
    tau_profile_timer TAU_PROFILE_TIMER | tau_phase_create_static TAU_PHASE_CREATE_STATIC:
    (handle: &Handle, name: *const u8, length: Length) {
        if handle.is_empty() {
            // SAFETY: the interface's contract.
            unsafe { create(handle, name, length) }
        }
    }

    tau_profile_timer_dynamic TAU_PROFILE_TIMER_DYNAMIC
    | tau_phase_create_dynamic TAU_PHASE_CREATE_DYNAMIC:
    (handle: &Handle, name: *const u8, length: Length) {
        // SAFETY: the interface's contract.
        unsafe { create(handle, name, length) }
    }

    tau_profile_dynamic_iter TAU_PROFILE_DYNAMIC_ITER
    | tau_phase_dynamic_iter TAU_PHASE_DYNAMIC_ITER:
    (iteration: &c_int, handle: &Handle, name: *const u8, length: Length) {
        handle.fill(|| {
            // SAFETY: the interface's contract.
            let name = probe::numbered(&unsafe { text(name, length) }?, iteration);
            convert::register(&described(&name))
        });
    }

    tau_profile_timer_group TAU_PROFILE_TIMER_GROUP:
    (handle: &Handle, name: *const u8, group: &u32, length: Length) {
        if handle.is_empty() {
            handle.fill(|| {
                // SAFETY: the interface's contract.
                let name = unsafe { text(name, length) }?;
                convert::register(&Description {
                    mask: u64::from(*group),
                    groups: &name,
                    ..Description::named(&name)
                })
            });
        }
    }

    tau_profile_start TAU_PROFILE_START: (handle: &Handle) {
        // SAFETY: the interface's contract.
        unsafe { start_plainly(handle.get()) }
    }

    tau_phase_start TAU_PHASE_START: (handle: &Handle) {
        // SAFETY: the interface's contract.
        unsafe { start_as_phase(handle.get()) }
    }

    tau_profile_stop TAU_PROFILE_STOP | tau_phase_stop TAU_PHASE_STOP: (handle: &Handle) {
        let timer = handle.get();
        // SAFETY: the interface's contract.
        probe::stop_or(timer.cast(), || unsafe { stop_checked(timer) });
    }

    tau_start TAU_START | tau_pure_start TAU_PURE_START
    | tau_static_timer_start TAU_STATIC_TIMER_START:
    (name: *const u8, length: Length) {
        // SAFETY: the interface's contract.
        unsafe {
            match padded(name, length).map(remembered_at) {
                Some(Some(timer)) => probe::start(timer),
                Some(None) => start_in_full(name, length),
                None => {}
            }
        }
    }

    tau_stop TAU_STOP | tau_pure_stop TAU_PURE_STOP | tau_static_timer_stop TAU_STATIC_TIMER_STOP
    | tau_static_phase_stop TAU_STATIC_PHASE_STOP:
    (name: *const u8, length: Length) {
        // SAFETY: the interface's contract.
        unsafe {
            match padded(name, length).map(|name| probe::innermost().filter(|timer| is_spelt(timer, name))) {
                Some(Some(timer)) => probe::stop(timer),
                Some(None) => stop_in_full(name, length),
                None => {}
            }
        }
    }

    tau_static_phase_start TAU_STATIC_PHASE_START: (name: *const u8, length: Length) {
        let start = |session: &mut Session, name: &[u8]| {
            session.start_named(name, name.as_ptr().cast(), true);
        };
        // SAFETY: the interface's contract.
        unsafe { with_name(name, length, start) }
    }

    // The count is kept by name, so the program's counter is not used.
    tau_dynamic_timer_start TAU_DYNAMIC_TIMER_START:
    (_: *const c_int, name: *const u8, length: Length) {
        // SAFETY: the interface's contract.
        unsafe { with_name(name, length, |session, name| session.start_dynamic(name, false)) }
    }

    tau_dynamic_phase_start TAU_DYNAMIC_PHASE_START:
    (_: *const c_int, name: *const u8, length: Length) {
        // SAFETY: the interface's contract.
        unsafe { with_name(name, length, |session, name| session.start_dynamic(name, true)) }
    }

    tau_dynamic_timer_stop TAU_DYNAMIC_TIMER_STOP | tau_dynamic_phase_stop TAU_DYNAMIC_PHASE_STOP:
    (_: *const c_int, name: *const u8, length: Length) {
        // SAFETY: the interface's contract.
        unsafe { with_name(name, length, Session::stop_dynamic) }
    }

    tau_profile_param_1l TAU_PROFILE_PARAM_1L: (name: *const u8, value: &c_int, length: Length) {
        // SAFETY: the interface's contract.
        unsafe { with_name(name, length, |session, name| session.set_parameter(name, (*value).into())) }
    }
}
