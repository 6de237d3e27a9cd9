//! An event's values, summed exactly and without floating-point arithmetic.
//!
//! Values that share a sign and an exponent share a page, where their mantissas are added as
//! integers. So recording cannot overflow, round, trap, or raise one of the host's flags.

use std::collections::BTreeMap;

use super::buckets::{BUCKET_BITS, BUCKETS_PER_OCTAVE, MANTISSA_BITS, bucket_middle};
use crate::measure::arena::Arena;
use crate::sys::cell::{Counter, Link};

const HEADS: usize = 16;
const FRACTION: u64 = (1 << MANTISSA_BITS) - 1;
const EXPONENT: u64 = 0x7ff;
const SIGN: u64 = 0x800;
/// Added to the key of a page of subnormals, which are normalised first; the exponent field then
/// holds how far they were shifted.
const SUBNORMAL: u64 = 0x1000;

#[derive(Default)]
pub struct Values {
    heads: [Link<Page>; HEADS],
    zeros: Counter,
}

#[derive(Default)]
struct Page {
    /// The sign and the exponent field.
    key: u64,
    next: Link<Page>,
    least: Counter,
    most: Counter,
    /// Of the mantissas, least significant word first.
    sum: [Counter; 2],
    sum_of_squares: [Counter; 3],
    buckets: [Counter; BUCKETS_PER_OCTAVE],
}

impl Page {
    #[inline(always)]
    fn record(&self, fraction: u64) {
        let mantissa = fraction | (1 << MANTISSA_BITS);
        self.buckets[(fraction >> (MANTISSA_BITS - BUCKET_BITS)) as usize % BUCKETS_PER_OCTAVE]
            .add(1);
        let (low, carry) = self.sum[0].get().overflowing_add(mantissa);
        self.sum[0].set(low);
        self.sum[1].add(u64::from(carry));

        let [low, middle, high] = &self.sum_of_squares;
        let before = u128::from(middle.get()) << 64 | u128::from(low.get());
        let (after, carry) = before.overflowing_add(u128::from(mantissa) * u128::from(mantissa));
        low.set(after as u64);
        middle.set((after >> 64) as u64);
        if carry {
            high.add(1);
        }
        if mantissa < self.least.get() {
            self.least.set(mantissa);
        }
        if mantissa > self.most.get() {
            self.most.set(mantissa);
        }
    }

    fn forget(&self) {
        let sums = self.sum.iter().chain(&self.sum_of_squares);
        for counter in sums.chain(&self.buckets).chain([&self.most]) {
            counter.set(0);
        }
        self.least.set(u64::MAX);
    }
}

/// A value that can be recorded without allocating.
pub struct Place<'a> {
    values: &'a Values,
    /// `None` for zero.
    page: Option<&'static Page>,
    bits: u64,
}

impl Place<'_> {
    #[inline(always)]
    pub fn record(&self) {
        match self.page {
            Some(page) => page.record(self.bits & FRACTION),
            None => self.values.zeros.add(1),
        }
    }
}

