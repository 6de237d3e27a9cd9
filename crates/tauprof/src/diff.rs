//! What changed between two runs, timer by timer and function by function.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use tau_format::names::samples::BLOCKED_MARK;
use tau_format::throttling::Throttling;

use crate::summary::{Summary, Thread, share};

/// A sampled time has changed only if it has moved by this many standard deviations.
const DEVIATIONS: f64 = 3.0;
/// A timer with child calls for this part of a throttled one's calls may be its caller.
const LEAST_OF_CALLS: f64 = 0.01;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Measure {
    #[default]
    Exclusive,
    Inclusive,
}

/// Means over the run's threads, or for a function over its ranks, so that runs of different sizes compare.
#[derive(Clone, Copy, Default)]
pub struct Side {
    pub value: f64,
    /// For a function, its samples on all ranks.
    pub calls: f64,
    /// Of the value, if that is known from samples.
    variance: f64,
    /// Whether it lacks the value of throttled calls, or holds that of its callees'.
    is_partial: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Timer,
    /// A function's time on a core.
    Running,
    Blocked,
}

pub struct Change {
    pub name: String,
    pub subject: Subject,
    pub before: Option<Side>,
    pub after: Option<Side>,
    /// Those of both runs.
    pub throttlings: BTreeSet<Throttling>,
}

impl Change {
    pub fn values(&self) -> [f64; 2] {
        [self.before, self.after].map(|side| side.unwrap_or_default().value)
    }

    pub fn difference(&self) -> f64 {
        let [before, after] = self.values();
        after - before
    }

    /// Whether chance in sampling could be all that makes it differ from a change of `percent`.
    pub fn is_within_noise_of(&self, percent: f64) -> bool {
        let [before, after] = [self.before, self.after].map(Option::unwrap_or_default);
        let factor = 1.0 + percent / 100.0;
        let deviation = (after.variance + factor * factor * before.variance).sqrt();
        (after.value - factor * before.value).abs() < DEVIATIONS * deviation
    }

    /// Whether one run measured only the first calls, and the other all.
    pub fn is_lopsided(&self) -> bool {
        (self.before.zip(self.after)).is_some_and(|(a, b)| a.is_partial != b.is_partial)
    }

    /// Infinite for what took nothing before.
    pub fn percent(&self) -> f64 {
        match self.difference() {
            0.0 => 0.0,
            difference => 100.0 * difference / self.values()[0],
        }
    }
}

pub struct Comparison {
    /// Of the longest thread.
    pub whole: Change,
    /// The largest difference first.
    pub timers: Vec<Change>,
    /// Likewise. Empty unless both runs have samples.
    pub functions: Vec<Change>,
    /// The mean thread's total, in each run.
    totals: [f64; 2],
    /// What functions' shares are of, for the mean rank.
    rank_totals: [f64; 2],
}

/// Both runs' values, by name.
#[derive(Default)]
struct Changes {
    all: Vec<Change>,
    places: FxHashMap<String, usize>,
}

impl Changes {
    fn side(
        &mut self,
        name: String,
        subject: Subject,
        is_after: bool,
        throttlings: &BTreeSet<Throttling>,
    ) -> &mut Side {
        let place = *self.places.entry(name).or_insert_with_key(|name| {
            self.all.push(Change {
                name: name.clone(),
                subject,
                before: None,
                after: None,
                throttlings: BTreeSet::new(),
            });
            self.all.len() - 1
        });
        self.all[place].throttlings.extend(throttlings);
        let Change { before, after, .. } = &mut self.all[place];
        if is_after { after } else { before }.get_or_insert_default()
    }

    fn add_timers(
        &mut self,
        (summary, metric): (&Summary, usize),
        measure: Measure,
        is_after: bool,
    ) {
        let threads = timed_threads(summary).count() as f64;
        let running = summary.samples_in(metric).map(|it| it.sampled.running);
        let period = running.map_or(0.0, |all| share(all.time, all.count as f64));
        let flat = summary.timers.iter().filter(|timer| timer.kind.is_flat());
        let throttled = flat.clone().map(|timer| (timer, &timer.values[metric]));
        let throttled = Vec::from_iter(throttled.filter(|it| !it.1.throttlings.is_empty()));
        for timer in flat {
            let values = &timer.values[metric];
            let spread = match measure {
                Measure::Exclusive => values.exclusive,
                Measure::Inclusive => values.inclusive,
            };
            let name = without_lines(&timer.name);
            let side = self.side(name, Subject::Timer, is_after, &values.throttlings);
            for (other, throttled) in &throttled {
                // What a throttled timer gains, its callers lose. Only counts say who they may be.
                let weight = match measure {
                    _ if std::ptr::eq(*other, timer) => 1.0,
                    Measure::Exclusive => {
                        share(timer.child_calls as f64, other.calls as f64).min(1.0)
                    }
                    Measure::Inclusive => 0.0,
                };
                let is_partial = throttled.throttlings.iter().any(|it| it.is_partial());
                side.is_partial |= is_partial && weight >= LEAST_OF_CALLS;
                if throttled.has(Throttling::Sampled) {
                    let time = match measure {
                        Measure::Exclusive if std::ptr::eq(*other, timer) => spread.total,
                        _ => throttled.inclusive.total,
                    };
                    side.variance += weight * time * period / (threads * threads);
                }
            }
            side.value += (spread.total - spread.adjustment) / threads;
            side.calls += timer.calls as f64 / threads;
        }
    }

