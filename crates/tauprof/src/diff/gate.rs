//! Which slowdowns are to blame: not waits, and not time that has only moved to another name.

use std::collections::BTreeSet;

use super::noise::{BUSY_PACE, Conditions, Finding, Sides, Voters, exceeds, map};
use super::slowest::Reading;
use super::{Change, Comparison, Measured, Subject};
use crate::summary::share;

/// Calls of these are repeated until something has arrived, so their number is a length of waiting.
const POLLS: [&str; 5] = [
    "MPI_Test",
    "MPI_Iprobe",
    "MPI_Improbe",
    "MPI_Request_get_status",
    "MPI_Waitsome",
];

/// Each program that shares a core may change the code's speed by this part, through the caches.
const COST_OF_A_RIVAL: f64 = 0.15;
/// Runs that take this many times as long as they would with their cores are on a busy machine.
const BUSY: f64 = 1.05;
/// Among hundreds of functions, some always have a few samples more by chance.
const FEWEST_SAMPLES: f64 = 12.0;

/// In percent.
#[derive(Clone, Copy)]
pub struct Limits {
    pub fail_above: Option<f64>,
    pub min_share: f64,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Verdict {
    #[default]
    Passes,
    Fails,
    /// Chance could explain the change.
    Noise,
    /// It could explain that the change is over the limit.
    Unsure,
    /// Over the limit, but by no more than others have lost.
    Moved,
    /// Over the limit, but as an effect.
    Waits,
}

struct Judge<'a> {
    conditions: Conditions,
    voters: &'a Voters,
    /// The timers, with their waits for a core.
    delayed_voters: &'a Voters,
    /// For each later run.
    second_hand_delays: Vec<f64>,
    crowding: f64,
    is_gate: bool,
    /// The value that matters, on each side.
    least: [f64; 2],
}

impl Comparison {
    /// By how much the later runs' code may be slower, as a part, for having shared its cores with
    /// more programs. Negative if the earlier runs' may be.
    pub fn crowding(&self) -> f64 {
        let [before, after] = self.loads();
        COST_OF_A_RIVAL * (after - before)
    }

    fn loads(&self) -> [f64; 2] {
        self.whole.means(|run| share(run.value, run.net).max(1.0))
    }

    pub(super) fn judge(&mut self, runs: &Sides<Measured>, limits: Limits) {
        let sizes = BTreeSet::from_iter(runs.iter().flatten().map(|run| run.summary.rank_count()));
        let [before, after] = self.whole.nets();
        let mut judge = Judge {
            conditions: Conditions {
                limit: limits.fail_above.unwrap_or(0.0) / 100.0,
                whole: before.min(after),
                is_wall_clock: runs[0][0].metric == "TIME",
                is_busy: self.loads().iter().any(|&load| load > BUSY),
                are_of_one_size: sizes.len() == 1,
            },
            voters: &Voters::default(),
            delayed_voters: &Voters::default(),
            second_hand_delays: Vec::from_iter(runs[1].iter().map(|run| run.second_hand_delay)),
            crowding: self.crowding().abs(),
            is_gate: limits.fail_above.is_some(),
            least: [before, after].map(|whole| whole * limits.min_share / 100.0),
        };
        // Before there is a pace, since only this row can tell that everything is slower.
        judge.whole(&mut self.whole);

        let (wholes, timer_count) = (map(runs, |run| run.whole.net), self.timers.len());
        let voters_among = |rows: &[Change], first: usize| {
            let work = (first..).zip(rows).filter(|row| row.1.subject.is_work());
            Voters::among(
                work.map(|(place, row)| (place, row.all_readings())),
                &wholes,
            )
        };
        // Timers are exact, so samples have a vote only where those are too few.
        let voters = Some(voters_among(&self.timers, 0))
            .filter(Voters::are_enough)
            .unwrap_or_else(|| voters_among(&self.functions, timer_count));
        let work = (0..)
            .zip(&self.timers)
            .filter(|row| row.1.subject.is_work());
        let delayed_voters = Voters::among(
            work.map(|(place, row)| (place, with_delays(&row.all_readings()))),
            &map(runs, |run| run.whole.value),
        );
        (judge.voters, judge.delayed_voters) = (&voters, &delayed_voters);
        for (first, rows) in [(0, &mut self.timers), (timer_count, &mut self.functions)] {
            for (place, row) in (first..).zip(rows.iter_mut()) {
                judge.row(row, Some(place));
            }
            judge.excuse_waits(rows);
            judge.excuse_takeovers(rows);
            judge.excuse_moves(rows);
        }
    }
}

