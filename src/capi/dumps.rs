//! Writing, printing and forgetting measurements while the program runs. Running timers are
//! counted up to now, and go on.

use std::ffi::{OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;

use tau_format::runs::Ending;

use super::convert;
use crate::measure::{Recorder, clock, probe, tasks, threads};
use crate::output::ending;
use crate::output::profile::{self, Selection, Threads};
use crate::sources::sampling;
use crate::sys::guard;
use crate::verbose;

/// The calling thread's recorder. In the child of a fork, asking for it counts as measuring.
pub fn own_recorder() -> Option<&'static Recorder> {
    probe::with_session(|_| ());
    threads::current().map(|owner| owner.recorder())
}

fn dump_own(stem: fn(&Recorder) -> String, selection: &Selection) -> c_int {
    let dump = |recorder| profile::dump(stem(recorder).as_ref(), Threads::One(recorder), selection);
    status(guard::call(|| own_recorder().is_some_and(dump)))
}

fn status(succeeded: bool) -> c_int {
    if succeeded { 0 } else { -1 }
}

/// Writes the calling thread to `dump.N.C.T`. Returns 0, or -1 if it could not be written.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_dump() -> c_int {
    dump_own(|_| "dump".into(), &Selection::All)
}

/// As Tau_dump, to `dump__<date>__.N.C.T`.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_dump_incr() -> c_int {
    dump_own(|own| profile::dated("dump", own), &Selection::All)
}

/// Writes every thread to `<prefix>.N.C.T`. Returns 0, or -1 if one could not be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_dump_prefix(prefix: *const c_char) -> c_int {
    // SAFETY: the interface's contract.
    let prefix = unsafe { convert::required(prefix, "a dump's prefix") };
    status(guard::call(|| {
        own_recorder();
        prefix.is_some_and(|prefix| {
            profile::dump(OsStr::from_bytes(prefix), Threads::All, &Selection::All)
        })
    }))
}

/// As Tau_dump_prefix, for one task or thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_dump_prefix_task(prefix: *const c_char, task: c_int) -> c_int {
    // SAFETY: the interface's contract.
    let prefix = unsafe { convert::required(prefix, "a dump's prefix") };
    status(guard::call(|| {
        own_recorder();
        prefix
            .zip(tasks::recorder(task))
            .is_some_and(|(prefix, recorder)| {
                profile::dump(
                    OsStr::from_bytes(prefix),
                    Threads::One(recorder),
                    &Selection::All,
                )
            })
    }))
}

unsafe fn dump_selected(stem: fn(&Recorder) -> String, names: *mut *const c_char, count: c_int) {
    guard::call(|| {
        // SAFETY: the interface's contract.
        let names = unsafe { convert::names(names, count) }?;
        Some(dump_own(stem, &Selection::named(names)))
    });
}

/// Writes the calling thread's root, these timers and all events to `sel_dump.N.C.T`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_dump_function_values(names: *mut *const c_char, count: c_int) {
    // SAFETY: the interface's contract.
    unsafe { dump_selected(|_| "sel_dump".into(), names, count) }
}

/// As Tau_dump_function_values, to `sel_dump__<date>__.N.C.T`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_dump_function_values_incr(names: *mut *const c_char, count: c_int) {
    // SAFETY: the interface's contract.
    unsafe { dump_selected(|own| profile::dated("sel_dump", own), names, count) }
}

/// Writes the names of all timers to `dump_functionnames_n,c,t.N.C.T`.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_dump_function_names() {
    guard::call(|| own_recorder().map(profile::dump_timer_names));
}

/// Forgets the calling thread's finished calls and events. Running timers start again from now.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_purge() {
    probe::with_session(|session| {
        session.forget_before(clock::now());
        tasks::forget_stand_in(session.recorder().thread());
        profile::offsets::forget(session.recorder().thread());
        sampling::forget();
    });
}

unsafe fn snapshot(label: *const c_char, number: Option<c_int>) {
    guard::call(|| {
        // SAFETY: the interface's contract.
        let label =
            String::from_utf8_lossy(unsafe { convert::required(label, "a snapshot's name") }?);
        let number = number
            .map(|number| format!(" {number}"))
            .unwrap_or_default();
        own_recorder().map(|recorder| profile::take_snapshot(recorder, &format!("{label}{number}")))
    });
}

/// Adds the calling thread's totals to `snapshot.N.C.T`, under this label.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_profile_snapshot(label: *const c_char) {
    // SAFETY: the interface's contract.
    unsafe { snapshot(label, None) }
}

/// As Tau_profile_snapshot, with a blank and the number after the label.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_profile_snapshot_1l(label: *const c_char, number: c_int) {
    // SAFETY: the interface's contract.
    unsafe { snapshot(label, Some(number)) }
}

/// Writes every thread's profile now, for a program about to end without `exit`. It returns, and
/// a normal exit writes the profile again. The reason may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_exit(reason: *const c_char) {
    // SAFETY: the interface's contract.
    let reason = unsafe { convert::bytes(reason) }.unwrap_or_default();
    guard::call(|| {
        verbose!(
            "writing the profile early: {}",
            String::from_utf8_lossy(reason)
        );
        ending::finish(Ending::Announced);
    });
}

/// Prints the timers and events of all threads together on standard output, with percentiles.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_report_statistics() {
    convert::print(|| own_recorder().map(|_| profile::report::statistics(false)));
}

/// As Tau_report_statistics, after a table for each thread.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_report_thread_statistics() {
    convert::print(|| own_recorder().map(|_| profile::report::statistics(true)));
}
