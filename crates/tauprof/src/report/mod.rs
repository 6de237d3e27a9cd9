//! Which rows a report has, and in what order.

pub mod data;
pub mod diagnosis;
pub mod heap;
pub mod io;
pub mod openmp;
mod sites;
pub mod source;
pub mod text;
pub mod waits;

use tau_format::TimerKind;

use crate::diagnosis::Diagnosis;
use crate::error::Result;
use crate::summary::imbalance::Imbalance;
use crate::summary::parts::{self, Part, Parts};
use crate::summary::phases::{self, Phase};
use crate::summary::samples::{Function, Samples};
use crate::summary::tree::{Node, Tree};
use crate::summary::{Event, Pair, Summary, Thread, Timer, share};
use crate::trace::waits::Analysis;
use crate::units::{Unit, counted, percent};

const NO_SAMPLES: &str =
    "this profile has no samples; run the program with `tauprof run`, or TAU_SAMPLING=1";

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum View {
    /// The diagnosis, the hottest functions and timers, the imbalance and the events
    #[default]
    Summary,
    /// The verdict, the efficiencies and the findings alone
    Diagnosis,
    /// Every sampled function, with its hottest lines
    Functions,
    /// Every timer
    Timers,
    /// Work that is spread unevenly over ranks and threads, and who waits
    Imbalance,
    /// Each line that calls MPI, with its time, bytes and spread over ranks
    Sites,
    /// From a trace: who waited for whom in MPI, and the critical path
    Waits,
    /// The call tree
    Tree,
    /// Each phase, with its hottest timers
    Phases,
    /// Each thread's total, the longest first
    Threads,
    /// Every event, also by context and receiver
    Events,
    /// Each OpenMP region's time, imbalance and slowest thread
    Openmp,
    /// Bytes, time, rate and sizes of reads and writes, by file and by caller
    Io,
    /// The heap's peak, the stacks that hold it, and what was never freed
    Memory,
    Metadata,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Sort {
    #[default]
    Exclusive,
    Inclusive,
    Calls,
    /// Inclusive value for each call
    PerCall,
    P50,
    P99,
    /// The longest call
    Max,
    /// The slowest thread's exclusive value above the mean
    Imbalance,
    Name,
}

#[derive(clap::Args, Default)]
pub struct Query {
    #[arg(long, value_enum, default_value_t)]
    pub view: View,
    /// The order of timers and functions; of events too, for calls, p50, p99, max and name
    #[arg(long, value_enum)]
    sort: Option<Sort>,
    /// Smallest first
    #[arg(long, short)]
    reverse: bool,
    /// Only names or groups that contain this text, in any case; may be repeated
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Only the first N rows of each table
    #[arg(long, short = 'n', value_name = "N")]
    top: Option<usize>,
    /// Such as CPU_TIME or PAPI_TOT_CYC [default: TIME]
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
}

/// What the samples cover, and what they do not, in sentences.
pub fn coverage(samples: &Samples, unit: Unit) -> Vec<String> {
    /// Fewer broken stacks than this part of all change no conclusion.
    const NOTABLE: f64 = 0.01;
    let of_run = |time| percent(samples.share(time));
    let (running, blocked) = (samples.sampled.running, samples.sampled.blocked);
    let mut first = format!(
        "{}: {} of the run.",
        counted(running.count, "sample"),
        of_run(running.time)
    );
    if blocked.time > 0.0 {
        first += &format!(" Blocked: {}.", of_run(blocked.time));
    }
    first += &format!(
        " No sample covers {} ({}), such as time spent waiting for a core.",
        of_run(samples.uncovered()),
        unit.show(samples.uncovered())
    );
    let mut sentences = vec![first];
    if samples.idle_threads > 0 {
        sentences.push(format!(
            "Left out: {} that {} spent idle. --thread N shows one.",
            unit.show(samples.idle_time),
            counted(samples.idle_threads, "thread")
        ));
    }
    if share(samples.broken(), samples.sampled.time()) >= NOTABLE {
        sentences.push(format!(
            "{} of the run has incomplete stacks, so the totals of outer functions are too low.",
            of_run(samples.broken())
        ));
    }
    sentences
}

/// A summary seen through a query, for one metric.
pub struct Report<'a> {
    pub summary: &'a Summary,
    pub diagnosis: Option<&'a Diagnosis>,
    pub query: &'a Query,
    pub metric: usize,
    /// Of all threads.
    pub total: f64,
    pub ranks: usize,
    /// Of the run's trace, where that has been read.
    pub analysis: Option<&'a Analysis>,
    ranks_to_compare: usize,
    is_wall_clock: bool,
    filters: Vec<String>,
}

