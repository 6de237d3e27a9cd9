//! Ranks that have more work than the others, over the whole run.

use rustc_hash::FxHashMap;
use tau_format::names::ROOT;
use tau_format::names::calls::Call;

use super::calls::MpiCall;
use super::culprit::{ALONE_BELOW, Contrast, Culprit, EXPLAINS, Groups};
use super::finding::{Finding, Kind};
use super::long_calls::LongCalls;
use super::words::{self, Place, ranks_do, time};
use super::{Case, largest_by, mean, most};
use crate::summary::accounts::{Account, Row, StackSums};

/// The ranks whose work is nearer to the largest than to the mean.
pub(super) struct Slow<'a> {
    ranks: Vec<&'a Account>,
    others: Vec<&'a Account>,
    gain: f64,
    groups: Groups,
    rows: Vec<Row>,
    stacks: StackSums,
}

impl<'a> Slow<'a> {
    /// `None` if an even split would gain little.
    pub fn of(case: &Case<'a>) -> Option<Self> {
        let spread = |work: fn(&Account) -> f64| {
            let all = case.ranks.iter().map(work);
            (mean(all.clone()), most(all))
        };
        let ((mean, most), with_delays) =
            (spread(Account::net_work), spread(|it| it.lead.useful()));
        let gain = (most - mean).min(with_delays.1 - with_delays.0);
        (gain >= case.least_gain()).then_some(())?;
        let is_slow = |rank: &&Account| rank.net_work() >= (most + mean) / 2.0;
        let (ranks, others): (Vec<_>, Vec<_>) = case.ranks.iter().partition(is_slow);
        let (mut rows, mut stacks) = (Vec::new(), StackSums::default());
        let kept = case.accounts.details.slowest.iter().take(ranks.len());
        for detail in kept.clone() {
            Row::add_all(&mut rows, &detail.rows);
            detail.stretches.iter().for_each(|it| stacks.add(it));
        }
        let slow = Self {
            groups: Groups {
                summed: kept.len() as f64,
                inside: ranks.len() as f64,
                all: case.ranks.len() as f64,
            },
            ranks,
            others,
            gain,
            rows,
            stacks,
        };
        (slow.gap() > 0.0).then_some(slow)
    }

    pub fn numbers(&self) -> Vec<i32> {
        self.ranks.iter().map(|it| it.rank).collect()
    }

    /// A timer's calls and time on the mean slow rank.
    pub fn row(&self, timer: usize) -> Row {
        let sum = self.rows.get(timer).copied().unwrap_or_default();
        Row {
            timer,
            calls: sum.calls / self.groups.summed,
            time: sum.time / self.groups.summed,
        }
    }

    /// A timer's mean time on the slow ranks, and on the others.
    fn times(&self, case: &Case, timer: usize) -> [f64; 2] {
        let time = |rows: &[Row]| rows.get(timer).map_or(0.0, |row| row.time);
        (self.groups).means(time(&self.rows), time(&case.accounts.details.rows))
    }

    fn difference(&self, value: fn(&Account) -> f64) -> f64 {
        let mean_of = |ranks: &[&Account]| mean(ranks.iter().map(|it| value(it)));
        mean_of(&self.ranks) - mean_of(&self.others)
    }

    /// How much more time they spend outside MPI than the others.
    fn gap(&self) -> f64 {
        self.difference(|it| it.lead.useful())
    }

    pub fn finding(&self, case: &Case, calls: &[MpiCall]) -> Finding {
        let (slow, waiting) = (
            self.numbers(),
            Vec::from_iter(self.others.iter().map(|it| it.rank)),
        );
        let (culprit, hosts) = (self.culprit(case), self.hosts(case));
        let (wait, place, phrase) = self.waits(case, calls);
        let is_alone = slow.len() == 1 && culprit.as_ref().is_some_and(|it| it.is_alone);
        let (kind, next_step) = match &hosts {
            Some(_) => (
                Kind::SlowHost,
                "if its ranks have the same work as the rest, the host is slow or busy: run without it",
            ),
            None if is_alone => (
                Kind::LoneWork,
                "share that work among the ranks, do it less often, or let the others go on meanwhile",
            ),
            None => (
                Kind::SlowRank,
                "divide the work more evenly; if it is even already, look at that rank's core and memory",
            ),
        };
        let who = match &hosts {
            Some(hosts) => format!("{} on {hosts}", words::ranks(&slow)),
            None => words::ranks(&slow),
        };
        let than = match waiting[..] {
            [only] => format!("rank {only}"),
            _ => "they do".into(),
        };
        let spend = ranks_do(&slow, "spend");
        let cause = match &culprit {
            Some(it) => {
                let about = if it.is_sampled { "about " } else { "" };
                let amount = format!("{about}{}", time(it.excess.min(self.gap())));
                match is_alone {
                    true => format!("only {spend} time in {}: {amount}", it.place.text),
                    false => format!("{spend} {amount} more than {than} in {}", it.place.text),
                }
            }
            None => format!("{spend} {} more than {than} outside MPI", time(self.gap())),
        };
        let (wait_for, amount) = (ranks_do(&waiting, "wait"), time(wait));
        let text = format!("{wait_for} {amount} for {who}{phrase}; {cause}");
        let next_step = match culprit.is_some() || case.summary.samples.is_some() {
            true => next_step,
            false => "profile it under `tauprof run`, whose samples name that code",
        };
        Finding {
            ranks: slow,
            waiting_ranks: waiting,
            wait: Some(wait),
            place,
            cause: culprit.map(|it| it.place),
            ..Finding::new(kind, self.gain, &text, next_step)
        }
    }

