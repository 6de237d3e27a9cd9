//! Taking a reading for a profile or a query.

use crate::measure::probe::overhead;
use crate::measure::{Detail, Reading, Recorder, metrics, tasks};
use crate::sys::callbacks::CALLBACKS;
use crate::sys::rescue;

/// The recorder as it is now, with the time of throttled calls filled in.
pub fn read(recorder: &Recorder, detail: Detail) -> Reading {
    let mut reading = recorder.read(detail);
    // A dying process writes its profile first, and names functions if there is time left.
    if rescue::role().is_none() {
        (CALLBACKS.before_reading)();
    }
    if !matches!(detail, Detail::Timer(_)) {
        reading.estimate_untimed(|| overhead::of_sample(recorder));
    }
    if matches!(detail, Detail::Everything | Detail::Event(_))
        && let Some(stand_in) = tasks::stand_in(recorder.thread())
    {
        reading.series.extend(stand_in.read(detail).series);
    }
    reading
}

/// The metrics of every profile and query, in the order of their values.
pub fn metric_names() -> Vec<String> {
    metrics::in_force()
        .into_iter()
        .map(|metric| metric.name)
        .collect()
}
