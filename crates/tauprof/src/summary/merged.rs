//! A row's distribution over all threads.

use tau_format::Distribution;

/// Before so many threads, `Steps` would take more memory than their parts did.
const PARTS_BEFORE_STEPS: u32 = 1000;

#[derive(Default)]
pub enum Merged {
    #[default]
    Empty,
    Whole(Box<Whole>),
    /// One part that is not known spoils the whole: the rest would pass for all.
    Unknown,
}

pub struct Whole {
    distribution: Distribution,
    parts: u32,
    steps: Option<Steps>,
}

impl Merged {
    /// A row with only one value needs no distribution.
    #[inline]
    pub fn add(&mut self, stored: Option<&Distribution>, only_value: Option<f64>) {
        match (&mut *self, stored, only_value) {
            (Self::Unknown, ..) => {}
            (_, None, None) => *self = Self::Unknown,
            (Self::Whole(whole), Some(part), _) => whole.merge(part),
            (Self::Whole(whole), None, Some(value)) => whole.distribution.record(value),
            (Self::Empty, Some(first), _) => *self = Self::starting_with(first.clone()),
            (Self::Empty, None, Some(value)) => {
                *self = Self::starting_with(Distribution::single(value));
            }
        }
    }

    fn starting_with(distribution: Distribution) -> Self {
        Self::Whole(Box::new(Whole {
            distribution,
            parts: 1,
            steps: None,
        }))
    }

    pub fn finish(self) -> Option<Distribution> {
        let Self::Whole(mut whole) = self else {
            return None;
        };
        if let Some(rest) = whole.steps.and_then(Steps::finish) {
            whole.distribution.merge(&rest);
        }
        Some(whole.distribution)
    }
}

impl Whole {
    fn merge(&mut self, part: &Distribution) {
        self.parts = self.parts.saturating_add(1);
        if self.parts < PARTS_BEFORE_STEPS || !self.steps.get_or_insert_default().take(part) {
            self.distribution.merge(part);
        }
    }
}

/// What a file stores are the middles of steps, which have few bits. Counting them by those bits is
/// several times as quick as recording each in a histogram.
struct Steps {
    counts: Vec<u64>,
    total: u64,
    min: f64,
    max: f64,
}

impl Default for Steps {
    fn default() -> Self {
        Self {
            counts: vec![0; Self::COUNT as usize],
            total: 0,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
        }
    }
}

impl Steps {
    /// A middle has eight bits after its first.
    const UNUSED_BITS: u32 = f64::MANTISSA_DIGITS - 9;
    /// From 4 ns to 19 hours, or to 64 GiB.
    const FIRST: u64 = (1f64 / 256.0).to_bits() >> Self::UNUSED_BITS;
    const COUNT: u64 = 44 << 8;

    /// At least `COUNT` for a value that has no place.
    #[inline]
    fn place(value: f64) -> u64 {
        (value.to_bits().rotate_right(Self::UNUSED_BITS)).wrapping_sub(Self::FIRST)
    }

    /// False, with nothing taken, unless all its values have a place.
    fn take(&mut self, part: &Distribution) -> bool {
        let has_places =
            |bins: &&[(f64, u64)]| bins.iter().all(|bin| Self::place(bin.0) < Self::COUNT);
        let bins = part.listed_bins().filter(has_places);
        let Some((bins, total)) = bins.zip(self.total.checked_add(part.count())) else {
            return false;
        };
        for &(value, count) in bins {
            self.counts[Self::place(value) as usize] += count;
        }
        (self.total, self.min, self.max) =
            (total, self.min.min(part.min()), self.max.max(part.max()));
        true
    }

    fn finish(self) -> Option<Distribution> {
        let values = (Self::FIRST..).map(|bits| f64::from_bits(bits << Self::UNUSED_BITS));
        Distribution::new(self.min, self.max, values.zip(self.counts))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_parts_give_what_merging_them_in_turn_gives() {
        let part = |number: u32| {
            let middle = f64::from(257 + 2 * (number % 128)) * 2f64.powi(number as i32 % 61 - 25);
            let other = [3.0, 5.0, 0.0, 7.0, -3.0, 0.1, 1e300][number as usize % 7];
            let bins = [(middle, number.into()), (other, 2)];
            Distribution::new(middle.min(other), middle.max(other), bins).unwrap()
        };
        let (mut merged, mut expected) = (Merged::Empty, part(1));
        merged.add(Some(&part(1)), None);
        for part in (2..4 * PARTS_BEFORE_STEPS).map(part) {
            merged.add(Some(&part), None);
            expected.merge(&part);
        }
        assert!(matches!(&merged, Merged::Whole(it) if it.steps.as_ref().unwrap().total > 0));
        let figures = |all: Distribution| (all.count(), all.min(), all.max(), all.bins());
        assert_eq!(figures(merged.finish().unwrap()), figures(expected));
    }
}