    /// How long the others wait for them, the main place of that, and the words for it.
    fn waits(&self, case: &Case, calls: &[MpiCall]) -> (f64, Option<Place>, String) {
        let gap = self.gap();
        let more = |call: &&MpiCall| {
            let [slow, others] = self.times(case, call.timer);
            others - slow
        };
        let at_end = self.difference(|it| it.lead.elapsed);
        let Some(call) = largest_by(calls, more).filter(|it| more(it) > at_end.max(0.0)) else {
            return (gap, None, " at the end, in MPI_Finalize".into());
        };
        let (place, wait) = (call.place(case), more(&call).min(gap));
        let mut phrase = words::within(gap, wait, &place);
        if call.kind == Call::Receive {
            phrase += " (late sender)";
        }
        let long = LongCalls::of(&case.summary.timers[call.timer], case.metric);
        if let Some(long) =
            long.filter(|it| it.excess >= EXPLAINS * wait * self.others.len() as f64)
        {
            phrase += &format!(", in a rare long call ({})", long.how_many());
        }
        (
            if wait >= words::NEARLY_ALL * gap {
                wait
            } else {
                gap
            },
            Some(place),
            phrase,
        )
    }

    /// Samples name a line and see into a large timer, but few of them say less than a timer does.
    fn culprit(&self, case: &Case) -> Option<Culprit> {
        const ENOUGH_SAMPLES: f64 = 20.0;
        const FEWEST_SAMPLES: f64 = 4.0;
        let contrast = Contrast {
            summary: case.summary,
            of_some: &self.stacks,
            of_all: &case.accounts.details.outside_mpi,
            groups: self.groups,
        };
        let is_seen = contrast.samples() >= FEWEST_SAMPLES && 3.0 * contrast.whole() >= self.gap();
        let sampled = contrast.culprit().filter(|_| is_seen);
        let timed = self.timed_culprit(case);
        match &timed {
            Some(it)
                if contrast.samples() < ENOUGH_SAMPLES && it.excess >= EXPLAINS * self.gap() =>
            {
                timed
            }
            _ => sampled.or(timed),
        }
    }

    fn timed_culprit(&self, case: &Case) -> Option<Culprit> {
        /// Of the gap.
        const NOTABLE: f64 = 0.2;
        let is_work = |&place: &usize| {
            let timer = &case.summary.timers[place];
            timer.kind.is_flat() && timer.name != ROOT && Call::of(&timer.name).is_none()
        };
        let excess = |&place: &usize| {
            let [slow, others] = self.times(case, place);
            slow - others
        };
        let place = largest_by((0..self.rows.len()).filter(is_work), excess)?;
        let [slow, others] = self.times(case, place);
        (slow - others >= NOTABLE * self.gap()).then(|| Culprit {
            place: Place::of_timer(case.summary, place),
            excess: slow - others,
            is_alone: others < ALONE_BELOW * slow && slow >= EXPLAINS * self.gap(),
            is_sampled: false,
        })
    }

    /// `host n17`, if the slow ranks are nearly all the ranks of a few hosts.
    fn hosts(&self, case: &Case) -> Option<String> {
        const MOST_OF_HOST: f64 = 0.75;
        const MOST_NAMED: usize = 3;
        let mut counts = FxHashMap::<&str, [f64; 2]>::default();
        for (ranks, side) in [(&self.ranks, 0), (&self.others, 1)] {
            (ranks.iter()).for_each(|rank| counts.entry(case.host(rank)).or_default()[side] += 1.0);
        }
        let mut hosts = Vec::from_iter(counts.iter().filter(|it| it.1[0] > 0.0));
        // One slow rank says nothing of its host.
        let is_whole = |(name, [slow, others]): &(&&str, &[f64; 2])| {
            !name.is_empty() && *slow >= 2.0 && *slow >= MOST_OF_HOST * (slow + others)
        };
        let is_few = hosts.len() <= MOST_NAMED && 2 * hosts.len() <= counts.len();
        (is_few && hosts.iter().all(is_whole)).then_some(())?;
        hosts.sort_by_key(|it| it.0);
        let names = Vec::from_iter(hosts.iter().map(|it| *it.0)).join(", ");
        Some(format!(
            "host{} {names}",
            if hosts.len() == 1 { "" } else { "s" }
        ))
    }
}
