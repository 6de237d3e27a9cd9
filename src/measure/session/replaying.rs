//! The calls of a signal handler that has interrupted a probe, which are recorded afterwards.

use std::sync::atomic::Ordering::Relaxed;

use super::{Owner, Session};
use crate::measure::Timer;
use crate::measure::recorder::interrupting::InterruptingCalls;
use crate::sys::{guard, pages};

impl Owner {
    /// For the start of a call, or without a timer for its end, that `with_session` has just dropped.
    pub fn keep_for_later(self, timer: Option<&'static Timer>) {
        let (recorder, kept) = (self.recorder(), &self.recorder().interrupting_calls);
        if kept.get().is_none() {
            let new = || pages::has_room().then(|| &*Box::leak(Box::new(InterruptingCalls::new())));
            guard::call(|| kept.set(kept.get().or_else(new)));
        }
        if kept.get().is_some_and(|kept| kept.add(timer)) {
            recorder.dropped.fetch_sub(1, Relaxed);
        }
    }
}

impl Session {
    #[inline]
    pub(super) fn add_interrupting_calls(&mut self) {
        if let Some(kept) = (self.recorder.interrupting_calls.get()).filter(|kept| !kept.is_empty())
        {
            guard::call(|| self.replay(kept));
        }
    }

    /// Those that have not ended were left by a jump.
    #[cold]
    fn replay(&mut self, kept: &InterruptingCalls) {
        let (depth, before) = (self.frames.depth(), self.frames.top().child_ticks.get());
        let mut last = 0;
        for (timer, ticks) in kept.take() {
            last = ticks;
            match timer {
                Some(timer) if self.private().overflow.get() == 0 => {
                    self.start(timer);
                    self.frames.top().start.set(ticks);
                }
                None if self.frames.depth() > depth => self.stop_top(Some(ticks)),
                _ => {}
            }
        }
        while self.frames.depth() > depth {
            self.stop_top(Some(last));
        }
        // The probe that was interrupted may have started it only afterwards.
        let caller = self.frames.top();
        if caller.start.get() > last {
            caller.start.sub(caller.child_ticks.get() - before);
        }
    }
}
