//! The program's call that a thread is in. MPI's own calls, and a callback's, are a part of it.

use std::cell::Cell;
use std::ops::ControlFlow::{Break, Continue};

use tau::facade::call_sites::{CallSite, Waiting};
use tau::facade::measure::{self, Timer};
use tau::facade::status::{self, peek};
use tau::facade::{guard, unwind};

use super::Arguments;

/// A wrapped function.
pub trait Called: Sync {
    fn name(&self) -> &'static str;
    /// Without its parentheses.
    fn bare_name(&self) -> &'static str;
    /// Whether its counts have 64 bits.
    fn is_large(&self) -> bool;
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

struct Place {
    call: Cell<Option<Current>>,
    /// Whether the runtime has been told where that is.
    is_known: Cell<bool>,
}

thread_local! {
    static CURRENT: Place = const {
        Place {
            call: Cell::new(None),
            is_known: Cell::new(false),
        }
    };
}

/// The calling thread's.
#[derive(Clone, Copy)]
pub struct Slot<'a>(&'a Place);

/// Marks the thread as inside MPI until it is dropped.
pub struct Inside<'a>(Slot<'a>);

impl Drop for Inside<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.0.call.set(None);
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
        self.0.call.get()
    }

    #[inline(always)]
    pub fn enter(self, function: &'static dyn Called, arguments: Arguments) -> Inside<'a> {
        self.0.call.set(Some(Current {
            function,
            arguments,
        }));
        Inside(self)
    }

    /// Lets a status look at this thread's calls. Call it before one that is timed.
    #[inline(always)]
    pub fn make_known(self) {
        #[cold]
        #[inline(never)]
        fn tell(place: &Place) {
            place.is_known.set(true);
            guard::probe(|| status::note_thread(place.call.as_ptr().cast()));
        }

        if !self.0.is_known.get() {
            tell(self.0);
        }
    }

    /// Another thread's call.
    ///
    /// # Safety
    /// The address is from `make_known`, and `is_unchanged` says so only if that thread has been in
    /// one timed call since before this began.
    pub unsafe fn seen_from_outside(
        address: usize,
        is_unchanged: &dyn Fn() -> bool,
    ) -> Option<Current> {
        let copy = peek::value::<Option<Current>>(address)?;
        // SAFETY: it is written only as a call begins and ends.
        is_unchanged().then(|| unsafe { copy.assume_init() })?
    }

    /// The call, if it is still running around the one that has `new` arguments. One that was left is
    /// ended now.
    pub fn running(self, new: Option<Arguments>) -> Option<Current> {
        let call = self.0.call.get()?;
        let frame = call.arguments.address();
        if new.is_none_or(|new| new.address() < frame)
            && guard::call_openly(|| may_be_a_caller(frame, call.function.entry_point()))
        {
            return Some(call);
        }
        self.0.call.set(None);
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
