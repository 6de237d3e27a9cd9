//! From a reading's edges to the figures of rows.

use rustc_hash::FxHashSet;

use super::Reading;
use crate::measure::recorder::graph::{Edge, Nesting};
use crate::measure::{Node, Timer, Totals, Untimed};
use crate::settings::WALL_CLOCK;

/// Deep recursion can carry the sums past 64 bits, but not their difference.
impl Totals {
    fn add_inflow(&mut self, calls: u64, amount: u64, is_inclusive: bool) {
        self.calls += calls;
        self.exclusive = self.exclusive.wrapping_add(amount);
        self.inclusive += if is_inclusive { amount } else { 0 };
    }

    fn add_outflow(&mut self, calls: u64, amount: u64) {
        self.child_calls += calls;
        self.exclusive = self.exclusive.wrapping_sub(amount);
    }

    fn settle(&mut self) {
        self.exclusive = self.exclusive.cast_signed().max(0).cast_unsigned();
    }
}

impl Node {
    /// Whether its timer's later calls were only counted.
    pub fn was_throttled(&self) -> bool {
        self.slot.history().watch.was_throttled()
    }
}

impl Reading {
    /// By index.
    fn nodes(&self) -> Vec<&'static Node> {
        let mut nodes = Vec::new();
        for edge in &self.edges {
            if edge.to.index as usize == nodes.len() {
                nodes.push(edge.to);
            }
        }
        nodes
    }

    /// As `by_timer_in`, for the wall clock.
    #[cfg(test)]
    pub fn by_timer(&self) -> Vec<(&'static Node, Totals)> {
        self.by_timer_in(WALL_CLOCK)
    }

    /// One node for each timer, and the timer's totals in a metric's column. The root comes first.
    pub fn by_timer_in(&self, column: usize) -> Vec<(&'static Node, Totals)> {
        self.totals(
            column,
            |node| node.timer_index,
            |edge| edge.nesting == Nesting::Outermost,
        )
    }

    /// One node for each row of a call path or a phase, and the row's totals.
    pub fn by_node(&self, column: usize) -> Vec<(&'static Node, Totals)> {
        self.totals(
            column,
            |node| node.index,
            |edge| edge.nesting != Nesting::InRow,
        )
    }

    /// Whether some of its calls were not timed, so that their times must come from the whole graph.
    pub fn has_untimed_calls(&self) -> bool {
        let is_throttled = |edge: &&Edge| edge.to.was_throttled();
        self.edges.iter().any(is_throttled)
    }

    /// The totals of the timers that are not whole in a trace, and of their callers.
    pub fn beyond_trace(&self) -> impl Iterator<Item = (&'static Timer, Totals)> {
        let (nodes, mut wanted) = (self.nodes(), FxHashSet::default());
        for edge in &self.edges {
            if edge.to.was_throttled() || edge.to.timer().has_flag(Timer::CONTINUED) {
                wanted.insert(edge.to.timer_index);
                wanted.extend(
                    nodes
                        .get(edge.from as usize)
                        .map(|caller| caller.timer_index),
                );
            }
        }
        let rows = (!wanted.is_empty()).then(|| self.by_timer_in(WALL_CLOCK));
        (rows.into_iter().flatten())
            .filter(move |row| wanted.contains(&row.0.timer_index))
            .map(|(node, totals)| (node.timer(), totals))
    }

    /// The totals in a reading of `Detail::Timer` that has no untimed calls.
    pub fn of_timer(&self, timer: &Timer, column: usize) -> Totals {
        let (mut totals, mut own_nodes) = (Totals::default(), FxHashSet::default());
        let figures = self.calls.iter().zip(&self.columns[column].amounts);
        for (edge, (&calls, &amount)) in self.edges.iter().zip(figures) {
            if edge.to.timer().is(timer) {
                own_nodes.insert(edge.to.index);
                totals.add_inflow(calls, amount, edge.nesting == Nesting::Outermost);
            }
            if own_nodes.contains(&edge.from) {
                totals.add_outflow(calls, amount);
            }
        }
        totals.settle();
        totals
    }

    /// The totals of each of `parameters`.
    pub fn by_parameter(&self, column: usize) -> &[Totals] {
        &self.columns[column].parameters
    }

    /// Frees what `by_timer` and `by_node` work from, which for many timers is much.
    pub fn release_edges(&mut self) {
        (self.edges, self.calls) = (Vec::new(), Vec::new());
        self.columns
            .iter_mut()
            .for_each(|column| column.amounts = Vec::new());
    }

    fn totals(
        &self,
        column: usize,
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
        let figures = self.calls.iter().zip(&self.columns[column].amounts);
        for (edge, (&calls, &amount)) in self.edges.iter().zip(figures) {
            (rows[row_of(edge.to) as usize].1).add_inflow(calls, amount, is_inclusive(edge));
            if let Some(caller) = nodes.get(edge.from as usize) {
                rows[row_of(caller) as usize].1.add_outflow(calls, amount);
            }
        }
        let whole = rows[0].1.inclusive;
        for (node, row) in &mut rows {
            row.settle();
            if node.was_throttled() {
                row.inclusive = row.inclusive.max(row.exclusive).min(whole);
            }
        }
        rows
    }

    /// Moves the time that samples have found in untimed calls from their callers to them. Chance
    /// may give them more than the caller has, and then they shrink to fit.
    pub fn add_untimed(&mut self, ticks_of: impl Fn(&Untimed) -> u64) {
        const MOST_ROUNDS: usize = 200;
        let found = |(index, edge): (usize, &&'static Edge)| {
            let extra = edge
                .extra
                .get()
                .filter(|_| edge.to.was_throttled() && self.calls[index] > 0)?;
            Some((index, *edge, ticks_of(&extra.untimed_calls))).filter(|it| it.2 > 0)
        };
        let mut sampled = Vec::from_iter(self.edges.iter().enumerate().filter_map(found));
        if sampled.is_empty() {
            return;
        }
        let measured = Vec::from_iter(self.by_node(WALL_CLOCK).iter().map(|row| row.1.exclusive));
        // Shrinking an edge leaves its target less to hand on, so this repeats until all fits.
        for round in 0.. {
            let (mut available, mut wanted) = (measured.clone(), vec![0u64; measured.len()]);
            for (_, edge, ticks) in &sampled {
                available[edge.to.index as usize] += ticks;
                wanted[edge.from as usize] += ticks;
            }
            if (available.iter().zip(&wanted)).all(|(has, wants)| has >= wants) {
                break;
            }
            for (_, edge, ticks) in &mut sampled {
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
        for (index, _, ticks) in sampled {
            let amount = &mut self.columns[WALL_CLOCK].amounts[index];
            *amount = amount.wrapping_add(ticks);
        }
    }
}
