//! Turns a reading into a profile's event rows.

use std::borrow::Cow;
use std::ptr;

use rustc_hash::FxHashMap;
use tau_format::{Distribution, EventRow, names};

use super::timer_rows::joined;
use crate::measure::{Event, MomentsSummary, Path, Reading, Summary};

/// Each event's own row, then the rows of context events.
pub fn event_rows(reading: &Reading) -> Vec<EventRow> {
    let mut whole: Vec<(&Event, Cow<Summary>)> = Vec::with_capacity(reading.series.len());
    let mut places: FxHashMap<*const Event, usize> = FxHashMap::default();
    for series in &reading.series {
        let place = *places
            .entry(ptr::from_ref(series.event))
            .or_insert(whole.len());
        match whole.get_mut(place) {
            Some((_, sum)) => sum.to_mut().merge(&series.summary),
            None => whole.push((series.event, Cow::Borrowed(&series.summary))),
        }
    }
    let plain =
        (whole.iter()).map(|(event, summary)| event_row(event.name().into(), event, summary));
    let in_context = reading.series.iter().filter_map(|series| {
        let name = context_name(series.event, series.context?)?;
        Some(event_row(name, series.event, &series.summary))
    });
    plain
        .chain(in_context)
        .filter(|row| row.count > 0)
        .collect()
}

fn context_name(event: &Event, stack: &Path) -> Option<String> {
    match stack.length() {
        ..2 if event.has_flag(Event::ONLY_DEEP_CONTEXTS) => None,
        _ => Some(under(event.name(), stack)),
    }
}

pub(super) fn under(event: &str, stack: &Path) -> String {
    match stack.length() {
        0 => format!("{event} : {}", names::ROOT),
        _ => format!("{event} : {}", joined(stack.timers())),
    }
}

/// Each value is multiplied by `unit`.
pub(super) fn moments_row(name: String, moments: &MomentsSummary, unit: f64) -> EventRow {
    let (min, max) = (moments.least as f64 * unit, moments.most as f64 * unit);
    EventRow {
        name,
        count: moments.count,
        max,
        min,
        mean: (moments.sum as f64 / moments.count as f64 * unit)
            .max(min)
            .min(max),
        sum_of_squares: moments.squares as f64 * unit * unit,
        values: None,
    }
}

pub(super) fn event_row(name: String, event: &Event, summary: &Summary) -> EventRow {
    const ANY_DISABLED: u8 = Event::NO_MIN | Event::NO_MAX | Event::NO_MEAN | Event::NO_DEVIATION;
    let unless = |flag, value| if event.has_flag(flag) { 0.0 } else { value };
    let (count, min, max) = (summary.count(), summary.min(), summary.max());
    // A single value is its own distribution, unless the row hides it.
    let values = (count > 1 || event.has_flag(ANY_DISABLED))
        .then(|| Distribution::new(min, max, summary.bins()))
        .flatten();
    EventRow {
        name,
        count,
        max: unless(Event::NO_MAX, max),
        min: unless(Event::NO_MIN, min),
        mean: unless(Event::NO_MEAN, summary.mean()),
        sum_of_squares: unless(Event::NO_DEVIATION, summary.sum_of_squares()),
        values: values.map(Box::new),
    }
}
