//! A thread that helps another with a parallel region.
//!
//! Having done its part, it waits in the OpenMP library, and none of our code runs on it when the
//! region ends. So its timer for that wait stays open, and is taken to have stopped at the moment
//! that the region's opener has noted.

use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, fence};

use super::Recorder;
use crate::sys::cell::{Counter, Link};

/// The ends of so many regions are kept.
const TURNS: usize = 256;

/// What helpers see of the regions that one thread opens at one depth, one turn after another.
pub struct Lead {
    pub opener: &'static Recorder,
    /// The return address, stack pointer and frame pointer of the call that opened it, or zeros.
    pub caller: [Counter; 3],
    /// The region that the opener is helping with itself.
    pub outer: Link<Lead>,
    has_had_help: AtomicBool,
    ends: [Counter; TURNS],
}

impl Lead {
    pub fn of(opener: &'static Recorder) -> Self {
        Self {
            opener,
            caller: [const { Counter::new(0) }; 3],
            outer: Link::none(),
            has_had_help: AtomicBool::new(false),
            ends: [const { Counter::new(0) }; TURNS],
        }
    }

    /// `threads` are asked for now and then: a helper that has not come back is given its end,
    /// before that is overwritten.
    #[inline]
    pub fn end<T: Iterator<Item = &'static Recorder>>(
        &self,
        turn: u64,
        now: u64,
        threads: impl FnOnce() -> T,
    ) {
        self.ends[turn as usize % TURNS].set(now);
        if turn.is_multiple_of(TURNS as u64 / 2) && self.has_had_help.load(Relaxed) {
            for help in threads().map(|thread| &thread.help) {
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
    lead: Link<Lead>,
    turn: Counter,
    began: Counter,
    /// How many timers are running while it waits for the end, or zero.
    waits_at: Counter,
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

impl Recorder {
    /// The innermost timer is for the wait at the region's end.
    #[inline]
    pub fn begin_last_wait(&self) {
        self.help.waits_at.set(self.stack.running().len() as u64);
    }

    #[inline]
    fn is_in_last_wait(&self) -> bool {
        let depth = self.help.waits_at.get();
        depth != 0 && depth == self.stack.running().len() as u64
    }

    /// When the innermost timer has stopped, if that is still to be recorded.
    pub fn end_of_last_wait(&self) -> Option<u64> {
        self.is_in_last_wait().then(|| self.help.regions_end())?
    }

    /// The region whose work or tasks it is doing. The opener cannot leave that meanwhile.
    #[inline]
    pub fn works_for(&self) -> Option<&'static Lead> {
        let lead = self.help.lead.get()?;
        (self.help.waits_at.get() == 0
            || !self.is_in_last_wait() && self.help.regions_end().is_none())
        .then_some(lead)
    }
}
