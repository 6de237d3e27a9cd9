//! From ticks to the time of day.
//!
//! The time is the real-time clock's at the start, plus what the monotonic clock has counted since:
//! that follows NTP's corrections of the rate, and never steps. Ticks are placed between readings
//! of it taken before and after them, so no error in the tick's length builds up.

use std::collections::VecDeque;
use std::sync::OnceLock;

use crate::measure::clock::Moment;
use crate::sys::host;

/// Readings are kept this far apart, and the newest besides.
const SPACING_NANOS: u64 = 500_000_000;
const MOST_KEPT: usize = 1024;
const FRACTION_BITS: u32 = 48;

/// What to add to the monotonic clock to get nanoseconds since 1970.
fn epoch() -> u64 {
    static EPOCH: OnceLock<u64> = OnceLock::new();
    let attempt = |_| {
        let before = host::clock_nanos(libc::CLOCK_MONOTONIC);
        let real = host::clock_nanos(libc::CLOCK_REALTIME);
        let width = host::clock_nanos(libc::CLOCK_MONOTONIC) - before;
        (width, real.wrapping_sub(before + width / 2))
    };
    *EPOCH.get_or_init(|| (0..8).map(attempt).min().unwrap_or_default().1)
}

/// This host's time, in nanoseconds since 1970.
pub fn local_nanos() -> u64 {
    epoch().wrapping_add(host::clock_nanos(libc::CLOCK_MONOTONIC))
}

/// How far the job's time is ahead of this host's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Correction {
    /// When, by `local_nanos`, it was ahead by `nanos`.
    pub at: u64,
    pub nanos: i64,
    /// What it gains in each nanosecond.
    pub drift: f64,
}

impl Correction {
    pub fn apply(self, local: u64) -> u64 {
        let gained = local.wrapping_sub(self.at) as i64 as f64 * self.drift;
        local.saturating_add_signed(self.nanos + gained as i64)
    }

    /// Corrects again a time in microseconds that `earlier` was applied to.
    pub fn reapply(self, earlier: Self, micros: u64) -> u64 {
        let middle = micros * 1000 + 500;
        let local = middle.wrapping_add(middle.wrapping_sub(earlier.apply(middle)));
        self.apply(local) / 1000
    }
}

pub struct Timeline {
    /// Rising on both clocks.
    readings: VecDeque<Moment>,
}

/// The straight line between two readings.
#[derive(Clone, Copy, Default)]
pub struct Stretch {
    first_tick: u64,
    ticks: u64,
    first_nanos: u64,
    scaled_tick_nanos: u64,
    /// Rounded down.
    ticks_per_kibinano: u64,
}

impl Stretch {
    #[inline(always)]
    pub fn holds(&self, ticks: u64) -> bool {
        ticks.wrapping_sub(self.first_tick) < self.ticks
    }

    /// Microseconds since 1970. Ticks outside the stretch count as its nearer end.
    #[inline(always)]
    pub fn micros(&self, ticks: u64) -> u64 {
        self.nanos(ticks) / 1000
    }

    /// The ticks from these on up to the result are all of one microsecond.
    #[inline(always)]
    pub fn end_of_microsecond(&self, ticks: u64) -> u64 {
        let left = (999 - self.nanos(ticks) % 1000).saturating_mul(self.ticks_per_kibinano) / 1024;
        ticks.saturating_add(left).min(self.first_tick + self.ticks)
    }

    #[inline(always)]
    fn nanos(&self, ticks: u64) -> u64 {
        let into = ticks.saturating_sub(self.first_tick).min(self.ticks);
        let nanos = (u128::from(into) * u128::from(self.scaled_tick_nanos)) >> FRACTION_BITS;
        self.first_nanos + nanos as u64
    }
}

impl Timeline {
    pub fn starting(origin: Moment) -> Self {
        Self {
            readings: [origin].into(),
        }
    }

    /// Call it after taking entries, and before asking for their times.
    pub fn extend_to(&mut self, now: Moment) {
        let readings = &mut self.readings;
        let count = readings.len();
        let last = readings[count - 1];
        if now.ticks <= last.ticks || now.nanos <= last.nanos {
            return;
        }
        if count > 1 && last.nanos - readings[count - 2].nanos < SPACING_NANOS {
            readings.pop_back();
        } else if count == MOST_KEPT {
            readings.remove(1);
        }
        readings.push_back(now);
    }

    #[cold]
    pub fn stretch_at(&self, ticks: u64, correction: Correction) -> Stretch {
        let readings = &self.readings;
        let after = readings.partition_point(|reading| reading.ticks <= ticks);
        let after = after.max(1).min(readings.len() - 1);
        let (from, to) = (readings[after.saturating_sub(1)], readings[after]);
        let time = |reading: Moment| correction.apply(epoch().wrapping_add(reading.nanos));
        let (nanos, ticks) = (time(to).saturating_sub(time(from)), to.ticks - from.ticks);
        Stretch {
            first_tick: from.ticks,
            ticks,
            first_nanos: time(from),
            ticks_per_kibinano: ticks.saturating_mul(1024) / nanos.max(1),
            scaled_tick_nanos: ((u128::from(nanos) << FRACTION_BITS) / u128::from(ticks.max(1)))
                as u64,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_week_with_a_wandering_tick_neither_drifts_nor_goes_back() {
        let mut now = Moment { ticks: 7, nanos: 9 };
        let mut timeline = Timeline::starting(now);
        let mut previous = 0;
        for second in 0..7 * 86_400 {
            let ticks = 2_400_000_000 + second / 1000 % 50 * 2400;
            let middle = (now.ticks + ticks / 2, now.nanos + 500_000_000);
            now.ticks += ticks;
            now.nanos += 1_000_000_000;
            timeline.extend_to(now);
            let time = (timeline.stretch_at(middle.0, Correction::default())).micros(middle.0);
            assert!(time.abs_diff(epoch().wrapping_add(middle.1) / 1000) <= 1);
            assert!(time > previous);
            previous = time;
        }
        assert_eq!(timeline.readings.len(), MOST_KEPT);
    }

    #[test]
    fn a_correction_replaces_the_one_before() {
        let at = 1_800_000_000_000_000_000;
        let first = Correction {
            at,
            nanos: -5_000_000_000,
            drift: 0.0,
        };
        let second = Correction {
            drift: 1e-4,
            ..first
        };
        let local = at + 10_000_000_000;
        assert_eq!(
            second.reapply(first, first.apply(local) / 1000),
            (at + 5_001_000_000) / 1000
        );
    }
}
