//! The right to add to a recorder.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use crate::measure::recorder::Private;
use crate::measure::recorder::parameter_rows::ParameterRow;
use crate::measure::recorder::stack::Frames;
use crate::measure::{Recorder, clock};
use crate::settings::Rules;
use crate::sys::callbacks::CALLBACKS;
use crate::sys::lock::Backoff;
use crate::sys::{guard, host, thread_exit};

/// The right to record into a recorder. It cannot leave its thread.
#[derive(Clone, Copy)]
pub struct Owner {
    pub recorder: &'static Recorder,
    this_thread_only: PhantomData<*const ()>,
}

impl Owner {
    /// # Safety
    /// No other thread uses an `Owner` of this recorder while this one, or a copy, is in use.
    #[inline(always)]
    pub unsafe fn assume(recorder: &'static Recorder) -> Self {
        Self {
            recorder,
            this_thread_only: PhantomData,
        }
    }

    /// A recorder of the caller's own, which is no thread of the profile.
    pub fn unlisted(rules: Rules) -> Self {
        // SAFETY: the recorder is new.
        unsafe { Self::assume(Recorder::create(rules)) }
    }

    pub fn recorder(self) -> &'static Recorder {
        self.recorder
    }

    pub fn count_dropped_probe(self) {
        self.recorder.dropped.add(1);
    }

    /// Enters to measure something. `None` if that would interrupt another probe.
    #[inline]
    pub fn enter(self) -> Option<Session> {
        let recorder = self.recorder;
        if recorder.readers_waiting.load(Relaxed) != 0 {
            self.wait_for_readers();
        }
        let Some(mut session) = self.enter_to_tidy() else {
            recorder.dropped.add(1);
            return None;
        };
        if !recorder.stack.is_quick_path_open() {
            session.resume();
        }
        Some(session)
    }

    /// Enters without counting as activity of the thread.
    #[inline]
    pub fn enter_to_tidy(self) -> Option<Session> {
        Some(Session {
            recorder: self.recorder,
            frames: self.recorder.stack.enter()?,
            // SAFETY: no other thread enters, and the stack lets this one in once at a time.
            private: unsafe { &mut *self.recorder.private.get() },
            this_thread_only: PhantomData,
        })
    }

    /// The wait is bounded: a reader may be stopped for good, or be this very thread.
    #[cold]
    fn wait_for_readers(self) {
        const LONGEST_WAIT_NANOS: u64 = 1_000_000_000;
        let now = || host::clock_nanos(libc::CLOCK_MONOTONIC);
        let (deadline, mut backoff) = (now() + LONGEST_WAIT_NANOS, Backoff::default());
        while self.recorder.readers_waiting.load(Acquire) != 0 {
            if now() > deadline {
                return self.recorder.readers_waiting.store(0, Relaxed);
            }
            backoff.wait();
        }
    }
}

/// The recorder, held by a call on the general path.
pub struct Session {
    pub recorder: &'static Recorder,
    pub frames: Frames<'static>,
    pub private: &'static mut Private,
    this_thread_only: PhantomData<*const ()>,
}

impl Session {
    pub fn recorder(&self) -> &'static Recorder {
        self.recorder
    }

    /// Deals with whatever closed the quick path.
    #[inline]
    fn resume(&mut self) {
        let recorder = self.recorder;
        if recorder.is_inherited() {
            self.forget_before(recorder.forked_at.get());
            recorder.forked_at.set(0);
            guard::call(CALLBACKS.jobs_changed);
        }
        if recorder.ended_at.get() != 0 {
            recorder.ended_at.set(0);
            thread_exit::watch();
        }
        self.resume_trace();
        if !recorder.general_only.load(Relaxed) && !recorder.trace.lacks_ring() {
            self.frames.open_quick_path(recorder.trace.is_on());
        }
    }

    /// Stops every timer, the root too. Another probe starts the root again where it left off.
    pub fn end(&mut self) {
        self.stop_all();
        self.recorder
            .metric_totals
            .inspect(|metric_totals| metric_totals.pause());
        self.recorder.ended_at.set(clock::now());
        self.end_trace(self.recorder.ended_at.get());
        self.recorder.stack.close_quick_path();
    }

    /// Forgets all finished calls and values. Running timers go on, as if they had started then.
    pub fn forget_before(&mut self, moment: u64) {
        for edge in self.recorder.edges.newest_first() {
            edge.calls.set(0);
            edge.ticks.set(0);
            edge.slot.durations.forget();
            if let Some(extra) = edge.extra.get() {
                extra.untimed_calls.forget();
                extra.accounts.forget();
            }
        }
        (self.recorder.series.newest_first()).for_each(|series| series.values.forget());
        (self.recorder.parameter_rows.newest_first()).for_each(ParameterRow::forget);
        if let Some(metric_totals) = self.recorder.metric_totals {
            // What a child has counted since its fork is its own.
            if !self.recorder.is_inherited() {
                metric_totals.advance();
            }
            metric_totals.forget();
        }
        for frame in self.frames.running() {
            frame.start.set(moment);
            frame.child_calls.set(0);
            frame.child_ticks.set(0);
        }
    }
}
