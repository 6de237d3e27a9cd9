//! The right to add to a recorder.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::Duration;

use super::interruption;
use crate::measure::recorder::frame::Frame;
use crate::measure::recorder::slot::kind;
use crate::measure::recorder::stack::Mark;
use crate::measure::recorder::{Private, Row};
use crate::measure::{Recorder, clock};
use crate::settings::Rules;
use crate::sys::callbacks::CALLBACKS;
use crate::sys::lock::Backoff;
use crate::sys::{guard, inside, pages, thread_exit};
use crate::warn_once;

/// The right to record into a recorder. It cannot leave its thread.
#[derive(Clone, Copy)]
pub struct Owner {
    recorder: &'static Recorder,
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

    #[inline(always)]
    pub fn recorder(self) -> &'static Recorder {
        self.recorder
    }

    /// Measures something. `None` if that would interrupt another probe.
    #[inline]
    pub fn with_session<R>(self, work: impl FnOnce(&mut Session) -> R) -> Option<R> {
        // A reader waits for the probe that this one has interrupted.
        if self.recorder.readers_waiting.load(Relaxed) != 0 && self.recorder.stack.marked_at() == 0
        {
            self.wait_for_readers();
        }
        let result = self.to_tidy(|session| {
            if !session.recorder.stack.is_quick_path_open() {
                session.resume();
            }
            let result = work(session);
            if session.private.is_late {
                session.end_root_if_idle();
            }
            result
        });
        if result.is_none() {
            self.recorder.dropped.fetch_add(1, Relaxed);
        }
        result
    }

    /// As `with_session`, without counting as activity of the thread.
    #[inline(always)]
    pub fn to_tidy<R>(self, work: impl FnOnce(&mut Session) -> R) -> Option<R> {
        let seen = self.recorder.stack.marked_at();
        if seen != 0 && !interruption::probe_was_left(self.recorder, hold as *const () as usize) {
            return None;
        }
        let (mut work, mut result) = (Some(work), None);
        let mut once = |session: &mut Session| result = work.take().map(|work| work(session));
        hold(self.recorder, seen, std::hint::black_box(&mut once));
        result
    }

    /// The wait is bounded: a reader may be stopped for good, or be this very thread.
    #[cold]
    fn wait_for_readers(self) {
        let mut backoff = Backoff::at_most(Duration::from_secs(1));
        while self.recorder.readers_waiting.load(Acquire) != 0 {
            if !backoff.wait() {
                return self.recorder.readers_waiting.store(0, Relaxed);
            }
        }
    }
}

/// Every session runs below this one function, by which the unwinder can tell that there is one.
#[inline(never)]
fn hold(recorder: &'static Recorder, seen: usize, work: &mut dyn FnMut(&mut Session)) {
    // SAFETY: the caller is the owner, and has found no probe at work.
    let Some(frames) = (unsafe { recorder.stack.mark_in_place_of(seen) }) else {
        return;
    };
    let mut session = Session {
        recorder,
        frames,
        // SAFETY: the mark lets the owner in once at a time.
        private: unsafe { &mut *recorder.private.get() },
        this_thread_only: PhantomData,
    };
    if seen != 0 {
        session.mend();
    }
    work(&mut session);
}

/// The recorder, held by a call on the general path.
pub struct Session {
    pub(super) recorder: &'static Recorder,
    pub(super) frames: Mark,
    private: &'static mut Private,
    this_thread_only: PhantomData<*const ()>,
}

