//! The instrumented functions that a thread is in, and where their machine frames are.
//!
//! A `longjmp`, or an exception in code from Clang, leaves functions without calling their exit
//! hooks. The next hook finds that their frames are gone, and stops their timers.

use std::cell::UnsafeCell;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, compiler_fence};

use crate::measure::probe::{self, Declined};
use crate::measure::{Owner, Timer};
use crate::settings::DEEPEST_STACK;
use crate::sys::heap;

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

#[derive(Default)]
pub(super) struct CallStack {
    busy: AtomicBool,
    calls: UnsafeCell<Vec<Call>>,
}

/// The thread's calls, held by one hook. A hook that interrupts it gets nothing.
pub struct Calls {
    owner: Owner,
    busy: &'static AtomicBool,
    calls: &'static mut Vec<Call>,
}

impl Calls {
    #[cold]
    pub fn of_or_new(owner: Owner) -> Option<Self> {
        let state = &owner.recorder().functions;
        if state.load(Relaxed).is_null() {
            state.store(Box::into_raw(Box::<CallStack>::default()).cast(), Relaxed);
        }
        Self::of(owner)
    }

    #[inline(always)]
    pub fn of(owner: Owner) -> Option<Self> {
        // SAFETY: it is null or was stored above, and is never freed.
        let stack: &CallStack = unsafe {
            owner
                .recorder()
                .functions
                .load(Relaxed)
                .cast::<CallStack>()
                .as_ref()
        }?;
        if stack.busy.load(Relaxed) {
            return None;
        }
        stack.busy.store(true, Relaxed);
        compiler_fence(SeqCst);
        Some(Self {
            owner,
            busy: &stack.busy,
            // SAFETY: only the owner's thread comes here, and `busy` lets it in once at a time.
            calls: unsafe { &mut *stack.calls.get() },
        })
    }
}

impl Drop for Calls {
    #[inline(always)]
    fn drop(&mut self) {
        compiler_fence(SeqCst);
        self.busy.store(false, Relaxed);
    }
}

impl Calls {
    /// Starts the call, unless there is no room for it or an earlier one may be gone.
    /// `is_outermost` says that it is the function that its frame was made for.
    #[inline(always)]
    pub fn try_enter(self, call: Call, is_outermost: impl FnOnce() -> bool) -> Option<()> {
        let is_plain =
            self.calls.last()?.frame > call.frame || (!is_outermost() && self.hosts(&call));
        (is_plain && self.calls.len() < self.calls.capacity()).then(|| self.push(call))
    }

    /// Whether the innermost calls are those that this one was inlined into.
    #[inline(always)]
    fn hosts(&self, new: &Call) -> bool {
        let mut same_frame = self
            .calls
            .iter()
            .rev()
            .take_while(|call| call.frame <= new.frame);
        same_frame.all(|call| {
            call.frame == new.frame && call.returns_to == new.returns_to && call.site != new.site
        })
    }

    /// Past the limit, the timers' own stack has told the user.
    #[inline]
    pub fn enter(self, call: Call) {
        if self.calls.len() == self.calls.capacity() {
            heap::require_room();
        }
        if self.calls.len() <= 2 * DEEPEST_STACK {
            self.push(call);
        }
    }

    /// Lets go before the probe, which guards itself and can then be jumped to.
    #[inline(always)]
    fn push(self, call: Call) {
        let (owner, timer) = (self.owner, call.timer);
        self.calls.push(call);
        drop(self);
        if owner.try_start::<false>(timer, timer.runs()).is_none() {
            probe::start_again(timer);
        }
    }

    /// How many calls are gone, seeing that `new` has begun. `stack` is its stack pointer.
    #[inline]
    pub fn gone_before(&self, new: &Call, stack: usize, is_outermost: bool) -> usize {
        let callers = self.calls.iter().rposition(|call| call.frame > new.frame);
        let others = &self.calls[callers.map_or(0, |index| index + 1)..];
        if is_outermost && (others.first()).is_some_and(|call| call.function != new.function) {
            return others.len();
        }
        let shares_frame = |call: &&Call| {
            call.returns_to == new.returns_to && call.frame > stack && call.site != new.site
        };
        others.len() - others.iter().take_while(shares_frame).count()
    }

    /// Ends the innermost call, if it is the one that returns.
    #[inline(always)]
    pub fn try_exit(self, exit: Exit) -> Option<()> {
        let (owner, top) = (self.owner, *self.calls.last()?);
        let lowest_frame = exit.stack - usize::from(exit.is_tail_call);
        (top.function == exit.function && top.frame > lowest_frame).then_some(())?;
        self.calls.pop();
        drop(self);
        match owner.try_stop::<false>(top.timer) {
            Ok(()) => {}
            Err(Declined::At(now)) => probe::stop_innermost_at(now),
            Err(Declined::Untouched) => {
                probe::stop_traced_or(top.timer, move || stop_in_full(top.timer))
            }
        }
        Some(())
    }

    /// Ends the call that returns, and all inside it. Its entry may not have been seen.
    pub fn exit(&mut self, exit: Exit) {
        let mut found: Option<(usize, usize)> = None;
        for (index, call) in self.calls.iter().enumerate().rev() {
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
            self.abandon(self.calls.len() - index - 1);
            (self.calls.pop()).inspect(|call| stop_in_full(call.timer));
        }
    }

    /// Stops the innermost calls, and without a message the timers that were started in them.
    pub fn abandon(&mut self, count: usize) {
        let kept = self.calls.len() - count;
        for call in self.calls.drain(kept..).rev() {
            probe::with_session(|session| {
                if session.is_running(call.timer) {
                    while session.innermost().is_some_and(|top| !top.is(call.timer)) {
                        session.stop_innermost();
                    }
                    session.stop(call.timer);
                }
            });
        }
    }
}

/// The program may have stopped it already, with a timer outside it or with all timers.
#[cold]
#[inline(never)]
extern "C" fn stop_in_full(timer: &'static Timer) {
    probe::with_session(|session| {
        if session.is_running(timer) {
            session.stop(timer);
        }
    });
}
