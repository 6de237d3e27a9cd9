//! What changed between two sets of runs, timer by timer and function by function.

mod delay;
mod failure;
mod gate;
mod matching;
mod measured;
mod noise;
mod slowest;

use std::collections::BTreeSet;

use tau_format::ThreadId;
use tau_format::names::{mpi, waits};
use tau_format::throttling::Throttling;

pub use gate::{Limits, Verdict};
use matching::Match;
pub use matching::matches;
pub use measured::Measured;
pub use noise::Sides;
use noise::{Finding, growth, map, mean};
use slowest::Reading;
pub use slowest::Routine;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Measure {
    #[default]
    Exclusive,
    Inclusive,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Subject {
    #[default]
    Timer,
    /// A timer in which a thread waits for others.
    Wait,
    /// A timer of MPI's start or end.
    StartUp,
    /// A function's time on a core.
    Running,
    Blocked,
}

impl Subject {
    fn of_timer(name: &str) -> Self {
        match name {
            _ if mpi::is_start_or_end(name) => Self::StartUp,
            _ if waits::is_wait(name) => Self::Wait,
            _ => Self::Timer,
        }
    }

    pub fn is_function(self) -> bool {
        matches!(self, Self::Running | Self::Blocked)
    }

    fn is_work(self) -> bool {
        matches!(self, Self::Timer | Self::Running)
    }
}

#[derive(Default)]
pub struct Change {
    pub name: String,
    pub subject: Subject,
    readings: Sides<Option<Reading>>,
    /// Those of all runs.
    pub throttlings: BTreeSet<Throttling>,
    caller: Option<String>,
    pub finding: Finding,
    pub verdict: Verdict,
    /// Whether it takes the least share of either side's runs. Smaller rows are mostly noise.
    pub matters: bool,
}

impl Change {
    fn of(found: Match, runs: &Sides<&[Routine]>) -> Self {
        let mut change = Self {
            name: found.name,
            readings: map(runs, |_| None),
            ..Self::default()
        };
        for (run, place) in found.members {
            let (side, run) = run
                .checked_sub(runs[0].len())
                .map_or((0, run), |run| (1, run));
            let (routine, sum) = (&runs[side][run][place], &mut change.readings[side][run]);
            *sum = Some(sum.unwrap_or_default().plus(routine.reading));
            change.subject = routine.subject;
            change.throttlings.extend(&routine.throttlings);
            change.caller = routine.caller.clone().or(change.caller);
        }
        change
    }

    /// A run that lacks it counts, with nothing.
    fn all_readings(&self) -> Sides<Reading> {
        map(&self.readings, |reading| reading.unwrap_or_default())
    }

    fn means(&self, of: fn(&Reading) -> f64) -> [f64; 2] {
        map(&self.all_readings(), of).map(|side| mean(&side))
    }

    /// Means over each side's runs.
    pub fn values(&self) -> [f64; 2] {
        self.means(|reading| reading.value)
    }

    /// Likewise, without waits for a core.
    fn nets(&self) -> [f64; 2] {
        self.means(|reading| reading.net)
    }

    /// Likewise. For a function, its samples.
    pub fn calls(&self) -> [f64; 2] {
        self.means(|reading| reading.calls)
    }

    /// For each side, whether any of its runs has it.
    pub fn presence(&self) -> [bool; 2] {
        (self.readings.each_ref()).map(|side| side.iter().any(Option::is_some))
    }

    /// The thread that has most of it, if all later runs agree.
    pub fn slowest(&self) -> Option<ThreadId> {
        let mut threads = self.readings[1].iter().map(|&reading| reading?.thread);
        let first = threads.next()??;
        threads.all(|thread| thread == Some(first)).then_some(first)
    }

    pub fn difference(&self) -> f64 {
        let [before, after] = self.values();
        after - before
    }

    /// Infinite for what took nothing before.
    pub fn percent(&self) -> f64 {
        match self.difference() {
            0.0 => 0.0,
            difference => 100.0 * difference / self.values()[0],
        }
    }

    /// Whether some runs measured only the first calls, and others all.
    pub fn is_lopsided(&self) -> bool {
        let has = |is_partial| {
            (self.readings.iter().flatten().flatten()).any(|it| it.is_partial == is_partial)
        };
        has(true) && has(false)
    }

    fn growth_of_calls(&self) -> f64 {
        growth(self.calls())
    }
}

pub struct Comparison {
    pub whole: Change,
    /// The largest difference first.
    pub timers: Vec<Change>,
    /// Likewise. Empty unless all runs have samples.
    pub functions: Vec<Change>,
}

impl Comparison {
    pub fn new(runs: &Sides<Measured>, limits: Limits) -> Self {
        let are_sampled = runs.iter().flatten().all(|run| run.functions.is_some());
        let mut comparison = Self {
            whole: Change {
                name: "(whole run)".into(),
                readings: map(runs, |run| Some(run.whole)),
                ..Change::default()
            },
            timers: changes(runs, |run| &run.timers),
            functions: match are_sampled {
                true => changes(runs, |run| run.functions.as_deref().unwrap_or_default()),
                false => Vec::new(),
            },
        };
        // Delays that only the earlier runs are rid of would make the later ones look slower.
        if runs[0].iter().any(|run| run.knows_delay) && !runs[1].iter().all(|run| run.knows_delay) {
            comparison.keep_delays();
        }
        comparison.judge(runs, limits);
        comparison
    }

    fn keep_delays(&mut self) {
        let rows = std::iter::once(&mut self.whole).chain(&mut self.timers);
        let readings = rows.flat_map(|row| row.readings.iter_mut().flatten().flatten());
        readings.for_each(|reading| reading.net = reading.value);
    }

    pub fn all(&self) -> impl Iterator<Item = &Change> {
        std::iter::once(&self.whole)
            .chain(&self.timers)
            .chain(&self.functions)
    }
}

fn changes(runs: &Sides<Measured>, routines: fn(&Measured) -> &[Routine]) -> Vec<Change> {
    let runs: Sides<_> = runs
        .each_ref()
        .map(|side| side.iter().map(routines).collect());
    let names = (runs.iter().flatten()).map(|run| run.iter().map(|it| &*it.name).collect());
    let matches = matches(&Vec::from_iter(names)).into_iter();
    let mut changes = Vec::from_iter(matches.map(|found| Change::of(found, &runs)));
    // The bits of a number that is not negative are in its order.
    changes.sort_by_cached_key(|change| std::cmp::Reverse(change.difference().abs().to_bits()));
    changes
}
