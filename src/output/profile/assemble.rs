//! A thread's profile, put together from a reading.

use tau_format::{Profile, ThreadId};

use super::pairs::Serial;
use super::{Selection, event_rows, metadata, observe, offsets, sample_rows, timer_rows};
use crate::measure::{Detail, Reading, Recorder, metrics};
use crate::sources::sampling::reading::{self as sampling, Samples};
use crate::sys::{guard, process};

pub fn thread_id(recorder: &Recorder) -> ThreadId {
    ThreadId {
        node: process::node(),
        context: process::context(),
        thread: recorder.thread(),
    }
}

/// The samples come first, so that none is later than the timers' end.
fn observe(recorder: &Recorder) -> (Option<Samples>, Reading) {
    let samples = sampling::of(recorder);
    (samples, observe::read(recorder, Detail::Everything))
}

/// A thread's whole profile, with running timers counted up to now.
pub fn profile_of(recorder: &Recorder) -> Profile {
    next_snapshot_of(recorder, 0)
}

/// It may take longer over the samples' names, since the program is not waiting to go on.
pub fn last_profile_of(recorder: &Recorder) -> Profile {
    let (samples, reading) = observe(recorder);
    let profile = assemble(recorder, reading, &Selection::All, 0);
    finished(profile, samples, false)
}

pub fn unsampled_profile_of(recorder: &Recorder) -> Profile {
    let reading = observe::read(recorder, Detail::Everything);
    finished(assemble(recorder, reading, &Selection::All, 0), None, true)
}

pub fn selected_profile_of(recorder: &Recorder, selection: &Selection) -> Profile {
    let (samples, reading) = observe(recorder);
    let samples = samples.filter(|_| matches!(selection, Selection::All));
    finished(assemble(recorder, reading, selection, 0), samples, true)
}

/// The timers' figures are the reading's; the rest is that of now.
pub fn profile_from(recorder: &Recorder, reading: Reading) -> Profile {
    let profile = assemble(recorder, reading, &Selection::All, 0);
    finished(profile, sampling::of(recorder), true)
}

/// Without the pairs that the program set before `since`.
pub fn next_snapshot_of(recorder: &Recorder, since: Serial) -> Profile {
    let (samples, reading) = observe(recorder);
    let profile = assemble(recorder, reading, &Selection::All, since);
    finished(profile, samples, true)
}

fn finished(mut profile: Profile, samples: Option<Samples>, is_hurried: bool) -> Profile {
    if let Some(samples) = samples {
        // A lack of memory for them must not cost the timers.
        guard::call(|| sample_rows::add(&mut profile, &samples, is_hurried));
    }
    profile.normalize();
    profile
}

fn assemble(
    recorder: &Recorder,
    reading: Reading,
    selection: &Selection,
    since: Serial,
) -> Profile {
    let metrics = metrics::in_force();
    let mut profile = Profile {
        id: thread_id(recorder),
        metrics: metrics.iter().map(|metric| metric.name.clone()).collect(),
        metadata: metadata::of(recorder, &reading, since),
        events: event_rows(&reading),
        timers: timer_rows::timer_rows(reading, recorder.rules, &metrics, selection),
    };
    offsets::apply_to_rows(recorder, &mut profile.timers);
    profile
}
