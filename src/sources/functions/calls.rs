//! The instrumented functions that a thread is in, and where their machine frames are.
//!
//! A `longjmp`, or an exception in code from Clang, leaves functions without calling their exit
//! hooks. The next hook finds that their frames are gone, and stops their timers.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::compiler_fence;

use crate::measure::probe::Declined;
use crate::measure::{Recorder, Session, Timer};
use crate::settings::DEEPEST_STACK;
use crate::sys::{guard, pages};

/// One call of an instrumented function. If it was inlined, the frame and the return address are
/// those of the function that it is part of.
#[derive(Clone, Copy)]
pub struct Call {
    pub timer: &'static Timer,
    pub function: usize,
    /// Where the entry hook returns to: one place for each inlined copy of the function.
    pub site: usize,
    pub returns_to: usize,
    /// The top of its frame: the stack pointer before it was called.
    pub frame: usize,
}

/// What an exit hook knows.
#[derive(Clone, Copy)]
pub struct Exit {
    pub function: usize,
    pub returns_to: usize,
    pub stack: usize,
    /// The function jumped to the hook, having given up its frame.
    pub is_tail_call: bool,
}

/// A thread's calls, the innermost last. Its recorder's mark guards them too.
///
/// A call is listed before its timer starts and until it has stopped, so that a jump out of a hook
/// leaves no timer running that a later hook does not know of.
#[derive(Default)]
pub struct Calls(Vec<Call>);

impl Calls {
    /// `None` before the thread's first hook.
    ///
    /// # Safety
    /// The caller holds the recorder, and uses the result only until it lets go or asks again.
    #[inline(always)]
    pub unsafe fn of(recorder: &Recorder) -> Option<&'static mut Self> {
        // SAFETY: it is null or came from `with_room`, and the caller vouches that it is not in use.
        unsafe { recorder.functions.load(Relaxed).cast::<Self>().as_mut() }
    }

    /// The calls with room for one more, unless memory or the limit forbids it. Past the limit, the
    /// timers' own stack has told the user.
    ///
    /// # Safety
    /// As for `of`.
    pub unsafe fn with_room(recorder: &Recorder) -> Option<&'static mut Self> {
        // SAFETY: the caller vouches for it.
        let own = || unsafe { Self::of(recorder) };
        own().filter(|calls| calls.has_room()).or_else(|| {
            guard::call(|| {
                pages::has_room().then_some(())?;
                let calls = own().unwrap_or_else(|| Box::leak(Box::default()));
                recorder
                    .functions
                    .store(std::ptr::from_mut(calls).cast(), Relaxed);
                (calls.0.len() <= 2 * DEEPEST_STACK).then(|| calls.0.reserve(1))
            })?;
            own()
        })
    }

    #[inline(always)]
    fn has_room(&self) -> bool {
        self.0.len() < self.0.capacity()
    }

    /// Adds the call, unless there is no room for it or an earlier one may be gone.
    /// `is_outermost` says that it is the function that its frame was made for.
    #[inline(always)]
    pub fn try_push(&mut self, call: Call, is_outermost: impl FnOnce() -> bool) -> Option<()> {
        let is_plain = self.0.last()?.frame > call.frame || (!is_outermost() && self.hosts(&call));
        (is_plain && self.has_room()).then(|| self.0.push(call))
    }

    pub fn push(&mut self, call: Call) {
        self.0.push(call);
    }

    /// Whether the innermost calls are those that this one was inlined into.
    #[inline(always)]
    fn hosts(&self, new: &Call) -> bool {
        let mut same_frame = self
            .0
            .iter()
            .rev()
            .take_while(|call| call.frame <= new.frame);
        same_frame.all(|call| {
            call.frame == new.frame && call.returns_to == new.returns_to && call.site != new.site
        })
    }

    /// How many calls are gone, seeing that `new` has begun. `stack` is its stack pointer.
    #[inline]
    pub fn gone_before(&self, new: &Call, stack: usize, is_outermost: bool) -> usize {
        let callers = self.0.iter().rposition(|call| call.frame > new.frame);
        let others = &self.0[callers.map_or(0, |index| index + 1)..];
        if is_outermost && (others.first()).is_some_and(|call| call.function != new.function) {
            return others.len();
        }
        let shares_frame = |call: &&Call| {
            call.returns_to == new.returns_to && call.frame > stack && call.site != new.site
        };
        others.len() - others.iter().take_while(shares_frame).count()
    }

    /// Ends the innermost call, if it is the one that returns and `stop` stops its timer.
    #[inline(always)]
    pub fn try_pop(
        &mut self,
        exit: Exit,
        stop: impl FnOnce(&Timer) -> Result<(), Declined>,
    ) -> Result<(), Declined> {
        let lowest_frame = exit.stack - usize::from(exit.is_tail_call);
        let returns = |top: &&Call| top.function == exit.function && top.frame > lowest_frame;
        stop(
            self.0
                .last()
                .filter(returns)
                .ok_or(Declined::Untouched)?
                .timer,
        )?;
        self.pop_after(|_| {});
        Ok(())
    }

    #[inline(always)]
    pub fn pop_after(&mut self, stop: impl FnOnce(&'static Timer)) {
        if let Some(call) = self.0.last() {
            stop(call.timer);
        }
        compiler_fence(SeqCst);
        self.0.pop();
    }

    /// Ends the call that returns, and all inside it. Its entry may not have been seen.
    pub fn exit(&mut self, session: &mut Session, exit: Exit) {
        let mut found: Option<(usize, usize)> = None;
        for (index, call) in self.0.iter().enumerate().rev() {
            if (call.function, call.returns_to) != (exit.function, exit.returns_to) {
                continue;
            }
            // A frame's size is an estimate if the function aligns it, or has no unwind table.
            let distance = call.frame.abs_diff(exit.stack);
            if !exit.is_tail_call || found.is_none_or(|(_, least)| distance < least) {
                found = Some((index, distance));
            }
            if call.frame > exit.stack {
                break;
            }
        }
        if let Some((index, _)) = found {
            self.abandon(session, self.0.len() - index - 1);
            self.pop_after(|timer| stop_if_running(session, timer));
        }
    }

    /// Stops the innermost calls, and without a message the timers that were started in them.
    pub fn abandon(&mut self, session: &mut Session, count: usize) {
        for _ in 0..count {
            self.pop_after(|timer| {
                while session.is_running(timer)
                    && session.innermost().is_some_and(|top| !top.is(timer))
                {
                    session.stop_innermost();
                }
                stop_if_running(session, timer);
            });
        }
    }
}

/// The program may have stopped it already, with a timer outside it or with all timers.
fn stop_if_running(session: &mut Session, timer: &'static Timer) {
    if session.is_running(timer) {
        session.stop(timer);
    }
}
