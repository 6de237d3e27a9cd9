//! Timers' figures for a program that asks for them, in the units of its profile.

use super::observe;
use crate::measure::clock::Rate;
use crate::measure::{Detail, Recorder, Timer, metrics};

#[derive(Clone, Default)]
pub struct Figures {
    pub calls: u64,
    pub child_calls: u64,
    /// One for each metric in force.
    pub exclusive: Vec<f64>,
    pub inclusive: Vec<f64>,
}

impl Figures {
    /// Those of a timer that has not run.
    pub fn zero() -> Self {
        let values = vec![0.0; metrics::in_force().len()];
        Self {
            exclusive: values.clone(),
            inclusive: values,
            ..Self::default()
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.calls += other.calls;
        self.child_calls += other.child_calls;
        let sums = self.exclusive.iter_mut().zip(&other.exclusive);
        for (sum, value) in sums.chain(self.inclusive.iter_mut().zip(&other.inclusive)) {
            *sum += value;
        }
    }
}

/// A timer's figures, counted up to now, without what the program has set. Where calls are
/// throttled, right values take a reading of every row; `needs_values` may say that counts will do.
pub(super) fn measured(recorder: &Recorder, timer: &'static Timer, needs_values: bool) -> Figures {
    let alone = observe::read(recorder, Detail::Timer(timer));
    let whole = (needs_values && alone.has_untimed_calls())
        .then(|| observe::read(recorder, Detail::Totals));
    let (mut figures, rate) = (Figures::default(), Rate::measured());
    for metric in metrics::in_force() {
        let mut rows = whole
            .iter()
            .flat_map(|whole| whole.by_timer_in(metric.column));
        let totals = match rows.find(|row| row.0.timer().is(timer)) {
            Some((_, totals)) => totals,
            None => alone.of_timer(timer, metric.column),
        };
        (figures.calls, figures.child_calls) = (totals.calls, totals.child_calls);
        figures
            .exclusive
            .push(metrics::value(&metric, totals.exclusive, rate));
        figures
            .inclusive
            .push(metrics::value(&metric, totals.inclusive, rate));
    }
    figures
}