impl<'a> Report<'a> {
    /// The metric asked for; or the default one, then the others.
    pub fn of_each_metric(
        summary: &'a Summary,
        diagnosis: Option<&'a Diagnosis>,
        query: &'a Query,
    ) -> Result<Vec<Self>> {
        let first = summary.metric(query.metric.as_deref())?;
        let others =
            (0..summary.metrics.len()).filter(|&metric| metric != first && query.metric.is_none());
        let (ranks, ranks_to_compare) = (summary.rank_count(), summary.ranks_to_compare());
        let report = |metric| Self {
            summary,
            diagnosis,
            query,
            metric,
            total: summary.total(metric),
            ranks,
            analysis: None,
            ranks_to_compare,
            is_wall_clock: summary.is_wall_clock(metric),
            filters: query
                .filter
                .iter()
                .map(|text| text.to_lowercase())
                .collect(),
        };
        Ok(std::iter::once(first).chain(others).map(report).collect())
    }

    fn matches(&self, text: &str) -> bool {
        self.filters.is_empty() || {
            let text = text.to_lowercase();
            self.filters.iter().any(|filter| text.contains(filter))
        }
    }

    /// Largest first, with the rows that lack the value last. Ties go by name.
    fn ordered<T>(
        &self,
        mut rows: Vec<T>,
        name: impl Fn(&T) -> &str,
        key: impl Fn(&T) -> Option<f64>,
    ) -> Vec<T> {
        rows.sort_by(|a, b| {
            let order = match (key(a), key(b)) {
                (Some(x), Some(y)) => y.total_cmp(&x).then_with(|| name(a).cmp(name(b))),
                (x, y) => {
                    return x
                        .is_none()
                        .cmp(&y.is_none())
                        .then_with(|| name(a).cmp(name(b)));
                }
            };
            if self.query.reverse {
                order.reverse()
            } else {
                order
            }
        });
        rows
    }

