//! Timers' figures for a program that asks for them, in the units of its profile.

use super::read;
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

/// Without what the program has set.
pub(super) fn measured_figures(
    recorder: &Recorder,
    wanted: impl Fn(&Timer) -> bool,
) -> Vec<(&'static Timer, Figures)> {
    let (reading, rate) = (read(recorder, Detail::Totals), Rate::measured());
    let mut all: Vec<(&Timer, Figures)> = Vec::new();
    for metric in metrics::in_force() {
        let totals = reading.by_timer_in(metric.column).into_iter();
        for (place, (node, totals)) in totals.filter(|(node, _)| wanted(node.timer())).enumerate() {
            if place == all.len() {
                all.push((node.timer(), Figures::default()));
            }
            let figures = &mut all[place].1;
            (figures.calls, figures.child_calls) = (totals.calls, totals.child_calls);
            figures
                .exclusive
                .push(metrics::value(&metric, totals.exclusive, rate));
            figures
                .inclusive
                .push(metrics::value(&metric, totals.inclusive, rate));
        }
    }
    all
}
