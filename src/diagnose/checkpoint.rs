//! The profile so far, for a job that may be killed outright.

use std::slice;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::background::{self, Job};
use crate::output::{self, replaceable};
use crate::sys::lock::OUTPUT;
use crate::{guard, settings};

const LABEL: &str = "checkpoint";

/// The final profile is on its way, and must not be replaced.
static STOPPED: AtomicBool = AtomicBool::new(false);

static PERIODIC: Job = Job {
    interval: || settings::get().crashes.checkpoint_interval,
    run: write,
};

pub fn start_from_settings() {
    if !(PERIODIC.interval)().is_zero() {
        background::schedule(&PERIODIC);
    }
}

pub fn stop() {
    STOPPED.store(true, Relaxed);
}

pub fn write() {
    let _held = OUTPUT.hold();
    let recorders = replaceable::recorders();
    if STOPPED.load(Relaxed) || recorders.is_empty() {
        return;
    }
    if replaceable::is_one_file() {
        let profiles: Vec<_> = recorders.into_iter().map(output::profile_of).collect();
        return replaceable::save(&profiles, LABEL);
    }
    for recorder in recorders.into_iter().take_while(|_| !STOPPED.load(Relaxed)) {
        guard::probe(|| replaceable::save(slice::from_ref(&output::profile_of(recorder)), LABEL));
    }
}
