//! What one thread keeps for OpenMP. Only that thread writes it.

use std::cell::RefCell;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::level::Level;
use crate::measure::threads::{self, Seat};
use crate::measure::{Node, Owner, Recorder, Timer};
use crate::settings;
use crate::sources::sampling;
use crate::sys::cell::{Counter, Link};
use crate::sys::{guard, pages};

const NO_NUMBER: u64 = u64::MAX;

/// It shares no cache line with another thread's.
#[repr(align(128))]
pub struct Member {
    /// Of the regions that it opens: the outermost, and the innermost that is open now.
    pub(super) first_level: Link<Level>,
    pub(super) open_level: Link<Level>,
    /// Of the region that it helps with: the timers of its part and of the wait after it.
    pub(super) work: Link<Timer>,
    pub(super) closing: Link<Timer>,
    pub(super) row: Link<Node>,
    pub(super) is_waiting: Counter,
    number: Counter,
    /// For a runtime that does not say what ends.
    pub open: RefCell<Vec<Open>>,
}

/// A task or a wait that is running.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Open {
    pub timer: Option<&'static Timer>,
    /// The runtime's record of the task, and of the one that it has displaced. Zeros for a wait.
    pub tasks: [usize; 2],
}

impl Member {
    /// The calling thread's, which has this number in its team. `None` if OpenMP is not measured.
    #[inline(always)]
    pub fn own(number: u32) -> Option<(Owner, &'static Self)> {
        Self::known().or_else(|| Self::new(number))
    }

    #[inline(always)]
    pub fn known() -> Option<(Owner, &'static Self)> {
        threads::current().and_then(|owner| Some((owner, Self::of(owner.recorder())?)))
    }

    #[inline(always)]
    fn of(recorder: &Recorder) -> Option<&'static Self> {
        // SAFETY: only `new` sets it, and a member is never freed.
        unsafe { recorder.openmp.load(Acquire).cast::<Self>().as_ref() }
    }

    #[cold]
    #[inline(never)]
    fn new(number: u32) -> Option<(Owner, &'static Self)> {
        guard::probe(|| settings::get().track_openmp).then_some(())?;
        let since = sampling::own_start();
        let owner = guard::probe(|| threads::current_or_seated(Seat { number, since }))?;
        let new = || {
            pages::has_room().then_some(())?;
            let member: &Self = Box::leak(Box::new(Self {
                first_level: Link::none(),
                open_level: Link::none(),
                work: Link::none(),
                closing: Link::none(),
                row: Link::none(),
                is_waiting: Counter::new(0),
                number: Counter::new(NO_NUMBER),
                open: RefCell::default(),
            }));
            (owner.recorder().openmp).store(ptr::from_ref(member).cast_mut().cast(), Release);
            Some(member)
        };
        Some((
            owner,
            Self::of(owner.recorder()).or_else(|| guard::call(new))?,
        ))
    }

    #[inline(always)]
    pub(super) fn note_number(&self, number: u32) {
        if self.number.get() == NO_NUMBER {
            self.number.set(number.into());
        }
    }

    /// The timer for the work of the innermost region that it is in, which stands for that region.
    #[inline(always)]
    pub fn region(&self) -> Option<&'static Timer> {
        (self.open_level.get()).map_or(self.work.get(), Level::work)
    }
}

/// The thread's number in the first team that it was part of.
pub fn thread_number(recorder: &Recorder) -> Option<u64> {
    Some(Member::of(recorder)?.number.get()).filter(|&number| number != NO_NUMBER)
}
