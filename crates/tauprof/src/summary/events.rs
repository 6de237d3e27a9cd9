//! Events, added up over threads.

use rustc_hash::FxHashMap;
use tau_format::{Distribution, Profile, names};

use super::histogram::Histogram;
use crate::places::Places;

const SENT_TO: &str = "Message size sent to node ";

pub struct Event {
    pub name: String,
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

    pub fn quantile(&self, fraction: f64) -> Option<f64> {
        Some(self.values.as_ref()?.quantile(fraction))
    }

    /// Whether it is part of another event: its values in one context, or to one rank.
    pub fn is_part(&self) -> bool {
        self.name.contains(" : ") || self.name.starts_with(SENT_TO)
    }

    /// The receiver, for an event of the communication matrix.
    pub fn receiver(name: &str) -> Option<u32> {
        name.strip_prefix(SENT_TO)?.trim().parse().ok()
    }
}

#[derive(Default)]
pub(super) struct Events {
    events: Vec<(Event, Histogram)>,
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
                        count: 0,
                        min: row.min,
                        max: row.max,
                        total: 0.0,
                        sum_of_squares: 0.0,
                        values: None,
                    };
                    self.events.push((event, Histogram::default()));
                    self.events.len() - 1
                })
            });
            let (event, histogram) = &mut self.events[place];
            event.count = event.count.saturating_add(row.count);
            event.min = event.min.min(row.min);
            event.max = event.max.max(row.max);
            event.total += row.mean * row.count as f64;
            event.sum_of_squares += row.sum_of_squares;
            histogram.add(|| row.distribution());
        }
    }

    pub fn finish(self) -> Vec<Event> {
        (self.events.into_iter())
            .map(|(event, histogram)| Event {
                values: histogram.finish(),
                ..event
            })
            .collect()
    }
}
