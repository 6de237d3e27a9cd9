//! The ranks that have more work than the others, and the code in which they have it.

use tau_format::names::ROOT;

use super::culprit::{ALONE_BELOW, Contrast, Culprit, EXPLAINS, Groups};
use super::words::Place;
use super::{Case, largest_by, mean, most};
use crate::summary::accounts::{Account, Detail, Row, StackSums};
use crate::summary::by_thread::Subject;

/// Their work is nearer to the largest than to the mean.
pub(super) struct Slow<'a> {
    pub ranks: Vec<&'a Account>,
    pub others: Vec<&'a Account>,
    pub gain: f64,
    /// Those of them whose details were kept, the slowest first.
    kept: &'a [Detail],
    sums: Sums,
}

/// Of some of the slow ranks.
struct Sums {
    ranks: f64,
    rows: Vec<Row>,
    stacks: StackSums,
}

impl Sums {
    fn of(details: &[Detail]) -> Self {
        let (mut rows, mut stacks) = (Vec::new(), StackSums::default());
        for detail in details {
            Row::add_all(&mut rows, &detail.rows);
            detail.stretches.iter().for_each(|it| stacks.add(it));
        }
        Self {
            ranks: details.len() as f64,
            rows,
            stacks,
        }
    }
}

impl<'a> Slow<'a> {
    /// `None` if an even split would gain little.
    pub fn of(case: &Case<'a>) -> Option<Self> {
        let spread = |work: fn(&Account) -> f64| {
            let all = case.ranks.iter().map(work);
            (mean(all.clone()), most(all))
        };
        let ((mean, most), with_delays) = (spread(Account::net_work), spread(|it| it.lead.work()));
        let gain = (most - mean).min(with_delays.1 - with_delays.0);
        (gain >= case.least_gain()).then_some(())?;
        let is_slow = |rank: &&Account| rank.net_work() >= (most + mean) / 2.0;
        let (ranks, others): (Vec<_>, Vec<_>) = case.ranks.iter().partition(is_slow);
        let kept = &case.accounts.details.slowest[..];
        let kept = &kept[..kept.len().min(ranks.len())];
        let slow = Self {
            ranks,
            others,
            gain,
            kept,
            sums: Sums::of(kept),
        };
        (slow.gap() > 0.0).then_some(slow)
    }

    pub fn numbers(&self) -> Vec<i32> {
        self.ranks.iter().map(|it| it.rank).collect()
    }

    /// A timer's calls and time on the mean slow rank.
    pub fn row(&self, timer: usize) -> Row {
        Row::mean_in(&self.sums.rows, timer, self.sums.ranks)
    }

    fn groups(&self) -> Groups {
        Groups {
            summed: self.sums.ranks,
            inside: self.ranks.len() as f64,
            all: (self.ranks.len() + self.others.len()) as f64,
        }
    }

    /// A timer's mean time on the other ranks.
    pub fn others_time(&self, case: &Case, timer: usize) -> f64 {
        let time = |rows: &[Row]| Row::mean_in(rows, timer, 1.0).time;
        (self.groups()).mean_outside(time(&self.sums.rows), time(&case.accounts.details.rows))
    }

    /// Their mean, less the others'.
    pub fn difference(&self, value: fn(&Account) -> f64) -> f64 {
        let mean_of = |ranks: &[&Account]| mean(ranks.iter().map(|it| value(it)));
        mean_of(&self.ranks) - mean_of(&self.others)
    }

    /// How much more time they spend at work than the others.
    pub fn gap(&self) -> f64 {
        self.difference(|it| it.lead.work())
    }

    /// One for all of them. If they are slow for different reasons, those of two, each with its rank.
    pub fn culprits(&self, case: &Case) -> Vec<(Vec<i32>, Culprit)> {
        /// A rank shares a reason if it has this part of the mean excess there.
        const SHARES: f64 = 0.3;
        let Some(common) = self.culprit(case, &self.sums) else {
            return Vec::new();
        };
        let each = Vec::from_iter(self.kept.chunks(1).map(|one| (one[0].rank, Sums::of(one))));
        let excess = |sums: &Sums| match common.place.subject {
            Some(Subject::Function(function)) => self.contrast(case, sums).total(function),
            Some(Subject::Timer(timer)) => self.timed_excess(case, sums, timer),
            None => 0.0,
        };
        let (sharing, odd): (Vec<_>, Vec<_>) = each
            .iter()
            .partition(|it| excess(&it.1) >= SHARES * excess(&self.sums));
        if odd.is_empty() {
            return vec![(self.numbers(), common)];
        }
        let chosen = sharing.first().into_iter().chain(odd.first());
        (chosen.filter_map(|(rank, sums)| Some((vec![*rank], self.culprit(case, sums)?)))).collect()
    }

    fn contrast<'s>(&'s self, case: &Case<'s>, sums: &'s Sums) -> Contrast<'s> {
        Contrast {
            summary: case.summary,
            sums: &sums.stacks,
            ranks: sums.ranks,
            against: Some((
                self.groups(),
                &self.sums.stacks,
                &case.accounts.details.outside_mpi,
            )),
        }
    }

    /// Samples name a line and see into a large timer, but few of them say less than a timer does.
    fn culprit(&self, case: &Case, sums: &Sums) -> Option<Culprit> {
        const ENOUGH_SAMPLES: f64 = 20.0;
        const FEWEST_SAMPLES: f64 = 4.0;
        let (contrast, gap) = (self.contrast(case, sums), self.gap());
        let is_seen = contrast.samples() >= FEWEST_SAMPLES && 3.0 * contrast.whole() >= gap;
        let (sampled, timed) = (
            contrast.culprit().filter(|_| is_seen),
            self.timed_culprit(case, sums),
        );
        match &timed {
            Some(it) if contrast.samples() < ENOUGH_SAMPLES && it.excess >= EXPLAINS * gap => timed,
            _ => sampled.or(timed),
        }
    }

    fn timed_excess(&self, case: &Case, sums: &Sums, timer: usize) -> f64 {
        Row::mean_in(&sums.rows, timer, sums.ranks).time - self.others_time(case, timer)
    }

    fn timed_culprit(&self, case: &Case, sums: &Sums) -> Option<Culprit> {
        /// Of the gap.
        const NOTABLE: f64 = 0.2;
        let is_work = |&place: &usize| {
            let timer = &case.summary.timers[place];
            timer.kind.is_flat()
                && timer.name != ROOT
                && !(timer.name.starts_with("MPI") && timer.is_wait())
        };
        let excess = |&place: &usize| self.timed_excess(case, sums, place);
        let place = largest_by((0..sums.rows.len()).filter(is_work), excess)?;
        let excess = Some(excess(&place)).filter(|&it| it >= NOTABLE * self.gap())?;
        Some(Culprit {
            place: Place::of_timer(case.summary, place),
            excess,
            is_alone: self.others_time(case, place) < ALONE_BELOW * excess
                && excess >= EXPLAINS * self.gap(),
            is_sampled: false,
        })
    }
}
