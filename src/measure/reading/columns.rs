//! One metric of a reading: its amount along each edge, with running calls counted up to now.

use std::ptr;

use rustc_hash::FxHashMap;

use crate::measure::recorder::frame::Frame;
use crate::measure::recorder::graph::Edge;
use crate::measure::recorder::parameter_rows::ParameterRow;
use crate::measure::recorder::slot::kind;
use crate::settings::WALL_CLOCK;

/// A row's figures. The amounts are of one metric, as measured: ticks, for the wall clock.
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

/// A call that is still running, with its figures as if it stopped now.
pub struct Running {
    pub edge: &'static Edge,
    pub parameter: Option<&'static ParameterRow>,
    pub totals: Totals,
}

/// Innermost first. `measured` gives a call's amount at its start and that of its finished
/// children, from its frame and its depth among the frames that were not skipped. The innermost one
/// may have ended before `now`.
pub fn running_calls(
    frames: &[Frame],
    now: u64,
    mut innermost_end: Option<u64>,
    measured: impl Fn(&Frame, Option<usize>) -> (u64, u64),
) -> Vec<Running> {
    // Another thread may find a frame empty, between one skipped start and the next.
    let is_call = |frame: &Frame| !matches!(frame.key.get(), (None, _) | (_, kind::SKIPPED));
    let mut depth = frames.iter().filter(|frame| is_call(frame)).count();
    let mut running = Vec::with_capacity(depth);
    let (mut calls_above, mut amount_above) = (0, 0);
    for frame in frames.iter().rev() {
        let place = depth.checked_sub(1).filter(|_| is_call(frame));
        let now = innermost_end.take().unwrap_or(now);
        let (start, finished) = measured(frame, place);
        let (child_calls, children) = (
            frame.child_calls.get() + calls_above,
            finished + amount_above,
        );
        (calls_above, amount_above) = (child_calls, children);
        let Some(place) = place else { continue };
        (depth, calls_above) = (place, 1);
        if !frame.is(kind::UNTIMED) {
            amount_above = children.max(now.saturating_sub(start));
        }
        running.push(Running {
            edge: frame.edge.get(),
            parameter: frame.parameter(),
            totals: Totals {
                calls: 1,
                child_calls,
                exclusive: amount_above - children,
                inclusive: amount_above,
            },
        });
    }
    running
}

#[derive(Clone)]
pub struct Column {
    /// For each of the reading's edges.
    pub amounts: Vec<u64>,
    /// For each of the reading's parameter rows.
    pub parameters: Vec<Totals>,
}

/// The running calls along each edge, and their amount. Look it up with `Self::along`.
pub struct OpenEdges(FxHashMap<*const Edge, (u64, u64)>);

impl OpenEdges {
    pub fn of(running: &[Running]) -> Self {
        let mut open: FxHashMap<*const Edge, (u64, u64)> = FxHashMap::default();
        for call in running {
            let (calls, amount) = open.entry(call.edge).or_default();
            *calls += 1;
            *amount = amount.wrapping_add(call.totals.inclusive);
        }
        Self(open)
    }

    pub fn along(&self, edge: &Edge) -> (u64, u64) {
        self.0
            .get(&ptr::from_ref(edge))
            .copied()
            .unwrap_or_default()
    }
}

impl Column {
    /// Without any finished call.
    pub fn of_running(
        edges: &[&'static Edge],
        rows: &[&'static ParameterRow],
        running: &[Running],
    ) -> Self {
        let mut of_rows: FxHashMap<*const ParameterRow, Totals> = FxHashMap::default();
        for call in running {
            if let Some(row) = call.parameter {
                let totals = of_rows.entry(row).or_default();
                *totals += call.totals;
                // The outermost call comes last, and spans the others.
                totals.inclusive = call.totals.inclusive;
            }
        }
        let open = OpenEdges::of(running);
        let totals = |row: &&ParameterRow| of_rows.get(&ptr::from_ref(*row)).copied();
        Self {
            amounts: edges.iter().map(|edge| open.along(edge).1).collect(),
            parameters: (rows.iter().map(totals).map(Option::unwrap_or_default)).collect(),
        }
    }

    pub fn copy(
        column: usize,
        edges: &[&'static Edge],
        rows: &[&'static ParameterRow],
        running: &[Running],
    ) -> Self {
        let mut all = Self::of_running(edges, rows, running);
        for (amount, edge) in all.amounts.iter_mut().zip(edges) {
            *amount = amount.wrapping_add(of_edge(edge, column));
        }
        for (totals, row) in all.parameters.iter_mut().zip(rows) {
            *totals += of_parameter(row, column);
        }
        all
    }
}

/// The amount of an edge's finished calls.
fn of_edge(edge: &Edge, column: usize) -> u64 {
    if column == WALL_CLOCK {
        return edge.ticks.get();
    }
    let account = (edge.extra.get()).and_then(|extra| extra.accounts.all().get(column - 1));
    account.map_or(0, |account| account.inclusive.get())
}

fn of_parameter(row: &ParameterRow, column: usize) -> Totals {
    let account = match column {
        WALL_CLOCK => Some(&row.ticks),
        _ => row.accounts.all().get(column - 1),
    };
    Totals {
        calls: row.calls.get(),
        child_calls: row.child_calls.get(),
        exclusive: account.map_or(0, |account| account.exclusive.get()),
        inclusive: account.map_or(0, |account| account.inclusive.get()),
    }
}
