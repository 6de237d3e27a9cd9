//! Timers, added up over threads.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tau_format::{Distribution, Profile, ThreadId, TimerKind, TimerRow, Values, names};

use super::merged::Merged;
use super::samples::Role;
use crate::places::Places;

/// A value, over the threads that have it.
#[derive(Clone, Copy, Default)]
pub struct Spread {
    pub total: f64,
    /// What sampling has changed in the total, and in no other figure: more for the threads that
    /// only the sampler knew, and less for the sleep of idle ones.
    pub adjustment: f64,
    pub min: f64,
    pub max: f64,
    pub min_thread: ThreadId,
    pub max_thread: ThreadId,
    threads: u32,
}

impl Spread {
    #[inline]
    fn add(&mut self, value: f64, thread: ThreadId) {
        if self.threads == 0 || value < self.min {
            (self.min, self.min_thread) = (value, thread);
        }
        if self.threads == 0 || value > self.max {
            (self.max, self.max_thread) = (value, thread);
        }
        self.total += value;
        self.threads += 1;
    }

    fn adjust(&mut self, value: f64) {
        self.total += value;
        self.adjustment += value;
    }

    pub fn mean(&self) -> f64 {
        (self.total - self.adjustment) / f64::from(self.threads.max(1))
    }

    /// What the slowest thread would gain if the work were spread evenly.
    pub fn excess(&self) -> f64 {
        self.max - self.mean()
    }
}

#[derive(Clone, Copy, Default)]
pub struct Spreads {
    pub exclusive: Spread,
    pub inclusive: Spread,
}

pub struct Timer {
    /// Trimmed, with single blanks, and without the mark of throttling.
    pub name: String,
    pub groups: Arc<str>,
    pub kind: TimerKind,
    pub calls: u64,
    pub child_calls: u64,
    pub threads: u32,
    /// One for each metric.
    pub values: Vec<Spreads>,
    /// Wall-clock microseconds of each call, if every thread recorded them.
    pub durations: Option<Distribution>,
    /// Every call was counted, and a sample of them timed.
    pub is_sampled: bool,
    /// TAU's kind of throttling: later calls were neither counted nor timed.
    pub is_cut_off: bool,
    /// Over half of its exclusive time is what the probes took.
    pub is_mostly_probe: bool,
}

/// What is kept of a timer only while reading.
#[derive(Default)]
struct Working {
    durations: Merged,
    probe_micros: f64,
    is_in_thread: bool,
}

#[derive(Default)]
pub struct Timers {
    timers: Vec<Timer>,
    working: Vec<Working>,
    by_name: FxHashMap<String, usize>,
    /// A timer's place, and whether this spelling marks it as throttled.
    places: Places<(usize, bool)>,
    /// The last thread's timers; and its values, by timer and then metric, duplicates added up.
    in_thread: Vec<usize>,
    thread_values: Vec<Values>,
    metric_count: usize,
    wall_clock: Option<usize>,
}

impl Timers {
    pub(super) fn add(&mut self, profile: &Profile, role: Role) {
        for place in self.in_thread.drain(..) {
            self.working[place].is_in_thread = false;
        }
        (self.metric_count, self.wall_clock) = (profile.metrics.len(), profile.wall_clock());
        let cost = ProbeCost::of(profile);
        for row in profile
            .timers
            .iter()
            .filter(|row| row.calls > 0 && !(role.has_sample_rows && row.is_sample()))
        {
            self.add_row(row, cost, role.is_helper);
        }
        for &place in &self.in_thread {
            let timer = &mut self.timers[place];
            timer.threads += u32::from(!role.is_helper);
            let values = &self.thread_values[place * self.metric_count..];
            for (metric, (spreads, values)) in timer.values.iter_mut().zip(values).enumerate() {
                let sleep = match role.sleep {
                    Some(_) if timer.name == names::ROOT => role.sleep_in(metric),
                    _ => 0.0,
                };
                for (spread, value) in [
                    (&mut spreads.exclusive, values.exclusive),
                    (&mut spreads.inclusive, values.inclusive),
                ] {
                    match role.is_helper {
                        true => spread.adjust(value),
                        false => spread.add(value, profile.id),
                    }
                    spread.adjust(-sleep);
                }
            }
        }
    }

