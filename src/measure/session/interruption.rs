//! A probe that finds its recorder busy: has it interrupted another, or was that one left for good
//! by a signal handler's `siglongjmp`? The mark says where the other one's frame was.
//!
//! In doubt it is an interruption. A handler may switch to another coroutine, and back much later.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::atomic::Ordering::Relaxed;

use super::{Owner, Session};
use crate::measure::recorder::interrupting::InterruptingCalls;
use crate::measure::{Recorder, Timer};
use crate::symbols::{memory_map, unwind};
use crate::sys::{guard, inside, pages, stack};

/// A signal's frame takes more than this on any processor.
const SIGNAL_FRAME_BYTES: usize = 1024;
/// Two stacks that are in use are further apart than this.
const SAME_STACK_BYTES: usize = 4096;
/// A handler may make millions of probes. After this many in a row, only one in so many unwinds.
const STREAK: u64 = 32;

/// `session_code` is the function that every session runs below.
#[cold]
pub fn probe_was_left(recorder: &Recorder, session_code: usize) -> bool {
    // The next probe that gets in ends the streak, as it opens the path again.
    recorder.stack.close_quick_path();
    recorder.interruptions.add(1);
    let (mark, streak) = (recorder.stack.marked_at(), recorder.interruptions.get());
    let here = (&raw const mark).addr();
    let is_below_a_signal = here + SIGNAL_FRAME_BYTES < mark;
    if is_below_a_signal && streak > STREAK && !streak.is_multiple_of(STREAK) {
        return false;
    }
    // Cold code may have called a hook of the host's.
    let is_near = !is_below_a_signal && !inside::is_inside();
    let signal_stack = stack::signal_stack();
    match (signal_stack.contains(&here), signal_stack.contains(&mark)) {
        (true, false) => false,
        (false, true) => true,
        _ if here < mark => guard::call(|| is_unwound_past(mark, is_near, session_code)),
        _ => here - mark < SAME_STACK_BYTES || guard::call(|| is_own_stack(mark, here)),
    }
}

/// Whether the callers reach up to the mark, with no signal and no session among them. The quick
/// path calls nothing, so only a signal can interrupt it. `is_near` stands where they cannot be told.
fn is_unwound_past(mark: usize, is_near: bool, session_code: usize) -> bool {
    let mut answer = is_near;
    unwind::walk(|frame| {
        answer = match () {
            _ if frame.was_interrupted || frame.code == session_code => false,
            _ if frame.stack > mark => true,
            _ => return Continue(()),
        };
        Break(())
    });
    answer
}

fn is_own_stack(mark: usize, here: usize) -> bool {
    let own = memory_map::own_stack();
    own.contains(&mark) && own.contains(&here)
}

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
