//! Timers, added up over threads.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tau_format::throttling::{PROBE_COST_KEY, Throttling};
use tau_format::{Distribution, Profile, ThreadId, TimerKind, TimerRow, Values, names};

use super::merged::Merged;
use super::samples::Role;
use super::tree::last_frame;
use crate::places::Places;
use crate::units::is_wall_clock;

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

    /// For a total that was added up elsewhere.
    pub(super) fn spread_over(
        &mut self,
        threads: u32,
        extremes: impl Iterator<Item = f64> + Clone,
    ) {
        self.min = extremes.clone().fold(f64::INFINITY, f64::min);
        self.max = extremes.fold(f64::NEG_INFINITY, f64::max);
        self.threads = threads;
    }

    fn adjust(&mut self, value: f64) {
        self.total += value;
        self.adjustment += value;
    }

    pub fn mean(&self) -> f64 {
        (self.total - self.adjustment) / f64::from(self.threads.max(1))
    }
}

#[derive(Clone, Default)]
pub struct Spreads {
    pub exclusive: Spread,
    pub inclusive: Spread,
    /// Each way in which some thread throttled the timer.
    pub throttlings: BTreeSet<Throttling>,
}

impl Spreads {
    pub fn has(&self, throttling: Throttling) -> bool {
        self.throttlings.contains(&throttling)
    }
}

/// A word for a table, and the explanation.
pub fn caveat_of(throttling: Throttling) -> (&'static str, &'static str) {
    match throttling {
        Throttling::Sampled => (
            "sampled",
            "every call was counted, and the time is from samples",
        ),
        Throttling::Estimated => (
            "estimated",
            "every call was counted, but the value is scaled up from a few, and can be far off",
        ),
        Throttling::InCallers => (
            "untimed",
            "every call was counted, but only the first were measured; the rest is in its callers",
        ),
        Throttling::CutOff => (
            "throttled",
            "only its first calls were counted and measured; the rest is in its callers",
        ),
    }
}

pub struct Timer {
    /// Trimmed, with single blanks, and without the mark of throttling.
    pub name: String,
    pub groups: Arc<str>,
    pub kind: TimerKind,
    pub calls: u64,
    pub child_calls: u64,
    pub threads: u32,
    pub ranks: u32,
    /// One for each metric.
    pub values: Vec<Spreads>,
    /// Wall-clock microseconds of each call, if every thread recorded them.
    pub durations: Option<Distribution>,
    /// The longest of them, and its rank.
    pub longest_call: Option<(f64, i32)>,
    /// Over half of its exclusive time is what the probes took.
    pub is_mostly_probe: bool,
}

/// What is kept of a timer only while reading.
#[derive(Default)]
struct Working {
    durations: Merged,
    probe_micros: f64,
    is_in_thread: bool,
    last_rank: Option<i32>,
}

#[derive(Default)]
pub struct Timers {
    timers: Vec<Timer>,
    working: Vec<Working>,
    by_name: FxHashMap<String, usize>,
    /// A timer's place; whether this spelling marks it as throttled; whether it times whole calls.
    places: Places<(usize, bool, bool)>,
    /// The last thread's timers; and its values, by timer and then metric, duplicates added up.
    in_thread: Vec<usize>,
    thread_values: Vec<Values>,
    thread_calls: Vec<u64>,
    metric_count: usize,
    wall_clock: Option<usize>,
}

impl Timers {
    pub(super) fn add(&mut self, profile: &Profile, role: Role) {
        for place in self.in_thread.drain(..) {
            self.working[place].is_in_thread = false;
        }
        if self.metric_count == 0 {
            let by_other_name = || profile.metrics.iter().position(|it| is_wall_clock(it));
            self.wall_clock = profile.wall_clock().or_else(by_other_name);
        }
        self.metric_count = profile.metrics.len();
        let cost = ProbeCost::of(profile);
        for row in profile
            .timers
            .iter()
            .filter(|row| !(row.is_empty() || role.has_sample_rows && row.is_sample()))
        {
            self.add_row(profile, row, cost, role.is_helper);
        }
        for &place in &self.in_thread {
            let timer = &mut self.timers[place];
            if !role.is_helper {
                let last_rank = self.working[place].last_rank.replace(profile.id.node);
                timer.ranks += u32::from(last_rank != Some(profile.id.node));
                timer.threads += 1;
            }
            let values = &self.thread_values[place * self.metric_count..];
            for (metric, (spreads, values)) in timer.values.iter_mut().zip(values).enumerate() {
                let is_asleep = role.sleep.is_some() && timer.name == names::ROOT;
                for (spread, value) in [
                    (&mut spreads.exclusive, values.exclusive),
                    (&mut spreads.inclusive, values.inclusive),
                ] {
                    match role.is_helper {
                        true => spread.adjust(value),
                        false => spread.add(value, profile.id),
                    }
                    if is_asleep {
                        spread.adjust(-role.sleep_in(metric));
                    }
                }
            }
        }
    }

