//! Events, added up over threads.

use rustc_hash::FxHashMap;
use tau_format::{Distribution, EventKind, EventRow, Profile, names};

use super::merged::Merged;
use super::share;
use crate::places::Places;

pub struct Event {
    pub name: String,
    pub kind: EventKind,
    pub count: u64,
    pub min: f64,
    pub max: f64,
    pub total: f64,
    /// Of the values' distances from the mean.
    squares: f64,
    /// If every thread recorded them.
    pub values: Option<Distribution>,
}

impl Event {
    pub fn mean(&self) -> f64 {
        self.total / self.count as f64
    }

    pub fn deviation(&self) -> f64 {
        // Rounding can leave a variance where all values are alike.
        if self.min == self.max || self.squares < 0.0 {
            0.0
        } else {
            (self.squares / self.count as f64).sqrt()
        }
    }

    /// Adding up the rows' sums of squares would lose the spread of large values that lie close.
    fn add(&mut self, row: &EventRow) {
        let (known, count) = (self.count as f64, row.count as f64);
        let distance = row.mean - share(self.total, known);
        self.squares += squares_of(row) + distance.powi(2) * (known * count / (known + count));
        self.count = self.count.saturating_add(row.count);
        self.min = self.min.min(row.min);
        self.max = self.max.max(row.max);
        self.total += row.mean * count;
    }

    /// Whether it repeats a part of another event, or has a view that shows it better.
    pub fn is_detail(&self) -> bool {
        self.kind != EventKind::Event
            || super::io::is_about_files(&self.name)
            || super::heap::is_about_heap(&self.name)
    }

    pub fn quantile(&self, fraction: f64) -> Option<f64> {
        Some(self.values.as_ref()?.quantile(fraction))
    }
}

/// Of the distances from the row's mean. Its extremes limit what rounding can have made of that.
fn squares_of(row: &EventRow) -> f64 {
    /// The part of a long sum that may be rounding.
    const ROUNDING: f64 = 1e-9;
    let (count, below, above) = (row.count as f64, row.mean - row.min, row.max - row.mean);
    let (least, most) = (below.powi(2) + above.powi(2), count * below * above);
    let squares = row.sum_of_squares - count * row.mean.powi(2);
    let limited = squares.max(least).min(most);
    // A program may have turned off some of the figures, which then say nothing of the others.
    match (limited - squares).abs() <= ROUNDING * row.sum_of_squares {
        true => limited,
        false => squares,
    }
}

#[derive(Default)]
pub(super) struct Events {
    events: Vec<(Event, Merged)>,
    by_name: FxHashMap<String, usize>,
    places: Places<usize>,
}

impl Events {
    pub fn add(&mut self, profile: &Profile) {
        for row in profile.events.iter().filter(|row| row.count > 0) {
            let place = self.places.get(&row.name, || {
                let name = names::identity(&row.name).into_owned();
                *self.by_name.entry(name.clone()).or_insert_with(|| {
                    let event = Event {
                        name,
                        kind: row.kind(),
                        count: 0,
                        min: row.min,
                        max: row.max,
                        total: 0.0,
                        squares: 0.0,
                        values: None,
                    };
                    self.events.push((event, Merged::default()));
                    self.events.len() - 1
                })
            });
            let (event, values) = &mut self.events[place];
            event.add(row);
            values.add(row.values.as_deref(), (row.count == 1).then_some(row.mean));
        }
    }

    pub fn finish(self) -> Vec<Event> {
        (self.events.into_iter())
            .map(|(event, values)| Event {
                values: values.finish(),
                ..event
            })
            .collect()
    }
}
