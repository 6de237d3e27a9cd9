//! A thread's profile, put together from a reading.

use tau_format::{Profile, ThreadId};
use tau_metrics::Source;

use super::pairs::Serial;
use super::{
    Selection, event_rows, heap_rows, io_rows, metadata, observe, offsets, sample_rows, site_rows,
    timer_rows,
};
use crate::measure::{Detail, Reading, Recorder, metrics};
use crate::sources::heap::{self, Snapshot};
use crate::sources::sampling::reading::{self as sampling, Samples};
use crate::sources::sampling::untimed;
use crate::sys::{guard, process};

pub fn thread_id(recorder: &Recorder) -> ThreadId {
    ThreadId {
        node: process::node(),
        context: process::context(),
        thread: recorder.thread(),
    }
}

/// A thread's figures at one moment.
#[derive(Clone)]
pub struct Observation {
    samples: Option<Samples>,
    reading: Reading,
    /// Only for a process's first thread.
    heap: Option<Snapshot>,
}

impl Observation {
    pub fn of(recorder: &Recorder) -> Self {
        let all = Self::unnamed(recorder);
        observe::name_pending();
        all
    }

    /// The samples come first, so that none is later than the timers' end.
    pub(super) fn unnamed(recorder: &Recorder) -> Self {
        let samples = sampling::of(recorder);
        let mut all = Self {
            samples,
            heap: (recorder.thread() == 0)
                .then(|| guard::call(heap::snapshot))
                .flatten(),
            reading: observe::read_unnamed(recorder, Detail::Everything),
        };
        if let Some(samples) = all.samples.as_ref().filter(|_| recorder.is_only_sampled()) {
            // Its only call is its root's.
            for metric in metrics::in_force()
                .iter()
                .filter(|it| it.source == Source::CpuTime)
            {
                all.reading.columns[metric.column]
                    .amounts
                    .fill(samples.cpu_nanos);
            }
        }
        all
    }

    fn without_samples(recorder: &Recorder) -> Self {
        Self {
            samples: None,
            heap: None,
            reading: observe::read(recorder, Detail::Everything),
        }
    }
}

/// A thread's whole profile, with running timers counted up to now.
pub fn profile_of(recorder: &Recorder) -> Profile {
    profile_from(recorder, Observation::of(recorder))
}

/// It may take longer over the samples' names, since the program is not waiting to go on.
pub fn last_profile_of(recorder: &Recorder, earlier: Option<Observation>) -> Profile {
    let observation = earlier.unwrap_or_else(|| Observation::unnamed(recorder));
    observe::name_pending();
    assemble(recorder, observation, &Selection::All, 0, false)
}

pub fn unsampled_profile_of(recorder: &Recorder) -> Profile {
    profile_from(recorder, Observation::without_samples(recorder))
}

pub fn selected_profile_of(recorder: &Recorder, selection: &Selection) -> Profile {
    match selection {
        Selection::All => profile_of(recorder),
        _ => assemble(
            recorder,
            Observation::without_samples(recorder),
            selection,
            0,
            true,
        ),
    }
}

/// The figures are the observation's; the names and the metadata are those of now.
pub fn profile_from(recorder: &Recorder, observation: Observation) -> Profile {
    assemble(recorder, observation, &Selection::All, 0, true)
}

/// Without the pairs that the program set before `since`.
pub fn next_snapshot_of(recorder: &Recorder, since: Serial) -> Profile {
    assemble(
        recorder,
        Observation::of(recorder),
        &Selection::All,
        since,
        true,
    )
}

fn assemble(
    recorder: &Recorder,
    Observation {
        samples,
        reading,
        heap,
    }: Observation,
    selection: &Selection,
    since: Serial,
    is_hurried: bool,
) -> Profile {
    let metrics = metrics::in_force();
    let mut events = event_rows(&reading);
    events.append(&mut io_rows::of(&reading));
    events.append(&mut site_rows::of(&reading));
    events.append(&mut heap_rows::of_thread(recorder));
    let mut profile = Profile {
        id: thread_id(recorder),
        metrics: metrics.iter().map(|metric| metric.name.clone()).collect(),
        metadata: metadata::of(recorder, &reading, since),
        events,
        timers: timer_rows::timer_rows(
            reading,
            recorder.rules,
            &metrics,
            selection,
            untimed::are_sampled(recorder),
        ),
    };
    offsets::apply_to_rows(recorder, &mut profile.timers);
    if let Some(samples) = samples {
        // A lack of memory for them must not cost the timers.
        guard::call(|| sample_rows::add(&mut profile, &samples, is_hurried));
    }
    if let Some(heap) = heap {
        heap_rows::add_totals(&mut profile, &heap, !is_hurried);
        guard::call(|| heap_rows::add_holders(&mut profile, &heap, !is_hurried));
    }
    profile.normalize();
    profile
}
