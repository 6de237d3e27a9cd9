//! Whether a change is more than the runs of one side differ by.
//!
//! On a shared machine whole runs are faster or slower, while the parts of a run keep their
//! proportions far better. So a run has a *pace*, which its timers vote on, and a timer is judged
//! with that divided out. The vote is by count and not by time: a main routine that has changed is
//! then outvoted.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::slowest::Reading;
use crate::summary::share;

/// The chance of taking noise for a change, which a table's rows divide among them by their shares.
const RISK: f64 = 0.07;
/// A single run tells nothing of its noise but that of sampling: this many standard deviations.
const DEVIATIONS: f64 = 3.0;
/// What the scheduler may add to any time in a run, in microseconds.
const JITTER: f64 = 5000.0;
/// Runs of which every one is this many times any of the other side's differ, however they scatter.
const CLEARLY: f64 = 1.5;

/// A timer has a vote on the pace if it has this share of every run,
const LEAST_TO_VOTE: f64 = 0.002;
/// and if sampling leaves its value certain to this part.
const ROUGHEST_VOTE: f64 = 0.3;
const VOTERS: std::ops::RangeInclusive<usize> = 3..=32;
/// A pace that differs between the sides by less chance than this is the program's, not the machine's.
/// Erring on a faster one would blame all that has not sped up, so that takes less.
const CHANCE_OF_PACE: [f64; 2] = [0.001, 0.01];
/// Nor is a machine that is slower by more than this any excuse.
const SLOWEST_PACE: f64 = 0.3;
/// On a busy machine the processor's own speed differs by this much, and for minutes on end.
pub const BUSY_PACE: f64 = 0.5;

/// A value for each run, before and after.
pub type Sides<T> = [Vec<T>; 2];

pub fn map<T, U>(sides: &Sides<T>, f: impl Fn(&T) -> U) -> Sides<U> {
    sides.each_ref().map(|side| side.iter().map(&f).collect())
}

pub fn mean(values: &[f64]) -> f64 {
    share(values.iter().sum(), values.len() as f64)
}

/// Infinite for what took nothing before.
pub fn growth([before, after]: [f64; 2]) -> f64 {
    if before == after {
        0.0
    } else {
        (after - before) / before
    }
}

fn means(sides: &Sides<f64>) -> [f64; 2] {
    sides.each_ref().map(|side| mean(side))
}

fn freedom<T>(sides: &Sides<T>) -> f64 {
    (sides[0].len() + sides[1].len() - 2) as f64
}

/// Student's test of two means. Noise grows with a time, so it is of logarithms where there are any.
struct Scatter {
    shift: f64,
    error: f64,
    freedom: f64,
}

impl Scatter {
    /// The shift is what is left once the before-side is multiplied by `factor`.
    fn of(sides: &Sides<f64>, factor: f64) -> Self {
        let mut sides = sides.clone();
        sides[0].iter_mut().for_each(|value| *value *= factor);
        if sides.iter().flatten().all(|&value| value > 0.0) {
            sides = map(&sides, |value| value.ln());
        }
        let (means, freedom) = (means(&sides), freedom(&sides));
        let squares = (sides.iter().zip(means))
            .flat_map(|(side, mean)| side.iter().map(move |value| (value - mean).powi(2)));
        let weight: f64 = sides.iter().map(|side| 1.0 / side.len() as f64).sum();
        Self {
            shift: means[1] - means[0],
            error: (share(squares.sum(), freedom) * weight).sqrt(),
            freedom,
        }
    }

    /// Of a shift so large in its direction, if the sides were alike. Zero for single runs.
    fn chance(&self) -> f64 {
        let score = self.shift.abs() / self.error;
        match StudentsT::new(0.0, 1.0, self.freedom) {
            _ if score.is_nan() => 0.5,
            Ok(distribution) if score.is_finite() => distribution.sf(score),
            _ => 0.0,
        }
    }
}

/// Each voter's place, and its values as multiples of their mean.
#[derive(Default)]
pub struct Voters(Vec<(usize, Sides<f64>)>);

impl Voters {
    pub fn among(rows: impl Iterator<Item = (usize, Sides<Reading>)>, wholes: &Sides<f64>) -> Self {
        let has_vote = |(reading, whole): (&Reading, &f64)| {
            reading.net > LEAST_TO_VOTE * whole
                && reading.variance.sqrt() <= ROUGHEST_VOTE * reading.net
        };
        let mut voters = Vec::from_iter(
            rows.filter(|row| {
                row.1
                    .iter()
                    .flatten()
                    .zip(wholes.iter().flatten())
                    .all(has_vote)
            })
            .map(|(place, readings)| (place, map(&readings, |reading| reading.net))),
        );
        voters.sort_by(|a, b| mean(&b.1[0]).total_cmp(&mean(&a.1[0])));
        voters.truncate(*VOTERS.end());
        for (_, values) in &mut voters {
            let usual = mean(&values.concat());
            *values = map(values, |value| value / usual);
        }
        Self(voters)
    }

    pub fn are_enough(&self) -> bool {
        self.0.len() > *VOTERS.start()
    }

