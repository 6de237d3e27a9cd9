//! Each thread's exclusive values, for as many of the hottest timers as a page can carry.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::summary::{Summary, Timers};

/// Over all metrics. About 11 MB of page, which the script decodes a timer at a time.
const MOST_VALUES: usize = 2_000_000;
/// The stacked chart needs these, whatever they take.
const FEWEST_TIMERS: usize = 10;

#[derive(Default)]
pub struct ByThread {
    /// For each thread, its timers; and their values, by timer and then metric.
    threads: Vec<(Vec<u32>, Vec<f32>)>,
}

impl ByThread {
    pub fn add(&mut self, timers: &Timers) {
        let (mut places, mut values) = (Vec::new(), Vec::new());
        for (place, own) in timers.flat_values_of_last_thread() {
            places.push(place as u32);
            values.extend(own.iter().map(|values| values.exclusive as f32));
        }
        self.threads.push((places, values));
    }

    /// `order` lists the threads as the page does.
    pub fn to_json(&self, summary: &Summary, metric: usize, order: &[usize]) -> Value {
        let (timers, metric_count) = (&summary.timers, summary.metrics.len());
        let exclusive = |place: usize| timers[place].values[metric].exclusive.total;
        let mut hottest: Vec<usize> = (0..timers.len())
            .filter(|&place| timers[place].kind.is_flat())
            .collect();
        hottest.sort_by(|&a, &b| exclusive(b).total_cmp(&exclusive(a)));
        hottest.truncate((MOST_VALUES / (order.len() * metric_count)).max(FEWEST_TIMERS));

        let mut series: FxHashMap<usize, Vec<f32>> =
            (hottest.iter().map(|&place| (place, vec![0.0; order.len()]))).collect();
        for (column, &thread) in order.iter().enumerate() {
            let (places, values) = &self.threads[thread];
            for (&place, values) in places.iter().zip(values.chunks(metric_count)) {
                if let Some(series) = series.get_mut(&(place as usize)) {
                    series[column] = values[metric];
                }
            }
        }
        let totals: Vec<f32> = (order
            .iter()
            .map(|&thread| summary.threads[thread].totals[metric] as f32))
        .collect();
        let timers: Value = (series
            .iter()
            .map(|(place, values)| (place.to_string(), packed(values))))
        .collect();
        json!({ "totals": packed(&totals), "timers": timers })
    }
}

fn packed(values: &[f32]) -> String {
    BASE64.encode(
        values
            .iter()
            .flat_map(|value| value.to_le_bytes())
            .collect::<Vec<u8>>(),
    )
}
