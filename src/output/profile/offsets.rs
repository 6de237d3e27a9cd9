//! Figures that the program has set. Each is kept as its difference from what was measured, so
//! that later calls add to it and no probe has to know.

use std::collections::BTreeMap;
use std::ptr;

use tau_format::{TimerRow, names};

use super::figures::{self, Figures};
use crate::measure::{Recorder, Timer};
use crate::sys::lock::Shared;

/// What a timer's figures were when they were last set, and what they were set to.
struct Offset {
    timer: &'static Timer,
    measured: Figures,
    given: Figures,
}

/// By thread, and then by the timer's address.
static OFFSETS: Shared<BTreeMap<u32, BTreeMap<usize, Offset>>> = Shared::new(BTreeMap::new());

fn key(timer: &Timer) -> usize {
    ptr::from_ref(timer).addr()
}

impl Offset {
    fn counts(&self, calls: u64, child_calls: u64) -> (u64, u64) {
        let (measured, given) = (&self.measured, &self.given);
        (
            given.calls + calls.saturating_sub(measured.calls),
            given.child_calls + child_calls.saturating_sub(measured.child_calls),
        )
    }

    fn values(&self, metric: usize, exclusive: f64, inclusive: f64) -> (f64, f64) {
        let (measured, given) = (&self.measured, &self.given);
        (
            given.exclusive[metric] + (exclusive - measured.exclusive[metric]).max(0.0),
            given.inclusive[metric] + (inclusive - measured.inclusive[metric]).max(0.0),
        )
    }

    fn apply(&self, figures: &mut Figures) {
        (figures.calls, figures.child_calls) = self.counts(figures.calls, figures.child_calls);
        let pairs = figures.exclusive.iter_mut().zip(&mut figures.inclusive);
        for (metric, (exclusive, inclusive)) in pairs.enumerate() {
            (*exclusive, *inclusive) = self.values(metric, *exclusive, *inclusive);
        }
    }

    fn apply_to_row(&self, row: &mut TimerRow) {
        (row.calls, row.child_calls) = self.counts(row.calls, row.child_calls);
        for (metric, values) in row.values.iter_mut().enumerate() {
            (values.exclusive, values.inclusive) =
                self.values(metric, values.exclusive, values.inclusive);
        }
        // They would no longer be those of the row's calls.
        row.durations = None;
    }
}

/// Changes the figures of a timer that the recorder has a row for.
pub fn set(recorder: &Recorder, timer: &'static Timer, change: impl FnOnce(&mut Figures)) {
    let measured = figures::measured(recorder, timer, true);
    let mut given = measured.clone();
    apply(recorder, timer, &mut given);
    change(&mut given);
    let offset = Offset {
        timer,
        measured,
        given,
    };
    OFFSETS.with(|all| {
        all.entry(recorder.thread())
            .or_default()
            .insert(key(timer), offset)
    });
}

pub(super) fn apply(recorder: &Recorder, timer: &Timer, figures: &mut Figures) {
    OFFSETS.try_with(|all| {
        let offset = all.get(&recorder.thread())?.get(&key(timer));
        offset.map(|offset| offset.apply(figures))
    });
}

/// Changes flat rows only.
pub(super) fn apply_to_rows(recorder: &Recorder, rows: &mut [TimerRow]) {
    OFFSETS.try_with(|all| {
        let offsets = all.get(&recorder.thread())?.values();
        let mut by_name: BTreeMap<_, _> =
            offsets.map(|one| (one.timer.label().text(), one)).collect();
        for row in rows {
            if let Some(offset) = by_name.remove(row.name.trim_end_matches(names::THROTTLED_MARK)) {
                offset.apply_to_row(row);
            }
        }
        Some(())
    });
}

pub fn forget(thread: u32) {
    OFFSETS.try_with(|all| all.remove(&thread));
}

pub(super) fn restart_in_child() {
    OFFSETS.try_with(BTreeMap::clear);
}

/// A timer's figures, counted up to now. All zero if the thread has not run it.
pub fn timer_figures(recorder: &Recorder, timer: &'static Timer, needs_values: bool) -> Figures {
    let mut figures = figures::measured(recorder, timer, needs_values);
    apply(recorder, timer, &mut figures);
    figures
}
