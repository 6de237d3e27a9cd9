//! A thread's call graph.
//!
//! A node is a row that may be written: a timer with its phase, or with the last frames of its call
//! path. An edge counts the calls from one node to another, and their time, and that is all a stop
//! updates. A row's calls and time are what flows into it; its child calls and its children's time
//! are what flows out. So the exclusive times always add up to the root's.

use super::accounts::Accounts;
use super::slot::Slot;
use super::throttle::Untimed;
use crate::measure::arena::Arena;
use crate::measure::table::{Chained, Table};
use crate::measure::{Path, Timer};
use crate::sys::cell::{Counter, Key, Link, Listed};

pub struct Node {
    pub slot: &'static Slot,
    /// The phase, or the frames before this one.
    pub prefix: &'static Path,
    pub children: Table<Edge>,
    /// Its row's place among the thread's rows, and its timer's among the thread's timers. A timer
    /// started both plainly and as a phase has two nodes for one row, since their children differ.
    pub index: u32,
    pub timer_index: u32,
}

impl Node {
    pub fn timer(&self) -> &'static Timer {
        self.slot.timer
    }

    /// The edge for a plain, outermost call of the timer, if there has been one since any purge.
    #[inline(always)]
    pub fn edge_to(&self, timer: &Timer) -> Option<&'static Edge> {
        self.children
            .find(timer.hash, |edge| edge.timer.matches(timer))
    }
}

/// Which inclusive times a call adds to: only the outermost call of a recursion counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nesting {
    /// Its timer's and its row's.
    Outermost,
    /// Its row's. The timer is running already, but in another row.
    InTimer,
    /// Neither.
    InRow,
}

pub struct Edge {
    /// Hidden from a purge until the next call, which thus takes the general path.
    pub timer: Key<Timer>,
    pub to: &'static Node,
    /// Finished calls, and their ticks.
    pub calls: Counter,
    pub ticks: Counter,
    pub next_in_bucket: Link<Edge>,
    pub extra: Link<Extra>,
    pub previous: Link<Edge>,
    /// The calling node's index; `NO_CALLER` for the root.
    pub from: u32,
    pub nesting: Nesting,
    /// Whether the timers that these calls make are charged to them as their phase.
    pub opens_phase: bool,
}

/// What few edges need.
#[derive(Default)]
pub struct Extra {
    /// The next edge from the same node for the same timer, started recursively or as a phase.
    pub variant: Link<Edge>,
    /// For `InTimer`: the address of the frame at which such a call last began in this row.
    pub row_place: Link<Counter>,
    /// The stack that a context event last found such a call at the top of.
    pub context: Link<Path>,
    pub untimed_calls: Untimed,
    pub accounts: Accounts,
}

impl Edge {
    pub const NO_CALLER: u32 = u32::MAX;

    #[inline]
    pub fn extra(&self, arena: Arena) -> &'static Extra {
        self.extra.get().unwrap_or_else(|| {
            let extra = arena.put(Extra::default());
            self.extra.set(Some(extra));
            extra
        })
    }

    #[inline]
    pub fn variant(&'static self, phase: bool, nesting: Nesting) -> Option<&'static Self> {
        std::iter::successors(Some(self), |edge| edge.extra.get()?.variant.get())
            .find(|edge| edge.nesting == nesting && edge.opens_phase == phase)
    }

    #[inline]
    pub fn row_place(&self) -> Option<&'static Counter> {
        self.extra.get()?.row_place.get()
    }

    pub fn forget(&self) {
        self.calls.set(0);
        self.ticks.set(0);
        self.to.slot.forget();
        if let Some(extra) = self.extra.get() {
            extra.untimed_calls.forget();
            extra.accounts.forget();
        }
    }
}

impl Chained for Edge {
    fn hash(&self) -> u32 {
        self.timer.get().hash
    }

    #[inline(always)]
    fn next_in_bucket(&self) -> &Link<Self> {
        &self.next_in_bucket
    }
}

impl Listed for Edge {
    fn previous(&self) -> &Link<Self> {
        &self.previous
    }
}
