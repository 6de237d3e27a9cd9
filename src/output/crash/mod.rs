//! A profile from a job that a signal ends. This file decides which signals are ours to handle.
//!
//! `handler` is where they arrive, `crash_report` what is done before the process dies, and
//! `supervisor` what keeps that from hanging or crashing in turn.

mod chaining;
mod crash_report;
mod handler;
pub mod hiding;
mod kinds;
mod runtimes;
mod supervisor;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

pub use handler::await_verdict;
use kinds::{Effect, FIRST_REAL_TIME, KINDS, Kind, STARTED};

use crate::run::launch;
use crate::settings;
use crate::symbols::{Module, modules};
use crate::sys::lock::REGISTRY;
use crate::sys::signal::{self, Action};
use crate::sys::{guard, host, stack};

/// Whether the program has the means to see a handler of ours, unless that is hidden.
static PROGRAM_MAY_LOOK: AtomicBool = AtomicBool::new(true);
static HANDLES_OVERFLOW: AtomicBool = AtomicBool::new(false);

/// Called at load time, since the search takes the loader's lock.
pub fn prepare() {
    let sets_actions = |module: Module| {
        module.imports().any(|name| {
            let name = name.to_bytes();
            matches!(name, b"signal" | b"sigaction" | b"sigset")
                || name.ends_with(b"sysv_signal")
                || name == b"bsd_signal"
        })
    };
    signal::prepare();
    let mut may_look = !host::has_loader();
    modules::search(&mut |module| {
        may_look = may_look || sets_actions(module);
        may_look
    });
    PROGRAM_MAY_LOOK.store(may_look, Relaxed);
}

/// For each thread's first probe. The launched process is registered by our constructor, which is
/// too early for handlers that can be seen: Python, for one, takes SIGINT only if nobody else has.
pub fn thread_starts() {
    if !settings::get().crashes.track_signals {
        return;
    }
    if launch::is_launched() && launch::may_be_onlooker() && !hiding::is_hidden() {
        return stack::provide_signal_stack();
    }
    if !STARTED.load(Acquire) {
        start();
    }
    if HANDLES_OVERFLOW.load(Relaxed) {
        stack::provide_signal_stack();
    }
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
    let found = hiding::unwrapped(kind, Action::of(kind.number));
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
    let result = hiding::while_runtime_starts(runtime);
    reinstall();
    result
}

/// Gives the signal back, unless the preload library hides our handler.
fn keep_out_of_sight(kind: &Kind) {
    if handler::is_ours(&Action::as_told(kind.number)) {
        handler::give_back(kind);
    }
}

fn take_what_is_free() {
    // Programs look for a real-time signal that nobody has, and Valgrind keeps one for itself.
    let takes_real_time = hiding::is_hidden() && !host::is_under_valgrind();
    // Much code ignores SIGPIPE only if it finds the default action, and would die of ours.
    let takes_stray = hiding::is_hidden()
        || !PROGRAM_MAY_LOOK.load(Relaxed)
        || settings::get().crashes.is_asked_for;
    let is_wanted = |kind: &&Kind| match kind.effect {
        _ if kind.number >= FIRST_REAL_TIME => takes_real_time,
        Effect::Stray => takes_stray || Action::of(kind.number).handler() != libc::SIG_DFL,
        _ => true,
    };
    for kind in KINDS.iter().filter(is_wanted) {
        let found = hiding::unwrapped(kind, Action::of(kind.number));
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
