//! Throttling: a timer that is short and called often reads the clock only on a random sample of
//! its calls. Every call is still counted.

use std::cell::Cell;

use crate::measure::Timer;
use crate::measure::clock::Rate;
use crate::measure::values::Durations;
use crate::settings::ThrottleRule;
use crate::sys::cell::Counter;

/// The most untimed calls between two samples; the mean is half that.
const LONGEST_GAP: u64 = 511;

/// Counts down the calls until a timer is next considered for throttling.
pub struct Watch(Counter);

impl Watch {
    /// Further from zero than any run can count down.
    const THROTTLED: u64 = u64::MAX;

    pub const fn due() -> Self {
        Self(Counter::new(0))
    }

    /// Counts a call, unless a review is due.
    #[inline(always)]
    pub fn count_call(&self) -> bool {
        let left = self.0.get();
        if left > 0 {
            self.0.set(left - 1);
        }
        left > 0
    }

    /// Tells whether the timer is throttled from now on. None of its calls may be running.
    #[cold]
    pub fn review(&self, rule: &ThrottleRule, timer: &Timer, durations: &Durations) -> bool {
        let (calls, ticks) = durations.count_and_rough_sum();
        let due = applies(rule, timer)
            && calls > rule.calls
            && Rate::measured().nanos(ticks) < calls.saturating_mul(rule.nanos_per_call);
        let next_review = rule.calls.saturating_sub(calls).max(calls / 8);
        self.0.set(if due { Self::THROTTLED } else { next_review });
        due
    }

    pub fn was_throttled(&self) -> bool {
        self.0.get() > Self::THROTTLED / 2
    }
}

pub fn applies(rule: &ThrottleRule, timer: &Timer) -> bool {
    !timer.has_flag(Timer::NEVER_THROTTLED)
        && (rule.all_timers || (rule.inserted_timers && timer.has_flag(Timer::INSERTED)))
}

/// The untimed calls along one edge, and the sample that stands for them.
#[derive(Default)]
pub struct Untimed {
    untimed: Counter,
    /// The value of `untimed` at which the next sample is due. An edge's first call is one.
    next_sample: Counter,
    samples: Counter,
    /// Without the time of timed children, which untimed calls have exactly.
    sample_ticks: Counter,
}

impl Untimed {
    /// Counts an untimed call, unless a sample is due.
    #[inline(always)]
    pub fn leave_untimed(&self) -> bool {
        let untimed = self.untimed.get();
        let leave = untimed < self.next_sample.get();
        if leave {
            self.untimed.set(untimed + 1);
        }
        leave
    }

    /// As `leave_untimed`, and sets the time of the next sample. The gaps are random, so that they
    /// cannot fall in step with the program's own loops.
    #[inline]
    pub fn choose_untimed(&self, random: &Random) -> bool {
        let leave = self.leave_untimed();
        if !leave {
            (self.next_sample).set(self.untimed.get() + random.next() % (LONGEST_GAP + 1));
        }
        leave
    }

    #[inline]
    pub fn add_sample(&self, ticks: u64) {
        self.samples.add(1);
        self.sample_ticks.add(ticks);
    }

    pub fn forget(&self) {
        for counter in [
            &self.untimed,
            &self.next_sample,
            &self.samples,
            &self.sample_ticks,
        ] {
            counter.set(0);
        }
    }

    /// The untimed calls and the samples, if there are both.
    pub fn counts(&self) -> Option<(u64, u64)> {
        Some((self.untimed.get(), self.samples.get())).filter(|counts| counts.0 > 0 && counts.1 > 0)
    }

    pub fn ticks(&self) -> u64 {
        self.sample_ticks.get()
    }
}

/// A linear congruential generator, which leaves the host's `rand` alone.
pub struct Random(Cell<u64>);

impl Random {
    pub fn seeded(seed: u64) -> Self {
        Self(Cell::new(seed))
    }

    #[inline]
    fn next(&self) -> u64 {
        self.0
            .set((self.0.get().wrapping_mul(6_364_136_223_846_793_005)).wrapping_add(1));
        self.0.get() >> 40
    }
}
