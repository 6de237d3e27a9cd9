//! Throttling: a timer that is short and called often stops reading the clock. Every call is still
//! counted, and the sampler finds the time.

use crate::measure::Timer;
use crate::measure::clock::{self, Rate};
use crate::measure::values::Durations;
use crate::settings::ThrottleRule;
use crate::sys::cell::Counter;

/// Counts down the calls until a timer is next considered for throttling.
#[repr(C)]
pub struct Watch {
    /// It comes first, for the hooks in assembly.
    left: Counter,
    /// The ticks and the calls at the last review.
    reviewed: [Counter; 2],
}

/// Whether a call of the timer is running. A trace needs the end of each that it has begun.
#[derive(Clone, Copy)]
pub enum Within {
    NoCall,
    Recursion,
    TracedRecursion,
}

impl Watch {
    /// Further from zero than any run can count down.
    const THROTTLED: u64 = u64::MAX;

    pub const fn due() -> Self {
        Self {
            left: Counter::new(0),
            reviewed: [Counter::new(0), Counter::new(0)],
        }
    }

    /// Counts a call, unless a review is due.
    #[inline(always)]
    pub fn count_call(&self) -> bool {
        let left = self.left.get();
        if left > 0 {
            self.left.set(left - 1);
        }
        left > 0
    }

    /// Tells whether the timer is throttled from now on. The calls of a recursion hold each other, so
    /// it is judged by how closely they follow one another.
    #[cold]
    pub fn review(
        &self,
        rule: &ThrottleRule,
        timer: &Timer,
        durations: &Durations,
        within: Within,
    ) -> bool {
        let ((calls, ticks), now) = (durations.count_and_rough_sum(), clock::now());
        let [then, calls_then] = self.reviewed.each_ref().map(Counter::get);
        let are_short = |calls: u64, ticks| {
            Rate::measured().nanos(ticks) < calls.saturating_mul(rule.nanos_per_call)
        };
        let due = applies(rule, timer)
            && calls > rule.calls
            && match within {
                Within::NoCall => are_short(calls, ticks),
                Within::Recursion => {
                    are_short(calls.saturating_sub(calls_then), now.saturating_sub(then))
                }
                Within::TracedRecursion => false,
            };
        self.reviewed[0].set(now);
        self.reviewed[1].set(calls);
        let next_review = rule.calls.saturating_sub(calls).max(calls / 8);
        self.left
            .set(if due { Self::THROTTLED } else { next_review });
        due
    }

    pub fn was_throttled(&self) -> bool {
        self.left.get() > Self::THROTTLED / 2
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
