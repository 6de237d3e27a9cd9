//! A thread that helps another with a parallel region.
//!
//! Having done its part, it waits in the OpenMP library, and none of our code runs on it when the
//! region ends. So its timer for that wait stays open, and is taken to have stopped at the moment
//! that the region's opener has noted.

use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, fence};

use crate::sys::cell::{Counter, Link};

/// The ends of so many regions are kept.
const TURNS: usize = 256;

/// What helpers see of the regions that one thread opens at one depth, one turn after another.
pub struct Lead {
    /// What the sampler keeps for the opener.
    pub samples: &'static AtomicPtr<()>,
    /// The return address, stack pointer and frame pointer of the call that opened it, or zeros.
    pub caller: [Counter; 3],
    /// The region that the opener is helping with itself.
    pub outer: Link<Lead>,
    has_had_help: AtomicBool,
    ends: [Counter; TURNS],
}

impl Lead {
    pub fn of(samples: &'static AtomicPtr<()>) -> Self {
        Self {
            samples,
            caller: [const { Counter::new(0) }; 3],
            outer: Link::none(),
            has_had_help: AtomicBool::new(false),
            ends: [const { Counter::new(0) }; TURNS],
        }
    }

    /// `threads` are asked for now and then: a helper that has not come back is given its end,
    /// before that is overwritten.
    #[inline]
    pub fn end<T: Iterator<Item = &'static Help>>(
        &self,
        turn: u64,
        now: u64,
        threads: impl FnOnce() -> T,
    ) {
        self.ends[turn as usize % TURNS].set(now);
        if turn.is_multiple_of(TURNS as u64 / 2) && self.has_had_help.load(Relaxed) {
            for help in threads() {
                let its_turn = help.turn.get();
                if help.is_for(self)
                    && (1..=TURNS as u64 / 2).contains(&turn.wrapping_sub(its_turn))
                {
                    let end = self.ends[its_turn as usize % TURNS].get();
                    // It may have gone on to another region since, which began later.
                    help.given_end.fetch_max(end, Release);
                }
            }
            fence(Release);
        }
    }
}

/// The region that a thread helps with, or last did.
pub struct Help {
    pub(super) lead: Link<Lead>,
    turn: Counter,
    began: Counter,
    /// How many timers are running while it waits for the end, or zero.
    pub(super) waits_at: Counter,
    given_end: AtomicU64,
}

impl Help {
    pub const fn none() -> Self {
        Self {
            lead: Link::none(),
            turn: Counter::new(0),
            began: Counter::new(0),
            waits_at: Counter::new(0),
            given_end: AtomicU64::new(0),
        }
    }

    #[inline]
    pub fn is_for(&self, lead: &Lead) -> bool {
        self.lead.get().is_some_and(|own| ptr::eq(own, lead))
    }

    #[inline]
    pub fn turn(&self) -> u64 {
        self.turn.get()
    }

    #[inline]
    pub fn begin(&self, lead: &'static Lead, turn: u64, now: u64) {
        if !lead.has_had_help.load(Relaxed) {
            lead.has_had_help.store(true, Relaxed);
        }
        self.began.set(now);
        self.turn.set(turn);
        self.lead.set(Some(lead));
    }

    #[inline]
    pub fn end(&self) {
        self.lead.set(None);
        self.waits_at.set(0);
    }

    /// When the region ended, if it has.
    #[inline]
    pub fn regions_end(&self) -> Option<u64> {
        let noted = self.lead.get()?.ends[self.turn.get() as usize % TURNS].get();
        fence(Acquire);
        let ends = [self.given_end.load(Acquire), noted];
        ends.into_iter().find(|&end| end > self.began.get())
    }
}
