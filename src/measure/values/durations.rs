//! How long a timer's calls took: the exact shortest and longest, and a log histogram.

use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use super::buckets::{BUCKET_BITS, BUCKETS_PER_OCTAVE, MANTISSA_BITS, bucket_middle};
use crate::measure::arena::Arena;
use crate::sys::cell::{Counter, Link};
use crate::sys::{arch, inside};

/// In `least` while there is no call, so that nothing is within range.
const EMPTY: u64 = 1 << 63;
/// Durations are cut to this, so that none is mistaken for that. It is 48 years at 3 GHz.
const LONGEST: u64 = 1 << 62;

pub struct Durations {
    /// Every duration so far lies in `least..=least + range`, and so do the window's buckets.
    least: Counter,
    range: Counter,
    /// Where bucket zero would be, if the window reached that far.
    origin: AtomicPtr<Counter>,
    /// The bucket of the latest call, which is counted only at the next one. Where speculative
    /// store bypass is off, as on many clouds, a store to an address that depends on the clock
    /// would hold up every later load, and add a third to the cost of a probe.
    latest: Counter,
    window: Link<Window>,
}

/// The counts of a run of buckets.
struct Window {
    first: usize,
    counts: &'static [Counter],
}

/// The exponent and top mantissa bits of a float. The conversion is exact, so it raises no
/// floating-point flag, and quicker than a bit scan on processors that microcode those.
#[inline(always)]
fn bucket_of(ticks: u64) -> usize {
    const { assert!(MANTISSA_BITS - BUCKET_BITS == 48) };
    arch::float_top_bits((ticks + 1) as i64) as usize
}

#[cfg(target_arch = "x86_64")]
impl Durations {
    pub const LEAST_AT: usize = std::mem::offset_of!(Self, least);
    pub const RANGE_AT: usize = std::mem::offset_of!(Self, range);
    pub const ORIGIN_AT: usize = std::mem::offset_of!(Self, origin);
    pub const LATEST_AT: usize = std::mem::offset_of!(Self, latest);
}

impl Durations {
    pub const fn new() -> Self {
        Self {
            least: Counter::new(EMPTY),
            range: Counter::new(0),
            origin: AtomicPtr::new(ptr::null_mut()),
            latest: Counter::new(0),
            window: Link::none(),
        }
    }

    /// Whether a duration is no new extreme, which one comparison tells. A clock that went
    /// backwards gives a huge number, and so `false` too.
    #[inline(always)]
    pub fn is_usual(&self, ticks: u64) -> bool {
        // SAFETY: only the owner asks.
        unsafe { ticks.wrapping_sub(self.least.get_own()) <= self.range.get_own() }
    }

    /// Counts a duration if it is usual.
    #[inline(always)]
    pub fn try_record(&self, ticks: u64) -> bool {
        let within = self.is_usual(ticks);
        if within {
            let latest = (self.origin.load(Relaxed)).wrapping_add(self.latest.get() as usize);
            // SAFETY: only the owner records, and `record` makes the window hold the bucket of every
            // duration in range before it widens the range. While it is empty the only value in
            // range is 2^63, which no difference of two clock readings is near.
            unsafe { (*latest).add(1) };
            self.latest.set(bucket_of(ticks) as u64);
        }
        within
    }

    #[inline]
    pub fn record(&self, arena: Arena, ticks: u64) {
        let ticks = ticks.min(LONGEST);
        if !self.try_record(ticks) {
            self.record_extreme(arena, ticks);
        }
    }

    #[inline(never)]
    fn record_extreme(&self, arena: Arena, ticks: u64) {
        let (least, most) = self.extremes().unwrap_or((ticks, ticks));
        let (least, most) = (least.min(ticks), most.max(ticks));
        let window = self.cover(arena, bucket_of(least), bucket_of(most));
        if self.extremes().is_some() {
            window.counts[self.latest.get() as usize - window.first].add(1);
        }
        self.latest.set(bucket_of(ticks) as u64);
        self.least.set(least);
        self.range.set(most - least);
    }

    fn extremes(&self) -> Option<(u64, u64)> {
        let least = self.least.get();
        (least != EMPTY).then(|| (least, least + self.range.get()))
    }