    #[inline]
    fn add_row(&mut self, row: &TimerRow, cost: Option<ProbeCost>, is_helper: bool) {
        let (place, is_throttled) = self.places.get(&row.name, || {
            let name = names::plain(&row.name);
            let place = *self.by_name.entry(name.clone()).or_insert_with(|| {
                self.timers.push(Timer::new(name, row));
                self.working.push(Working::default());
                self.thread_values.extend(row.values.iter().copied());
                self.timers.len() - 1
            });
            (place, row.is_throttled())
        });
        let (timer, working) = (&mut self.timers[place], &mut self.working[place]);
        let sums = &mut self.thread_values[place * self.metric_count..][..self.metric_count];
        if !std::mem::replace(&mut working.is_in_thread, true) {
            self.in_thread.push(place);
            sums.fill(Values::default());
        }
        for (sum, values) in sums.iter_mut().zip(&row.values) {
            sum.exclusive += values.exclusive;
            sum.inclusive += values.inclusive;
        }
        // Its root is no call that the program made.
        if is_helper {
            return;
        }
        timer.calls = timer.calls.saturating_add(row.calls);
        timer.child_calls = timer.child_calls.saturating_add(row.child_calls);
        working.durations.add(|| row.distribution(self.wall_clock));
        // Only this project's runtime records its cost, and it samples where TAU stops.
        match (cost, is_throttled) {
            (Some(cost), false) => working.probe_micros += cost.within(row),
            (Some(_), true) => timer.is_sampled = true,
            (None, true) => timer.is_cut_off = true,
            (None, false) => {}
        }
    }

    /// Each flat timer's place in the summary, and its value for each metric.
    pub fn flat_values_of_last_thread(&self) -> impl Iterator<Item = (usize, &[Values])> {
        (self
            .in_thread
            .iter()
            .filter(|&&place| self.timers[place].kind.is_flat()))
        .map(|&place| {
            (
                place,
                &self.thread_values[place * self.metric_count..][..self.metric_count],
            )
        })
    }

    pub(super) fn finish(mut self) -> Vec<Timer> {
        for (timer, working) in self.timers.iter_mut().zip(self.working) {
            timer.durations = working.durations.finish();
            timer.is_mostly_probe = (self.wall_clock).is_some_and(|clock| {
                2.0 * working.probe_micros > timer.values[clock].exclusive.total.max(0.0)
            });
        }
        self.timers
    }
}

impl Timer {
    fn new(name: String, row: &TimerRow) -> Self {
        Self {
            name,
            groups: row.groups.clone(),
            kind: row.kind(),
            calls: 0,
            child_calls: 0,
            threads: 0,
            values: vec![Spreads::default(); row.values.len()],
            durations: None,
            is_sampled: false,
            is_cut_off: false,
            is_mostly_probe: false,
        }
    }

    pub fn quantile(&self, fraction: f64) -> Option<f64> {
        Some(self.durations.as_ref()?.quantile(fraction))
    }

    /// Why its time is not what it seems: a word for a table, and the explanation.
    pub fn caveats(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        [
            (
                self.is_sampled,
                "sampled",
                "every call was counted, but the time is scaled from a sample of them",
            ),
            (
                self.is_cut_off,
                "throttled",
                "TAU stopped counting and timing its calls",
            ),
            (
                self.is_mostly_probe,
                "probe",
                "most of its exclusive time is the cost of measuring",
            ),
        ]
        .into_iter()
        .filter_map(|(applies, word, meaning)| applies.then_some((word, meaning)))
    }
}

/// Microseconds that a start and a stop add to their timer, and to its parent.
#[derive(Clone, Copy)]
struct ProbeCost {
    inside: f64,
    outside: f64,
}

impl ProbeCost {
    fn of(profile: &Profile) -> Option<Self> {
        let micros = |key| Some(profile.metadata_value(key)?.parse::<f64>().ok()? / 1e3);
        let (whole, inside) = (
            micros("TAU Probe Cost (ns)")?,
            micros("TAU Probe Cost Inside Timer (ns)")?,
        );
        // A call that is not timed costs far less, and no row tells how many children were such.
        let has_sampling = profile.timers.iter().any(TimerRow::is_throttled);
        Some(Self {
            inside,
            outside: if has_sampling {
                0.0
            } else {
                (whole - inside).max(0.0)
            },
        })
    }

    fn within(self, row: &TimerRow) -> f64 {
        self.inside * row.calls as f64 + self.outside * row.child_calls as f64
    }
}
