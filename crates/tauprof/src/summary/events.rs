//! Events, added up over threads.

use rustc_hash::FxHashMap;
use tau_format::{Distribution, EventKind, Profile, names};

use super::merged::Merged;
use crate::places::Places;

pub struct Event {
    pub name: String,
    pub kind: EventKind,
    pub count: u64,
    pub min: f64,
    pub max: f64,
    pub total: f64,
    sum_of_squares: f64,
    /// If every thread recorded them.
    pub values: Option<Distribution>,
}

impl Event {
    pub fn mean(&self) -> f64 {
        self.total / self.count as f64
    }

    pub fn deviation(&self) -> f64 {
        // Rounding can leave a variance where all values are alike.
        let variance = self.sum_of_squares / self.count as f64 - self.mean().powi(2);
        if self.min == self.max || variance < 0.0 {
            0.0
        } else {
            variance.sqrt()
        }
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
                        sum_of_squares: 0.0,
                        values: None,
                    };
                    self.events.push((event, Merged::default()));
                    self.events.len() - 1
                })
            });
            let (event, values) = &mut self.events[place];
            event.count = event.count.saturating_add(row.count);
            event.min = event.min.min(row.min);
            event.max = event.max.max(row.max);
            event.total += row.mean * row.count as f64;
            event.sum_of_squares += row.sum_of_squares;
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
