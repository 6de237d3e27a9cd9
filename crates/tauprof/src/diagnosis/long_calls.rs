//! A few calls that take far longer than a timer's usual one.

use tau_format::names::openmp;

use super::Case;
use super::finding::{Finding, Kind};
use super::words::{self, Place, count, time};
use crate::summary::Timer;

#[derive(Clone, Copy)]
pub(super) struct LongCalls {
    count: f64,
    of: f64,
    usual: f64,
    longest: f64,
    /// What they take beyond the usual, together.
    pub excess: f64,
}

impl LongCalls {
    pub fn of(timer: &Timer, metric: usize) -> Option<Self> {
        /// A long call takes this many times the median, and this part of the longest.
        const TIMES: f64 = 20.0;
        const OF_LONGEST: f64 = 0.1;
        /// Of all calls; or, if each thread has only one, as a first call often is, of a smaller number.
        const RARE: [f64; 2] = [0.02, 0.1];
        let durations = timer.durations.as_ref()?;
        let (of, longest) = (durations.count() as f64, durations.max());
        (longest >= Case::NOISE / 10.0).then_some(())?;
        let (usual, bins) = (durations.quantile(0.5), durations.bins());
        let long = bins
            .iter()
            .filter(|bin| bin.0 >= (TIMES * usual).max(OF_LONGEST * longest));
        let count = long.clone().map(|bin| bin.1 as f64).sum::<f64>();
        let is_rare = count <= RARE[0] * of || count <= f64::from(timer.threads).min(RARE[1] * of);
        // Calls within calls overlap, and the outer ones are long by nature.
        let all = bins.iter().map(|bin| bin.0 * bin.1 as f64).sum::<f64>();
        let is_recursive = all > 1.25 * timer.values[metric].inclusive.total;
        (count > 0.0 && is_rare && !is_recursive).then(|| Self {
            count,
            of,
            usual,
            longest,
            excess: long
                .map(|bin| (bin.0.min(longest) - usual) * bin.1 as f64)
                .sum(),
        })
    }

    pub fn how_many(&self) -> String {
        format!("{} of {}", count(self.count), count(self.of))
    }

    pub fn phrase(&self) -> String {
        format!(
            "{} calls {} {}, where the median is {}",
            self.how_many(),
            if self.count == 1.0 {
                "takes"
            } else {
                "take up to"
            },
            time(self.longest),
            time(self.usual)
        )
    }
}

/// Of the timers that work. A long wait is the work of another rank or thread.
pub(super) fn findings(case: &Case) -> Vec<Finding> {
    /// A timer around a long call has one that is hardly longer.
    const SAME_CALL: f64 = 1.25;
    // Each thread's part of a region is the region's call again.
    let is_own_call = |timer: &Timer| timer.kind.is_flat() && !timer.name.starts_with(openmp::WORK);
    let timers = case
        .summary
        .timers
        .iter()
        .enumerate()
        .filter(|it| is_own_call(it.1));
    let gain = |timer: &Timer, long: &LongCalls| {
        (long.longest - long.usual).max(long.excess / f64::from(timer.threads.max(1)))
    };
    let mut found = Vec::from_iter(timers.filter_map(|(place, timer)| {
        let is_large = timer.values[case.metric].inclusive.max >= case.least_gain();
        let long = is_large.then(|| LongCalls::of(timer, case.metric))??;
        Some((place, timer, long, gain(timer, &long))).filter(|it| it.3 >= case.least_gain())
    }));
    // A wait for a core is a long call too.
    let delay = case.core_wait();
    found.retain(|it| it.3 > 2.0 * delay);
    let is_innermost = |(_, _, long, _): &&(usize, &Timer, LongCalls, f64)| {
        let within = long.longest / SAME_CALL..long.longest;
        !found.iter().any(|other| within.contains(&other.2.longest))
    };
    let innermost = found
        .iter()
        .filter(is_innermost)
        .filter(|it| !it.1.is_wait() && !it.1.is_io());
    let finding = |&(place, timer, long, gain): &(usize, &Timer, LongCalls, f64)| {
        let place = Place::of_timer(case.summary, place);
        let ranks = Vec::from_iter(timer.longest_call.map(|it| it.1));
        let mut text = format!("in {}, {}", place.text, long.phrase());
        if case.ranks.len() > 1 {
            text += &format!("; the longest is on {}", words::ranks(&ranks));
        }
        let next_step = "find what is special about that call: --trace shows when it happens, and what runs in it";
        Finding {
            ranks,
            place: Some(place),
            ..Finding::new(Kind::RareLongCall, gain, &text, next_step)
        }
    };
    innermost.map(finding).collect()
}
