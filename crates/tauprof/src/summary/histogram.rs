//! Adds up many distributions, in memory that does not grow with their number.

use rustc_hash::FxHashMap;
use tau_format::Distribution;

/// Values that agree in the first nine bits of the fraction, so within 0.2%, share a bin.
const IGNORED_BITS: u32 = 52 - 9;

#[derive(Default)]
pub struct Histogram {
    extremes: Option<(f64, f64)>,
    /// The first value seen stands for a bin, so that whole numbers stay whole.
    bins: FxHashMap<u64, (f64, u64)>,
    has_gap: bool,
}

impl Histogram {
    /// One part that is not known spoils the whole: the rest would pass for all.
    #[inline]
    pub fn add<D: AsRef<Distribution>>(&mut self, part: impl FnOnce() -> Option<D>) {
        if self.has_gap {
            return;
        }
        let Some(part) = part() else {
            *self = Self {
                has_gap: true,
                ..Self::default()
            };
            return;
        };
        let part = part.as_ref();
        let (min, max) = self.extremes.unwrap_or((part.min(), part.max()));
        self.extremes = Some((min.min(part.min()), max.max(part.max())));
        for &(value, count) in part.bins() {
            let bin = self
                .bins
                .entry(value.to_bits() >> IGNORED_BITS)
                .or_insert((value, 0));
            bin.1 = bin.1.saturating_add(count);
        }
    }

    pub fn finish(self) -> Option<Distribution> {
        let (min, max) = self.extremes?;
        Distribution::new(min, max, self.bins.into_values())
    }
}
