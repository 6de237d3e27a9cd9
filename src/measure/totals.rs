//! From a reading's edges to the figures of rows.

use super::graph::{Edge, Nesting};
use super::{Node, Reading};

/// A row's figures. Times are in ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub calls: u64,
    pub child_calls: u64,
    pub exclusive: u64,
    pub inclusive: u64,
}

impl std::ops::AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.child_calls += other.child_calls;
        self.exclusive += other.exclusive;
        self.inclusive += other.inclusive;
    }
}

impl Node {
    /// Whether some of its timer's time is estimated.
    pub fn was_throttled(&self) -> bool {
        self.slot.watch.was_throttled()
    }
}

impl Reading {
    /// By index.
    fn nodes(&self) -> Vec<&'static Node> {
        let mut nodes = Vec::new();
        for read in &self.edges {
            if read.edge.to.index as usize == nodes.len() {
                nodes.push(read.edge.to);
            }
        }
        nodes
    }

    /// One node for each timer, and the timer's totals. The root comes first.
    pub fn by_timer(&self) -> Vec<(&'static Node, Totals)> {
        self.totals(
            |node| node.timer_index,
            |edge| edge.nesting == Nesting::Outermost,
        )
    }

    /// Each node's totals. Nodes that share a row can be added up.
    pub fn by_node(&self) -> Vec<(&'static Node, Totals)> {
        self.totals(|node| node.index, |edge| edge.nesting != Nesting::InRow)
    }

    fn totals(
        &self,
        row_of: impl Fn(&Node) -> u32,
        is_inclusive: impl Fn(&Edge) -> bool,
    ) -> Vec<(&'static Node, Totals)> {
        let nodes = self.nodes();
        let count = nodes.iter().map(|node| row_of(node) as usize + 1).max();
        let mut rows = Vec::with_capacity(count.unwrap_or(0));
        for node in &nodes {
            if row_of(node) as usize == rows.len() {
                rows.push((*node, Totals::default()));
            }
        }
        // Deep recursion can carry the sums past 64 bits, but not their difference.
        for read in &self.edges {
            let row = &mut rows[row_of(read.edge.to) as usize].1;
            row.calls += read.calls;
            row.exclusive = row.exclusive.wrapping_add(read.ticks);
            if is_inclusive(read.edge) {
                row.inclusive += read.ticks;
            }
            if let Some(caller) = nodes.get(read.edge.from as usize) {
                let row = &mut rows[row_of(caller) as usize].1;
                row.child_calls += read.calls;
                row.exclusive = row.exclusive.wrapping_sub(read.ticks);
            }
        }
        let whole = rows[0].1.inclusive;
        for (node, row) in &mut rows {
            row.exclusive = row.exclusive.cast_signed().max(0).cast_unsigned();
            if node.was_throttled() {
                row.inclusive = row.inclusive.max(row.exclusive).min(whole);
            }
        }
        rows
    }

    /// Gives untimed calls the mean time of their samples, less `clock_cost`. Where a caller's own
    /// time is too little for that, its children's estimates shrink to fit.
    pub fn estimate_untimed(&mut self, clock_cost: impl FnOnce() -> f64) {
        const MOST_ROUNDS: usize = 200;
        let sampled = std::mem::take(&mut self.sampled);
        if sampled.is_empty() {
            return;
        }
        let clock_cost = clock_cost();
        let measured: Vec<u64> = self.by_node().iter().map(|row| row.1.exclusive).collect();
        let mut estimates: Vec<(usize, &Edge, u64)> = (sampled.iter())
            .map(|&(index, untimed, mean)| {
                let ticks = (mean - clock_cost).max(0.0) * untimed as f64;
                (index, self.edges[index].edge, ticks as u64)
            })
            .collect();
        // Shrinking an edge leaves its target less to hand on, so this repeats until all fits.
        for round in 0.. {
            let (mut available, mut wanted) = (measured.clone(), vec![0u64; measured.len()]);
            for (_, edge, ticks) in &estimates {
                available[edge.to.index as usize] += ticks;
                wanted[edge.from as usize] += ticks;
            }
            if available
                .iter()
                .zip(&wanted)
                .all(|(has, wants)| has >= wants)
            {
                break;
            }
            for (_, edge, ticks) in &mut estimates {
                let (has, wants) = (available[edge.from as usize], wanted[edge.from as usize]);
                if has < wants {
                    // A cycle of throttled timers can shrink for ever; then rely on measured time.
                    let has = if round < MOST_ROUNDS {
                        has
                    } else {
                        measured[edge.from as usize]
                    };
                    *ticks = (u128::from(*ticks) * u128::from(has) / u128::from(wants)) as u64;
                }
            }
        }
        for (index, _, ticks) in estimates {
            self.edges[index].ticks = self.edges[index].ticks.wrapping_add(ticks);
        }
    }
}
