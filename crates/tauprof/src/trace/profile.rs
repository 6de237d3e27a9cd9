//! The flat profile that a trace implies.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashMap;
use tau_format::read::{Options, Outcome, Visit};
use tau_format::throttling::{THROTTLED_TIME_KEY, TIME_IS_IN_CALLERS, TIME_IS_SAMPLED};
use tau_format::trace::definitions::{Definition, Totals};
use tau_format::trace::{Ending, Reader, What};
use tau_format::{Attribute, Distribution, EventRow, Profile, ThreadId, TimerRow, Values, names};

use super::Trace;
use crate::error::Result;
use crate::input::{Source, Visitor};

impl Source for Trace {
    fn path(&self) -> &Path {
        &self.path
    }

    fn read(
        &self,
        options: Options,
        is_wanted: &(dyn Fn(ThreadId) -> bool + Sync),
        visit: &mut Visitor,
    ) -> Result<Outcome> {
        for opened in self.readers(is_wanted) {
            let (source, mut reader) = opened?;
            let profile = profile_of(source.id, &mut reader, !options.skip_distributions)?;
            self.note_flaws(source, &reader);
            visit(Visit::of(&profile))?;
        }
        Ok(Outcome::default())
    }

    fn thread_count(&self) -> Option<usize> {
        Some(self.threads.len())
    }

    fn notices(&self) -> Vec<String> {
        self.warnings()
    }
}

/// A timer's durations, or an event's values.
#[derive(Default)]
struct Tally {
    count: u64,
    min: f64,
    max: f64,
    sum: f64,
    sum_of_squares: f64,
    distribution: Option<Box<Distribution>>,
}

impl Tally {
    fn add(&mut self, value: f64, with_distribution: bool) {
        (self.min, self.max) = match self.count {
            0 => (value, value),
            _ => (self.min.min(value), self.max.max(value)),
        };
        self.count += 1;
        self.sum += value;
        self.sum_of_squares += value * value;
        match &mut self.distribution {
            Some(distribution) => distribution.record(value),
            first => *first = with_distribution.then(|| Distribution::single(value).into()),
        }
    }

    fn row(self, event: &Definition) -> EventRow {
        EventRow {
            name: names::event(event.name.as_bytes()).into(),
            count: self.count,
            max: self.max,
            min: self.min,
            mean: self.sum / self.count as f64,
            sum_of_squares: self.sum_of_squares,
            values: self.distribution,
        }
    }
}

#[derive(Default)]
struct Timer {
    /// Its place in the definitions.
    defined: usize,
    durations: Tally,
    child_calls: u64,
    exclusive: u64,
    inclusive: u64,
    /// Only the outermost call of a recursion adds to `inclusive`.
    running: u64,
    /// The definitions mark a timer that any thread has throttled. This one is known not to have.
    is_whole: bool,
}

impl Timer {
    fn take(&mut self, totals: Totals) {
        self.is_whole = totals.calls == self.durations.count;
        if !self.is_whole {
            (self.durations.count, self.durations.distribution) = (totals.calls, None);
        }
        self.child_calls = totals.child_calls;
        (self.exclusive, self.inclusive) = (totals.exclusive, totals.inclusive);
    }

    fn row(self, defined: &[Definition]) -> TimerRow {
        let timer = &defined[self.defined];
        let values = Values {
            exclusive: self.exclusive as f64,
            inclusive: self.inclusive as f64,
        };
        let (name, groups) = timer.as_row(self.is_whole);
        TimerRow {
            name: name.to_owned().into(),
            groups,
            calls: self.durations.count,
            child_calls: self.child_calls,
            values: [values].into(),
            durations: self.durations.distribution,
        }
    }
}

struct Call {
    row: usize,
    start: u64,
    in_children: u64,
}

fn row_of(defined: usize, rows: &mut FxHashMap<usize, usize>, timers: &mut Vec<Timer>) -> usize {
    *rows.entry(defined).or_insert_with(|| {
        timers.push(Timer {
            defined,
            ..Timer::default()
        });
        timers.len() - 1
    })
}

fn profile_of(id: ThreadId, reader: &mut Reader, with_distributions: bool) -> Result<Profile> {
    // In order of the first call, which puts the root first.
    let mut timers: Vec<Timer> = Vec::new();
    let mut rows: FxHashMap<usize, usize> = FxHashMap::default();
    let mut events: BTreeMap<usize, Tally> = BTreeMap::new();
    let mut metadata = BTreeMap::new();
    let mut calls: Vec<Call> = Vec::new();
    while let Some(step) = reader.next_step()? {
        match step.what {
            What::Enter(defined) => {
                let row = row_of(defined, &mut rows, &mut timers);
                timers[row].running += 1;
                calls.push(Call {
                    row,
                    start: step.time,
                    in_children: 0,
                });
            }
            What::Exit(_) => {
                let Some(call) = calls.pop() else { continue };
                let (timer, length) = (&mut timers[call.row], step.time - call.start);
                timer.durations.add(length as f64, with_distributions);
                timer.exclusive += length - call.in_children;
                timer.running -= 1;
                if timer.running == 0 {
                    timer.inclusive += length;
                }
                if let Some(caller) = calls.last_mut() {
                    caller.in_children += length;
                    timers[caller.row].child_calls += 1;
                }
            }
            What::Value(event, value) => {
                (events.entry(event).or_default()).add(value, with_distributions);
            }
            What::Metadata(pair) => {
                let pair = reader.definitions().all[pair].as_pair();
                metadata.extend(pair.map(|(name, value)| (name.to_owned(), value.to_owned())));
            }
            _ => {}
        }
    }
    if reader.flaws().ending == Some(Ending::Complete) {
        let has_totals = reader.definitions().has_totals();
        (timers.iter_mut()).for_each(|timer| timer.is_whole = has_totals);
        for &(defined, totals) in reader.definitions().totals_of(id.thread) {
            let row = row_of(defined, &mut rows, &mut timers);
            timers[row].take(totals);
            let time = if totals.is_sampled {
                TIME_IS_SAMPLED
            } else {
                TIME_IS_IN_CALLERS
            };
            if reader.definitions().all[defined].is_throttled() {
                metadata.insert(THROTTLED_TIME_KEY.into(), time.into());
            }
        }
    }
    let defined = &reader.definitions().all;
    let mut profile = Profile {
        id,
        metrics: vec!["TIME".into()],
        metadata: (metadata
            .into_iter()
            .map(|(name, value)| Attribute::new(name, value)))
        .collect(),
        timers: (timers.into_iter().map(|timer| timer.row(defined))).collect(),
        events: (events
            .into_iter()
            .map(|(event, tally)| tally.row(&defined[event])))
        .collect(),
    };
    profile.normalize();
    Ok(profile)
}
