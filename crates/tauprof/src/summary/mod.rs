//! A run, added up over its threads. Memory grows with its names, and only slightly with its threads.

pub mod accounts;
pub mod by_thread;
pub mod call_graph;
pub mod callers;
mod events;
mod health;
pub mod heap;
pub mod imbalance;
pub mod io;
mod merged;
mod metadata;
pub mod metadata_values;
pub mod openmp;
pub mod parts;
pub mod phases;
pub mod ranks;
pub mod samples;
pub mod sites;
pub mod snapshots;
mod summed;
mod timers;
pub mod traffic;
pub mod tree;

use std::path::PathBuf;

use tau_format::names::heap::{PEAK, PEAK_TIME};
use tau_format::read::{Options, Visit};
use tau_format::{Profile, ThreadId, names};

use crate::error::{Error, Result};
use crate::input::Input;
use crate::units::{Unit, counted};
pub use events::Event;
pub use health::{Cause, Crash};
pub use metadata::Pair;
use samples::{Role, Samples, Sampling};
pub use timers::{Spread, Timer, Timers, caveat_of};

pub struct Summary {
    pub path: PathBuf,
    pub metrics: Vec<String>,
    /// In the order they were read.
    pub threads: Vec<Thread>,
    /// In the order they first appear, which is the order the program made them in.
    pub timers: Vec<Timer>,
    /// They count the timers' time again, and are in none of their sums.
    pub samples: Option<Samples>,
    pub sites: Vec<sites::Site>,
    /// Without those of call sites.
    pub events: Vec<Event>,
    pub openmp: Option<openmp::OpenMp>,
    /// `None` without the wall clock, for a file of sums, and if only some threads were chosen.
    pub accounts: Option<accounts::Accounts>,
    pub metadata: Vec<Pair>,
    pub notices: Vec<String>,
    pub crashes: Vec<Crash>,
    /// Whether some thread's profile was written before the program's end.
    pub is_partial: bool,
    /// If `threads` has only the sum of them all.
    pub summed: Option<summed::Summed>,
}

pub struct Thread {
    pub id: ThreadId,
    pub host: String,
    pub role: Role,
    /// The inclusive value of its root, for each metric.
    pub totals: Vec<f64>,
    /// Its timer with the largest exclusive value, and that value, for each metric.
    pub hottest: Vec<Option<(usize, f64)>>,
    /// The bytes and the time of its process's peak, if it is the thread that has them.
    pub heap_peak: Option<[f64; 2]>,
}

impl Summary {
    pub fn of(input: &Input, options: Options) -> Result<Self> {
        Self::observed(input, options, |_, _, _| {})
    }

    /// `observe` sees every profile and snapshot. After a thread's last, `Timers` has its values.
    pub fn observed(
        input: &Input,
        options: Options,
        mut observe: impl FnMut(Visit, &Timers, &Sampling) + Send,
    ) -> Result<Self> {
        let (mut metrics, mut threads) = (Vec::new(), Vec::new());
        let (mut timers, mut events) = (Timers::default(), events::Events::default());
        let (mut metadata, mut health) = (metadata::Metadata::default(), health::Health::default());
        let (mut sampling, mut regions) = (Sampling::default(), openmp::Collector::default());
        let (mut sites, mut statistics) = (sites::Collector::default(), None);
        let mut accounts = accounts::Collector::default();
        let mut notices = input.read(options, &mut |visit| {
            if visit.is_last {
                let profile = visit.profile;
                metrics.clone_from(&profile.metrics);
                let role = sampling.add(profile);
                timers.add(profile, role);
                sites.add(profile.id, &timers);
                events.add(profile);
                let member = regions.add(profile);
                metadata.add(profile);
                health.add(visit);
                statistics = visit.statistics.cloned();
                threads.push(Thread::new(profile, role, &timers));
                accounts.add(profile, &threads, &timers, &sampling, member);
            }
            observe(visit, &timers, &sampling);
            Ok(())
        })?;
        if health.has_mpi_error() {
            input.standing.withdraw_ending(&mut notices);
        }
        let mut timers = timers.finish();
        let summed = statistics.map(|it| summed::Summed::of(&it, &mut timers));
        notices.extend(summed.is_some().then(|| summed::NOTICE.into()));
        notices.extend(health.notices(&threads, input.is_whole_run()));
        let is_odd = |timer: &&Timer| {
            timer
                .values
                .iter()
                .any(|values| !(values.exclusive.total + values.inclusive.total).is_finite())
        };
        notices.extend(timers.iter().find(is_odd).map(|timer| {
            format!(
                "Timer {:?} has a value that is not finite, so totals and shares mean nothing.",
                timer.name
            )
        }));
        let mut events = events.finish();
        let has_all_ranks = input.selection.is_everything() && health.has_all_ranks(&threads);
        let accounts = (accounts.finish(has_all_ranks))
            .filter(|_| summed.is_none() && input.selection.has_every_thread());
        Ok(Self {
            path: input.source.path().into(),
            is_partial: health.is_partial()
                || input.source.is_partial()
                || input.standing.is_unfinished,
            crashes: health.into_crashes(),
            samples: sampling.finish(),
            sites: sites.finish(&timers, &mut events, rank_count(&threads)),
            events,
            openmp: regions.finish(),
            accounts,
            metadata: metadata.finish(),
            metrics,
            threads,
            timers,
            notices,
            summed,
        })
    }

