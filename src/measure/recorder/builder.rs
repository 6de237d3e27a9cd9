//! Makes the nodes and edges of a thread's call graph.

use std::hash::BuildHasher;
use std::ptr;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::graph::{Edge, Nesting};
use super::paths::{self, Paths};
use super::slot::{Slot, kind};
use super::throttle;
use crate::measure::arena::Arena;
use crate::measure::table::Table;
use crate::measure::{Node, Path, Timer};
use crate::settings::Rules;
use crate::sys::cell::{Counter, Key, Link, List};
use crate::sys::pages;

/// It changes only from `inside`.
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
    row_places: FxHashMap<u32, &'static Counter>,
    /// By the caller, another thread's row and the timer. They are not among the caller's children.
    edges_below: FxHashMap<(u32, usize, u32), &'static Edge>,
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
            row_places: FxHashMap::default(),
            edges_below: FxHashMap::default(),
        }
    }

    pub fn root_edge(&mut self, root: &'static Timer) -> &'static Edge {
        let node = self.node(self.paths.empty, root);
        self.add_edge(Edge::NO_CALLER, node, Nesting::Outermost, true)
    }

    pub fn add_variant(
        &mut self,
        plain: &'static Edge,
        phase: bool,
        nesting: Nesting,
    ) -> &'static Edge {
        let to = if phase {
            self.phase_node(plain.to)
        } else {
            plain.to
        };
        let edge = self.add_edge(plain.from, to, nesting, phase);
        let (extra, head) = (edge.extra(self.arena), plain.extra(self.arena));
        if nesting == Nesting::InTimer {
            let counter = self.row_places.entry(to.index);
            let counter = counter.or_insert_with(|| self.arena.put(Counter::new(0)));
            extra.row_place.set(Some(counter));
        }
        extra.variant.set(head.variant.get());
        head.variant.set(Some(edge));
        edge
    }

    pub fn add_plain_edge(&mut self, caller: &Edge, timer: &'static Timer) -> &'static Edge {
        let from = caller.to;
        let prefix = match self.rules.call_path_depth {
            Some(depth) => (self.paths).slide(from.prefix, from.timer(), depth.saturating_sub(1)),
            None if caller.opens_phase => self.paths.of([from.timer()]),
            None => from.prefix,
        };
        let to = self.node(prefix, timer);
        let edge = self.add_edge(from.index, to, Nesting::Outermost, false);
        from.children.insert(edge);
        edge
    }

    pub fn edge_below(&self, from: &Node, row: &Node, timer: &Timer) -> Option<&'static Edge> {
        let key = (from.index, ptr::from_ref(row).addr(), timer.hash);
        self.edges_below.get(&key).copied()
    }

    pub fn add_edge_below(
        &mut self,
        from: &Node,
        row: &Node,
        timer: &'static Timer,
    ) -> &'static Edge {
        let before = self.paths.of(row.prefix.timers());
        let most = self.rules.call_path_depth.map_or(0, |depth| depth - 1);
        let prefix = self.paths.slide(before, row.timer(), most);
        let to = self.node(prefix, timer);
        let edge = self.add_edge(from.index, to, Nesting::Outermost, false);
        (self.edges_below).insert((from.index, ptr::from_ref(row).addr(), timer.hash), edge);
        edge
    }

    fn add_edge(
        &mut self,
        from: u32,
        to: &'static Node,
        nesting: Nesting,
        opens_phase: bool,
    ) -> &'static Edge {
        let edge = self.arena.put(Edge {
            timer: Key::new(to.timer()),
            to,
            calls: Counter::new(0),
            ticks: Counter::new(0),
            next_in_bucket: Link::none(),
            extra: Link::none(),

            previous: Link::none(),
            from,
            nesting,
            opens_phase,
        });
        self.edges.push(edge);

        edge
    }

    fn phase_node(&mut self, plain: &Node) -> &'static Node {
        self.phase_nodes.entry(plain.index).or_insert_with(|| {
            self.arena.put(Node {
                children: Table::new(),
                ..*plain
            })
        })
    }

    /// What the thread keeps for the timer, if it has started it.
    pub fn slot(&self, timer: &Timer) -> Option<&'static Slot> {
        Some(self.first_node(timer)?.slot)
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
        pages::claim(prefix.writing_bytes());
        let timers = self.first_nodes.len() as u32;
        let node = self.arena.put(Node {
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
        let is_watched = throttle::applies(&self.rules.throttle, timer);
        self.arena.put(Slot::new(
            timer,
            if is_watched {
                kind::WATCHED
            } else {
                kind::PLAIN
            },
        ))
    }
}

/// Low bits in order keep timers that were made together close together in the table.
fn hash_of(timer: &Timer) -> u64 {
    FxBuildHasher.hash_one(timer.hash) << 32 | u64::from(timer.hash)
}
