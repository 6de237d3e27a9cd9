//! The profile so far, for a job that may be killed outright.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tau_format::status::Pace;

use super::{assemble, final_profile, interim_profile, snapshots};
use crate::measure::Recorder;
use crate::output::{saving, spool};
use crate::run::{self, launch};
use crate::settings::{self, Format};
use crate::sys::guard;
use crate::sys::lock::OUTPUT;

const LABEL: &str = "checkpoint";

/// The final profile is on its way, and must not be replaced.
static STOPPED: AtomicBool = AtomicBool::new(false);

/// The one that the user has chosen.
pub fn interval() -> Option<Duration> {
    match settings::get().crashes.checkpoint_pace {
        Pace::Every(interval) => Some(interval),
        Pace::Never | Pace::Automatic => None,
    }
}

pub fn stop() {
    STOPPED.store(true, Relaxed);
}

pub fn is_stopped() -> bool {
    STOPPED.load(Relaxed)
}

pub fn resume() {
    STOPPED.store(false, Relaxed);
}

/// All of it, at once.
pub fn write() {
    let _held = OUTPUT.hold();
    let recorders = recorders();
    match interim_profile::is_one_file() {
        true => save(&recorders),
        false => recorders.chunks(1).for_each(save),
    }
}

fn recorders() -> Vec<&'static Recorder> {
    if is_stopped() || launch::waits_for_others() {
        return Vec::new();
    }
    run::keeping_names_open(interim_profile::recorders)
}

fn save(recorders: &[&'static Recorder]) {
    let _held = OUTPUT.hold();
    if !is_stopped() && !recorders.is_empty() {
        guard::call(|| {
            let profiles = recorders.iter().copied().map(assemble::profile_of);
            interim_profile::save(&Vec::from_iter(profiles), LABEL)
        });
    }
}

/// What is left to write of a checkpoint.
#[derive(Default)]
pub struct Unwritten {
    spooled: usize,
    /// The threads of each file that cannot be made beforehand, as one that is added to cannot.
    unread: Vec<Vec<&'static Recorder>>,
}

/// Does the computing of a checkpoint, and leaves the writing for later.
pub fn take() -> Unwritten {
    let (recorders, mut left, mut files) = (recorders(), Unwritten::default(), Vec::new());
    let _held = OUTPUT.hold();
    if interim_profile::is_one_file() {
        left.unread
            .extend((!recorders.is_empty()).then_some(recorders));
        return left;
    }
    for recorder in recorders.into_iter().take_while(|_| !is_stopped()) {
        let is_text = final_profile::possible_format() == Format::Profile
            && !snapshots::has_series(assemble::thread_id(recorder));
        match is_text {
            true => files.extend(guard::call(|| {
                saving::texts_of(&assemble::profile_of(recorder))
            })),
            false => left.unread.insert(0, vec![recorder]),
        }
    }
    left.spooled = files.len();
    spool::fill(files);
    left
}

impl Unwritten {
    pub fn files(&self) -> usize {
        self.spooled + self.unread.len()
    }

    pub fn write_one(&mut self) {
        if let Some(fewer) = self.spooled.checked_sub(1) {
            self.spooled = fewer;
            if let Some(file) = saving::save_spooled() {
                final_profile::note_stopgap(file);
            }
        } else if let Some(recorders) = self.unread.pop() {
            save(&recorders);
        }
    }
}
