//! The rows that follow from each file's bytes and times: rates, times, and the sums over files.
//!
//! Rows of one name are added up afterwards, with all others.

use std::ptr;

use rustc_hash::FxHashMap;
use tau_format::EventRow;
use tau_format::names::io::{self as names, Access};

use super::event_rows::{event_row, moments_row, under};
use crate::measure::clock::Rate;
use crate::measure::{Path, Reading, Summary, Timing};

/// An event's own row, and its row under a stack.
fn both(event: &str, context: Option<&Path>) -> impl Iterator<Item = String> + use<> {
    [Some(event.into()), context.map(|stack| under(event, stack))]
        .into_iter()
        .flatten()
}

pub fn of(reading: &Reading) -> Vec<EventRow> {
    let (mut rows, mut all_files) = (Vec::new(), FxHashMap::default());
    for series in &reading.series {
        let Some((timing, (event, file, _))) = series
            .timing
            .as_deref()
            .zip(names::parse(series.event.name()))
        else {
            continue;
        };
        let is_it = |access: &Access| access.bytes_event() == Some(event);
        let access = Access::ALL.into_iter().find(is_it).unwrap_or(Access::Other);
        let mut add = |event: &str, moments, unit| {
            rows.extend(both(event, series.context).map(|name| moments_row(name, moments, unit)));
        };
        let ([ticks, rates], micros) = (timing, Rate::measured().micros_per_tick());
        add(&names::of_file(access.time_event(), file), ticks, micros);
        if let Some(rate) = access.rate_event() {
            let unit = 1.0 / (Timing::RATE_TICKS as f64 * micros);
            add(rate, rates, unit);
            add(&names::of_file(rate, file), rates, unit);
            let sum = all_files.entry((event, series.context.map(ptr::from_ref)));
            sum.or_insert((series, Summary::default()))
                .1
                .merge(&series.summary);
        }
    }
    for ((event, _), (series, sum)) in all_files {
        rows.extend(both(event, series.context).map(|name| event_row(name, series.event, &sum)));
    }
    rows
}
