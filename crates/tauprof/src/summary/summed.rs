//! A run that TAU has added up itself (`TAU_SUMMARY=1`). It is read as one thread, `ThreadId::ALL`,
//! and its statistics put back how the real ones differed.

use rustc_hash::FxHashMap;
use tau_format::names;
use tau_format::xml::{Statistics, TimerStatistics};

use super::Timer;

pub const NOTICE: &str = "This is a summary (TAU_SUMMARY): it has sums and extremes over threads, \
    and does not say which thread had what.";

pub struct Summed {
    /// `None` if the file has nothing but the sums.
    pub threads: Option<u32>,
}

impl Summed {
    /// A timer that has no statistics is left with no count of threads.
    pub(super) fn of(statistics: &Statistics, timers: &mut [Timer]) -> Self {
        // A timer has a second row for the threads that throttled it.
        let mut by_name = FxHashMap::<String, Vec<&TimerStatistics>>::default();
        for (name, row) in &statistics.timers {
            by_name.entry(names::plain(name)).or_default().push(row);
        }
        for timer in timers {
            let Some(rows) = by_name.get(&timer.name) else {
                (timer.threads, timer.ranks) = (0, 0);
                continue;
            };
            timer.threads = (rows.iter()).fold(0, |sum, row| row.threads.saturating_add(sum));
            // The file does not tell a rank from a thread, so each thread counts as one.
            timer.ranks = timer.threads;
            for (metric, spreads) in timer.values.iter_mut().enumerate() {
                let extremes = (rows.iter()).flat_map(|row| [row.least[metric], row.most[metric]]);
                let exclusive = extremes.clone().map(|it| it.exclusive);
                spreads.exclusive.spread_over(timer.threads, exclusive);
                (spreads.inclusive).spread_over(timer.threads, extremes.map(|it| it.inclusive));
            }
        }
        Self {
            threads: statistics.threads,
        }
    }
}
