//! With the preload library, our handler stands for the default action, and is never seen.

use std::ffi::{c_int, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use super::kinds::{Effect, Kind, STARTED};
use super::{handler, runtimes};
use crate::sys::signal::Action;
use crate::sys::{guard, process, rescue};

type ProgramsHandler = unsafe extern "C-unwind" fn(c_int, *mut c_void, *mut c_void);

static IS_RUNTIME_STARTING: AtomicBool = AtomicBool::new(false);
static IS_HIDDEN: AtomicBool = AtomicBool::new(false);

pub fn note_preload_library() {
    IS_HIDDEN.store(true, Relaxed);
}

/// Whether the preload library is there.
pub fn is_hidden() -> bool {
    IS_HIDDEN.load(Relaxed)
}

pub fn while_runtime_starts<R>(runtime: impl FnOnce() -> R) -> R {
    IS_RUNTIME_STARTING.store(true, Relaxed);
    let result = runtime();
    IS_RUNTIME_STARTING.store(false, Relaxed);
    result
}

fn is_on_duty() -> bool {
    STARTED.load(Acquire) && rescue::role().is_none() && !process::is_unannounced_child()
}

/// The action as the program has set it.
pub fn unwrapped(kind: &Kind, found: Action) -> Action {
    match found.handler() == run_once as *const () as usize {
        true => found.with_handler(kind.one_shot.load(Relaxed)),
        false => found,
    }
}

/// What the program is to be told of an action that it has found.
pub fn disguise(signal: c_int, found: Action) -> Action {
    match Kind::of(signal) {
        Some(kind) if !handler::is_ours(&found) => unwrapped(kind, found),
        // MPICH takes SIGUSR1 and calls the handler that it found, which keeps checkpoints working.
        Some(kind) if kind.effect == Effect::Checkpoint && IS_RUNTIME_STARTING.load(Relaxed) => {
            found
        }
        Some(kind) => *kind.displaced(),
        None => found,
    }
}

/// The program has set an action, perhaps in a handler. If that is the default or the one that ours
/// stood for, ours stands for it again.
pub fn go_in_front_again(signal: c_int) {
    let Some(kind) = Kind::of(signal).filter(|_| is_on_duty()) else {
        return;
    };
    let (found, stand_in) = (Action::of(signal), run_once as *const () as usize);
    if found.handler() == libc::SIG_DFL {
        kind.previous.set(None);
        kind.was_reset.store(true, Relaxed);
    }
    if found.handler() == kind.displaced().handler() {
        handler::action().install(signal);
    } else if !IS_RUNTIME_STARTING.load(Relaxed) && runtimes::only_reports(kind, found.handler()) {
        kind.previous.set(Some(Box::leak(Box::new(found))));
        handler::action().install(signal);
    } else if found.runs_once() && found.handler() != stand_in {
        kind.one_shot.store(found.handler(), Relaxed);
        found.with_handler(stand_in).install(signal);
    }
}

/// The kernel has just put the default action back, with no call that the preload library sees.
unsafe extern "C-unwind" fn run_once(signal: c_int, info: *mut c_void, context: *mut c_void) {
    let theirs = Kind::of(signal).map_or(0, |kind| kind.one_shot.load(Relaxed));
    guard::call(|| go_in_front_again(signal));
    // SAFETY: it is the handler that the program gave for this signal. One that takes only the
    // number ignores the rest.
    unsafe {
        if let Some(theirs) = std::mem::transmute::<usize, Option<ProgramsHandler>>(theirs) {
            theirs(signal, info, context);
        }
    }
}
