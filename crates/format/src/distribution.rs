//! How a timer's calls or an event's values are spread.

use crate::bands::{Bands, Step};

/// Values are only listed until they would take about as much memory as a histogram.
const MOST_LISTED: usize = 512;

/// An exact minimum and maximum, and counts of the values between them.
///
/// HdrHistograms add up the counts and find the quantiles. One takes up to 17 kB and most rows have
/// few values, so the first values wait in a list, and are recorded whenever a result is asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct Distribution {
    min: f64,
    max: f64,
    count: u64,
    listed: Vec<(f64, u64)>,
    recorded: Bands,
}

impl Distribution {
    /// `bins` are (value, count) in any order. `None` when they count nothing, or too much to count.
    pub fn new(min: f64, max: f64, bins: impl IntoIterator<Item = (f64, u64)>) -> Option<Self> {
        let mut listed = Vec::from_iter(bins);
        listed.retain(|bin| bin.1 > 0);
        let count = (listed.iter()).try_fold(0u64, |count, bin| count.checked_add(bin.1))?;
        (count > 0).then(|| Self {
            min,
            max,
            count,
            listed,
            recorded: Bands::default(),
        })
    }

    pub fn single(value: f64) -> Self {
        Self {
            min: value,
            max: value,
            count: 1,
            listed: vec![(value, 1)],
            recorded: Bands::default(),
        }
    }

    pub fn min(&self) -> f64 {
        self.min
    }

