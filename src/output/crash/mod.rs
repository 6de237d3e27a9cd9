//! A profile from a job that a signal ends. This file decides which signals are ours to handle.
//!
//! `handler` is where they arrive, `crash_report` what is done before the process dies, and
//! `supervisor` what keeps that from hanging or crashing in turn.

mod chaining;
mod crash_report;
mod handler;
mod kinds;
mod runtimes;
mod supervisor;

use std::ffi::c_int;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

pub use handler::await_verdict;
use kinds::{Effect, KINDS, Kind};

use crate::settings;
use crate::sys::lock::REGISTRY;
use crate::sys::signal::Action;
use crate::sys::{guard, process, rescue, stack};

/// Whether the first probe has looked at the signals.
static STARTED: AtomicBool = AtomicBool::new(false);
static IN_CONSTRUCTOR: AtomicBool = AtomicBool::new(false);
static STEPPING_ASIDE: AtomicBool = AtomicBool::new(false);
static HANDLES_OVERFLOW: AtomicBool = AtomicBool::new(false);

/// For each thread's first probe. A constructor would be too early: Python, for one, takes SIGINT
/// only if nobody else has.
pub fn thread_starts() {
    if !settings::get().crashes.track_signals {
        return;
    }
    if IN_CONSTRUCTOR.load(Relaxed) {
        return stack::provide_signal_stack();
    }
    if !STARTED.load(Acquire) {
        start();
    }
    if HANDLES_OVERFLOW.load(Relaxed) {
        stack::provide_signal_stack();
    }
}

/// For a thread that is registered before the program has made a probe. The signals are left until
/// `thread_starts` is called again.
pub fn in_constructor(register: impl FnOnce()) {
    IN_CONSTRUCTOR.store(true, Relaxed);
    register();
    IN_CONSTRUCTOR.store(false, Relaxed);
}

fn start() {
    let _held = REGISTRY.hold();
    if !STARTED.load(Relaxed) {
        supervisor::prepare();
        take_what_is_free();
        STARTED.store(true, Release);
    }
}

pub fn thread_ends() {
    stack::release_signal_stack();
}

/// gfortran's runtime takes the signals in `main`, after a compiler's probe at its entry.
pub fn notice_new_runtime() {
    let kind = &KINDS[0];
    let found = Action::of(kind.number);
    if STARTED.load(Acquire)
        && !handler::is_ours(&found)
        && runtimes::only_reports(kind, found.handler())
    {
        reinstall();
    }
}

fn reinstall() {
    if STARTED.load(Acquire) {
        guard::call(|| {
            let _held = REGISTRY.hold();
            take_what_is_free();
        });
    }
}

/// Lets a runtime start or end as it would without us, and then goes in front of its handlers.
/// Open MPI installs none where it finds one, and puts the default back when it ends.
pub fn stepping_aside<R>(runtime: impl FnOnce() -> R) -> R {
    guard::call(|| {
        let _held = REGISTRY.hold();
        (KINDS.iter().filter(|kind| kind.effect == Effect::Crash)).for_each(keep_out_of_sight);
    });
    STEPPING_ASIDE.store(true, Relaxed);
    let result = runtime();
    STEPPING_ASIDE.store(false, Relaxed);
    reinstall();
    result
}

/// Gives the signal back, unless the preload library hides our handler.
fn keep_out_of_sight(kind: &Kind) {
    if handler::is_ours(&Action::as_told(kind.number)) {
        handler::give_back(kind);
    }
}

/// What the program is to be told of an action that it has found.
pub fn disguise(signal: c_int, found: Action) -> Action {
    match Kind::of(signal).filter(|_| handler::is_ours(&found)) {
        // MPICH takes SIGUSR1 and calls the handler that it found, which keeps checkpoints working.
        Some(kind) if kind.effect == Effect::Checkpoint && STEPPING_ASIDE.load(Relaxed) => found,
        Some(kind) => *kind.displaced(),
        None => found,
    }
}

/// The program has set an action, perhaps in a handler. If that is the default or the one that ours
/// stood for, ours stands for it again.
pub fn go_in_front_again(signal: c_int) {
    let is_wanted =
        || STARTED.load(Acquire) && rescue::role().is_none() && !process::is_unannounced_child();
    let Some(kind) = Kind::of(signal).filter(|_| is_wanted()) else {
        return;
    };
    let found = Action::of(signal).handler();
    if found == libc::SIG_DFL {
        kind.previous.set(None);
        kind.was_reset.store(true, Relaxed);
    }
    if found == kind.displaced().handler() {
        handler::action().install(signal);
    }
}

fn take_what_is_free() {
    for kind in &KINDS {
        let found = Action::of(kind.number);
        if found.handler() == libc::SIG_DFL {
            kind.previous.set(None);
        } else if !handler::is_ours(&found) && runtimes::only_reports(kind, found.handler()) {
            kind.previous.set(Some(Box::leak(Box::new(found))));
        } else {
            continue;
        }
        handler::action().install(kind.number);
        if runtimes::will_want(kind) {
            keep_out_of_sight(kind);
        }
        HANDLES_OVERFLOW.fetch_or(kind.number == libc::SIGSEGV, Relaxed);
    }
}
