//! What a thread keeps for a timer, wherever it is called from.

use std::ptr;

use super::throttle::Watch;
use crate::measure::arena::Arena;
use crate::measure::values::Durations;
use crate::measure::{Spread, Timer};
use crate::sys::cell::{Counter, Ref};
use crate::sys::{guard, pages};

/// How a call is measured. It is kept in the low bits of addresses.
pub mod kind {
    pub const PLAIN: usize = 0;
    /// As plain, and counted towards throttling.
    pub const WATCHED: usize = 1;
    /// Its timer is throttled.
    pub const UNTIMED: usize = 2;
    /// Its group was off. The frame is only there to pair with its stop.
    pub const SKIPPED: usize = 3;
    /// Its stop takes the general path, and no later call reuses its frame as it is.
    pub const DETAILED: usize = 4;
    /// As `DETAILED`, for a call that was set aside and has been taken up again.
    pub const CONTINUED: usize = 5;
    pub const BITS: usize = 7;
}

pub struct Slot {
    pub timer: &'static Timer,
    /// The address of the frame at which its last outermost call began, and the `kind` of its
    /// calls. Only the stack can tell whether that call is still running, so a stop changes nothing
    /// here.
    pub place: Counter,
    history: Ref<History>,
    /// Until there is a history: the only call's ticks plus one, or zero, or `LOST`.
    first_call: Counter,
}

/// What a timer gets at its second call.
pub struct History {
    pub durations: Durations,
    pub watch: Watch,
}

/// It takes no duration and counts no call, and so sends probes to the general path.
pub static NO_HISTORY: History = History::new();

/// There was no memory for the history.
const LOST: u64 = u64::MAX;

impl History {
    const fn new() -> Self {
        Self {
            durations: Durations::new(),
            watch: Watch::due(),
        }
    }
}

impl Slot {
    #[cfg(target_arch = "x86_64")]
    pub const HISTORY_AT: usize = std::mem::offset_of!(Self, history);

    pub fn new(timer: &'static Timer, kind: usize) -> Self {
        Self {
            timer,
            place: Counter::new(kind as u64),
            history: Ref::new(&NO_HISTORY),
            first_call: Counter::new(0),
        }
    }

    #[inline(always)]
    pub fn kind(&self) -> usize {
        self.place.get() as usize & kind::BITS
    }

    pub fn set_kind(&self, new: usize) {
        self.place
            .set(self.place.get() ^ (self.kind() ^ new) as u64);
    }

    #[inline(always)]
    pub fn history(&self) -> &'static History {
        self.history.get()
    }

    pub fn own_history(&self) -> Option<&'static History> {
        Some(self.history()).filter(|history| !ptr::eq(*history, &NO_HISTORY))
    }

    #[inline]
    pub fn record(&self, arena: Arena, ticks: u64) {
        match (self.own_history(), self.first_call.get()) {
            (Some(history), _) => history.durations.record(arena, ticks),
            (None, 0) => self.first_call.set(ticks + 1),
            (None, first) if first == LOST || !pages::has_room() => self.first_call.set(LOST),
            (None, first) => guard::call(|| {
                let history = arena.put(History::new());
                history.durations.record(arena, first - 1);
                history.durations.record(arena, ticks);
                self.history.set(history);
            }),
        }
    }

    /// The durations of its finished calls, unless they are lost.
    pub fn spread(&self) -> Option<Spread> {
        let mut spread = self.history().durations.spread();
        match (self.own_history(), self.first_call.get()) {
            (Some(_), _) | (None, 0) => {}
            (None, LOST) => return None,
            (None, first) => spread.add(first - 1),
        }
        Some(spread)
    }

    pub fn forget(&self) {
        self.first_call.set(0);
        self.own_history()
            .inspect(|history| history.durations.forget());
    }
}
