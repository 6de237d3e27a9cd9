//! How unevenly a timer's exclusive value is spread over the threads that might have run it.
//!
//! Those are the threads that did, and as many on each rank that never did. A rank's other threads
//! are left out: they are not meant to run what its first one does.

use tau_format::ThreadId;

use super::samples::{Function, Samples};
use super::{Timer, share};

#[derive(Clone, Copy)]
pub struct Imbalance {
    pub min: f64,
    pub mean: f64,
    pub max: f64,
    /// `None` if some rank never ran it.
    pub min_thread: Option<ThreadId>,
    /// The slowest, unless the timer is a wait.
    pub max_thread: ThreadId,
}

impl Imbalance {
    /// `None` if there is no other thread to compare with.
    pub fn of(timer: &Timer, metric: usize, ranks_of_run: usize) -> Option<Self> {
        let spread = &timer.values[metric].exclusive;
        let part_of_ranks = share(timer.ranks.into(), ranks_of_run as f64).min(1.0);
        let is_everywhere = part_of_ranks == 1.0;
        (timer.threads > u32::from(is_everywhere)).then(|| Self {
            min: if is_everywhere { spread.min } else { 0.0 },
            mean: spread.mean() * part_of_ranks,
            max: spread.max,
            min_thread: is_everywhere.then_some(spread.min_thread),
            max_thread: spread.max_thread,
        })
    }

    /// What the slowest thread would gain if the work were spread evenly.
    pub fn excess(&self) -> f64 {
        self.max - self.mean
    }

    /// 1 where the threads are even.
    pub fn ratio(&self) -> f64 {
        share(self.max, self.mean).max(1.0)
    }
}

impl Samples {
    /// Whether it is work that some rank has more of than chance explains, and enough to matter.
    pub fn is_uneven(&self, function: &Function, ranks_of_run: usize) -> bool {
        /// Of a rank's time.
        const LEAST: f64 = 0.01;
        /// Standard deviations. Every function has many ranks that might be unlucky.
        const CHANCE: f64 = 3.0;
        let (Some(spread), own) = (function.over_ranks, function.own.both()) else {
            return false;
        };
        let deviation = (own.variance * share(spread.mean, own.time)).sqrt();
        let one_sample = share(own.time, own.count as f64);
        !function.is_wait()
            && spread.excess() > CHANCE * deviation.max(one_sample)
            && self.share(spread.excess() * ranks_of_run as f64) >= LEAST
    }
}
