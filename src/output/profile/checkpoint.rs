//! The profile so far, for a job that may be killed outright.

use std::slice;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::{assemble, interim_profile};
use crate::run::launch;
use crate::settings;
use crate::sys::guard;
use crate::sys::lock::OUTPUT;

const LABEL: &str = "checkpoint";

/// The final profile is on its way, and must not be replaced.
static STOPPED: AtomicBool = AtomicBool::new(false);

pub fn interval() -> Option<Duration> {
    Some(settings::get().crashes.checkpoint_interval).filter(|interval| !interval.is_zero())
}

pub fn stop() {
    STOPPED.store(true, Relaxed);
}

pub fn resume() {
    STOPPED.store(false, Relaxed);
}

pub fn write() {
    // A script that only waits must not take the usual names from the program that it will start.
    if launch::seems_a_script() {
        return;
    }
    let _held = OUTPUT.hold();
    let recorders = interim_profile::recorders();
    if STOPPED.load(Relaxed) || recorders.is_empty() {
        return;
    }
    if interim_profile::is_one_file() {
        let profiles: Vec<_> = recorders.into_iter().map(assemble::profile_of).collect();
        return interim_profile::save(&profiles, LABEL);
    }
    for recorder in recorders.into_iter().take_while(|_| !STOPPED.load(Relaxed)) {
        guard::call(|| {
            interim_profile::save(slice::from_ref(&assemble::profile_of(recorder)), LABEL)
        });
    }
}
