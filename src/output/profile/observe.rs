//! Taking a reading for a profile or a query.

use tau_metrics::{Failure, Reach};

use crate::measure::probe::overhead;
use crate::measure::{Detail, Reading, Recorder, metrics, tasks};
use crate::sys::callbacks::CALLBACKS;
use crate::sys::rescue;
use crate::warn;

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

/// Before the last profiles: a counter that never counted on some thread is left out for all.
pub fn review_counters(recorders: &[&Recorder]) {
    const CAUSE: &str = "the processor's other kind of core lacks the event, or another profiler \
                         had the counters";
    let mut shares: Vec<_> = recorders
        .iter()
        .flat_map(|one| one.time_counted())
        .collect();
    shares.sort_by(|a, b| a.0.column.cmp(&b.0.column).then(a.1.total_cmp(&b.1)));
    shares.dedup_by_key(|share| share.0.column);
    for (metric, least) in shares {
        if least == 0.0 {
            let cause = format!("on some thread it counted 0% of the time: {CAUSE}");
            metrics::fail(metric, &Failure::new(Reach::Process, cause));
        } else if least < 99.0 {
            warn!(
                "on some thread the metric {} counted only {least:.1}% of the time, so its values \
                 are too low: {CAUSE}",
                metric.name
            );
        }
    }
}
