//! A thread's call graph.
//!
//! A node is a row that may be written: a timer with its phase, or with the last frames of its call
//! path. An edge counts the calls from one node to another, and their time, and that is all a stop
//! updates. A row's calls and time are what flows into it; its child calls and its children's time
//! are what flows out. So the exclusive times always add up to the root's.

use std::hash::BuildHasher;
use std::ptr;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::durations::Durations;
use super::paths::{self, Path, Paths};
use super::table::{Chained, Table};
use super::throttle::{Sampling, Watch};
use super::{Arena, Rules, Timer};
use crate::sys::cell::{Counter, Link, List, Listed, Tagged};
use crate::sys::heap;

/// What a thread keeps for a timer, wherever it is called from.
pub(super) struct Slot {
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
    pub(super) slot: &'static Slot,
    /// The phase, or the frames before this one.
    prefix: &'static Path,
    pub(super) children: Table<Edge>,
    /// The node's place among the thread's nodes, and its timer's among the thread's timers.
    pub(super) index: u32,
    pub(super) timer_index: u32,
    /// Whether the timers that it calls are charged to it as their phase.
    opens_phase: bool,
}

impl Node {
    pub fn timer(&self) -> &'static Timer {
        self.slot.timer
    }

    pub fn prefix(&self) -> &'static Path {
        self.prefix
    }

    /// The same for two nodes if they are written as one row.
    pub(super) fn row(&self) -> (usize, usize) {
        paths::key(self.prefix, self.timer())
    }
}

/// Which inclusive times a call adds to: only the outermost call of a recursion counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Nesting {
    /// Its timer's and its row's.
    Outermost,
    /// Its row's. The timer is running already, but in another row.
    InTimer,
    /// Neither.
    InRow,
}

pub(super) struct Edge {
    pub timer: &'static Timer,
    pub slot: &'static Slot,
    pub to: &'static Node,
    /// Finished calls, and their ticks.
    pub calls: Counter,
    pub ticks: Counter,
    next_in_bucket: Link<Edge>,
    pub extra: Link<Extra>,
    previous: Link<Edge>,
    /// The calling node's index; `NO_CALLER` for the root.
    pub from: u32,
    pub nesting: Nesting,
}

