//! What a recorder keeps for metrics other than the wall clock. It does for each of them, beside
//! the stack and the graph, what frames and edges do for ticks.

use std::ptr;

use tau_metrics::Count;

use super::graph::Edge;
use super::parameter_rows::ParameterRow;
use crate::measure::arena::Arena;
use crate::measure::metrics::{OwnMeter, ThreadMeter};
use crate::sys::arch;
use crate::sys::cell::{Counter, Link, Ref};

pub struct MetricTotals {
    lanes: &'static [Lane],
    /// The meter that was read last. Only two readings of one meter can be subtracted: a task
    /// changes threads, and a thread gets a new meter in the child of a fork.
    meter: Link<ThreadMeter>,
    /// For each measured frame, a span for each lane. An outgrown block stays, for readers.
    spans: Ref<&'static [Span]>,
    /// Measured frames besides the root's.
    depth: Counter,
}

#[derive(Default)]
struct Lane {
    /// Since the recorder was made, up to its last probe.
    total: Tally,
    /// What the meter said then.
    raw: Tally,
    /// The total when this process was forked.
    at_fork: Counter,
}

/// A `Count` that other threads can read.
#[derive(Default)]
struct Tally([Counter; 3]);

impl Tally {
    fn get(&self) -> Count {
        let [total, counted_nanos, missed_nanos] = self.0.each_ref().map(Counter::get);
        Count {
            total,
            counted_nanos,
            missed_nanos,
        }
    }

    fn set(&self, count: Count) {
        let parts = [count.total, count.counted_nanos, count.missed_nanos];
        self.0
            .iter()
            .zip(parts)
            .for_each(|(cell, part)| cell.set(part));
    }
}

impl Lane {
    fn amount(&self) -> u64 {
        self.total.get().total
    }

    fn up_to(&self, raw: Count) -> Count {
        self.total.get().advanced(self.raw.get(), raw)
    }
}

#[derive(Default)]
struct Span {
    start: Counter,
    children: Counter,
}

fn new_spans(arena: Arena, length: usize) -> &'static &'static [Span] {
    arena.put(arena.slice(length, |_| Default::default()))
}

impl MetricTotals {
    pub fn new(arena: Arena, lanes: usize) -> Self {
        const FIRST_DEPTH: usize = 8;
        Self {
            lanes: arena.slice(lanes, |_| Default::default()),
            meter: Link::none(),
            spans: Ref::new(new_spans(arena, lanes * FIRST_DEPTH)),
            depth: Counter::new(0),
        }
    }

    /// The root counts from now, on the calling thread. Until then it has nothing: a recorder may
    /// be made for another thread.
    pub fn begin(&self) {
        self.advance_by(OwnMeter::get());
    }

    /// Brings the totals up to now.
    pub fn advance(&self) {
        // A thread that only drives tasks has no exit hook to close a meter.
        self.advance_by(arch::has_thread_word().then(OwnMeter::get).flatten());
    }

    fn advance_by(&self, meter: Option<OwnMeter>) {
        let shared = meter.map(|meter| meter.shared);
        let is_same = self.meter.get().map(ptr::from_ref) == shared.map(ptr::from_ref);
        self.meter.set(shared);
        let Some(meter) = meter else { return };
        meter.read(|place, raw| {
            let lane = &self.lanes[place];
            let step = || Count::from(lane.raw.get().total + 1);
            let raw = raw.or_else(|| meter.shared.is_logical_clock(place).then(step));
            // A lower count is that of the child of a `vfork`, which borrows the recorder.
            if let Some(raw) = raw.filter(|raw| !is_same || raw.total >= lane.raw.get().total) {
                // In this order, a jump out of here loses a stretch and does not count it twice.
                let total = if is_same {
                    lane.up_to(raw)
                } else {
                    lane.total.get()
                };
                lane.raw.set(raw);
                lane.total.set(total);
            }
        });
    }

    /// The totals stand still until the next probe.
    pub fn pause(&self) {
        self.advance();
        self.meter.set(None);
    }

