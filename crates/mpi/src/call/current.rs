//! The program's call that a thread is in. MPI's own calls, and a callback's, are a part of it.

use std::cell::Cell;
use std::ops::ControlFlow::{Break, Continue};

use tau::facade::call_sites::{CallSite, Waiting};
use tau::facade::measure::{self, Timer};
use tau::facade::{guard, unwind};

use super::Arguments;

/// A wrapped function.
pub trait Called: Sync {
    fn name(&self) -> &'static str;
    fn timer(&self) -> Option<&'static Timer>;
    /// The code that has its calls' arguments in its frame.
    fn entry_point(&self) -> usize;
    /// # Safety
    /// `caller` is on this thread's stack, and waits for the function.
    unsafe fn site(&'static self, caller: Waiting) -> Option<&'static CallSite>;
}

#[derive(Clone, Copy)]
pub struct Current {
    pub function: &'static dyn Called,
    pub arguments: Arguments,
}

thread_local! {
    static CURRENT: Cell<Option<Current>> = const { Cell::new(None) };
}

/// The calling thread's.
#[derive(Clone, Copy)]
pub struct Slot<'a>(&'a Cell<Option<Current>>);

/// Marks the thread as inside MPI until it is dropped.
pub struct Inside<'a>(Slot<'a>);

impl Drop for Inside<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.0.set(None);
    }
}

impl<'a> Slot<'a> {
    #[inline(always)]
    pub fn own() -> Self {
        // SAFETY: it has no destructor and lasts as long as the thread, which a `Cell` cannot leave.
        Self(unsafe { &*CURRENT.with(std::ptr::from_ref) })
    }

    /// An error handler's `longjmp` may have left it.
    #[inline(always)]
    pub fn last_entered(self) -> Option<Current> {
        self.0.get()
    }

    #[inline(always)]
    pub fn enter(self, function: &'static dyn Called, arguments: Arguments) -> Inside<'a> {
        self.0.set(Some(Current {
            function,
            arguments,
        }));
        Inside(self)
    }

    /// The call, if it is still running around the one that has `new` arguments. One that was left is
    /// ended now.
    pub fn running(self, new: Option<Arguments>) -> Option<Current> {
        let call = self.0.get()?;
        let frame = call.arguments.address();
        if new.is_none_or(|new| new.address() < frame)
            && guard::call_openly(|| may_be_a_caller(frame, call.function.entry_point()))
        {
            return Some(call);
        }
        self.0.set(None);
        call.function
            .timer()
            .inspect(|timer| measure::abandon(timer));
        None
    }
}

/// In doubt it is: a callback may have no unwind tables.
fn may_be_a_caller(frame: usize, entry_point: usize) -> bool {
    let mut answer = true;
    unwind::walk(|it| {
        if it.stack < frame {
            return Continue(());
        }
        answer = it.stack == frame && it.code == entry_point;
        Break(())
    });
    answer
}
