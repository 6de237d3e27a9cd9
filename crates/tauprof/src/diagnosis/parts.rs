//! The time that even the busiest ranks spend in MPI, which no even split of the work would save.

use tau_format::names::calls::Call;

use super::calls::{MpiCall, Split};
use super::slow::Slow;
use super::{Case, largest_by, mean, most, words};
use crate::summary::accounts::Row;

/// One call on the mean of the busiest ranks.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub call: &'a MpiCall<'a>,
    pub row: Row,
    pub split: Split,
}

pub(super) struct Parts<'a> {
    pub all: Vec<Part<'a>>,
    /// The busiest, unless all ranks have about the same work.
    pub slow_ranks: Option<Vec<i32>>,
}

/// Some part of all calls' time, and the call that has most of it.
#[derive(Clone, Copy)]
pub(super) struct Sum<'a> {
    pub time: f64,
    pub top: Part<'a>,
    pub of_top: f64,
}

impl<'a> Parts<'a> {
    pub fn of(case: &Case, calls: &'a [MpiCall<'a>], slow: Option<&Slow>) -> Self {
        let slow_ranks = slow.map(Slow::numbers);
        let everyone = Vec::from_iter(case.ranks.iter().map(|it| it.rank));
        let mean_row =
            |timer| Row::mean_in(&case.accounts.details.rows, timer, everyone.len() as f64);
        let part = |call: &'a MpiCall<'a>| {
            let row = slow.map_or_else(|| mean_row(call.timer), |slow| slow.row(call.timer));
            let mut split = call.split(case, row);
            if let Some(traced) = &call.traced {
                split = split.with_waiting(
                    traced.mean_wait(slow_ranks.as_ref().unwrap_or(&everyone)),
                    row,
                );
            } else if case.is_crowded {
                split.waiting = 0.0;
            }
            Part { call, row, split }
        };
        let all = calls.iter().filter(|call| call.kind != Call::File);
        Self {
            all: all.map(part).collect(),
            slow_ranks,
        }
    }

    pub fn sum(&self, value: impl Fn(&Part) -> f64) -> Option<Sum<'a>> {
        let top = largest_by(self.all.iter().copied(), &value)?;
        Some(Sum {
            time: self.all.iter().map(&value).sum(),
            top,
            of_top: value(&top),
        })
    }

    /// Whose time the figures are, with `spend`.
    pub fn they_spend(&self) -> &'static str {
        match self.slow_ranks {
            Some(_) => "even the busiest ranks spend",
            None => "the mean rank spends",
        }
    }
}

impl Sum<'_> {
    pub fn within(&self, case: &Case) -> String {
        words::within(self.time, self.of_top, &self.top.call.place(case))
    }
}

impl Part<'_> {
    /// The ranks that spend about as long in the call as any, and their mean time there.
    pub fn callers(&self, case: &Case) -> (Vec<i32>, f64) {
        /// Of the longest.
        const LEAST: f64 = 0.3;
        let times = case
            .ranks
            .iter()
            .map(|it| (it.rank, it.time_in(self.call.timer)));
        let least = LEAST * most(times.clone().map(|it| it.1));
        let chief = times.filter(|it| it.1 >= least);
        (
            chief.clone().map(|it| it.0).collect(),
            mean(chief.map(|it| it.1)),
        )
    }
}
