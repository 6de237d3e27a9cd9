//! A thread's call graph.
//!
//! A node is a row that may be written: a timer with its phase, or with the last frames of its call
//! path. An edge counts the calls from one node to another, and their time, and that is all a stop
//! updates. A row's calls and time are what flows into it; its child calls and its children's time
//! are what flows out. So the exclusive times always add up to the root's.

use super::accounts::Accounts;
use super::throttle::{Untimed, Watch};
use crate::measure::arena::Arena;
use crate::measure::table::{Chained, Table};
use crate::measure::values::Durations;
use crate::measure::{Path, Timer};
use crate::sys::cell::{Counter, Link, Listed, Tagged};

/// What a thread keeps for a timer, wherever it is called from.
pub struct Slot {
    pub timer: &'static Timer,
    /// The edge of its outermost running call, tagged with `WATCHED` or `THROTTLED`. When the word
    /// is zero, as it mostly is, a start has nothing special to do.
    pub state: Tagged<Edge>,
    pub durations: Durations,
    pub watch: Watch,
}

impl Slot {
    /// It may become throttled.
    pub const WATCHED: usize = 1;
    pub const THROTTLED: usize = 2;

    /// Notes that a call along the edge has stopped. Recursive calls have edges of their own.
    #[inline(always)]
    pub fn leave(&self, edge: &Edge) {
        let tags = self.state.tags_if(edge);
        if tags <= Self::THROTTLED {
            self.state.set(None, tags);
        }
    }
}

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

    pub fn prefix(&self) -> &'static Path {
        self.prefix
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
    pub timer: &'static Timer,
    pub slot: &'static Slot,
    pub to: &'static Node,
    /// Finished calls, and their ticks.
    pub calls: Counter,
    pub ticks: Counter,
    pub next_in_bucket: Link<Edge>,
    pub extra: Link<Extra>,
    /// The stack that a context event last found such a call at the top of.
    pub context: Link<Path>,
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
    /// For a recursive call: how many such calls are running in its row.
    pub nested_in_row: Link<Counter>,
    pub untimed_calls: Untimed,
    pub accounts: Accounts,
}

impl Edge {
    pub const NO_CALLER: u32 = u32::MAX;

    #[inline]
    pub fn extra(&self, arena: Arena) -> &'static Extra {
        self.extra.get().unwrap_or_else(|| {
            let extra = &*arena.alloc(Extra::default());
            self.extra.set(Some(extra));
            extra
        })
    }

    #[inline]
    pub fn variant(&'static self, phase: bool, nesting: Nesting) -> Option<&'static Self> {
        std::iter::successors(Some(self), |edge| edge.extra.get()?.variant.get())
            .find(|edge| edge.nesting == nesting && edge.opens_phase == phase)
    }

    /// This plain edge's variant for a call that is recursive within its row, if the call starting
    /// now is one and there has been one before.
    #[inline(always)]
    pub fn known_recursion(&'static self, outermost: &Self) -> Option<&'static Self> {
        let row_is_running = outermost.to.index == self.to.index
            || self
                .variant(false, Nesting::InTimer)?
                .nested_in_row()?
                .get()
                > 0;
        self.variant(false, Nesting::InRow)
            .filter(|_| row_is_running)
    }

    #[inline]
    pub fn nested_in_row(&self) -> Option<&'static Counter> {
        self.extra.get()?.nested_in_row.get()
    }
}

impl Chained for Edge {
    fn hash(&self) -> u32 {
        self.timer.hash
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

/// The edge for a plain, outermost call of the timer from the node, if there has been one.
#[inline(always)]
pub fn known_edge(from: &Node, timer: &Timer) -> Option<&'static Edge> {
    from.children.find(timer.hash, |edge| edge.timer.is(timer))
}
