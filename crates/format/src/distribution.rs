//! How a timer's calls or an event's values are spread.

/// An exact minimum and maximum, and counts of the values between them.
#[derive(Clone, Debug, PartialEq)]
pub struct Distribution {
    min: f64,
    max: f64,
    bins: Vec<(f64, u64)>,
}

impl Distribution {
    /// `bins` are (value, count) in any order. `None` when they count nothing.
    pub fn new(min: f64, max: f64, bins: impl IntoIterator<Item = (f64, u64)>) -> Option<Self> {
        let bins = bins.into_iter().filter(|bin| bin.1 > 0).collect();
        let mut distribution = Self { min, max, bins };
        distribution.sort();
        (!distribution.bins.is_empty()).then_some(distribution)
    }

    pub fn single(value: f64) -> Self {
        Self {
            min: value,
            max: value,
            bins: vec![(value, 1)],
        }
    }

    fn sort(&mut self) {
        self.bins.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.bins.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            if same {
                kept.1 = kept.1.saturating_add(next.1);
            }
            same
        });
    }

    pub fn min(&self) -> f64 {
        self.min
    }

    pub fn max(&self) -> f64 {
        self.max
    }

    pub fn count(&self) -> u64 {
        (self.bins.iter()).fold(0, |count, bin| count.saturating_add(bin.1))
    }

    /// (value, count), in increasing order of value.
    pub fn bins(&self) -> &[(f64, u64)] {
        &self.bins
    }

    /// The least value that this fraction of all values does not exceed.
    pub fn quantile(&self, fraction: f64) -> f64 {
        let count = self.count();
        // The nudge keeps 0.9 * 100, which is a little over 90, from becoming rank 91.
        let rank = (fraction * count as f64 * (1.0 - 4.0 * f64::EPSILON)).ceil() as u64;
        if rank <= 1 {
            return self.min;
        }
        let mut seen = 0u64;
        let holds_rank = |bin: &&(f64, u64)| {
            seen = seen.saturating_add(bin.1);
            seen >= rank
        };
        match self.bins.iter().find(holds_rank) {
            Some(bin) if rank < count => bin.0.max(self.min).min(self.max),
            _ => self.max,
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.bins.extend(&other.bins);
        self.sort();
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
}
