//! Functions that are left without a return: by `longjmp`, an exception or a change of stack.
//!
//! Code that the wrappers have linked says so as it happens. Otherwise the next hook finds out.

use std::ops::Range;

use super::calls::Calls;
use super::switching::Destination;
use crate::measure::{Session, threads};
use crate::sys::guard;

/// The thread is about to go on with this stack pointer, or just has. A coroutine's `stack` may be
/// known.
pub fn go_on_at(stack_pointer: usize, stack: Option<Range<usize>>) {
    // A jump out of a probe is left for the next one to find.
    if threads::current().is_none_or(|owner| owner.recorder().is_in_probe()) {
        return;
    }
    with_calls(|session, calls| {
        let is_known =
            calls.encloses(stack_pointer + 1) && calls.stacks.is_settled_at(stack_pointer);
        if stack.is_some() || !is_known {
            let to = Destination {
                stack_pointer,
                stack,
            };
            guard::call(|| calls.unwind_to(session, to));
        }
    });
}

/// `None` if the thread is in another probe, or has made none.
pub fn with_calls(work: impl FnOnce(&mut Session, &mut Calls)) -> Option<()> {
    let with_session = |session: &mut Session| {
        // SAFETY: the session holds the recorder.
        if let Some(calls) = unsafe { Calls::of(session.recorder()) } {
            work(session, calls);
        }
    };
    guard::probe(|| threads::current()?.with_session(with_session))
}

impl Calls {
    /// Goes to the destination's stack, and ends the calls whose frames are gone there.
    pub fn unwind_to(&mut self, session: &mut Session, to: Destination) {
        let top = to.stack_pointer;
        let stack = self.move_to(session, to);
        // A frame that has been passed on counts as one higher.
        self.abandon_while(session, |_, call| {
            (stack.start..=top).contains(&(call.frame & !1))
        });
    }
}
