//! What is written when the process ends.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tau_format::runs::Ending;

use super::profile::{self, checkpoint, metadata};
use super::{saving, spool, status, trace};
use crate::measure::{clock, threads};
use crate::run::{self, launch};
use crate::sys::cell::Link;
use crate::sys::lock::{Held, OUTPUT};
use crate::sys::stack::Stack;
use crate::sys::{alarm, descriptors, guard, message, process, rescue};
use crate::warn;

/// The process that has written its last files, and may not be gone yet. It is set under `OUTPUT`,
/// so that a second thread on its way out waits until they are whole.
static LEAVING: AtomicU32 = AtomicU32::new(0);
/// MPI or its launcher then ends the process by an exit or a signal, which says less.
static ABORT: Link<Ending> = Link::none();

pub(super) fn has_aborted() -> bool {
    ABORT.get().is_some()
}

fn cause_of(ending: Ending) -> Ending {
    ABORT.get().cloned().unwrap_or(ending)
}

/// For the final profiles from now on.
pub(super) fn note(ending: &Ending) {
    if *ending >= Ending::MpiAbort && !has_aborted() {
        ABORT.set(Some(Box::leak(Box::new(ending.clone()))));
    }
    metadata::note_ending(&cause_of(ending.clone()));
}

/// Writes every thread, with running timers counted up to now. A later call writes them again.
pub fn finish(ending: Ending) {
    if threads::count() == 0 && !launch::is_busy() {
        return;
    }
    // A script that turns into another program leaves the run to that.
    let hands_over = ending == Ending::Exec && launch::seems_a_script();
    note(&ending);
    descriptors::together(|| {
        message::say_unheard();
        spool::withdraw(None);
        if ending >= Ending::MpiAbort {
            checkpoint::stop();
            guard::call(status::write_now);
        }
        guard::call(run::reconsider_names);
        if !hands_over && !guard::call(run::has_nothing_to_write) {
            guard::call(write_final);
        }
        record(ending);
    });
}

fn write_final() {
    let recorders = profile::recorders_to_write();
    if recorders.is_empty() {
        return;
    }
    let (end, had_given_way) = (clock::now(), trace::has_given_way());
    guard::call(|| profile::write_all(&recorders));
    trace::complete(end);
    if trace::has_given_way() && !had_given_way {
        guard::call(|| profile::write_all(&recorders));
    }
}

/// After the files, so that a run that is on record as ended is whole.
pub(super) fn record(ending: Ending) {
    if run::id().is_some() && !matches!(ending, Ending::Announced | Ending::Withdrawn) {
        saving::lift_prefixed_merged();
    }
    let ending = cause_of(ending);
    match ending {
        Ending::Withdrawn => status::resume(),
        Ending::Exec | Ending::Daemon | Ending::Status(_) | Ending::Sanitizer => status::remove(),
        // A pool of processes ends its workers by a signal.
        Ending::Signal(_) if process::is_unregistered_child() => status::remove(),
        Ending::Announced | Ending::Signal(_) | Ending::MpiAbort | Ending::MpiError => {}
    }
    run::note_ending(ending);
}

/// For an `exit` that has run its handlers.
pub fn finish_at_exit(ending: Ending) {
    let _held = OUTPUT.hold();
    finish_once(ending);
}

fn finish_once(ending: Ending) {
    match LEAVING.swap(std::process::id(), Relaxed) == std::process::id() {
        true => guard::call(|| record(ending)),
        false => guard::call(|| finish(ending)),
    }
}

/// For a call that ends the program at once. It may come from a signal handler, on a small stack,
/// or from the child of a `vfork`.
pub fn finish_abruptly(ending: Ending) {
    let is_untouched_child =
        || process::is_unregistered_child() && !launch::is_busy() && !threads::any_has_measured();
    if process::is_unannounced_child() || rescue::role().is_some() || is_untouched_child() {
        return;
    }
    checkpoint::stop();
    alarm::join_briefly();
    let turn = await_turn();
    trace::pause(true);
    let work = || finish_once(ending);
    if turn
        .and_then(|_held| Stack::for_work()?.run(work))
        .is_none()
    {
        warn!("the program ends with no profile: the library was busy or out of memory");
    }
}

fn await_turn() -> Option<Held> {
    OUTPUT.hold_within(Duration::from_secs(10))
}

/// The process will most likely be gone in a moment. If it goes on, without a word to us, so does
/// its trace, and its next ending is written in full.
pub fn allow_survival() {
    if (LEAVING.compare_exchange(std::process::id(), 0, Relaxed, Relaxed)).is_ok() {
        trace::let_pause_lapse();
    }
}

/// The call that was to end the program has returned.
pub fn go_on() {
    let pid = std::process::id();
    if LEAVING.compare_exchange(pid, 0, Relaxed, Relaxed).is_ok() {
        guard::call(|| {
            note(&Ending::Withdrawn);
            record(Ending::Withdrawn);
        });
        checkpoint::resume();
        alarm::set(0);
        trace::pause(false);
    }
}
