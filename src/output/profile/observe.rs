//! Taking a reading for a profile or a query.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use tau_metrics::{Failure, LEAST_PERCENT_COUNTED, Reach};

use crate::measure::{Detail, Reading, Recorder, metrics, tasks};
use crate::sources::sampling;
use crate::sys::callbacks::CALLBACKS;
use crate::sys::rescue;
use crate::warn;

/// The recorder as it is now, with the time of throttled calls filled in.
pub fn read(recorder: &Recorder, detail: Detail) -> Reading {
    let reading = read_unnamed(recorder, detail);
    name_pending();
    reading
}

/// A dying process writes its profile first, and names functions if there is time left.
pub(super) fn name_pending() {
    if rescue::role().is_none() {
        (CALLBACKS.before_reading)();
    }
}

/// Its functions may have no names until `name_pending`, which can take long.
pub(super) fn read_unnamed(recorder: &Recorder, detail: Detail) -> Reading {
    let mut reading = recorder.read(detail);
    if !matches!(detail, Detail::Timer(_)) {
        sampling::untimed::add_to(&mut reading, recorder);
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

/// Tells of counters that have missed time. With `may_drop`, one that never counted on some thread
/// is left out for all.
pub fn review_counters(recorders: &[&Recorder], may_drop: bool) {
    const CAUSE: &str = "the processor's other kind of core lacks the event, or another profiler \
                         had the counters";
    static TOLD_OF: AtomicU32 = AtomicU32::new(0);
    let mut shares: Vec<_> = recorders
        .iter()
        .flat_map(|one| one.time_counted())
        .collect();
    shares.sort_by(|a, b| a.1.total_cmp(&b.1));
    for (metric, percent) in shares
        .into_iter()
        .filter(|share| share.1 < LEAST_PERCENT_COUNTED)
    {
        if TOLD_OF.fetch_or(1 << metric.column, Relaxed) & 1 << metric.column != 0 {
        } else if percent == 0.0 && may_drop {
            let cause = format!("on some thread it counted 0% of the time: {CAUSE}");
            metrics::fail(metric, &Failure::new(Reach::Process, cause));
        } else {
            warn!(
                "on some thread the metric {} counted only {percent:.1}% of the time, so its values \
                 are too low: {CAUSE}",
                metric.name
            );
        }
    }
}