    pub fn max(&self) -> f64 {
        self.max
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// (value, count), in no order. A value may come more than once.
    pub fn bins(&self) -> Vec<(f64, u64)> {
        match self.recorded.is_empty() {
            true => self.listed.clone(),
            // Or one value would come in two forms: as given, and as its step's middle.
            false => self.histograms().bins().collect(),
        }
    }

    /// The same without a copy, unless some values have been recorded.
    pub fn listed_bins(&self) -> Option<&[(f64, u64)]> {
        self.recorded.is_empty().then_some(&self.listed)
    }

    #[inline]
    pub fn record(&mut self, value: f64) {
        if self.take_in(value, value, 1) {
            self.add_bin(value, 1);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        if self.take_in(other.min, other.max, other.count) {
            (other.listed.iter()).for_each(|&(value, count)| self.add_bin(value, count));
            self.recorded.add(&other.recorded);
        }
    }

    /// False if the count would overflow, which the histograms' sums must not.
    #[inline]
    fn take_in(&mut self, min: f64, max: f64, count: u64) -> bool {
        (self.min, self.max) = (self.min.min(min), self.max.max(max));
        let sum = self.count.checked_add(count);
        self.count = sum.unwrap_or(self.count);
        sum.is_some()
    }

    #[inline]
    fn add_bin(&mut self, value: f64, count: u64) {
        match self.listed.len() < MOST_LISTED {
            true => self.listed.push((value, count)),
            false => self.recorded.record(value, count),
        }
    }

    /// All the values.
    pub(crate) fn histograms(&self) -> Bands {
        let mut all = self.recorded.clone();
        // Lists mostly rise, and a histogram that starts with its highest value never has to grow.
        (self.listed.iter().rev()).for_each(|&(value, count)| all.record(value, count));
        all
    }

    /// The least value that this fraction of all values does not exceed.
    pub fn quantile(&self, fraction: f64) -> f64 {
        self.quantile_by(fraction, |rank| self.histograms().step_at(rank))
    }

    pub(crate) fn quantile_by(&self, fraction: f64, step_at: impl Fn(u64) -> Option<Step>) -> f64 {
        // The nudge keeps 0.9 * 100, which is a little over 90, from becoming rank 91.
        let rank = (fraction * self.count as f64 * (1.0 - 4.0 * f64::EPSILON)).ceil() as u64;
        if rank <= 1 {
            return self.min;
        }
        let Some(step) = (rank < self.count).then(|| step_at(rank)).flatten() else {
            return self.max;
        };
        // A value that was given stands for its step, so that whole numbers stay whole.
        let given = (self.listed.iter().map(|bin| bin.0)).filter(|&value| step.holds(value));
        let distance = |value: &f64| (value - step.middle()).abs();
        let nearest = given.min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let value = (nearest.filter(|&value| value != step.middle()))
            .unwrap_or_else(|| self.likeliest_in(&step));
        value.max(self.min).min(self.max)
    }

    /// A file keeps only the step. Between whole extremes the values are most often whole too, and
    /// sizes are round, in binary or in decimal.
    fn likeliest_in(&self, step: &Step) -> f64 {
        let middle = step.middle();
        // A very large float is whole whatever it stands for.
        let is_whole = |value: f64| value.fract() == 0.0 && value.abs() < 1e12;
        if !(is_whole(self.min) && is_whole(self.max)) {
            return middle;
        }
        let units = [2.0, 10.0].into_iter().flat_map(|base| {
            std::iter::successors(Some(1.0), move |unit| Some(unit * base))
                .take_while(|&unit| unit / 2.0 <= middle.abs())
        });
        let round = units.map(|unit| ((middle / unit).round(), unit));
        let roundest = (round.filter(|(times, unit)| step.holds(times * unit)))
            .min_by(|a, b| a.0.abs().total_cmp(&b.0.abs()));
        let extreme = [self.min, self.max].into_iter().find(|&it| step.holds(it));
        (extreme.or(roundest.map(|(times, unit)| times * unit))).unwrap_or(middle)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_are_by_nearest_rank_also_after_a_merge() {
        let of = |from: u32, to: u32| {
            Distribution::new(from.into(), to.into(), (from..=to).map(|v| (v.into(), 1))).unwrap()
        };
        let mut whole = of(41, 100);
        whole.merge(&of(1, 40));
        let found = [0.0, 0.5, 0.9, 0.99, 1.0].map(|fraction| whole.quantile(fraction));
        assert_eq!(
            (whole.count(), found),
            (100, [1.0, 50.0, 90.0, 99.0, 100.0])
        );
    }

    #[test]
    fn many_values_of_any_sign_and_size_merge_within_a_step() {
        let value = |n: i32| f64::from(n % 3 - 1) * 1.07f64.powi(n * 7919 % 6000 - 3000);
        let part = |first: i32| {
            let mut part = Distribution::single(value(first));
            (first + 1..first + 2000).for_each(|n| part.record(value(n)));
            part
        };
        let mut whole = part(0);
        whole.merge(&part(2000));
        whole.merge(&part(4000));
        let mut all: Vec<f64> = (0..6000).map(value).collect();
        all.sort_by(f64::total_cmp);
        assert_eq!((whole.min(), whole.max()), (all[0], all[5999]));
        assert_eq!(whole.bins().iter().map(|bin| bin.1).sum::<u64>(), 6000);
        assert_eq!(whole.listed.len(), MOST_LISTED);
        for percent in 1..100 {
            let (found, exact) = (whole.quantile(percent as f64 / 1e2), all[percent * 60 - 1]);
            assert!(
                (found - exact).abs() <= exact.abs() / 128.0,
                "p{percent}: {found} for {exact}"
            );
        }
    }

    #[test]
    fn whole_numbers_stay_whole_among_many() {
        let mut sizes = Distribution::single(8.0);
        (0..9999).for_each(|n| sizes.record([1024.0, 1e6, 8.0, 24.0][n % 4]));
        assert_eq!([0.4, 0.6].map(|p| sizes.quantile(p)), [24.0, 1024.0]);
    }

    #[test]
    fn endless_values_and_counts_do_no_harm() {
        let mut odd = Distribution::single(1.0);
        for value in [2.0, f64::INFINITY, f64::INFINITY] {
            odd.record(value);
        }
        assert_eq!([0.5, 0.75].map(|p| odd.quantile(p)), [2.0, f64::INFINITY]);
        let bins = [(1.0, u64::MAX / 4), (3.0, u64::MAX / 2)];
        let mut huge = Distribution::new(0.0, 4.0, bins).unwrap();
        huge.merge(&huge.clone());
        assert_eq!([0.1, 0.9].map(|p| huge.quantile(p)), [1.0, 3.0]);
    }
}
