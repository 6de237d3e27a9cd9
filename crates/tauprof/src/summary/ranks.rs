//! A value's spread over a run's ranks. A rank's threads are added up, and a rank that never had
//! the value counts, with none.

use tau_format::ThreadId;

use super::share;

#[derive(Clone, Copy, Default)]
pub struct OverRanks {
    pub min: f64,
    pub mean: f64,
    pub max: f64,
    /// `None` if no rank has any.
    pub max_rank: Option<i32>,
    /// How many had it.
    pub ranks: u32,
    /// The standard deviation, as a part of the mean.
    pub variation: f64,
}

impl OverRanks {
    /// What the slowest rank would gain if the work were spread evenly.
    pub fn excess(&self) -> f64 {
        self.max - self.mean
    }
}

/// Takes a rank's values one after another.
#[derive(Clone, Copy, Default)]
pub(super) struct ByRank {
    open: Option<(i32, f64)>,
    /// Its mean is of the ranks that had the value.
    closed: OverRanks,
    /// Of their distances from that mean, by Welford's method.
    squares: f64,
}

impl ByRank {
    #[inline]
    pub fn add(&mut self, rank: i32, value: f64) {
        if self.open.is_some_and(|open| open.0 != rank) {
            self.close();
        }
        self.open.get_or_insert((rank, 0.0)).1 += value;
    }

    fn close(&mut self) {
        let (Some((rank, value)), all) = (self.open.take(), &mut self.closed) else {
            return;
        };
        if all.ranks == 0 || value < all.min {
            all.min = value;
        }
        if value > all.max {
            (all.max, all.max_rank) = (value, Some(rank));
        }
        all.ranks += 1;
        let distance = value - all.mean;
        all.mean += distance / f64::from(all.ranks);
        self.squares += distance * (value - all.mean);
    }

    /// `None` for a file of sums, which has no rank's value.
    pub fn finish(mut self, ranks_of_run: usize) -> Option<OverRanks> {
        if self.open.is_some_and(|open| open.0 == ThreadId::ALL.node) {
            return None;
        }
        self.close();
        let (with, had) = (self.closed, f64::from(self.closed.ranks));
        let all = had.max(ranks_of_run as f64);
        let mean = with.mean * share(had, all);
        let squares = self.squares + with.mean * mean * (all - had);
        Some(OverRanks {
            min: if had < all { 0.0 } else { with.min },
            mean,
            variation: share(share(squares, all).sqrt(), mean),
            ..with
        })
    }
}
