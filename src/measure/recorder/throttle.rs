//! Throttling: a timer that is short and called often stops reading the clock. Every call is still
//! counted, and the sampler finds the time.

use crate::measure::Timer;
use crate::measure::clock::Rate;
use crate::measure::values::Durations;
use crate::settings::ThrottleRule;
use crate::sys::cell::Counter;

/// Counts down the calls until a timer is next considered for throttling.
#[repr(transparent)]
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

/// The time that samples have found in the untimed calls along one edge, and in those inside them.
#[derive(Default)]
pub struct Untimed {
    /// CPU time, which the thread's own signal handler adds to.
    pub running_nanos: Counter,
    /// Another thread adds to it.
    pub blocked_nanos: Counter,
}

impl Untimed {
    pub fn forget(&self) {
        self.running_nanos.set(0);
        self.blocked_nanos.set(0);
    }
}
