//! Finds the edge for a call in a thread's call graph, and makes it if it is new.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::graph::{Edge, Nesting, Slot, known_edge};
use super::paths::{self, Paths};
use super::throttle::{self, Watch};
use crate::measure::arena::Arena;
use crate::measure::table::Table;
use crate::measure::values::Durations;
use crate::measure::{Node, Path, Timer};
use crate::settings::Rules;
use crate::sys::cell::{Counter, Link, List, Tagged};
use crate::sys::{ballast, heap};

/// Makes nodes and edges. Only the recorder's own thread uses it.
pub struct Builder {
    arena: Arena,
    rules: Rules,
    edges: &'static List<Edge>,
    pub paths: Paths,
    /// Each timer's first node, and apart from them the others: most timers have only one.
    first_nodes: HashTable<&'static Node>,
    later_nodes: FxHashMap<(usize, usize), &'static Node>,
    /// By the index of the row.
    phase_nodes: FxHashMap<u32, &'static Node>,
    nested_in_rows: FxHashMap<u32, &'static Counter>,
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
            phase_nodes: FxHashMap::default(),
            nested_in_rows: FxHashMap::default(),
        }
    }

    pub fn root_edge(&mut self, root: &'static Timer) -> &'static Edge {
        let node = self.node(self.paths.empty, root);
        self.add_edge(Edge::NO_CALLER, node, Nesting::Outermost, true)
    }

    /// The edge for a call of the timer that starts now.
    #[inline]
    pub fn edge(
        &mut self,
        caller: &'static Edge,
        timer: &'static Timer,
        phase: bool,
    ) -> &'static Edge {
        let plain =
            known_edge(caller.to, timer).unwrap_or_else(|| self.add_plain_edge(caller, timer));
        let Some(outermost) = plain.slot.state.get().0 else {
            return match phase {
                false => plain,
                true => self.variant(plain, phase, Nesting::Outermost),
            };
        };
        if outermost.to.index != plain.to.index {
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
        let to = if phase {
            self.phase_node(plain.to)
        } else {
            plain.to
        };
        let edge = self.add_edge(plain.from, to, nesting, phase);
        let (extra, head) = (edge.extra(self.arena), plain.extra(self.arena));
        if nesting == Nesting::InTimer {
            let counter = self.nested_in_rows.entry(to.index);
            let counter = counter.or_insert_with(|| self.arena.alloc(Counter::new(0)));
            extra.nested_in_row.set(Some(counter));
        }
        extra.variant.set(head.variant.get());
        head.variant.set(Some(edge));
        edge
    }

    #[cold]
    fn add_plain_edge(&mut self, caller: &Edge, timer: &'static Timer) -> &'static Edge {
        heap::require_room();
        let from = caller.to;
        let prefix = match self.rules.call_path_depth {
            Some(depth) => (self.paths).slide(from.prefix, from.timer(), depth.saturating_sub(1)),
            None if caller.opens_phase => self.paths.of([from.timer()]),
            None => from.prefix,
        };
        let to = self.node(prefix, timer);
        let edge = self.add_edge(from.index, to, Nesting::Outermost, false);
        from.children.insert(self.arena, edge);
        edge
    }

    fn add_edge(
        &mut self,
        from: u32,
        to: &'static Node,
        nesting: Nesting,
        opens_phase: bool,
    ) -> &'static Edge {
        let edge = &*self.arena.alloc(Edge {
            timer: to.timer(),
            slot: to.slot,
            to,
            calls: Counter::new(0),
            ticks: Counter::new(0),
            next_in_bucket: Link::none(),
            extra: Link::none(),
            context: Link::none(),
            previous: Link::none(),
            from,
            nesting,
            opens_phase,
        });
        self.edges.push(edge);
        ballast::add_row();
        edge
    }

    fn phase_node(&mut self, plain: &Node) -> &'static Node {
        self.phase_nodes.entry(plain.index).or_insert_with(|| {
            self.arena.alloc(Node {
                children: Table::new(),
                ..*plain
            })
        })
    }

    /// Whether a call of the timer is being measured.
    pub fn is_measuring(&self, timer: &Timer) -> bool {
        (self.first_node(timer)).is_some_and(|node| node.slot.state.get().0.is_some())
    }

    fn first_node(&self, timer: &Timer) -> Option<&'static Node> {
        (self
            .first_nodes
            .find(hash_of(timer), |node| node.timer().is(timer)))
        .copied()
    }

    fn node(&mut self, prefix: &'static Path, timer: &'static Timer) -> &'static Node {
        let first = self.first_node(timer);
        let key = paths::key(prefix, timer);
        let known = first.filter(|node| paths::key(node.prefix, timer) == key);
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
        if throttle::applies(&self.rules.throttle, timer) {
            slot.state.set(None, Slot::WATCHED);
        }
        slot
    }
}

/// Low bits in order keep timers that were made together close together in the table.
fn hash_of(timer: &Timer) -> u64 {
    FxBuildHasher.hash_one(timer.hash) << 32 | u64::from(timer.hash)
}