impl Session {
    pub fn recorder(&self) -> &'static Recorder {
        self.recorder
    }

    #[inline]
    pub(super) fn private(&self) -> &Private {
        self.private
    }

    /// For a change that leaves it whole at every step.
    #[inline]
    pub(super) fn private_mut(&mut self) -> &mut Private {
        self.private
    }

    /// Its tables change only from `inside`, where no signal handler can leave them half changed.
    #[cold]
    pub(super) fn change<R: Default>(&mut self, work: impl FnOnce(&mut Private, &Mark) -> R) -> R {
        guard::call(|| work(self.private, &self.frames))
    }

    /// Makes something that lasts. Without the memory for that, the probe counts as dropped.
    #[cold]
    pub(super) fn grow<R>(&mut self, make: impl FnOnce(&mut Private, &Mark) -> R) -> Option<R> {
        let made = self.change(|private, frames| pages::has_room().then(|| make(private, frames)));
        if made.is_none() {
            warn_once!(
                "the process is out of memory: new timers, paths and events are not recorded"
            );
            self.recorder.dropped.fetch_add(1, Relaxed);
        }
        made
    }

    /// Has the next purge clear the row.
    #[inline]
    pub(super) fn note_use(&mut self, row: Row) {
        if let Some(rows) = &mut self.private.since_purge {
            // Without growing, a push is one store and then another.
            let _inside = (rows.len() == rows.capacity()).then(inside::enter);
            rows.push(row);
        }
    }

    /// In the child of a fork, forgets what the parent measured.
    pub fn drop_inherited(&mut self) {
        if self.recorder.is_inherited() {
            self.forget_before(self.recorder.forked_at.get());
            self.recorder.forked_at.set(0);
        }
    }

    /// Deals with whatever closed the quick path.
    #[inline]
    fn resume(&mut self) {
        let recorder = self.recorder;
        recorder.interruptions.set(0);
        if recorder.is_inherited() {
            self.drop_inherited();
            guard::call(CALLBACKS.jobs_changed);
        }
        if recorder.ended_at.get() != 0 {
            recorder.ended_at.set(0);
            thread_exit::watch();
        }
        self.private.is_late = thread_exit::has_ended();
        self.resume_trace();
        self.add_interrupting_calls();
        if !recorder.general_only.load(Relaxed)
            && !self.private.is_late
            && !recorder.trace.lacks_ring()
            && self.private.overflow.get() == 0
        {
            self.frames.open_quick_path(recorder.trace.is_on());
        }
    }

    /// Stops every timer, the root too. Another probe starts the root again where it left off.
    pub fn end(&mut self) {
        self.add_interrupting_calls();
        self.stop_all();
        self.end_root();
        self.recorder.trace.disconnect();
        self.recorder.stack.close_quick_path();
    }

    fn end_root(&mut self) {
        self.recorder.metric_totals.inspect(|totals| totals.pause());
        self.recorder.ended_at.set(clock::now());
        self.trace_end(self.recorder.ended_at.get());
    }

    #[cold]
    fn end_root_if_idle(&mut self) {
        if self.frames.depth() == 0 {
            self.end_root();
            self.make_room_in_trace();
        }
    }

    /// Works out again what follows from the stack, after a probe was left half way.
    #[cold]
    fn mend(&mut self) {
        let recorder = self.recorder;
        self.change(|private, frames| {
            let measured = frames.running()[1..]
                .iter()
                .filter(|frame| frame.measured().is_some());
            let depth = measured.clone().count();
            recorder
                .metric_totals
                .inspect(|totals| totals.set_depth(depth));
            if recorder.rules.entry_exit_memory.is_on() {
                private.heap_at_entry.resize(depth, None);
            }
            let continued = measured.clone().filter(|frame| frame.is(kind::CONTINUED));
            private.earlier_ticks.resize(continued.count(), 0);
            (recorder.parameter_rows.newest_first()).for_each(|row| row.running.set(0));
            (measured.filter_map(Frame::parameter)).for_each(|row| row.running.add(1));
            frames.clear_above();
            recorder.trace.backdated_to.set(0);
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_probe_within_another_does_not_wait_for_a_reader() {
        let owner = Owner::unlisted(Rules::default());
        let readers = &owner.recorder.readers_waiting;
        owner.with_session(|_| {
            readers.store(1, Relaxed);
            assert!(owner.with_session(|_| ()).is_none());
        });
        // One that had tired of waiting would have cleared it.
        assert_eq!(readers.load(Relaxed), 1);
    }
}