    /// `None` if too few have a vote. No row votes on its own.
    pub fn pace(&self, of: Option<usize>) -> Option<Sides<f64>> {
        let others = Vec::from_iter(self.0.iter().filter(|voter| Some(voter.0) != of));
        VOTERS.contains(&others.len()).then_some(())?;
        let median = |side: usize, run: usize| {
            let mut votes = Vec::from_iter(others.iter().map(|voter| voter.1[side][run]));
            votes.sort_by(f64::total_cmp);
            (votes[(votes.len() - 1) / 2] + votes[votes.len() / 2]) / 2.0
        };
        let runs = |side: usize| {
            (0..others[0].1[side].len())
                .map(|run| median(side, run))
                .collect()
        };
        Some([0, 1].map(runs))
    }

    /// The pace, unless it may be the program's doing.
    pub fn machines_pace(&self, of: Option<usize>, conditions: Conditions) -> Option<Sides<f64>> {
        let pace = self.pace(of)?;
        let change = growth(means(&pace));
        let is_machines = match freedom(&pace) {
            _ if conditions.is_busy && change < BUSY_PACE => true,
            0.0 => change > 0.0 && change < conditions.limit,
            _ if change > SLOWEST_PACE => false,
            _ => Scatter::of(&pace, 1.0).chance() > CHANCE_OF_PACE[usize::from(change < 0.0)],
        };
        is_machines.then_some(pace)
    }
}

/// What holds for all rows.
#[derive(Clone, Copy)]
pub struct Conditions {
    /// As a part of the value before.
    pub limit: f64,
    /// The run's length, for the side that has the shorter.
    pub whole: f64,
    pub is_wall_clock: bool,
    /// Whether the runs of either side have waited for a core.
    pub is_busy: bool,
    /// Whether all runs have as many ranks, so that sums over them compare.
    pub are_of_one_size: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Finding {
    /// As a part of the value before, with the pace divided out where that is steadier.
    pub change: f64,
    /// Whether it differs from no change by more than noise.
    pub is_real: bool,
    /// Whether it is over the limit, and noise does not explain that.
    pub is_slowdown: bool,
}

impl Finding {
    pub fn of(readings: &Sides<Reading>, pace: Option<Sides<f64>>, conditions: Conditions) -> Self {
        let plain = map(readings, |reading| reading.net);
        let is_single = freedom(&plain) == 0.0;
        let divided = |pace: Sides<f64>| {
            [0, 1]
                .map(|side| Vec::from_iter(plain[side].iter().zip(&pace[side]).map(|(a, b)| a / b)))
        };
        // What does not follow the machine's pace, such as a sleep, is steadier as it is.
        let paced = (pace.map(divided)).filter(|paced| {
            is_single
                || conditions.is_busy
                || Scatter::of(paced, 1.0).error < Scatter::of(&plain, 1.0).error
        });
        let values = paced.as_ref().unwrap_or(&plain);
        let [before, after] = means(values);
        let part = share(before.max(after), conditions.whole).clamp(LEAST_TO_VOTE, 1.0);
        let risk = RISK * part.min(0.5);

        let fewest_runs = plain[0].len().min(plain[1].len()) as f64;
        let is_over_jitter =
            !conditions.is_wall_clock || (after - before).abs() > JITTER / fewest_runs;
        let deviations = match is_single {
            true => DEVIATIONS,
            false => Normal::standard().inverse_cdf(1.0 - risk),
        };
        let is_beyond_sampling = |factor: f64| {
            let sums = map(readings, |reading| reading.sum);
            let score = sampling_score(values, &map(readings, |it| it.variance), factor);
            // All ranks together have more samples than the slowest alone.
            let of_sums = map(readings, |it| it.variance * share(it.sum, it.net));
            let is_in_sums = conditions.are_of_one_size
                && sampling_score(&sums, &of_sums, factor) * score.signum() > deviations;
            score.abs() > deviations || is_in_sums
        };
        let is_beyond_scatter = |factor: f64| {
            let scatter = Scatter::of(values, factor);
            let ranges = values.each_ref().map(|side| range(side));
            let is_clear = ranges[1][0] > CLEARLY * factor * ranges[0][1]
                || ranges[0][0] > CLEARLY * ranges[1][1];
            is_clear || scatter.chance() < risk && scatter.shift * (after - before) > 0.0
        };
        let (change, limit) = (growth([before, after]), conditions.limit);
        let is_real = is_over_jitter && is_beyond_sampling(1.0) && is_beyond_scatter(1.0);
        // Runs that follow one another share a busy spell, which their scatter does not show.
        let is_certain = || match (is_single, &paced) {
            (true, _) => is_beyond_sampling(1.0 + limit),
            (false, None) => is_beyond_scatter(1.0 + limit / 2.0),
            (false, Some(_)) => true,
        };
        Self {
            change,
            is_real,
            is_slowdown: is_real && exceeds(change, limit) && is_certain(),
        }
    }
}

/// A change of exactly the limit does not, however it has been rounded.
pub fn exceeds(change: f64, limit: f64) -> bool {
    change > limit + 1e-12
}

fn range(values: &[f64]) -> [f64; 2] {
    [f64::min, f64::max].map(|pick| values.iter().copied().fold(values[0], pick))
}

/// How many standard deviations of sampling the after-side is above `factor` times the before-side.
fn sampling_score(values: &Sides<f64>, variances: &Sides<f64>, factor: f64) -> f64 {
    let [before, after] = means(values);
    let [of_before, of_after] = variances
        .each_ref()
        .map(|side| mean(side) / side.len() as f64);
    (after - factor * before) / (of_after + factor * factor * of_before).sqrt()
}
