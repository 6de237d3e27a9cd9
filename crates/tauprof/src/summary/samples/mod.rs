//! What sampling found, added up over threads: by function, by line and by stack.
//!
//! A thread that hardly ever ran is *idle*. What it did run counts, but its sleep does not: a few
//! such threads would otherwise make up most of a run. Nor do a busier worker's waits for work.

mod activities;
mod functions;
mod stacks;

use tau_format::names::ROOT;
use tau_format::names::openmp::THREAD_NUMBER_KEY;
use tau_format::names::samples::{INCOMPLETE_STACK, Stack, THREAD_CPU_KEY, THREADS_FOLDED_KEY};
use tau_format::names::waits::is_wait;
use tau_format::{Profile, TimerRow};

use super::share;
use super::tree::last_frame;
use activities::Activities;
pub use activities::{Activity, Stretch};
use functions::Functions;
pub use functions::{Amount, Function, Line, Site, Tally};
pub use stacks::{Call, Stacks, UnderTimer, bare};

/// A thread is idle if it ran for less than this part of its life.
const IDLE_BELOW: f64 = 0.1;
/// A process's first thread only waits for the rank's others if they ran for this part of its sleep.
const OTHERS_WORK_FROM: f64 = 0.5;

/// Parts of the names of libc's calls in which a thread waits for another, or for any event. Some
/// pools make the system call themselves, and `pthread_join` may go on in unnamed code.
const WAITS: [&str; 13] = [
    "cond_",
    "cnd_",
    "join",
    "barrier",
    "sem_",
    "poll",
    "select",
    "sigwait",
    "wait4",
    "sigtimedwait",
    "syscall",
    "futex",
    "libc.so.6+",
];

pub struct Samples {
    /// The place of the metric that they are in.
    pub metric: usize,
    pub functions: Vec<Function>,
    pub stacks: Stacks,
    /// All that the functions hold.
    pub sampled: Amount,
    /// What functions' shares are shares of: all threads' time, less the sleep of idle ones.
    pub whole: f64,
    pub idle_threads: u64,
    /// Their sleep.
    pub idle_time: f64,
}

impl Samples {
    pub fn share(&self, time: f64) -> f64 {
        share(time, self.whole)
    }

    /// How far its share may be off by chance: half of a 95% interval.
    pub fn margin(&self, amount: &Amount) -> f64 {
        let (part, all) = (amount.both(), self.sampled.both());
        // The four keep a part that has all of very few samples from passing for certain.
        let fraction = share(part.time, all.time) * all.count as f64 / (all.count as f64 + 4.0);
        self.share(2.0 * (part.variance * (1.0 - fraction)).sqrt())
    }

    /// Spent waiting for a core, or with sampling off.
    pub fn uncovered(&self) -> f64 {
        (self.whole - self.sampled.time()).max(0.0)
    }

    /// In stacks that could not be followed to their start.
    pub fn broken(&self) -> f64 {
        let is_it = |function: &&Function| function.name == INCOMPLETE_STACK;
        let found = self.functions.iter().find(is_it);
        found.map_or(0.0, |function| function.total.time())
    }
}

/// What a thread is to the timers.
#[derive(Clone, Copy, Default)]
pub struct Role {
    pub has_sample_rows: bool,
    /// Only the sampler knew it: it has no timer but the root, and is not its process's first.
    pub is_helper: bool,
    /// It stands for many short threads, so its life is no span of time.
    pub is_folded: bool,
    pub is_idle: bool,
    /// If it is not its process's first: the metric, and its idle sleep or its waits for work, outside any
    /// timer but the root. That is left out of all sums. What the program chose to time is not.
    pub sleep: Option<(usize, f64)>,
}

impl Role {
    pub fn sleep_in(&self, metric: usize) -> f64 {
        (self.sleep.filter(|sleep| sleep.0 == metric)).map_or(0.0, |sleep| sleep.1)
    }
}

