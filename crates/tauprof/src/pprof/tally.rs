//! One thread's rows by pprof's names, and their totals and extremes over threads. A thread costs
//! what it has, however many names the others add.

use std::sync::Arc;

use tau_format::Profile;

use super::events::Statistics;
use super::names::Names;
use super::timers::{Row, Sums};

/// A value for some names' numbers.
#[derive(Default)]
struct Sparse<T> {
    values: Vec<Option<T>>,
    numbers: Vec<usize>,
}

impl<T: Copy + Default> Sparse<T> {
    fn clear(&mut self) {
        (self.numbers.drain(..)).for_each(|number| self.values[number] = None);
    }

    #[inline]
    fn entry(&mut self, number: usize) -> &mut T {
        if number >= self.values.len() {
            self.values.resize(number + 1, None);
        }
        self.values[number].get_or_insert_with(|| {
            self.numbers.push(number);
            T::default()
        })
    }

    fn get(&self, number: usize) -> Option<T> {
        *self.values.get(number)?
    }

    fn iter(&self) -> impl Iterator<Item = (usize, T)> {
        (self.numbers.iter()).filter_map(|&number| Some((number, self.get(number)?)))
    }
}

/// The threads' values, combined in one way.
pub struct Column {
    with: fn(f64, f64) -> f64,
    /// Each with how many threads have it.
    sums: Sparse<(Sums, usize)>,
    threads: usize,
    /// What percentages are of.
    pub total: f64,
}

impl Column {
    pub fn new(with: fn(f64, f64) -> f64) -> Self {
        Self {
            with,
            sums: Sparse::default(),
            threads: 0,
            total: 0.0,
        }
    }

    /// Takes in the tally's last thread.
    pub fn add(&mut self, tally: &Tally) {
        for (number, theirs) in tally.timers.iter() {
            let (ours, threads) = self.sums.entry(number);
            *ours = if *threads == 0 {
                theirs
            } else {
                ours.combine(theirs, self.with)
            };
            *threads += 1;
        }
        let total = tally.total();
        self.total = if self.threads == 0 {
            total
        } else {
            (self.with)(self.total, total)
        };
        self.threads += 1;
    }

    /// A thread that lacks a name counts as zeros.
    pub fn rows<'a>(&self, tally: &'a Tally) -> Vec<Row<'a>> {
        let sums = |number| match self.sums.get(number).unwrap_or_default() {
            (sums, threads) if threads == self.threads => sums,
            (sums, _) => sums.combine(Sums::default(), self.with),
        };
        let numbers = tally.timer_names.sorted().iter();
        numbers
            .map(|&number| tally.row(number, sums(number)))
            .collect()
    }
}

#[derive(Default)]
pub struct Tally {
    keep_locations: bool,
    pub timer_names: Names,
    pub event_names: Names,
    /// Those of the last thread.
    timers: Sparse<Sums>,
    events: Sparse<Statistics>,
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
        self.timers.clear();
        for row in &profile.timers {
            let number =
                (self.timer_names).number(&row.name, || row.groups.clone(), self.keep_locations);
            let sums = self.timers.entry(number);
            *sums = sums.plus(Sums {
                calls: row.calls as f64,
                child_calls: row.child_calls as f64,
                exclusive: row.values[0].exclusive,
                inclusive: row.values[0].inclusive,
            });
        }
    }

    pub fn load_events(&mut self, profile: &Profile) {
        self.events.clear();
        for row in &profile.events {
            let number = (self.event_names).number(&row.name, Arc::default, self.keep_locations);
            self.events.entry(number).add(row);
        }
    }

    /// What the last thread's percentages are of.
    pub fn total(&self) -> f64 {
        (self.timers.iter().map(|(_, sums)| sums.inclusive)).fold(0.0, f64::max)
    }

    fn row(&self, number: usize, sums: Sums) -> Row<'_> {
        let (name, groups) = self.timer_names.get(number);
        Row {
            tag: self.timer_names.tag(number),
            name,
            groups,
            sums,
        }
    }

    /// In order of name. pprof gives a thread a row of zeros for each name that it lacks. Those are
    /// not printed, and matter only where they take some of the `limit` places.
    pub fn timer_rows(&self, limit: usize) -> Vec<Row<'_>> {
        let all = self.timer_names.sorted();
        let lacking = (all
            .iter()
            .filter(|&&number| self.timers.get(number).is_none()))
        .take(if limit < all.len() { limit } else { 0 })
        .map(|&number| (number, Sums::default()));
        let mut rows: Vec<_> = (self.timers.iter().chain(lacking))
            .map(|(number, sums)| self.row(number, sums))
            .collect();
        rows.sort_unstable_by_key(|row| row.tag);
        rows
    }

    /// In order of name, each with its place among all the run's.
    pub fn event_rows(&self) -> Vec<(usize, &str, Statistics)> {
        let names = &self.event_names;
        let mut rows: Vec<_> = (self.events.iter())
            .map(|(number, statistics)| (names.tag(number), names.get(number).0, statistics))
            .collect();
        rows.sort_unstable_by_key(|row| row.0);
        rows
    }
}