    fn add_functions(&mut self, summary: &Summary, measure: Measure, is_after: bool) {
        let ranks = summary.rank_count() as f64;
        let functions = summary
            .samples
            .iter()
            .flat_map(|samples| &samples.functions);
        for function in functions.filter(|function| function.is_listed()) {
            // Offsets change with every build, so a module's unnamed code is taken together. Only
            // its own times can be added up, since one part calls another.
            let (name, amount) = match (function.name.rsplit_once("+0x"), measure) {
                (Some((module, _)), _) => (format!("{module} (unnamed code)"), function.own),
                (None, Measure::Exclusive) => (function.name.clone(), function.own),
                (None, Measure::Inclusive) => (function.name.clone(), function.total),
            };
            let parts = [
                (Subject::Running, "", amount.running),
                (Subject::Blocked, BLOCKED_MARK, amount.blocked),
            ];
            for (subject, mark, tally) in parts.into_iter().filter(|part| part.2.count > 0) {
                let side = self.side([&name, mark].concat(), subject, is_after, &BTreeSet::new());
                side.value += tally.time / ranks;
                side.calls += tally.count as f64;
                side.variance += tally.variance / (ranks * ranks);
            }
        }
    }

    fn sorted(mut self) -> Vec<Change> {
        (self.all).sort_by(|a, b| b.difference().abs().total_cmp(&a.difference().abs()));
        self.all
    }
}

/// Those that a run has whether or not it is sampled.
fn timed_threads(summary: &Summary) -> impl Iterator<Item = &Thread> {
    summary
        .threads
        .iter()
        .filter(|thread| !thread.role.is_helper)
}

impl Comparison {
    /// Each run comes with the place of the metric.
    pub fn new(runs: [(&Summary, usize); 2], measure: Measure) -> Self {
        let (mut timers, mut functions) = (Changes::default(), Changes::default());
        let are_sampled =
            (runs.iter()).all(|(summary, metric)| summary.samples_in(*metric).is_some());
        for (is_after, run) in [false, true].into_iter().zip(runs) {
            timers.add_timers(run, measure, is_after);
            if are_sampled {
                functions.add_functions(run.0, measure, is_after);
            }
        }
        let [before, after] = runs.map(|(summary, metric)| {
            Some(Side {
                value: summary.longest_thread(metric),
                calls: 1.0,
                ..Side::default()
            })
        });
        Self {
            whole: Change {
                name: "(whole run)".into(),
                subject: Subject::Timer,
                before,
                after,
                throttlings: BTreeSet::new(),
            },
            timers: timers.sorted(),
            functions: functions.sorted(),
            totals: runs.map(|(summary, metric)| {
                let totals = timed_threads(summary).map(|thread| thread.totals[metric]);
                totals.sum::<f64>() / timed_threads(summary).count() as f64
            }),
            rank_totals: runs.map(|(summary, metric)| {
                (summary.samples_in(metric))
                    .map_or(0.0, |samples| samples.whole / summary.rank_count() as f64)
            }),
        }
    }

    /// Whether it takes at least this share of either run. Smaller timers are mostly noise.
    pub fn matters(&self, change: &Change, least_percent: f64) -> bool {
        let totals = match change.subject {
            Subject::Timer => self.totals,
            Subject::Running | Subject::Blocked => self.rank_totals,
        };
        (change.values().iter().zip(totals))
            .any(|(value, total)| 100.0 * value >= least_percent * total)
    }
}

/// `f [{a.c} {13,1}-{16,1}]` becomes `f [{a.c}]`: an edit above a function does not make it another.
fn without_lines(name: &str) -> String {
    let shortened = || {
        let (before, rest) = name.split_once(" [{")?;
        let (file, rest) = rest.split_once("} {")?;
        Some(format!("{before} [{{{file}}}]{}", rest.split_once("}]")?.1))
    };
    shortened().unwrap_or_else(|| name.into())
}