    #[inline]
    fn add_row(
        &mut self,
        profile: &Profile,
        row: &TimerRow,
        cost: Option<ProbeCost>,
        is_helper: bool,
    ) {
        let (place, is_throttled, times_each_call) = self.places.of_row(row, || {
            let name = names::plain(&row.name);
            let place = *self.by_name.entry(name.clone()).or_insert_with(|| {
                self.timers.push(Timer::new(name, row));
                self.working.push(Working::default());
                self.thread_values.extend(row.values.iter().copied());
                self.thread_calls.push(0);
                self.timers.len() - 1
            });
            // A path has the figures of its last frame, whichever others are throttled.
            let is_throttled = row.is_throttled() && !row.kind().is_path();
            (place, is_throttled, row.times_each_call())
        });
        let (timer, working) = (&mut self.timers[place], &mut self.working[place]);
        let sums = &mut self.thread_values[place * self.metric_count..][..self.metric_count];
        let is_repeated = std::mem::replace(&mut working.is_in_thread, true);
        if !is_repeated {
            self.in_thread.push(place);
            self.thread_calls[place] = 0;
        }
        for (sum, values) in sums.iter_mut().zip(&row.values) {
            // Clearing them beforehand would be a call, whose stores these loads must wait for.
            let before = if is_repeated { *sum } else { Values::default() };
            sum.exclusive = before.exclusive + values.exclusive;
            sum.inclusive = before.inclusive + values.inclusive;
        }
        // Its root is no call that the program made.
        if is_helper {
            return;
        }
        timer.calls = timer.calls.saturating_add(row.calls);
        self.thread_calls[place] = self.thread_calls[place].saturating_add(row.calls);
        timer.child_calls = timer.child_calls.saturating_add(row.child_calls);
        let only_call = (self.wall_clock).filter(|_| row.calls == 1 && times_each_call);
        let only_call = only_call.map(|clock| row.values[clock].inclusive);
        working.durations.add(row.durations.as_deref(), only_call);
        let longest = row.durations.as_ref().map(|all| all.max()).or(only_call);
        if longest > timer.longest_call.map(|it| it.0) {
            timer.longest_call = longest.map(|it| (it, profile.id.node));
        }
        if is_throttled {
            // Its first calls must not pass for all.
            working.durations = Merged::Unknown;
            for (metric, values) in timer.values.iter_mut().enumerate() {
                values.throttlings.insert(profile.throttling(row, metric));
            }
        } else if let Some(cost) = cost {
            working.probe_micros += cost.within(row);
        }
    }

    /// Each flat timer's place in the summary, and its value for each metric.
    pub fn flat_values_of_last_thread(&self) -> impl Iterator<Item = (usize, &[Values])> {
        self.values_of_last_thread(TimerKind::is_flat)
    }

    pub(super) fn values_of_last_thread(
        &self,
        is_wanted: impl Fn(TimerKind) -> bool,
    ) -> impl Iterator<Item = (usize, &[Values])> {
        (self
            .in_thread
            .iter()
            .filter(move |&&place| is_wanted(self.timers[place].kind)))
        .map(|&place| {
            (
                place,
                &self.thread_values[place * self.metric_count..][..self.metric_count],
            )
        })
    }

    /// The same for every row that is no path, with its calls.
    pub fn rows_of_last_thread(&self) -> impl Iterator<Item = (usize, u64, &[Values])> {
        let places = (self.in_thread.iter()).filter(|&&place| !self.timers[place].kind.is_path());
        places.map(|&place| {
            let values = &self.thread_values[place * self.metric_count..][..self.metric_count];
            (place, self.thread_calls[place], values)
        })
    }

    /// Those that have been met so far, by their places.
    pub(super) fn all(&self) -> &[Timer] {
        &self.timers
    }

    /// `None` if no metric is of the wall clock.
    pub(super) fn wall_clock(&self) -> Option<usize> {
        self.wall_clock
    }

    /// Only a timer's flat row says that it is throttled.
    fn throttle_paths(&mut self) {
        for path in 0..self.timers.len() {
            let Timer { name, kind, .. } = &self.timers[path];
            let flat = (kind.is_path().then(|| self.by_name.get(last_frame(name)))).flatten();
            for (&flat, metric) in flat.into_iter().cycle().zip(0..self.metric_count) {
                self.timers[path].values[metric].throttlings =
                    self.timers[flat].values[metric].throttlings.clone();
            }
        }
    }

    pub(super) fn finish(mut self) -> Vec<Timer> {
        self.throttle_paths();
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
            ranks: 0,
            values: vec![Spreads::default(); row.values.len()],
            durations: None,
            longest_call: None,
            is_mostly_probe: false,
        }
    }

    /// Whether its time is mostly spent waiting for other threads or ranks.
    pub fn is_wait(&self) -> bool {
        names::waits::is_wait(last_frame(&self.name))
    }

    pub fn is_io(&self) -> bool {
        (self.groups.split('|'))
            .any(|group| ["TAU_IO", "TAU_READ", "TAU_WRITE"].contains(&group.trim()))
    }

    pub fn quantile(&self, fraction: f64) -> Option<f64> {
        Some(self.durations.as_ref()?.quantile(fraction))
    }

    /// The mean inclusive value, if the value and the count are of the same calls.
    pub fn per_call(&self, metric: usize) -> Option<f64> {
        let values = &self.values[metric];
        (self.calls > 0 && !values.has(Throttling::InCallers))
            .then(|| values.inclusive.total / self.calls as f64)
    }

    /// Why its value is not what it seems: a word for a table, and the explanation.
    pub fn caveats(&self, metric: usize) -> impl Iterator<Item = (&'static str, &'static str)> {
        let probe = (
            "probe",
            "most of its exclusive time is the cost of measuring",
        );
        (self.values[metric].throttlings.iter().copied())
            .map(caveat_of)
            .chain(self.is_mostly_probe.then_some(probe))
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
            micros(PROBE_COST_KEY)?,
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
