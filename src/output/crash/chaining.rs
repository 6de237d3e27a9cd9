//! What a program's handler means when it passes a signal on to ours, having found ours in the
//! default action's place. That happens only where the preload library does not hide ours.
//!
//! Had it found the default action, one kind of handler would have put that back and raised the
//! signal again, and another would have done nothing, so that the program can wind down. Both call
//! us in the same way, but only the first has the code for it. In doubt the program goes on.

use std::ops::ControlFlow;

use crate::symbols::{callees, unwind};
use crate::sys::signal;
use crate::sys::stack::Stack;

macro_rules! functions {
    ($($name:ident)*) => {
        [$((stringify!($name), libc::$name as *const () as usize)),*]
    };
}

/// `theirs` is the handler that is installed, and `ours` the one that has been called. With other
/// handlers between them, it is our caller that found ours.
pub fn would_end_process(theirs: usize, ours: usize) -> bool {
    let (resets, raises) = (signal::setters(), functions!(raise kill pthread_kill));
    let has_calls = |handler, of: &[_]| callees::include_any(handler, of) == Some(true);
    let reraises = |handler| has_calls(handler, &resets) && has_calls(handler, &raises);
    let look = || reraises(theirs) || caller_of(ours).is_some_and(reraises);
    (Stack::for_work().and_then(|mut stack| stack.run(look))) == Some(true)
}

fn caller_of(function: usize) -> Option<usize> {
    let (mut is_next, mut caller) = (false, None);
    unwind::walk(|frame| {
        if is_next {
            caller = Some(frame.code);
            return ControlFlow::Break(());
        }
        is_next = frame.code == function;
        ControlFlow::Continue(())
    });
    caller
}
