//! From recorders to the profile model, and from there to files.

pub mod call_metadata;
mod dumps;
mod event_rows;
mod figures;
pub mod files;
mod final_profile;
mod host_facts;
mod local_time;
pub mod metadata;
pub mod offsets;
pub mod replaceable;
pub mod report;
mod snapshots;
mod stale;
mod timer_rows;

pub use dumps::{Selection, Threads, dated, dump, dump_timer_names};
pub use event_rows::event_rows;
pub use figures::{Figures, timer_figures};
pub use final_profile::{
    final_profile_of, merged_name, note_merged, usual_merged_name, write_final, write_thread,
};
pub use snapshots::take as take_snapshot;

use tau_format::{Profile, ThreadId};

use crate::measure::{Detail, Reading, Recorder, metrics, overhead, tasks};
use crate::{process, tracking};

pub fn thread_id(recorder: &Recorder) -> ThreadId {
    ThreadId {
        node: process::node(),
        context: process::context(),
        thread: recorder.thread(),
    }
}

/// The recorder as it is now, with the time of throttled calls filled in.
pub fn read(recorder: &Recorder, detail: Detail) -> Reading {
    let mut reading = recorder.read(detail);
    // A dying process writes its profile first, and names functions if there is time left.
    if crate::sys::rescue::role().is_none() {
        crate::hooks::name_pending_functions();
    }
    reading.estimate_untimed(|| overhead::of_sample(recorder));
    if recorder.thread() == 0
        && detail == Detail::Everything
        && let Some(samples) = tracking::samples()
    {
        reading.series.extend(samples.read(detail).series);
    }
    if detail == Detail::Everything
        && let Some(stand_in) = tasks::stand_in(recorder.thread())
    {
        reading.series.extend(stand_in.read(detail).series);
    }
    reading
}

/// Inside our allocator there is only the reserve, which a few dumps would use up for good.
fn can_write_now() -> bool {
    let is_interrupted = crate::sys::lock::heap_is_interrupted();
    if is_interrupted {
        crate::warn!(
            "a dump or snapshot is not written: its signal handler interrupted another call"
        );
    }
    !is_interrupted
}

/// The metrics of every profile and query, in the order of their values.
pub fn metric_names() -> Vec<String> {
    metrics::in_force()
        .into_iter()
        .map(|metric| metric.name)
        .collect()
}

/// A thread's whole profile, with running timers counted up to now.
pub fn profile_of(recorder: &Recorder) -> Profile {
    selected_profile_of(recorder, &Selection::All)
}

fn selected_profile_of(recorder: &Recorder, selection: &Selection) -> Profile {
    profile_from(recorder, read(recorder, Detail::Everything), selection)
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

pub fn restart_in_child() {
    call_metadata::restart_in_child();
    metadata::restart_in_child();
    offsets::restart_in_child();
    snapshots::restart_in_child();
}