#[derive(Default)]
struct Rank {
    number: i32,
    context: i32,
    waiting: Vec<Waiting>,
    running: f64,
}

/// A process's first thread, if it is idle or has waited for others. Whether its sleep counts depends on the other threads,
/// since a program that only waits must show where.
struct Waiting {
    running: f64,
    sleep: f64,
    stacks: Vec<(Vec<Site>, Tally)>,
}

#[derive(Default)]
pub struct Sampling {
    /// The innermost function of each stack of the last thread, and its time.
    pub leaves: Vec<(usize, f64)>,
    pub activities: Activities,
    metric: usize,
    functions: Functions,
    stacks: Stacks,
    rank: Option<Rank>,
    ranks: usize,
    lives: f64,
    idle_threads: u64,
    idle_time: f64,
}

impl Sampling {
    pub fn add(&mut self, profile: &Profile) -> Role {
        let is_ranks_first = (self.rank.as_ref()).is_none_or(|rank| rank.number != profile.id.node);
        if is_ranks_first {
            self.end_rank();
        }
        let is_first = (self.rank.as_ref()).is_none_or(|rank| rank.context != profile.id.context);
        let metric = profile.wall_clock().unwrap_or(0);
        self.metric = metric;
        let (mut found, mut life, mut has_timers) = (Vec::new(), 0.0, false);
        let mut in_root = 0.0;
        // Most rows have the groups of the one before.
        let (mut groups, mut is_sample, mut has_sample_rows) = ("", false, false);
        for row in &profile.timers {
            if !std::ptr::eq(&*row.groups, groups) && *row.groups != *groups {
                is_sample = row.is_sample();
            }
            groups = &row.groups;
            if is_sample {
                has_sample_rows = true;
                found.extend(self.stack_of(row));
            } else if let Some(values) = row.values.get(metric) {
                life = values.inclusive.max(life);
                match row.name == ROOT {
                    true => in_root += values.exclusive,
                    false => has_timers = true,
                }
            }
        }
        let is_blocked = |sites: &[Site]| sites.last().is_some_and(|leaf| leaf.is_blocked);
        let running: f64 = (found.iter().filter(|stack| !is_blocked(&stack.1)))
            .map(|stack| stack.2.time)
            .sum();
        let cpu = (profile.metadata_value(THREAD_CPU_KEY)).and_then(|cpu| cpu.parse::<f64>().ok());
        let is_sampled = cpu.is_some() || !found.is_empty();
        let awake = running.max(cpu.unwrap_or(0.0));
        // TAU does not tell sleep from work, and may leave much of a thread unsampled.
        let knows_sleep = cpu.is_some() || found.iter().any(|stack| is_blocked(&stack.1));
        // A script's steps run in turn, so one that sleeps holds up the rest.
        let is_idle = (is_ranks_first || !is_first)
            && knows_sleep
            && awake < IDLE_BELOW * life
            // Its timers tell when it was idle.
            && profile.metadata_value(THREAD_NUMBER_KEY).is_none();
        let is_helper = is_sampled && !is_first && !has_timers;
        let is_left_out = |(timer, sites, _): &(&str, Vec<Site>, Tally)| {
            let leaf = |site: &Site| &self.functions.all[site.function].name;
            let waits = |leaf: &String| WAITS.iter().any(|part| leaf.contains(part));
            // Below the program's own code, libgomp waits for a lock or for a slower thread.
            let is_openmps = |site: &Site| self.functions.all[site.function].file.contains("gomp");
            let awaits_work = || {
                timer.trim_end() == ROOT
                    && (sites.last().map(leaf).is_some_and(waits) || sites.iter().all(is_openmps))
            };
            is_blocked(sites) && (is_idle || awaits_work())
        };
        let left_out = Vec::from_iter(found.iter().map(is_left_out));
        let waited: f64 = (found.iter().zip(&left_out))
            .filter_map(|(stack, is_it)| is_it.then_some(stack.2.time))
            .sum();
        let sleep = match is_idle {
            true => Some(life - awake),
            false => Some(waited).filter(|&waited| waited > 0.0),
        };

        let mut asleep = Vec::new();
        self.leaves.clear();
        self.activities.of_last_thread.clear();
        for ((timer, sites, tally), is_asleep) in found.into_iter().zip(left_out) {
            let is_in_root = timer.trim_end() == ROOT;
            if is_in_root && !is_blocked(&sites) {
                in_root -= tally.time;
            }
            if is_first || !(is_asleep && is_in_root) {
                self.stacks.add(timer, &sites, tally, &self.functions.all);
            }
            (self.activities).add(timer, &sites, tally, &self.functions.all);
            let leaf = sites.last().filter(|_| is_first || !is_asleep);
            (self.leaves).extend(leaf.map(|leaf| (leaf.function, tally.time)));
            match is_asleep {
                true => asleep.push((sites, tally)),
                false => self.functions.add(profile.id.node, &sites, tally),
            }
        }
        self.lives += life;
        let rank = self.rank.get_or_insert_default();
        (rank.number, rank.context) = (profile.id.node, profile.id.context);
        rank.running += running;
        if is_first {
            rank.waiting.extend(sleep.map(|sleep| Waiting {
                running,
                sleep,
                stacks: asleep,
            }));
        } else {
            self.idle_threads += u64::from(sleep.is_some());
            self.idle_time += sleep.unwrap_or(0.0);
        }
        Role {
            has_sample_rows,
            is_helper,
            is_folded: is_helper && profile.metadata_value(THREADS_FOLDED_KEY).is_some(),
            is_idle: is_idle && !is_first,
            sleep: sleep
                .filter(|_| !is_first)
                .map(|sleep| (metric, sleep.min(in_root).max(0.0))),
        }
    }

