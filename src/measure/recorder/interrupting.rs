//! The calls that a signal handler makes while the probe that it has interrupted holds the recorder.
//! They wait here for the next probe.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::measure::{Timer, clock};
use crate::sys::cell::{Counter, Link};

const MOST_STEPS: usize = 1024;

/// A call's start, or without a timer its end.
#[derive(Default)]
struct Step {
    timer: Link<Timer>,
    ticks: Counter,
}

pub struct InterruptingCalls {
    /// Against a second handler that interrupts the first one here.
    is_busy: AtomicBool,
    steps: [Step; MOST_STEPS],
    length: Counter,
    /// Calls that have not ended. Inside those may be others, for which there was no room.
    open: Counter,
    left_out: Counter,
}

impl InterruptingCalls {
    pub fn new() -> Self {
        Self {
            is_busy: AtomicBool::new(false),
            steps: std::array::from_fn(|_| Step::default()),
            length: Counter::new(0),
            open: Counter::new(0),
            left_out: Counter::new(0),
        }
    }

    /// Notes a start, or without a timer an end. `false` if it is lost.
    pub fn add(&self, timer: Option<&'static Timer>) -> bool {
        if self.is_busy.swap(true, Acquire) {
            return false;
        }
        let (length, open) = (self.length.get(), self.open.get());
        let is_kept = self.left_out.get() == 0
            && match timer {
                Some(_) => length + open + 2 <= MOST_STEPS as u64,
                None => open > 0,
            };
        let depth = if is_kept { &self.open } else { &self.left_out };
        depth.set((depth.get()).saturating_add_signed(if timer.is_some() { 1 } else { -1 }));
        if let Some(step) = self.steps.get(length as usize).filter(|_| is_kept) {
            step.timer.set(timer);
            step.ticks.set(clock::now());
            self.length.add(1);
        }
        self.is_busy.store(false, Release);
        is_kept
    }

    /// Empties it. The caller holds the recorder, so the handlers are done, and takes no signals.
    pub fn take(&self) -> impl Iterator<Item = (Option<&'static Timer>, u64)> {
        let steps = self.steps.iter().take(self.length.get() as usize);
        for count in [&self.length, &self.open, &self.left_out] {
            count.set(0);
        }
        self.is_busy.store(false, Release);
        steps.map(|step| (step.timer.get(), step.ticks.get()))
    }

    pub fn is_empty(&self) -> bool {
        self.length.get() == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::names::registry;

    #[test]
    fn each_start_that_is_kept_has_room_for_its_end() {
        let calls = InterruptingCalls::new();
        assert!(!calls.add(None) && calls.is_empty());
        let steps = [Some(registry::root()), None].map(|step| [step; MOST_STEPS]);
        let kept = steps.as_flattened().iter().filter(|&&step| calls.add(step));
        assert_eq!(kept.count(), MOST_STEPS);
        let are_starts = Vec::from_iter(calls.take().map(|step| step.0.is_some()));
        assert_eq!(
            are_starts,
            [[true; MOST_STEPS / 2], [false; MOST_STEPS / 2]].concat()
        );
    }
}