impl Values {
    #[inline(always)]
    fn page(&self, key: u64) -> Option<&'static Page> {
        let mut page = self.heads[key as usize % HEADS].get()?;
        while page.key != key {
            page = page.next.get()?;
        }
        Some(page)
    }

    /// Records a float, given by its bits, if it is zero or its page is there.
    #[inline(always)]
    pub fn try_record(&self, bits: u64) -> bool {
        let Some(place) = self.place_for(bits) else {
            return false;
        };
        place.record();
        true
    }

    /// Where `try_record` would put it.
    #[inline(always)]
    pub fn place_for(&self, bits: u64) -> Option<Place<'_>> {
        let page = self.page(bits >> MANTISSA_BITS);
        (page.is_some() || bits << 1 == 0).then_some(Place {
            values: self,
            page,
            bits,
        })
    }

    /// Records a finite float. Call it from `inside`.
    pub fn record(&self, arena: Arena, bits: u64) {
        if self.try_record(bits) {
            return;
        }
        let (mut key, mut fraction) = (bits >> MANTISSA_BITS, bits & FRACTION);
        if key & EXPONENT == 0 {
            let shift = fraction.leading_zeros() - (u64::BITS - 1 - MANTISSA_BITS);
            key |= SUBNORMAL | u64::from(shift);
            fraction = (fraction << shift) & FRACTION;
        }
        let page = self.page(key).unwrap_or_else(|| {
            let page = arena.put(Page {
                key,
                least: Counter::new(u64::MAX),
                ..Page::default()
            });
            let head = &self.heads[key as usize % HEADS];
            page.next.set(head.get());
            head.set(Some(page));
            page
        });
        page.record(fraction);
    }

    fn pages(&self) -> impl Iterator<Item = &'static Page> {
        (self.heads.iter())
            .flat_map(|head| std::iter::successors(head.get(), |page| page.next.get()))
    }

    pub fn forget(&self) {
        self.zeros.set(0);
        self.pages().for_each(Page::forget);
    }

    pub fn count(&self) -> u64 {
        let counts = self.pages().flat_map(|page| &page.buckets);
        counts.map(Counter::get).sum::<u64>() + self.zeros.get()
    }

    pub fn summary(&self) -> Summary {
        let copy = |page: &Page| {
            let [low, middle, high] = page.sum_of_squares.each_ref().map(|word| word.get() as f64);
            let octave = Octave {
                least: page.least.get(),
                most: page.most.get(),
                sum: u128::from(page.sum[1].get()) << 64 | u128::from(page.sum[0].get()),
                sum_of_squares: scale(high, 128) + scale(middle, 64) + low,
                buckets: page.buckets.each_ref().map(Counter::get),
            };
            (octave.least <= octave.most).then_some((page.key, octave))
        };
        let mut octaves = Vec::with_capacity(self.pages().count());
        octaves.extend(self.pages().filter_map(copy));
        let zeros = self.zeros.get();
        Summary { zeros, octaves }
    }
}

/// Whether the float with these bits is neither infinite nor NaN.
pub fn is_finite(bits: u64) -> bool {
    (bits >> MANTISSA_BITS) & EXPONENT != EXPONENT
}

/// `value * 2^power`, in steps that are each a normal float.
fn scale(mut value: f64, mut power: i32) -> f64 {
    while power != 0 {
        let step = power.clamp(-1000, 1000);
        value *= f64::from_bits(((1023 + step) as u64) << MANTISSA_BITS);
        power -= step;
    }
    value
}

/// What a page's mantissas are multiplied by, as a power of two.
fn power_of(key: u64) -> i32 {
    let field = (key & EXPONENT) as i32;
    (if key & SUBNORMAL == 0 {
        field
    } else {
        1 - field
    }) - 1075
}

fn value_of(key: u64, mantissa: f64) -> f64 {
    let size = scale(mantissa, power_of(key));
    if key & SIGN == 0 { size } else { -size }
}

#[derive(Clone)]
struct Octave {
    least: u64,
    most: u64,
    sum: u128,
    sum_of_squares: f64,
    buckets: [u64; BUCKETS_PER_OCTAVE],
}

/// A copy of an event's values, from which its statistics come.
#[derive(Clone, Default)]
pub struct Summary {
    zeros: u64,
    octaves: Vec<(u64, Octave)>,
}

impl Summary {
    pub fn merge(&mut self, other: &Self) {
        self.zeros += other.zeros;
        for (key, theirs) in &other.octaves {
            let Some((_, ours)) = self.octaves.iter_mut().find(|ours| ours.0 == *key) else {
                self.octaves.push((*key, theirs.clone()));
                continue;
            };
            ours.least = ours.least.min(theirs.least);
            ours.most = ours.most.max(theirs.most);
            ours.sum += theirs.sum;
            ours.sum_of_squares += theirs.sum_of_squares;
            for (ours, theirs) in ours.buckets.iter_mut().zip(theirs.buckets) {
                *ours += theirs;
            }
        }
    }

    pub fn count(&self) -> u64 {
        let counts = self.octaves.iter().flat_map(|(_, octave)| octave.buckets);
        counts.sum::<u64>() + self.zeros
    }

    fn extremes(&self) -> impl Iterator<Item = f64> {
        (self.octaves.iter())
            .flat_map(|(key, octave)| [octave.least, octave.most].map(|m| value_of(*key, m as f64)))
            .chain((self.zeros > 0).then_some(0.0))
    }

    pub fn min(&self) -> f64 {
        self.extremes().min_by(f64::total_cmp).unwrap_or(0.0)
    }

