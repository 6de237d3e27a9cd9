//! A thread's profile, put together from a reading.

use tau_format::{Profile, ThreadId};

use super::pairs::Serial;
use super::{Selection, event_rows, metadata, observe, offsets, timer_rows};
use crate::measure::{Detail, Reading, Recorder, metrics};
use crate::sys::process;

pub fn thread_id(recorder: &Recorder) -> ThreadId {
    ThreadId {
        node: process::node(),
        context: process::context(),
        thread: recorder.thread(),
    }
}

/// A thread's whole profile, with running timers counted up to now.
pub fn profile_of(recorder: &Recorder) -> Profile {
    selected_profile_of(recorder, &Selection::All)
}

pub fn selected_profile_of(recorder: &Recorder, selection: &Selection) -> Profile {
    assemble(
        recorder,
        observe::read(recorder, Detail::Everything),
        selection,
        0,
    )
}

/// The figures are the reading's; the names and the metadata are those of now.
pub fn profile_from(recorder: &Recorder, reading: Reading) -> Profile {
    assemble(recorder, reading, &Selection::All, 0)
}

/// Without the pairs that the program set before `since`.
pub fn next_snapshot_of(recorder: &Recorder, since: Serial) -> Profile {
    let reading = observe::read(recorder, Detail::Everything);
    assemble(recorder, reading, &Selection::All, since)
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
    profile.normalize();
    profile
}