    /// Outgrown windows stay in the arena for readers; doubling bounds what they waste.
    fn cover(&self, arena: Arena, low: usize, high: usize) -> &'static Window {
        let old = self.window.get();
        let (mut first, mut end) = (low - BUCKETS_PER_OCTAVE / 2, high + BUCKETS_PER_OCTAVE / 2);
        if let Some(old) = old {
            let old_end = old.first + old.counts.len();
            if old.first <= low && high < old_end {
                return old;
            }
            let room = old.counts.len() / 2;
            first = if low < old.first {
                low - room
            } else {
                old.first
            };
            end = if high < old_end {
                old_end
            } else {
                high + 1 + room
            };
        }
        let _inside = inside::enter();
        let count_in = |bucket: usize| old?.counts.get(bucket.checked_sub(old?.first)?);
        let counts: &[Counter] = arena.slice(end - first, |index| {
            Counter::new(count_in(first + index).map_or(0, Counter::get))
        });
        let window = arena.put(Window { first, counts });
        self.window.set(Some(window));
        (self.origin).store(counts.as_ptr().wrapping_sub(first).cast_mut(), Relaxed);
        window
    }

    pub fn forget(&self) {
        self.least.set(EMPTY);
        self.range.set(0);
        for count in self.window.get().map_or(&[][..], |window| window.counts) {
            count.set(0);
        }
    }

    /// How many durations there are, and their sum to within 3%, in integer arithmetic.
    pub fn count_and_rough_sum(&self) -> (u64, u64) {
        const EXPONENT_BIAS: usize = 1023;
        let middle = |bucket: usize| {
            let half_steps = 2 * (BUCKETS_PER_OCTAVE + bucket % BUCKETS_PER_OCTAVE) as u128 + 1;
            let octave = bucket / BUCKETS_PER_OCTAVE - EXPONENT_BIAS;
            ((half_steps << octave >> (BUCKET_BITS + 1)) as u64).saturating_sub(1)
        };
        (self.spread().buckets.iter()).fold((0, 0), |(calls, ticks), &(bucket, count)| {
            (
                calls + count,
                middle(bucket).saturating_mul(count).saturating_add(ticks),
            )
        })
    }

    pub fn spread(&self) -> Spread {
        let (extremes, latest) = (self.extremes(), self.latest.get() as usize);
        let window = extremes.and(self.window.get()).into_iter();
        let buckets = (window.flat_map(|window| (window.first..).zip(window.counts)))
            .map(|(bucket, count)| (bucket, count.get() + u64::from(bucket == latest)));
        let buckets = buckets.filter(|bucket| bucket.1 > 0).collect();
        Spread { extremes, buckets }
    }
}

/// A copy of a timer's durations, in ticks.
#[derive(Clone, Debug, Default)]
pub struct Spread {
    pub extremes: Option<(u64, u64)>,
    buckets: Vec<(usize, u64)>,
}

impl Spread {
    pub fn add(&mut self, ticks: u64) {
        let (least, most) = self.extremes.unwrap_or((ticks, ticks));
        self.extremes = Some((least.min(ticks), most.max(ticks)));
        let bucket = bucket_of(ticks.min(LONGEST));
        match (self.buckets).binary_search_by_key(&bucket, |entry| entry.0) {
            Ok(index) => self.buckets[index].1 += 1,
            Err(index) => self.buckets.insert(index, (bucket, 1)),
        }
    }

    /// Each bucket's typical duration in ticks, and its count, shortest first.
    pub fn bins(&self) -> impl Iterator<Item = (f64, u64)> {
        let edge = |bucket: usize| f64::from_bits((bucket as u64) << (MANTISSA_BITS - BUCKET_BITS));
        self.buckets.iter().map(move |&(bucket, count)| {
            let least = edge(bucket) - 1.0;
            let most = (edge(bucket + 1) - 2.0).max(least);
            (bucket_middle(least, most), count)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rough_sum_is_within_three_percent() {
        for ticks in [40, 1000, 123_456_789] {
            let (arena, durations) = (Arena::new(0), Durations::new());
            (0..10).for_each(|_| durations.record(arena, ticks));
            let (count, sum) = durations.count_and_rough_sum();
            assert!(
                count == 10 && sum.abs_diff(10 * ticks) * 100 <= 31 * ticks,
                "{sum}"
            );
        }
    }

    #[test]
    fn every_duration_is_kept_within_the_promised_error() {
        let arena = Arena::new(0);
        let durations = Durations::new();
        let mut ticks: Vec<u64> = (0..3000)
            .chain((12..52).map(|bit| (1 << bit) - 1))
            .collect();
        // From the middle outwards, so that the window grows both ways.
        for index in 0..ticks.len() {
            durations.record(arena, ticks[(1500 + index * 7) % ticks.len()]);
        }
        let spread = durations.spread();
        ticks.sort_unstable();
        assert_eq!(spread.extremes, Some((0, (1 << 51) - 1)));
        let kept: Vec<f64> = (spread.bins())
            .flat_map(|(value, count)| std::iter::repeat_n(value, count as usize))
            .collect();
        assert_eq!(kept.len(), ticks.len());
        for (kept, real) in kept.into_iter().zip(ticks) {
            assert!(
                (kept - real as f64).abs() <= real as f64 * 0.031,
                "{real} became {kept}"
            );
        }
    }
}