    pub fn max(&self) -> f64 {
        self.extremes().max_by(f64::total_cmp).unwrap_or(0.0)
    }

    pub fn mean(&self) -> f64 {
        // Opposite signs cancel as integers, and the sum is taken relative to the largest octave,
        // so that it cannot overflow.
        let mut net: BTreeMap<i32, i128> = BTreeMap::new();
        for (key, octave) in &self.octaves {
            let sum = octave.sum as i128;
            *net.entry(power_of(*key)).or_default() += if key & SIGN == 0 { sum } else { -sum };
        }
        net.retain(|_, sum| *sum != 0);
        let Some((&top, _)) = net.last_key_value() else {
            return 0.0;
        };
        let sum: f64 = (net
            .iter()
            .map(|(power, sum)| scale(*sum as f64, power - top)))
        .sum();
        // Rounding must not carry the mean of equal values past them.
        scale(sum / self.count() as f64, top)
            .max(self.min())
            .min(self.max())
    }

    pub fn sum_of_squares(&self) -> f64 {
        let each = |(key, octave): &(u64, Octave)| scale(octave.sum_of_squares, 2 * power_of(*key));
        self.octaves
            .iter()
            .map(each)
            .fold(0.0, |sum, part| sum + part)
    }

    /// Each bucket's typical value and its count, in no order.
    pub fn bins(&self) -> impl Iterator<Item = (f64, u64)> {
        let edge =
            |bucket: u64| (BUCKETS_PER_OCTAVE as u64 + bucket) << (MANTISSA_BITS - BUCKET_BITS);
        let bins = self.octaves.iter().flat_map(move |(key, octave)| {
            (0..).zip(octave.buckets).map(move |(bucket, count)| {
                let least = edge(bucket).max(octave.least) as f64;
                let most = edge(bucket + 1).min(octave.most) as f64;
                (value_of(*key, bucket_middle(least, most)), count)
            })
        });
        bins.chain([(0.0, self.zeros)]).filter(|bin| bin.1 > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summarise(values: impl IntoIterator<Item = f64>) -> Summary {
        let arena = Arena::new(0);
        let recorded = Values::default();
        for value in values {
            recorded.record(arena, value.to_bits());
        }
        recorded.summary()
    }

    #[test]
    fn statistics_are_exact() {
        let summary = summarise([-40.0, -10.0, 0.0, -0.0, 0.25, 7.0]);
        let found = (
            summary.count(),
            summary.min(),
            summary.max(),
            summary.mean(),
        );
        assert_eq!(found, (6, -40.0, 7.0, -7.125));
        assert_eq!(summary.sum_of_squares(), 1749.0625);
    }

    #[test]
    fn zero_may_be_an_extreme() {
        assert_eq!(summarise([0.0, 7.0]).min(), 0.0);
        assert_eq!(summarise([0.0, -7.0]).max(), 0.0);
    }

    #[test]
    fn large_values_do_not_swallow_small_ones_or_overflow() {
        assert_eq!(summarise([1e300, 3.0, -1e300]).mean(), 1.0);
        assert_eq!(summarise([f64::MAX; 3]).mean(), f64::MAX);
    }

    #[test]
    fn sums_carry_into_their_top_words() {
        let summary = summarise(std::iter::repeat_n(1.75, 6_000_000));
        assert_eq!(
            (summary.mean(), summary.sum_of_squares()),
            (1.75, 18_375_000.0)
        );
    }

    #[test]
    fn values_of_every_size_are_kept_within_the_promised_error() {
        let sizes = [
            5e-324, 3e-320, 2e-308, 1e-300, 1e-9, 1.0, 1.06, 1.9, 12345.0, 1.7e308,
        ];
        let mut values: Vec<f64> = sizes.iter().flat_map(|size| [*size, -size]).collect();
        let summary = summarise(values.clone());
        values.sort_by(f64::total_cmp);
        let mut kept: Vec<f64> = (summary.bins())
            .flat_map(|(value, count)| std::iter::repeat_n(value, count as usize))
            .collect();
        kept.sort_by(f64::total_cmp);
        assert_eq!(kept.len(), values.len());
        for (kept, real) in kept.into_iter().zip(values) {
            assert!((kept / real - 1.0).abs() < 0.031, "{real} became {kept}");
        }
    }
}
