//! One running call, and what the calls below it say of a new one.
//!
//! A frame stays as it is after its stop. As long as no frame below it is filled anew, it is right
//! for another call of the same timer, which then needs no look-up at all. So filling a frame
//! empties the one above it.

use std::ptr;

use super::graph::{Edge, Nesting};
use super::parameter_rows::ParameterRow;
use super::slot::{History, NO_HISTORY, kind};
use crate::measure::{Path, Timer};
use crate::sys::cell::{Counter, Link, Ref, Tagged};

#[repr(align(64))]
pub struct Frame {
    /// The timer, tagged with the call's `kind`.
    pub key: Tagged<Timer>,
    /// For a skipped start, that of the frame below.
    pub edge: Ref<Edge>,
    /// That of the edge's timer, or `NO_HISTORY`.
    pub history: Ref<History>,
    pub start: Counter,
    /// The finished calls that this call has made, and their ticks.
    pub child_calls: Counter,
    pub child_ticks: Counter,
    /// The stack up to here, once a context event has needed it.
    pub context: Link<Path>,
    /// Meaningful only if it is `DETAILED` or `CONTINUED`.
    pub parameter: Link<ParameterRow>,
}

impl Frame {
    pub fn empty(edge: &'static Edge) -> Self {
        Self {
            key: Tagged::new(None, kind::DETAILED),
            edge: Ref::new(edge),
            history: Ref::new(&NO_HISTORY),
            start: Counter::new(0),
            child_calls: Counter::new(0),
            child_ticks: Counter::new(0),
            context: Link::none(),
            parameter: Link::none(),
        }
    }

    /// It then matches no timer, and no null handle either.
    #[inline(always)]
    pub fn clear(&self) {
        self.key.set(None, kind::DETAILED);
    }

    /// The key comes last, so that a fill that is cut short leaves nothing to reuse.
    #[inline(always)]
    pub fn fill(&self, above: &Self, timer: &'static Timer, kind: usize, edge: &'static Edge) {
        let history = edge.to.slot.history();
        self.clear();
        above.clear();
        self.edge.set(edge);
        self.history.set(history);
        self.context.set(None);
        self.key.set(Some(timer), kind);
    }

    #[inline(always)]
    pub fn forget_children(&self) {
        self.child_calls.set(0);
        self.child_ticks.set(0);
    }

    #[inline(always)]
    pub fn add_children(&self, calls: u64, ticks: u64) {
        self.child_calls.add(calls);
        self.child_ticks.add(ticks);
    }

    #[inline(always)]
    pub fn is(&self, kind: usize) -> bool {
        self.key.get().1 == kind
    }

    /// The timer that it measures. A skipped start has none.
    #[inline(always)]
    pub fn measured(&self) -> Option<&'static Timer> {
        self.key.get().0.filter(|_| !self.is(kind::SKIPPED))
    }

    #[inline]
    pub fn parameter(&self) -> Option<&'static ParameterRow> {
        (self.parameter.get()).filter(|_| self.key.get().1 >= kind::DETAILED)
    }

    /// Its call, which is of this timer and plain, counts in the row too.
    #[inline(always)]
    pub fn count_under(&self, timer: &'static Timer, row: &'static ParameterRow) {
        row.running.add(1);
        self.parameter.set(Some(row));
        self.key.set(Some(timer), kind::DETAILED);
    }

    #[inline(always)]
    pub fn address(&self) -> u64 {
        ptr::from_ref(self).addr() as u64
    }

    /// Notes that a call along the edge begins here, for the calls inside it to find.
    #[inline(always)]
    pub fn take_place(&self, edge: &Edge) {
        let slot = edge.to.slot;
        match edge.nesting {
            Nesting::Outermost => slot.place.set(self.address() | slot.kind() as u64),
            Nesting::InTimer => _ = edge.row_place().inspect(|place| place.set(self.address())),
            Nesting::InRow => {}
        }
    }

    /// Takes over a running call from another frame.
    pub fn move_from(&self, other: &Self) {
        let (timer, kind) = other.key.get();
        self.edge.set(other.edge.get());
        self.history.set(other.history.get());
        self.start.set(other.start.get());
        self.child_calls.set(other.child_calls.get());
        self.child_ticks.set(other.child_ticks.get());
        self.context.set(other.context.get());
        self.parameter.set(other.parameter.get());
        self.key.set(timer, kind);
        if self.measured().is_some() {
            self.take_place(self.edge.get());
        }
    }
}

/// The timer's call at a place that `take_place` noted, if that is still running.
#[inline(always)]
pub fn call_at<'a>(running: &'a [Frame], place: &Counter, timer: &Timer) -> Option<&'a Frame> {
    let offset = (place.get() as usize).wrapping_sub(running.as_ptr().addr());
    let frame = running.get(offset / size_of::<Frame>())?;
    frame
        .measured()
        .is_some_and(|found| found.is(timer))
        .then_some(frame)
}

/// The edge for a call that starts now, given its plain one. If there is none yet, says which.
#[inline(always)]
pub fn edge_for(
    running: &[Frame],
    plain: &'static Edge,
    phase: bool,
) -> Result<&'static Edge, Nesting> {
    let (row, slot) = (plain.to.index, plain.to.slot);
    let variant = |nesting| plain.variant(phase, nesting).ok_or(nesting);
    let is_in_row = |frame: &Frame| frame.edge.get().to.index == row;
    match call_at(running, &slot.place, slot.timer) {
        None => variant(Nesting::Outermost),
        Some(outermost) if is_in_row(outermost) => variant(Nesting::InRow),
        Some(_) => {
            let first_in_row = variant(Nesting::InTimer)?;
            let earlier =
                (first_in_row.row_place()).and_then(|place| call_at(running, place, slot.timer));
            match earlier.is_some_and(is_in_row) {
                true => variant(Nesting::InRow),
                false => Ok(first_in_row),
            }
        }
    }
}
