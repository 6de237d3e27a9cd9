//! One thread's rows by pprof's names, and their totals and extremes over threads.

use std::sync::Arc;

use tau_format::Profile;

use super::events::Statistics;
use super::names::Names;
use super::timers::{Row, Sums};

/// A value for each name's number, and the one that percentages are of.
#[derive(Clone, Default)]
pub struct Column {
    pub sums: Vec<Sums>,
    pub total: f64,
}

impl Column {
    /// Names that are new to it count as zeros so far.
    pub fn combine(&mut self, thread: &Self, with: impl Fn(f64, f64) -> f64 + Copy) {
        self.sums.resize(thread.sums.len(), Sums::default());
        for (ours, theirs) in self.sums.iter_mut().zip(&thread.sums) {
            *ours = ours.combine(*theirs, with);
        }
        self.total = with(self.total, thread.total);
    }
}

#[derive(Default)]
pub struct Tally {
    keep_locations: bool,
    pub timer_names: Names,
    event_names: Names,
    /// Those of the last thread.
    pub timers: Column,
    events: Vec<Statistics>,
}

/// The element at `place`, which is added if need be.
#[inline]
fn slot<T: Default>(all: &mut Vec<T>, place: usize) -> &mut T {
    if place >= all.len() {
        all.resize_with(place + 1, T::default);
    }
    &mut all[place]
}

impl Tally {
    pub fn new(keep_locations: bool) -> Self {
        Self {
            keep_locations,
            ..Self::default()
        }
    }

    /// Takes the first metric.
    pub fn load_timers(&mut self, profile: &Profile) {
        self.timers.sums.fill(Sums::default());
        for row in &profile.timers {
            let number =
                (self.timer_names).number(&row.name, || row.groups.clone(), self.keep_locations);
            let sums = slot(&mut self.timers.sums, number);
            *sums = sums.plus(Sums {
                calls: row.calls as f64,
                child_calls: row.child_calls as f64,
                exclusive: row.values[0].exclusive,
                inclusive: row.values[0].inclusive,
            });
        }
        self.timers.total =
            (self.timers.sums.iter().map(|sums| sums.inclusive)).fold(0.0, f64::max);
    }

    pub fn load_events(&mut self, profile: &Profile) {
        self.events.fill(Statistics::default());
        for row in &profile.events {
            let number = (self.event_names).number(&row.name, Arc::default, self.keep_locations);
            slot(&mut self.events, number).add(row);
        }
    }

    pub fn timer_rows(&self, column: &Column) -> Vec<Row<'_>> {
        let sums = |number: usize| column.sums.get(number).copied().unwrap_or_default();
        (self.timer_names.sorted().enumerate())
            .map(|(tag, (name, number, groups))| Row {
                tag,
                name,
                groups,
                sums: sums(number),
            })
            .collect()
    }

    pub fn event_rows(&self) -> Vec<(&str, Statistics)> {
        (self.event_names.sorted())
            .map(|(name, number, _)| (name, self.events[number]))
            .collect()
    }
}