    pub fn timers(&self, is_of_kind: fn(TimerKind) -> bool, default: Sort) -> Vec<&'a Timer> {
        // In a table that has no functions, one that is inlined is found below its timer.
        let looks_in_parts = !self.filters.is_empty() && self.summary.has_timed_functions();
        let parts = if looks_in_parts {
            self.parts()
        } else {
            Parts::default()
        };
        let has_part = |timer: &Timer| {
            let parts = parts.get(&*timer.name).into_iter().flatten();
            (parts.filter_map(Part::function)).any(|function| self.matches(&function.name))
        };
        let is_wanted = |timer: &&Timer| {
            is_of_kind(timer.kind)
                && (self.matches(&timer.name) || self.matches(&timer.groups) || has_part(timer))
        };
        let key = |timer| self.key_of(timer, self.query.sort.unwrap_or(default));
        let keyed = (self.summary.timers.iter().filter(is_wanted)).map(|timer| (timer, key(timer)));
        (self
            .ordered(keyed.collect(), |row| &row.0.name, |row| row.1)
            .into_iter())
        .map(|row| row.0)
        .collect()
    }

    fn key_of(&self, timer: &Timer, sort: Sort) -> Option<f64> {
        let values = &timer.values[self.metric];
        match sort {
            Sort::Exclusive => Some(values.exclusive.total),
            Sort::Inclusive => Some(values.inclusive.total),
            Sort::Calls => Some(timer.calls as f64),
            Sort::PerCall => timer.per_call(self.metric),
            Sort::P50 => timer.quantile(0.5),
            Sort::P99 => timer.quantile(0.99),
            Sort::Max => timer.quantile(1.0),
            Sort::Imbalance => self.imbalance(timer).map(|it| it.excess()),
            Sort::Name => Some(0.0),
        }
    }

    /// Only in the report of the wall clock, since no other metric has them.
    pub fn duration(&self, timer: &Timer, fraction: f64) -> Option<f64> {
        self.is_wall_clock.then(|| timer.quantile(fraction))?
    }

    pub fn imbalance(&self, timer: &Timer) -> Option<Imbalance> {
        Imbalance::of(timer, self.metric, self.ranks_to_compare)
    }

    pub fn samples(&self) -> Option<&'a Samples> {
        self.summary.samples_in(self.metric)
    }

    pub fn parts(&self) -> Parts<'a> {
        parts::of(self.summary, self.metric)
    }

    pub fn functions(&self, default: Sort) -> Vec<&'a Function> {
        let functions = (self
            .samples()
            .into_iter()
            .flat_map(|samples| &samples.functions))
        .filter(|it| it.is_listed() && (self.matches(&it.name) || self.matches(&it.file)));
        let key = |function: &&Function| match self.query.sort.unwrap_or(default) {
            Sort::Inclusive => Some(function.total.time()),
            Sort::Calls => Some(function.own.both().count as f64),
            Sort::Imbalance => function.over_ranks.map(|it| it.excess()),
            Sort::Name => Some(0.0),
            _ => Some(function.own.time()),
        };
        self.ordered(functions.collect(), |function| &function.name, key)
    }

    pub fn events(&self) -> Vec<&'a Event> {
        let key = |event: &Event| match self.query.sort {
            Some(Sort::Calls) => Some(event.count as f64),
            Some(Sort::P50) => event.quantile(0.5),
            Some(Sort::P99) => event.quantile(0.99),
            Some(Sort::Max) => Some(event.max),
            _ => Some(0.0),
        };
        let keyed = (self
            .summary
            .events
            .iter()
            .filter(|event| self.matches(&event.name)))
        .map(|event| (event, key(event)));
        (self
            .ordered(keyed.collect(), |row| &row.0.name, |row| row.1)
            .into_iter())
        .map(|row| row.0)
        .collect()
    }

    pub fn threads(&self) -> Vec<&'a Thread> {
        let mut threads: Vec<_> = self
            .summary
            .threads
            .iter()
            .filter(|thread| self.summary.summed.is_none() && self.matches(&thread.host))
            .collect();
        threads.sort_by_key(|thread| thread.id);
        let is_by_name = self.query.sort == Some(Sort::Name);
        self.ordered(
            threads,
            |_| "",
            |thread| (!is_by_name).then_some(thread.totals[self.metric]),
        )
    }

    pub fn metadata(&self) -> Vec<&'a Pair> {
        (self.summary.metadata.iter())
            .filter(|pair| self.matches(&pair.name) || self.matches(&pair.value))
            .collect()
    }

    pub fn phases(&self) -> Vec<Phase<'a>> {
        let mut phases = phases::of(self.summary, self.metric);
        phases.retain(|phase| self.matches(&phase.timer.name));
        phases
    }

    /// The nodes that match, with their callers. `--top` keeps the heaviest, with theirs.
    pub fn nodes<'t>(&self, tree: &'t Tree) -> Vec<&'t Node> {
        let mut matching: Vec<usize> = (0..tree.nodes.len())
            .filter(|&place| self.matches(&tree.nodes[place].name))
            .collect();
        matching.sort_by(|&a, &b| tree.nodes[b].subtree.total_cmp(&tree.nodes[a].subtree));
        let mut is_kept = vec![false; tree.nodes.len()];
        self.top(&matching)
            .iter()
            .for_each(|&place| is_kept[place] = true);
        // Backwards, the first node shallower than a kept one is its parent.
        let (mut kept, mut depth) = (Vec::new(), 0);
        for (node, is_kept) in tree.nodes.iter().zip(is_kept).rev() {
            if is_kept || node.depth < depth {
                depth = node.depth;
                kept.push(node);
            }
        }
        kept.reverse();
        kept
    }

    pub fn top<'r, T>(&self, rows: &'r [T]) -> &'r [T] {
        &rows[..rows.len().min(self.query.top.unwrap_or(usize::MAX))]
    }
}