    /// The place of the metric with this name; by default, of the wall clock or else the first.
    pub fn metric(&self, name: Option<&str>) -> Result<usize> {
        let find = |name: &str| {
            self.metrics
                .iter()
                .position(|metric| metric.eq_ignore_ascii_case(name))
        };
        match name {
            None => Ok(find("TIME").or(self.wall_clock()).unwrap_or(0)),
            Some(name) => find(name).ok_or_else(|| {
                Error::at(
                    &self.path,
                    format!("no metric {name:?}; it has {}", self.metrics.join(", ")),
                )
            }),
        }
    }

    /// Under any of its names. Durations are of that clock.
    pub fn is_wall_clock(&self, metric: usize) -> bool {
        let found = tau_metrics::find(&self.metrics[metric], |_| String::new());
        matches!(found, Ok((_, tau_metrics::Source::WallClock)))
    }

    pub fn wall_clock(&self) -> Option<usize> {
        (0..self.metrics.len()).find(|&metric| self.is_wall_clock(metric))
    }

    pub fn unit(&self, metric: usize) -> Unit {
        Unit::of_metric(&self.metrics[metric])
    }

    /// Of all threads together, less the sleep of idle threads: what shares are shares of.
    pub fn total(&self, metric: usize) -> f64 {
        self.threads
            .iter()
            .map(|thread| thread.totals[metric] - thread.role.sleep_in(metric))
            .sum()
    }

    pub fn longest_thread(&self, metric: usize) -> f64 {
        if self.summed.is_some() {
            return (self.timers.iter().filter(|timer| timer.kind.is_flat()))
                .map(|timer| timer.values[metric].inclusive.max)
                .fold(0.0, f64::max);
        }
        (self.threads.iter().filter(|thread| !thread.role.is_folded))
            .map(|thread| thread.totals[metric])
            .fold(0.0, f64::max)
    }

    pub fn samples_in(&self, metric: usize) -> Option<&Samples> {
        self.samples
            .as_ref()
            .filter(|samples| samples.metric == metric)
    }

    /// Whether a compiler made timers of the program's functions.
    pub fn has_timed_functions(&self) -> bool {
        (self.timers.iter()).any(|timer| names::hooked_function(&timer.name).is_some())
    }

    pub fn rank_count(&self) -> usize {
        rank_count(&self.threads)
    }

    /// `None` where a file of sums does not tell.
    pub fn thread_count(&self) -> Option<u64> {
        match &self.summed {
            Some(summed) => summed.threads.map(u64::from),
            None => Some(self.threads.len() as u64),
        }
    }

    /// Those that a timer's imbalance is over. A file of sums has only its threads for them.
    pub fn ranks_to_compare(&self) -> usize {
        let threads = self.summed.as_ref().and_then(|summed| summed.threads);
        threads.map_or_else(|| self.rank_count(), |count| count as usize)
    }

    /// `2 ranks, 8 threads`.
    pub fn extent(&self) -> String {
        match self.thread_count().map(|count| counted(count, "thread")) {
            None => "summed over all threads".into(),
            Some(threads) if self.summed.is_some() => threads,
            Some(threads) => format!("{}, {threads}", counted(self.rank_count() as u64, "rank")),
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        let pair = self.metadata.iter().find(|pair| pair.name == name)?;
        Some(&pair.value)
    }

    /// The program's name, or failing that the profile's.
    pub fn title(&self) -> String {
        let program = self
            .attribute("Executable")
            .and_then(|path| path.rsplit('/').next());
        (program.filter(|name| !name.is_empty()))
            .map_or_else(|| self.path.display().to_string(), String::from)
    }
}

impl Thread {
    fn new(profile: &Profile, role: Role, timers: &Timers) -> Self {
        let (mut totals, mut hottest) = (
            vec![0.0; profile.metrics.len()],
            vec![None; profile.metrics.len()],
        );
        for (timer, values) in timers.flat_values_of_last_thread() {
            for ((total, hottest), values) in totals.iter_mut().zip(&mut hottest).zip(values) {
                *total = values.inclusive.max(*total);
                if hottest.is_none_or(|(_, most)| values.exclusive > most) {
                    *hottest = Some((timer, values.exclusive));
                }
            }
        }
        let value = |name| Some(profile.events.iter().find(|row| row.name == name)?.max);
        Self {
            heap_peak: value(PEAK).and_then(|bytes| Some([bytes, value(PEAK_TIME)?])),
            id: profile.id,
            host: profile
                .metadata_value("Hostname")
                .unwrap_or_default()
                .into(),
            role,
            totals,
            hottest,
        }
    }
}

fn rank_count(threads: &[Thread]) -> usize {
    let ranks = threads.iter().map(|thread| thread.id.node);
    rustc_hash::FxHashSet::from_iter(ranks).len()
}

/// Zero for a share of nothing.
pub fn share(part: f64, whole: f64) -> f64 {
    if whole == 0.0 { 0.0 } else { part / whole }
}

/// `rank.thread`. Hardly any run uses contexts.
pub fn thread_label(id: ThreadId) -> String {
    match id.context {
        _ if id == ThreadId::ALL => String::new(),
        0 => format!("{}.{}", id.node, id.thread),
        _ => id.to_string(),
    }
}