fn with_delays(readings: &Sides<Reading>) -> Sides<Reading> {
    map(readings, |it| Reading {
        net: it.value,
        ..*it
    })
}

impl Judge<'_> {
    fn finding(&self, readings: &Sides<Reading>, place: Option<usize>) -> Finding {
        let pace = self.voters.machines_pace(place, self.conditions);
        let found = Finding::of(readings, pace, self.conditions);
        // Delays fall on all timers in proportion, so their clocks' ratios are steadier than samples.
        let is_delayed = || readings.iter().flatten().any(|it| it.value != it.net);
        let is_wanted = self.conditions.is_busy && place.is_some() && is_delayed();
        let Some(pace) = is_wanted.then(|| self.delayed_voters.pace(place)).flatten() else {
            return found;
        };
        let exact = map(&with_delays(readings), |it| Reading {
            variance: 0.0,
            ..*it
        });
        let by_clock = Finding::of(&exact, Some(pace), self.conditions);
        Finding {
            is_slowdown: by_clock.is_slowdown && found.change > self.conditions.limit / 2.0,
            ..by_clock
        }
    }

    /// Whether a slowdown is more than the machine's load, or chance among few samples, may explain.
    fn is_sure(&self, row: &Change, place: Option<usize>) -> bool {
        let Conditions { limit, is_busy, .. } = self.conditions;
        let (is_sampled, change) = (row.subject.is_function(), row.finding.change);
        let has_support = match place {
            _ if !is_busy => true,
            None => change > BUSY_PACE,
            _ if self.voters.machines_pace(place, self.conditions).is_some() => true,
            _ => change > BUSY_PACE || !is_sampled && exceeds(row.percent() / 100.0, limit),
        };
        has_support
            && exceeds(change, limit + self.crowding)
            && !(is_sampled && row.calls()[1] < FEWEST_SAMPLES)
    }

    fn row(&self, row: &mut Change, place: Option<usize>) {
        row.finding = self.finding(&row.all_readings(), place);
        row.matters = (row.nets().iter().zip(self.least)).any(|(value, least)| *value >= least);
        let is_over =
            |change| self.is_gate && row.matters && exceeds(change, self.conditions.limit);
        row.verdict = match row.finding {
            // A sleep is the effect of something else, and the timers have it if it lengthens the run.
            _ if matches!(row.subject, Subject::StartUp | Subject::Blocked) => Verdict::Passes,
            _ if row.is_lopsided() => Verdict::Passes,
            found if found.is_slowdown && is_over(found.change) => match self.is_sure(row, place) {
                true => Verdict::Fails,
                false => Verdict::Unsure,
            },
            found if is_over(found.change) && row.subject.is_work() => Verdict::Unsure,
            found if is_over(found.change) || is_over(row.percent() / 100.0) => Verdict::Noise,
            found if !found.is_real && row.difference() != 0.0 => Verdict::Noise,
            _ => Verdict::Passes,
        };
    }

    fn whole(&self, whole: &mut Change) {
        self.row(whole, None);
        if whole.verdict == Verdict::Fails && !self.is_slower_despite_delays(whole.all_readings()) {
            whole.verdict = Verdict::Unsure;
        }
        whole.matters = true;
    }

    /// For values that include waits for other threads.
    fn is_slower_despite_delays(&self, mut readings: Sides<Reading>) -> bool {
        for (reading, delay) in readings[1].iter_mut().zip(&self.second_hand_delays) {
            reading.net = (reading.net - delay).max(0.0);
        }
        self.finding(&readings, None).is_slowdown
    }

    fn together<'a>(&self, rows: impl Iterator<Item = &'a Change>, limit: f64) -> Finding {
        let add = |sum: Sides<Reading>, row: Sides<Reading>| {
            [0, 1].map(|side| {
                sum[side]
                    .iter()
                    .zip(&row[side])
                    .map(|(a, b)| a.plus(*b))
                    .collect()
            })
        };
        let sum = rows.map(Change::all_readings).reduce(add);
        let pace = self.voters.machines_pace(None, self.conditions);
        let conditions = Conditions {
            limit,
            ..self.conditions
        };
        sum.map_or_else(Finding::default, |sum| Finding::of(&sum, pace, conditions))
    }

    /// A wait is to blame only where the program asks for more of them, and waits longer in all.
    fn excuse_waits(&self, rows: &mut [Change]) {
        let is_wait = |row: &Change| row.subject == Subject::Wait;
        let waits_longer = self
            .together(
                rows.iter().filter(|row| is_wait(row)),
                self.conditions.limit,
            )
            .is_slowdown;
        for row in rows
            .iter_mut()
            .filter(|row| is_wait(row) && row.verdict == Verdict::Fails)
        {
            let is_called_more = self.conditions.are_of_one_size
                && exceeds(row.growth_of_calls(), self.conditions.limit)
                && !POLLS.iter().any(|poll| row.name.starts_with(poll));
            if !(waits_longer && is_called_more) {
                row.verdict = Verdict::Waits;
            }
        }
    }

    /// Work may be handed to a routine that was there before, which is then called more often, or
    /// has more samples where its caller has fewer. That passes if it costs nothing in all.
    fn excuse_takeovers(&self, rows: &mut [Change]) {
        let has_gained =
            |row: &Change| row.presence() == [true; 2] && row.verdict == Verdict::Fails;
        let has_lost = |row: &Change| row.finding.is_real && row.finding.change < 0.0;
        let work = || {
            rows.iter()
                .enumerate()
                .filter(|row| row.1.subject.is_work())
        };
        let losers = BTreeSet::from_iter(work().filter(|it| has_lost(it.1)).map(|it| &*it.1.name));
        let has_taken = |row: &Change| match row.subject {
            Subject::Timer => exceeds(row.growth_of_calls(), self.conditions.limit),
            _ => (row.caller.as_deref()).is_some_and(|caller| losers.contains(caller)),
        };
        let (places, takers): (Vec<_>, Vec<_>) =
            (work().filter(|it| has_gained(it.1) && has_taken(it.1))).unzip();
        let callers = BTreeSet::from_iter(takers.iter().filter_map(|row| row.caller.as_deref()));
        let givers = work().map(|it| it.1).filter(|row| {
            has_lost(row) && (row.subject == Subject::Timer || callers.contains(&*row.name))
        });
        if !exceeds(self.together(givers.chain(takers), 0.0).change, 0.0) {
            places
                .into_iter()
                .for_each(|place| rows[place].verdict = Verdict::Moved);
        }
    }

    /// Code that is renamed, split, merged or inlined is judged with the rows that its time may be from.
    fn excuse_moves(&self, rows: &mut [Change]) {
        let is_new = |row: &Change| !row.presence()[0];
        let has_come_or_gone = |row: &Change| row.presence() != [true; 2];
        let work = || rows.iter().filter(|row| row.subject.is_work());
        let fails = |row: &Change| row.verdict == Verdict::Fails;

        let callers = work().filter(|row| is_new(row) && fails(row));
        let callers = BTreeSet::from_iter(callers.filter_map(|row| row.caller.as_deref()));
        let has_given = |row: &Change| {
            let [before, after] = row.means(|reading| reading.child_calls);
            let is_caller = after > before || callers.contains(&*row.name);
            is_caller && !fails(row) || row.finding.is_real && row.finding.change < 0.0
        };
        let limit = self.conditions.limit;
        let split = work().filter(|it| has_come_or_gone(it) || has_given(it));
        let split = (self.together(split, limit), limit);
        let merged = || work().filter(|it| has_come_or_gone(it) || fails(it));
        // What has only changed its name must not widen the allowance of the rows that stay.
        let [gone, new] = [0, 1].map(|side| {
            let rows = work().filter(|it| has_come_or_gone(it));
            rows.map(|row| row.nets()[side]).sum::<f64>()
        });
        let renamed = share(gone.min(new), merged().map(|row| row.nets()[0]).sum());
        let has_merged = work().any(|row| row.matters && !row.presence()[1]);
        let [into_new, into_old] = [limit, limit * (1.0 - renamed)]
            .map(|limit| has_merged.then(|| (self.together(merged(), limit), limit)));
        for row in rows
            .iter_mut()
            .filter(|row| row.subject.is_work() && fails(row))
        {
            let groups = match is_new(row) {
                true => [Some(split), into_new],
                false => [None, into_old],
            };
            let mut groups = groups.into_iter().flatten();
            if (groups.clone()).any(|(group, limit)| !exceeds(group.change, limit)) {
                row.verdict = Verdict::Moved;
            } else if groups.any(|(group, _)| !group.is_slowdown) {
                row.verdict = Verdict::Unsure;
            }
        }
    }
}
