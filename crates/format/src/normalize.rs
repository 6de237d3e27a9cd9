//! Makes a profile's rows fit to write: none empty, none twice, none too long.

use std::borrow::Cow;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxBuildHasher;

use crate::names::markers;
use crate::{Distribution, EventRow, Profile, TimerRow, names};

impl Profile {
    /// Drops rows that count nothing, except the root, and adds up rows of one name in the place
    /// of the first.
    pub fn normalize(&mut self) {
        let wall_clock = self.wall_clock();
        let mut is_root = true;
        self.timers
            .retain(|row| std::mem::take(&mut is_root) || !row.is_empty());
        self.events.retain(|row| row.count > 0);
        // In all rows or in none, so that a path's frames still match their flat rows.
        if self.names().any(markers::has_stray_end_before_location) {
            self.change_names(|mut name| {
                markers::break_stray_ends(name.to_mut());
                name
            });
        }
        merge_rows(
            &mut self.timers,
            |row| &row.name,
            |a, b| a.add(b, wall_clock),
        );
        merge_rows(&mut self.events, |row| &row.name, EventRow::add);
        if self.names().any(|name| name.len() > names::LONGEST_NAME) {
            self.change_names(names::shorten);
        }
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let timers = self.timers.iter().map(|row| &*row.name);
        timers.chain(self.events.iter().map(|row| &*row.name))
    }

    fn change_names(&mut self, change: impl Fn(Cow<'static, str>) -> Cow<'static, str>) {
        for row in &mut self.timers {
            row.name = change(std::mem::take(&mut row.name));
        }
        for row in &mut self.events {
            row.name = change(std::mem::take(&mut row.name).into()).into_owned();
        }
    }

    /// The place of the metric that timers' distributions are of.
    pub fn wall_clock(&self) -> Option<usize> {
        self.metrics.iter().position(|metric| metric == "TIME")
    }
}

fn merge_rows<Row>(rows: &mut Vec<Row>, name: impl Fn(&Row) -> &str, add: impl Fn(&mut Row, &Row)) {
    let hash = |row: &Row| FxBuildHasher.hash_one(&*names::identity(name(row)));
    let mut places: HashTable<u32> = HashTable::with_capacity(rows.len());
    let mut kept = 0;
    for next in 0..rows.len() {
        let (before, after) = rows.split_at_mut(next);
        let key = names::identity(name(&after[0]));
        let is_same = |place: &u32| names::identity(name(&before[*place as usize])) == key;
        match places.entry(FxBuildHasher.hash_one(&*key), is_same, |place| {
            hash(&before[*place as usize])
        }) {
            Entry::Occupied(place) => add(&mut before[*place.get() as usize], &after[0]),
            Entry::Vacant(place) => {
                place.insert(kept as u32);
                if kept < next {
                    rows.swap(kept, next);
                }
                kept += 1;
            }
        }
    }
    rows.truncate(kept);
}

/// `None` unless both are known: a part would pass for the whole.
fn merged(a: Option<Cow<Distribution>>, b: Option<Cow<Distribution>>) -> Option<Box<Distribution>> {
    let (b, mut both) = (b?, a?.into_owned());
    both.merge(&b);
    Some(Box::new(both))
}

impl TimerRow {
    /// The stored distribution; or the one call of a flat row, given `Profile::wall_clock`.
    pub fn distribution(&self, wall_clock: Option<usize>) -> Option<Cow<'_, Distribution>> {
        self.durations.as_deref().map(Cow::Borrowed).or_else(|| {
            (self.calls == 1 && self.times_each_call()).then_some(())?;
            Some(Cow::Owned(Distribution::single(
                self.values.get(wall_clock?)?.inclusive,
            )))
        })
    }

    pub fn add(&mut self, other: &Self, wall_clock: Option<usize>) {
        self.durations = merged(
            self.distribution(wall_clock),
            other.distribution(wall_clock),
        );
        self.calls = self.calls.saturating_add(other.calls);
        self.child_calls = self.child_calls.saturating_add(other.child_calls);
        for (ours, theirs) in self.values.iter_mut().zip(&other.values) {
            ours.exclusive += theirs.exclusive;
            ours.inclusive += theirs.inclusive;
        }
    }
}

impl EventRow {
    /// The stored distribution, or the event's one value.
    pub fn distribution(&self) -> Option<Cow<'_, Distribution>> {
        (self.values.as_deref().map(Cow::Borrowed))
            .or_else(|| (self.count == 1).then(|| Cow::Owned(Distribution::single(self.mean))))
    }

    pub fn add(&mut self, other: &Self) {
        self.values = merged(self.distribution(), other.distribution());
        let count = self.count.saturating_add(other.count);
        let part = |row: &Self| row.mean * (row.count as f64 / count.max(1) as f64);
        let sum = self.mean * self.count as f64 + other.mean * other.count as f64;
        self.mean = if sum.is_finite() {
            sum / count.max(1) as f64
        } else {
            part(self) + part(other)
        };
        self.count = count;
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.sum_of_squares += other.sum_of_squares;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Values;

    #[test]
    fn rows_of_one_name_are_added_in_the_place_of_the_first() {
        let row = |(name, calls, time): (&str, u64, f64)| TimerRow {
            name: name.to_owned().into(),
            groups: "".into(),
            calls,
            child_calls: 0,
            values: [Values {
                exclusive: time,
                inclusive: time,
            }]
            .into(),
            durations: None,
        };
        let rows = [
            ("root", 0, 9.0),
            ("a  b ", 1, 2.0),
            ("idle", 0, 0.0),
            ("a b", 1, 4.0),
            ("c", 1, 1.0),
        ];
        let mut profile = Profile {
            metrics: vec!["TIME".into()],
            timers: rows.map(row).into(),
            ..Profile::default()
        };
        profile.normalize();
        let found: Vec<_> = (profile.timers.iter().map(|row| (&*row.name, row.calls))).collect();
        assert_eq!(found, [("root", 0), ("a  b ", 2), ("c", 1)]);
        let durations = profile.timers[1].durations.as_ref().unwrap();
        assert_eq!((durations.min(), durations.max()), (2.0, 4.0));
    }
}