    /// The row's timer, its frames from `main` inwards, and its samples.
    fn stack_of<'a>(&mut self, row: &'a TimerRow) -> Option<(&'a str, Vec<Site>, Tally)> {
        let time = row.values.get(self.metric)?.exclusive;
        (time > 0.0 && time.is_finite() && row.calls > 0).then_some(())?;
        let stack = Stack::parse(&row.name)?;
        let mut sites: Vec<Site> = (stack.frames())
            .filter_map(|frame| self.functions.site(frame))
            .collect();
        let is_main = |site: &Site| self.functions.all[site.function].name == "main";
        sites.drain(..sites.iter().position(is_main).unwrap_or(0));
        let mut tally = Tally::of(time, row.calls);
        if let Some(leaf) = sites.last().filter(|_| is_wait(last_frame(stack.timer))) {
            self.functions.all[leaf.function].in_waits += time;
        }
        // Looks at a sleeping thread have uneven weights, which doubles the variance.
        if sites.last().is_some_and(|leaf| leaf.is_blocked) {
            tally.variance *= 2.0;
        }
        Some((stack.timer, sites, tally))
    }

    fn end_rank(&mut self) {
        let Some(rank) = self.rank.take() else {
            return;
        };
        for Waiting {
            running,
            sleep,
            stacks,
        } in rank.waiting
        {
            if rank.running - running >= OTHERS_WORK_FROM * sleep {
                self.idle_threads += 1;
                self.idle_time += sleep;
            } else {
                (stacks.iter())
                    .for_each(|(sites, tally)| self.functions.add(rank.number, sites, *tally));
            }
        }
        self.ranks += 1;
    }

    /// `None` if the run has no samples.
    pub fn finish(mut self) -> Option<Samples> {
        self.end_rank();
        let sampled = self.functions.sampled;
        (sampled.time() > 0.0).then(|| Samples {
            metric: self.metric,
            functions: self.functions.finish(self.ranks),
            stacks: self.stacks,
            sampled,
            // A sample stands for the time before it, which may reach back past the root's start.
            whole: (self.lives - self.idle_time).max(sampled.time()),
            idle_threads: self.idle_threads,
            idle_time: self.idle_time,
        })
    }
}
