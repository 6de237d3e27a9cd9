//! What each thread spent in each timer and sampled function, and how far that is from its peers.

use std::ops::Range;

use tau_format::names::ROOT;

use super::samples::Sampling;
use super::{Summary, Timers};

/// Past this many exclusive values, they alone are kept.
const MOST_DETAILED: usize = 1_000_000;

/// By its place in the summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Timer(usize),
    Function(usize),
}

/// Threads by their places in the summary. Neighbours are mostly alike, so runs of them are kept.
#[derive(Default)]
pub struct ThreadSet(Vec<Range<u32>>);

impl ThreadSet {
    /// In rising order. False if it was there already.
    pub fn insert(&mut self, thread: u32) -> bool {
        match self.0.last_mut() {
            Some(run) if run.end > thread => return false,
            Some(run) if run.end == thread => run.end += 1,
            _ => self.0.push(thread..thread + 1),
        }
        true
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        (self.0.iter().cloned().flatten()).map(|thread| thread as usize)
    }
}

#[derive(Default)]
struct Series {
    threads: ThreadSet,
    /// By thread and then metric. A function has one metric.
    exclusive: Vec<f32>,
    inclusive: Vec<f32>,
    calls: Vec<u64>,
}

#[derive(Clone, Copy)]
pub enum Measure {
    Exclusive(usize),
    Inclusive(usize),
    Calls,
}

#[derive(Default)]
pub struct ByThread {
    timers: Vec<Series>,
    functions: Vec<Series>,
    threads: u32,
    values: usize,
}

/// How a thread differs from the median of its peers. The first threads of processes are peers, and
/// so are all the others.
#[derive(Clone, Copy, Default)]
pub struct Departure {
    /// The sum of the differences, up or down.
    pub distance: f64,
    /// What is furthest above the median, and by how much.
    pub most_above: Option<(Subject, f64)>,
}

fn grown_to(all: &mut Vec<Series>, place: usize) -> &mut Series {
    if all.len() <= place {
        all.resize_with(place + 1, Series::default);
    }
    &mut all[place]
}

impl ByThread {
    pub fn add(&mut self, timers: &Timers, sampling: &Sampling) {
        let had_details = self.has_details();
        for (place, calls, values) in timers.rows_of_last_thread() {
            let series = grown_to(&mut self.timers, place);
            series.threads.insert(self.threads);
            (series.exclusive).extend(values.iter().map(|values| values.exclusive as f32));
            if had_details {
                (series.inclusive).extend(values.iter().map(|values| values.inclusive as f32));
                series.calls.push(calls);
            }
            self.values += values.len();
        }
        for &(place, time) in &sampling.leaves {
            let series = grown_to(&mut self.functions, place);
            let is_new = series.threads.insert(self.threads);
            match series.exclusive.last_mut().filter(|_| !is_new) {
                Some(sum) => *sum += time as f32,
                None => series.exclusive.push(time as f32),
            }
        }
        if had_details && !self.has_details() {
            for series in &mut self.timers {
                (series.inclusive, series.calls) = Default::default();
            }
        }
        self.threads += 1;
    }

    /// Whether inclusive values and calls are kept.
    pub fn has_details(&self) -> bool {
        self.values <= MOST_DETAILED
    }

    pub fn subjects(&self) -> impl Iterator<Item = Subject> {
        let timers = (0..self.timers.len()).map(Subject::Timer);
        (timers.chain((0..self.functions.len()).map(Subject::Function)))
            .filter(|&subject| !self.series(subject).exclusive.is_empty())
    }

    fn series(&self, subject: Subject) -> &Series {
        match subject {
            Subject::Timer(place) => &self.timers[place],
            Subject::Function(place) => &self.functions[place],
        }
    }

    /// The threads that have the subject, with their values. As in the summary's sums, the sleep of
    /// idle threads is left out. A function has only its own time, whatever is asked.
    pub fn values(
        &self,
        summary: &Summary,
        subject: Subject,
        measure: Measure,
    ) -> Vec<(usize, f64)> {
        let (series, metrics) = (self.series(subject), summary.metrics.len());
        let is_root =
            matches!(subject, Subject::Timer(place) if summary.timers[place].name == ROOT);
        let awake = |value: f32, thread: usize, metric| match is_root {
            true => (f64::from(value) - summary.threads[thread].role.sleep_in(metric)).max(0.0),
            false => value.into(),
        };
        let value = |index: usize, thread| match (subject, measure) {
            (Subject::Function(_), _) => series.exclusive[index].into(),
            (_, Measure::Exclusive(metric)) => {
                awake(series.exclusive[index * metrics + metric], thread, metric)
            }
            (_, Measure::Inclusive(metric)) => {
                awake(series.inclusive[index * metrics + metric], thread, metric)
            }
            (_, Measure::Calls) => series.calls[index] as f64,
        };
        (series.threads.iter().enumerate())
            .map(|(index, thread)| (thread, value(index, thread)))
            .collect()
    }

    /// For each thread, over `subjects`, which must not overlap.
    pub fn departures(
        &self,
        summary: &Summary,
        subjects: impl Iterator<Item = Subject>,
        metric: usize,
    ) -> Vec<Departure> {
        let class_of = |thread: usize| usize::from(summary.threads[thread].id.thread != 0);
        let mut peers = [0; 2];
        (0..summary.threads.len()).for_each(|thread| peers[class_of(thread)] += 1);
        let mut all = vec![Departure::default(); summary.threads.len()];
        // The distance of a thread that ran nothing.
        let mut sums = [0.0; 2];
        for subject in subjects {
            let values = self.values(summary, subject, Measure::Exclusive(metric));
            let medians = [0, 1].map(|class| {
                let own = values.iter().filter(|value| class_of(value.0) == class);
                median(own.map(|value| value.1).collect(), peers[class])
            });
            sums = [sums[0] + medians[0], sums[1] + medians[1]];
            for (thread, value) in values {
                let (median, departure) = (medians[class_of(thread)], &mut all[thread]);
                departure.distance += (value - median).abs() - median;
                if value - median > departure.most_above.map_or(0.0, |most| most.1) {
                    departure.most_above = Some((subject, value - median));
                }
            }
        }
        for (thread, departure) in all.iter_mut().enumerate() {
            departure.distance = (departure.distance + sums[class_of(thread)]).max(0.0);
        }
        all
    }
}

/// Of `count` values, of which those that are not given are zero.
fn median(mut given: Vec<f64>, count: usize) -> f64 {
    let zeros = count - given.len();
    let mut at = |place: usize| match place.checked_sub(zeros).filter(|_| count > 0) {
        Some(place) => *given.select_nth_unstable_by(place, f64::total_cmp).1,
        None => 0.0,
    };
    (at(count.saturating_sub(1) / 2) + at(count / 2)) / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_that_lacks_a_value_counts_towards_the_median() {
        assert_eq!(median(vec![9.0, 1.0, 4.0], 3), 4.0);
        assert_eq!(median(vec![9.0, 1.0, 4.0], 4), 2.5);
        assert_eq!(median(vec![9.0], 4), 0.0);
        assert_eq!(median(vec![], 0), 0.0);
    }
}