    fn spans_at(&self, depth: usize) -> &'static [Span] {
        let width = self.lanes.len();
        (self.spans.get().get(depth * width..(depth + 1) * width)).unwrap_or_default()
    }

    pub fn start(&self, arena: Arena, is_timed: bool) {
        let depth = self.depth.get() as usize + 1;
        if self.spans_at(depth).is_empty() {
            self.grow(arena);
        }
        let spans = self.spans_at(depth);
        spans.iter().for_each(|span| span.children.set(0));
        if is_timed {
            self.restart(spans);
        }
        self.depth.add(1);
    }

    fn restart(&self, spans: &[Span]) {
        self.advance();
        for (span, lane) in spans.iter().zip(self.lanes) {
            span.start.set(lane.amount());
        }
    }

    /// For an untimed call that is measured after all.
    pub fn start_late(&self) {
        let spans = self.spans_at(self.depth.get() as usize);
        self.restart(spans);
        spans
            .iter()
            .for_each(|span| span.start.sub(span.children.get()));
    }

    #[cold]
    fn grow(&self, arena: Arena) {
        let old = *self.spans.get();
        let new = new_spans(arena, old.len() * 4);
        for (new, old) in new.iter().zip(old) {
            new.start.set(old.start.get());
            new.children.set(old.children.get());
        }
        self.spans.set(new);
    }

    /// Call it before the parameter's row is told of the stop.
    pub fn stop(
        &self,
        arena: Arena,
        is_timed: bool,
        edge: &Edge,
        parameter: Option<&ParameterRow>,
    ) {
        if is_timed {
            self.advance();
        }
        let (depth, width) = (self.depth.get() as usize, self.lanes.len());
        let accounts = edge.extra(arena).accounts.open(arena, width);
        for (place, (span, caller)) in self
            .spans_at(depth)
            .iter()
            .zip(self.spans_at(depth.saturating_sub(1)))
            .enumerate()
        {
            let own = match is_timed {
                true => span.own(self.lanes[place].amount()),
                false => 0,
            };
            let whole = own + span.children.get();
            accounts[place].inclusive.add(whole);
            caller.children.add(whole);
            if let Some(row) = parameter {
                let account = &row.accounts.open(arena, width)[place];
                account.exclusive.add(own);
                account
                    .inclusive
                    .add(if row.is_outermost() { whole } else { 0 });
            }
        }
        self.set_depth(depth.saturating_sub(1));
    }

    /// For a probe that was left half way: says how many measured calls are running, besides the root.
    pub fn set_depth(&self, depth: usize) {
        self.depth.set(depth as u64);
    }

    /// Running calls start again from now, or from the fork.
    pub fn forget(&self, since_fork: bool) {
        if !since_fork {
            self.advance();
        }
        let start = |lane: &Lane| {
            if since_fork {
                lane.at_fork.get()
            } else {
                lane.amount()
            }
        };
        for depth in 0..=self.depth.get() as usize {
            for (span, lane) in self.spans_at(depth).iter().zip(self.lanes) {
                span.start.set(start(lane));
                span.children.set(0);
            }
        }
    }

    /// Each lane's total as it is now, for any thread to ask.
    pub fn totals_now(&self) -> Vec<Count> {
        let mut totals: Vec<Count> = self.lanes.iter().map(|lane| lane.total.get()).collect();
        if let Some(meter) = self.meter.get() {
            meter.read(|place, raw| {
                totals[place] = raw.map_or(totals[place], |raw| self.lanes[place].up_to(raw));
            });
        }
        totals
    }

    pub fn note_fork(&self) {
        (self.lanes.iter()).for_each(|lane| lane.at_fork.set(lane.amount()));
    }

    pub fn at_fork(&self, lane: usize) -> u64 {
        self.lanes[lane].at_fork.get()
    }

    /// A running call's total at its start, and that of its finished children.
    pub fn running(&self, depth: usize, lane: usize) -> (u64, u64) {
        (self.spans_at(depth).get(lane)).map_or((u64::MAX, 0), |span| {
            (span.start.get(), span.children.get())
        })
    }
}

impl Span {
    fn own(&self, total: u64) -> u64 {
        total
            .saturating_sub(self.start.get())
            .saturating_sub(self.children.get())
    }
}
