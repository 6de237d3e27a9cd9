//! A thread's profile, put together from a reading.

use tau_format::{Profile, ThreadId};

use super::{Selection, call_metadata, metadata, observe, offsets, timer_rows};
use crate::measure::{Detail, Reading, Recorder, metrics};
use crate::output::profile::event_rows;
use crate::sys::{lock, process};
use crate::warn;

pub fn thread_id(recorder: &Recorder) -> ThreadId {
    ThreadId {
        node: process::node(),
        context: process::context(),
        thread: recorder.thread(),
    }
}

/// Inside our allocator there is only the reserve, which a few dumps would use up for good.
pub fn can_write_now() -> bool {
    let is_interrupted = lock::heap_is_interrupted();
    if is_interrupted {
        warn!("a dump or snapshot is not written: its signal handler interrupted another call");
    }
    !is_interrupted
}

/// A thread's whole profile, with running timers counted up to now.
pub fn profile_of(recorder: &Recorder) -> Profile {
    selected_profile_of(recorder, &Selection::All)
}

pub fn selected_profile_of(recorder: &Recorder, selection: &Selection) -> Profile {
    profile_from(
        recorder,
        observe::read(recorder, Detail::Everything),
        selection,
    )
}

/// The figures are the reading's; the names and the metadata are those of now.
pub fn profile_from(recorder: &Recorder, reading: Reading, selection: &Selection) -> Profile {
    let metrics = metrics::in_force();
    let mut profile = Profile {
        id: thread_id(recorder),
        metrics: metrics.iter().map(|metric| metric.name.clone()).collect(),
        metadata: metadata::of(recorder, &reading),
        events: event_rows(&reading),
        timers: timer_rows::timer_rows(reading, recorder.rules, &metrics, selection),
    };
    (profile.metadata).extend(call_metadata::of(recorder.thread()));
    offsets::apply_to_rows(recorder, &mut profile.timers);
    profile.normalize();
    profile
}
