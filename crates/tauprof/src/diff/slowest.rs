//! Each timer and function of a run, by the thread that spends most in it.
//!
//! That is the thread which the others wait for. Unlike a mean, its value does not change with the
//! number of threads and ranks that do something else.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use tau_format::ThreadId;
use tau_format::throttling::Throttling;

use super::delay::Net;
use super::{Measure, Subject};
use crate::summary::share;

/// A timer with child calls for this part of a throttled one's calls may be its caller.
const LEAST_OF_CALLS: f64 = 0.01;
/// The slowest thread is named if it has this many times the others' mean.
const STANDS_OUT: f64 = 1.05;

/// What one run says of a timer or a function.
#[derive(Clone, Copy, Default)]
pub struct Reading {
    /// On the slowest thread.
    pub value: f64,
    /// That thread, if it stands out.
    pub thread: Option<ThreadId>,
    /// What is judged: the value without waits for a core.
    pub net: f64,
    /// Of the value, if that is known from samples.
    pub variance: f64,
    /// Net, over all threads.
    pub sum: f64,
    /// A mean over the threads that have it. For a function, its samples on all threads.
    pub calls: f64,
    pub child_calls: f64,
    /// Whether it lacks the value of throttled calls, or holds that of its callees'.
    pub is_partial: bool,
}

impl Reading {
    pub fn plus(self, other: Self) -> Self {
        Self {
            value: self.value + other.value,
            thread: (if self.net > other.net { self } else { other }).thread,
            net: self.net + other.net,
            variance: self.variance + other.variance,
            sum: self.sum + other.sum,
            calls: self.calls + other.calls,
            child_calls: self.child_calls + other.child_calls,
            is_partial: self.is_partial || other.is_partial,
        }
    }
}

pub struct Routine {
    pub name: String,
    pub subject: Subject,
    pub reading: Reading,
    pub throttlings: BTreeSet<Throttling>,
    /// For a function, the one that called it in its largest stack.
    pub caller: Option<String>,
}

#[derive(Default)]
pub struct Tally {
    pub name: String,
    pub subject: Subject,
    /// With waits for a core, and without.
    most: [f64; 2],
    thread: Option<ThreadId>,
    /// What delays leave uncertain.
    variance: f64,
    pub most_inclusive: f64,
    sum: f64,
    pub calls: f64,
    pub child_calls: f64,
    threads: f64,
    pub throttlings: BTreeSet<Throttling>,
    pub caller: Option<(usize, f64)>,
    in_thread: Option<[f64; 2]>,
    in_rank: Option<Workers>,
}

/// A rank's threads that have a routine, other than its first.
struct Workers {
    sums: [f64; 2],
    lives: f64,
    span: (u64, u64),
}

#[derive(Default)]
pub struct Table {
    pub all: Vec<Tally>,
    by_name: FxHashMap<String, usize>,
    in_thread: Vec<usize>,
    in_rank: Vec<usize>,
}

impl Table {
    pub fn place(&mut self, name: String, subject: Subject) -> usize {
        *self.by_name.entry(name).or_insert_with_key(|name| {
            self.all.push(Tally {
                name: name.clone(),
                subject,
                ..Tally::default()
            });
            self.all.len() - 1
        })
    }

    pub fn add(&mut self, place: usize, value: f64, net: Net) {
        self.all[place].variance = self.all[place].variance.max(net.variance);
        let sums = self.all[place].in_thread.get_or_insert_with(|| {
            self.in_thread.push(place);
            [0.0; 2]
        });
        *sums = [sums[0] + value, sums[1] + net.value];
    }

    pub fn end_thread(&mut self, id: ThreadId, span: Option<(u64, u64)>) {
        for place in self.in_thread.drain(..) {
            let tally = &mut self.all[place];
            let values = tally.in_thread.take().unwrap_or_default();
            tally.offer(values, Some(id));
            tally.sum += values[1];
            tally.threads += 1.0;
            let Some((start, end)) = span else { continue };
            let workers = tally.in_rank.get_or_insert_with(|| {
                self.in_rank.push(place);
                Workers {
                    sums: [0.0; 2],
                    lives: 0.0,
                    span: (start, end),
                }
            });
            workers.sums = [0, 1].map(|it| workers.sums[it] + values[it]);
            workers.lives += (end - start) as f64;
            workers.span = (workers.span.0.min(start), workers.span.1.max(end));
        }
    }

    /// Threads that follow one another, as when each step starts its own, count as one.
    pub fn end_rank(&mut self) {
        for place in self.in_rank.drain(..) {
            let tally = &mut self.all[place];
            if let Some(Workers { sums, lives, span }) = tally.in_rank.take() {
                let at_once = share(lives, (span.1 - span.0) as f64).max(1.0);
                tally.offer(sums.map(|sum| sum / at_once), None);
            }
        }
    }

    pub fn into_timers(self, period: f64, measure: Measure) -> Vec<Routine> {
        let throttled = Vec::from_iter(self.all.iter().filter(|it| !it.throttlings.is_empty()));
        let routine = |timer: &Tally| {
            let mut reading = Reading {
                calls: timer.calls / timer.threads,
                child_calls: timer.child_calls / timer.threads,
                ..timer.reading()
            };
            for &other in &throttled {
                // What a throttled timer gains, its callers lose. Only counts say who they may be.
                let (weight, time) = match measure {
                    _ if std::ptr::eq(other, timer) => (1.0, timer.most[1]),
                    Measure::Exclusive => (
                        share(timer.child_calls, other.calls).min(1.0),
                        other.most_inclusive,
                    ),
                    Measure::Inclusive => continue,
                };
                let is_partial = other.throttlings.iter().any(|it| it.is_partial());
                reading.is_partial |= is_partial && weight >= LEAST_OF_CALLS;
                if other.throttlings.contains(&Throttling::Sampled) {
                    reading.variance += weight * time * period;
                }
            }
            self.routine(timer, reading)
        };
        self.met().map(routine).collect()
    }

    pub fn into_functions(self) -> Vec<Routine> {
        let routine = |function: &Tally| {
            let reading = Reading {
                variance: function.most[1] * function.sum / function.calls,
                calls: function.calls,
                ..function.reading()
            };
            self.routine(function, reading)
        };
        self.met().map(routine).collect()
    }

    fn met(&self) -> impl Iterator<Item = &Tally> {
        self.all.iter().filter(|tally| tally.threads > 0.0)
    }

    fn routine(&self, tally: &Tally, reading: Reading) -> Routine {
        Routine {
            name: tally.name.clone(),
            subject: tally.subject,
            reading,
            throttlings: tally.throttlings.clone(),
            caller: tally.caller.map(|caller| self.all[caller.0].name.clone()),
        }
    }
}

impl Tally {
    fn offer(&mut self, values: [f64; 2], thread: Option<ThreadId>) {
        if values[1] > self.most[1] {
            self.thread = thread;
        }
        self.most = [0, 1].map(|it| self.most[it].max(values[it]));
    }

    fn reading(&self) -> Reading {
        // `max` passes over what is not a number, and the sum does not.
        let [value, net] = match self.sum.is_finite() {
            true => self.most,
            false => [self.sum; 2],
        };
        Reading {
            value,
            thread: self
                .thread
                .filter(|_| net > STANDS_OUT * share(self.sum - net, self.threads - 1.0)),
            net,
            variance: self.variance,
            sum: self.sum,
            ..Reading::default()
        }
    }
}