/// What few edges need.
#[derive(Default)]
pub(super) struct Extra {
    /// The next edge from the same node for the same timer, started recursively or as a phase.
    variant: Link<Edge>,
    /// For a recursive call: how many such calls are running in its row.
    nested_in_row: Link<Counter>,
    pub sampling: Sampling,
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
    fn variant(&'static self, phase: bool, nesting: Nesting) -> Option<&'static Self> {
        std::iter::successors(Some(self), |edge| edge.extra.get()?.variant.get())
            .find(|edge| edge.nesting == nesting && edge.to.opens_phase == phase)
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
pub(super) fn known_edge(from: &Node, timer: &Timer) -> Option<&'static Edge> {
    from.children.find(timer.hash, |edge| edge.timer.is(timer))
}

impl Edge {
    /// This plain edge's variant for a call that is recursive within its row, if the call starting
    /// now is one and there has been one before.
    #[inline(always)]
    pub fn known_recursion(&'static self, outermost: &Self) -> Option<&'static Self> {
        let row_is_running = ptr::eq(outermost.to.prefix, self.to.prefix)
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

/// Makes nodes and edges. Only the recorder's own thread uses it.
pub(super) struct Builder {
    arena: Arena,
    rules: Rules,
    edges: &'static List<Edge>,
    pub paths: Paths,
    /// Each timer's first node, and apart from them the others: most timers have only one.
    first_nodes: HashTable<&'static Node>,
    later_nodes: FxHashMap<((usize, usize), bool), &'static Node>,
    nested_in_rows: FxHashMap<(usize, usize), &'static Counter>,
}

impl Builder {
    pub fn new(arena: Arena, rules: Rules, edges: &'static List<Edge>) -> Self {
        Self {
            arena,
            rules,
            edges,
            paths: Paths::new(arena),
            first_nodes: HashTable::new(),
            later_nodes: FxHashMap::default(),
            nested_in_rows: FxHashMap::default(),
        }
    }

    pub fn root_edge(&mut self, root: &'static Timer) -> &'static Edge {
        let node = self.node(self.paths.empty, root, true);
        self.add_edge(Edge::NO_CALLER, node, Nesting::Outermost)
    }

    /// The edge for a call of the timer that starts now.
    #[inline]
    pub fn edge(
        &mut self,
        from: &'static Node,
        timer: &'static Timer,
        phase: bool,
    ) -> &'static Edge {
        let plain = known_edge(from, timer).unwrap_or_else(|| self.add_plain_edge(from, timer));
        let Some(outermost) = plain.slot.state.get().0 else {
            return match phase {
                false => plain,
                true => self.variant(plain, phase, Nesting::Outermost),
            };
        };
        if !ptr::eq(outermost.to.prefix, plain.to.prefix) {
            let first_in_row = self.variant(plain, phase, Nesting::InTimer);
            if first_in_row
                .nested_in_row()
                .is_none_or(|running| running.get() == 0)
            {
                return first_in_row;
            }
        }
        self.variant(plain, phase, Nesting::InRow)
    }

    #[inline]
    fn variant(&mut self, plain: &'static Edge, phase: bool, nesting: Nesting) -> &'static Edge {
        (plain.variant(phase, nesting)).unwrap_or_else(|| self.add_variant(plain, phase, nesting))
    }

    #[cold]
    fn add_variant(
        &mut self,
        plain: &'static Edge,
        phase: bool,
        nesting: Nesting,
    ) -> &'static Edge {
        heap::require_room();
        let to = self.node(plain.to.prefix, plain.timer, phase);
        let edge = self.add_edge(plain.from, to, nesting);
        let (extra, head) = (edge.extra(self.arena), plain.extra(self.arena));
        if nesting == Nesting::InTimer {
            let counter = self.nested_in_rows.entry(to.row());
            let counter = counter.or_insert_with(|| self.arena.alloc(Counter::new(0)));
            extra.nested_in_row.set(Some(counter));
        }
        extra.variant.set(head.variant.get());
        head.variant.set(Some(edge));
        edge
    }

    #[cold]
    fn add_plain_edge(&mut self, from: &'static Node, timer: &'static Timer) -> &'static Edge {
        heap::require_room();
        let prefix = match self.rules.call_path_depth {
            Some(depth) => (self.paths).slide(from.prefix, from.timer(), depth.saturating_sub(1)),
            None if from.opens_phase => self.paths.of([from.timer()]),
            None => from.prefix,
        };
        let to = self.node(prefix, timer, false);
        let edge = self.add_edge(from.index, to, Nesting::Outermost);
        from.children.insert(self.arena, edge);
        edge
    }

    fn add_edge(&mut self, from: u32, to: &'static Node, nesting: Nesting) -> &'static Edge {
        let edge = &*self.arena.alloc(Edge {
            timer: to.timer(),
            slot: to.slot,
            to,
            calls: Counter::new(0),
            ticks: Counter::new(0),
            next_in_bucket: Link::none(),
            extra: Link::none(),
            previous: Link::none(),
            from,
            nesting,
        });
        self.edges.push(edge);
        edge
    }

    fn node(&mut self, prefix: &'static Path, timer: &'static Timer, phase: bool) -> &'static Node {
        let hash_of = |timer: &Timer| FxBuildHasher.hash_one(timer.hash);
        let first = (self
            .first_nodes
            .find(hash_of(timer), |n| n.timer().is(timer)))
        .copied();
        let key = (paths::key(prefix, timer), phase);
        let known = first.filter(|node| (node.row(), node.opens_phase) == key);
        if let Some(node) = known.or_else(|| self.later_nodes.get(&key).copied()) {
            return node;
        }
        let timers = self.first_nodes.len() as u32;
        let node = &*self.arena.alloc(Node {
            slot: first.map_or_else(|| self.new_slot(timer), |first| first.slot),
            prefix,
            children: Table::new(),
            index: timers + self.later_nodes.len() as u32,
            timer_index: first.map_or(timers, |first| first.timer_index),
            opens_phase: phase,
        });
        if first.is_some() {
            self.later_nodes.insert(key, node);
        } else {
            (self.first_nodes).insert_unique(hash_of(timer), node, |node| hash_of(node.timer()));
        }
        node
    }

    fn new_slot(&self, timer: &'static Timer) -> &'static Slot {
        let slot = &*self.arena.alloc(Slot {
            timer,
            state: Tagged::empty(),
            durations: Durations::new(),
            watch: Watch::new(&self.rules.throttle),
        });
        if self.rules.throttle.applies_to(timer) {
            slot.state.set(None, Slot::WATCHED);
        }
        slot
    }
}
