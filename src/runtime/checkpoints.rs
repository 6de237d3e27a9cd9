//! Finds a thread for `output::periodic`: the alarm's, which libc does not know of, or else the
//! background thread.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::measure::threads;
use crate::output::profile::checkpoint;
use crate::output::{periodic, status};
use crate::run::launch;
use crate::settings;
use crate::sources::sampling::watcher;
use crate::sys::{alarm, host, thread_storage};

/// A fork's child has no background thread until it makes a probe. Until then the alarm of a sampled
/// one keeps the interval that the user has chosen, and this is when it ends. Otherwise zero.
static STAND_IN_AT: AtomicU64 = AtomicU64::new(0);

/// Counters are read through the host's descriptors, which the alarm's thread does not have.
fn suits_alarms_thread() -> bool {
    thread_storage::is_possible() && settings::get().rules.metered == 0
}

/// There may be work sooner than was thought.
pub fn set_alarm() {
    STAND_IN_AT.store(0, Relaxed);
    if cfg!(test) || alarm::is_off() {
        return;
    }
    if checkpoint::interval().is_some() && suits_alarms_thread() {
        alarm::use_own_thread();
    }
    if !periodic::is_wanted() {
        return;
    }
    periodic::first_due().inspect(|&at| alarm::set(at));
    if suits_alarms_thread() {
        alarm::use_own_thread();
        // One of a script's tools gets a watcher only once it has computed.
        if launch::is_launched() || !launch::seems_a_script() {
            watcher::keep_time();
        }
    }
}

pub fn on_alarm() {
    periodic::work().inspect(|&at| alarm::set(at));
    match STAND_IN_AT.load(Relaxed) {
        0 => {}
        at if at > now() => alarm::set(at),
        at => {
            write_both();
            stand_in_again(at);
        }
    }
    watcher::wake();
}

fn now() -> u64 {
    host::clock_nanos(libc::CLOCK_MONOTONIC)
}

fn stand_in_again(last: u64) {
    if let Some(interval) = checkpoint::interval() {
        let at = now().saturating_add(interval.as_nanos() as u64);
        _ = STAND_IN_AT.compare_exchange(last, at, Relaxed, Relaxed);
        alarm::set(at);
    }
}

/// How often the background thread is to call `look_at_alarm`. It is not worth a script's having one.
pub fn interval_in_background() -> Option<Duration> {
    let is_needed = !suits_alarms_thread() && !alarm::is_off() && periodic::is_wanted();
    (is_needed && !cfg!(test) && !launch::seems_a_script() && !host::is_under_valgrind())
        .then_some(Duration::from_millis(100))
}

pub fn look_at_alarm() {
    if alarm::take_if_due(now()) {
        on_alarm();
    }
}

/// At the interval that the user has chosen.
pub fn write_both() {
    checkpoint::write();
    status::write_now();
}

/// The thread would leave a hidden file behind, if the process ended under it.
pub fn stop() {
    checkpoint::stop();
    alarm::join_briefly();
}

pub fn restart_in_child() {
    periodic::restart_in_child();
    if threads::count() > 0 && periodic::is_wanted() {
        periodic::first_due().inspect(|&at| alarm::set(at));
    }
    stand_in_again(STAND_IN_AT.load(Relaxed));
}
