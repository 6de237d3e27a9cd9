//! The record of an open region.

use std::ptr;

use tau_preload_table::openmp::Team;

use crate::measure::{Lead, Node, Owner, Timer};
use crate::sys::cell::{Counter, Link};
use crate::sys::{guard, pages};

/// The region that a thread has open at one depth. What a helper reads of it, and what changes from
/// one region to the next, is in the first cache line.
#[repr(C, align(128))]
pub struct Level {
    team: Team,
    pub(super) work: Link<Timer>,
    pub(super) closing: Link<Timer>,
    pub(super) turn: Counter,
    /// Of the turn before.
    pub(super) last_end: Counter,
    /// With call paths, the opener's row for the region.
    pub(super) row: Link<Node>,
    pub(super) lead: Lead,
    pub(super) own: Own,
}

/// What only the opener uses.
#[repr(align(128))]
pub(super) struct Own {
    pub(super) whole: Link<Timer>,
    /// The timer for its work or for its wait, whichever is running.
    pub(super) running: Link<Timer>,
    pub(super) caller: Counter,
    pub(super) outer: Option<&'static Level>,
    pub(super) inner: Link<Level>,
}

impl Level {
    #[cold]
    pub(super) fn new(owner: Owner, outer: Option<&'static Self>) -> Option<&'static Self> {
        guard::call(|| {
            pages::has_room().then_some(())?;
            Some(&*Box::leak(Box::new(Self {
                team: Team::default(),
                work: Link::none(),
                closing: Link::none(),
                turn: Counter::new(0),
                last_end: Counter::new(0),
                row: Link::none(),
                lead: Lead::of(&owner.recorder().samples),
                own: Own {
                    whole: Link::none(),
                    running: Link::none(),
                    caller: Counter::new(0),
                    outer,
                    inner: Link::none(),
                },
            })))
        })
    }

    #[inline(always)]
    pub fn team(&'static self) -> &'static Team {
        // A reference to the field gives no right to the rest.
        _ = ptr::from_ref(self).expose_provenance();
        &self.team
    }

    /// # Safety
    /// It came from `team`.
    pub unsafe fn of(team: &'static Team) -> &'static Self {
        // SAFETY: it is the first field.
        unsafe { &*ptr::with_exposed_provenance(ptr::from_ref(team).addr()) }
    }

    #[inline(always)]
    pub(super) fn work(&self) -> Option<&'static Timer> {
        self.work.get()
    }

    /// Where the call that opened it returns to, and its stack pointer, which may be unknown.
    #[inline(always)]
    pub fn caller(&self) -> (usize, usize) {
        (
            self.own.caller.get() as usize,
            self.lead.caller[1].get() as usize,
        )
    }
}
