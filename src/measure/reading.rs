//! A copy of a recorder as it was at one moment, taken while its thread runs on.
//!
//! The copy is good if no probe was at work before or after it, and no count changed in between. If
//! that fails, the owner is asked to wait at its next probe. If a probe stays at work, because its
//! thread was stopped or is the reader itself, the copy is taken as it is: at most that one call
//! is missing from it.

use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::fence;

use rustc_hash::FxHashMap;

use super::graph::{Edge, Nesting};
use super::parameters::ParameterRow;
use super::stack::Frame;
use super::{Event, Path, Recorder, Spread, Summary, Timer, Totals, clock, threads, timing};
use crate::sys::host;
use crate::sys::lock::Backoff;

const LONGEST_WAIT_NANOS: u64 = 250_000_000;

/// How much to copy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// What the timers' totals come from.
    Totals,
    Everything,
}

pub struct Reading {
    /// When the root started, and up to when running timers are counted.
    pub started: u64,
    pub ended: u64,
    /// Whether rows for phases are wanted.
    pub has_phases: bool,
    /// Oldest first, so a node's first edge comes before any edge out of it.
    pub(super) edges: Vec<EdgeReading>,
    /// Places in `edges`, each with its untimed calls and the mean ticks of its samples.
    pub(super) sampled: Vec<(usize, u64, f64)>,
    /// By timer index, for timers with more than one call.
    spreads: FxHashMap<u32, Spread>,
    pub series: Vec<SeriesReading>,
    pub parameters: Vec<ParameterTotals>,
}

/// Finished and running calls together.
pub(super) struct EdgeReading {
    pub edge: &'static Edge,
    pub calls: u64,
    pub ticks: u64,
}

pub struct SeriesReading {
    pub event: &'static Event,
    pub context: Option<&'static Path>,
    pub summary: Summary,
}

pub struct ParameterTotals {
    pub timer: &'static Timer,
    pub name: &'static [u8],
    pub value: i64,
    pub totals: Totals,
}

/// A call that is still running.
struct Running {
    edge: &'static Edge,
    parameter: Option<&'static ParameterRow>,
    /// Its own figures, as if it stopped now.
    totals: Totals,
}

impl Recorder {
    pub fn read(&self, detail: Detail) -> Reading {
        let is_own = threads::current().is_some_and(|owner| ptr::eq(owner.recorder, self));
        if let Some(reading) = self.try_read(detail) {
            return reading;
        }
        let mut reading = None;
        if !is_own {
            self.readers_waiting.fetch_add(1, Relaxed);
            let now = || host::clock_nanos(libc::CLOCK_MONOTONIC);
            let (deadline, mut backoff) = (now() + LONGEST_WAIT_NANOS, Backoff::default());
            while reading.is_none() && now() < deadline {
                self.stack.close_quick_path();
                backoff.wait();
                reading = self.try_read(detail);
            }
            // An owner that tires of waiting has cleared the count.
            _ = (self.readers_waiting).fetch_update(Release, Relaxed, |count| count.checked_sub(1));
        }
        reading.unwrap_or_else(|| self.copy(self.stack.observe().0, detail))
    }

    fn try_read(&self, detail: Detail) -> Option<Reading> {
        let idle_frames = || {
            Some(self.stack.observe())
                .filter(|seen| !seen.1)
                .map(|seen| seen.0)
        };
        idle_frames()?;
        let before = self.activity(detail);
        let frames = idle_frames()?;
        let reading = self.copy(frames, detail);
        fence(Acquire);
        let undisturbed = ptr::eq(frames, idle_frames()?) && self.activity(detail) == before;
        undisturbed.then_some(reading)
    }

    /// Changes with every stop, value and purge. A start alone shows in the stack.
    fn activity(&self, detail: Detail) -> (u64, u64) {
        let mut count: u64 = self.edges.newest_first().map(|edge| edge.calls.get()).sum();
        if detail == Detail::Everything {
            count += (self
                .series
                .newest_first()
                .map(|series| series.values.count()))
            .sum::<u64>();
        }
        fence(Acquire);
        (count, self.stack.observe().0[0].start.get())
    }

    fn copy(&self, frames: &[Frame], detail: Detail) -> Reading {
        let ended = Some(self.ended_at.get())
            .filter(|&at| at != 0)
            .unwrap_or_else(clock::now);
        let mut edges = Vec::with_capacity(self.edges.newest_first().count());
        edges.extend(self.edges.newest_first().map(|edge| EdgeReading {
            edge,
            calls: edge.calls.get(),
            ticks: edge.ticks.get(),
        }));
        edges.reverse();
        let sampled = (edges.iter().enumerate()).filter_map(|(index, read)| {
            let (untimed, mean) = read.edge.extra.get()?.sampling.observed()?;
            Some((index, untimed, mean))
        });
        let mut reading = Reading {
            started: frames[0].start.get(),
            ended,
            has_phases: timing::any_phase_started() && self.rules.call_path_depth.is_none(),
            sampled: sampled.collect(),
            edges,
            spreads: FxHashMap::default(),
            series: Vec::new(),
            parameters: Vec::new(),
        };
        let running = running_calls(frames, ended);
        reading.add_running(&running);
        if detail == Detail::Everything {
            reading.copy_spreads(&running);
            reading.series = self.copy_series();
            reading.parameters = self.copy_parameters(&running);
        }
        reading
    }

    fn copy_series(&self) -> Vec<SeriesReading> {
        let mut all: Vec<SeriesReading> = (self.series.newest_first())
            .map(|series| SeriesReading {
                event: series.event,
                context: series.context,
                summary: series.values.summary(),
            })
            .collect();
        all.reverse();
        all
    }

    fn copy_parameters(&self, running: &[Running]) -> Vec<ParameterTotals> {
        let mut open: FxHashMap<*const ParameterRow, Totals> = FxHashMap::default();
        for call in running {
            if let Some(row) = call.parameter {
                let totals = open.entry(row).or_default();
                totals.calls += 1;
                totals.child_calls += call.totals.child_calls;
                totals.exclusive += call.totals.exclusive;
                totals.inclusive = totals.inclusive.max(call.totals.inclusive);
            }
        }
        let mut all: Vec<ParameterTotals> = (self.parameter_rows.newest_first())
            .map(|row| {
                let open = open.remove(&ptr::from_ref(row)).unwrap_or_default();
                ParameterTotals {
                    timer: row.timer,
                    name: row.name,
                    value: row.value,
                    totals: Totals {
                        calls: row.calls.get() + open.calls,
                        child_calls: row.child_calls.get() + open.child_calls,
                        exclusive: row.exclusive.get() + open.exclusive,
                        inclusive: row.inclusive.get() + open.inclusive,
                    },
                }
            })
            .collect();
        all.reverse();
        all
    }
}

/// Innermost first.
fn running_calls(frames: &[Frame], now: u64) -> Vec<Running> {
    let (mut calls_above, mut ticks_above) = (0, 0);
    let mut running = Vec::with_capacity(frames.len());
    for frame in frames.iter().rev() {
        let child_calls = frame.child_calls.get() + calls_above;
        let child_ticks = frame.child_ticks.get() + ticks_above;
        (calls_above, ticks_above) = (child_calls, child_ticks);
        if frame.has(Frame::SKIPPED) {
            continue;
        }
        calls_above = 1;
        if !frame.has(Frame::UNTIMED) {
            ticks_above = child_ticks.max(now.saturating_sub(frame.start.get()));
        }
        running.push(Running {
            edge: frame.edge.get(),
            parameter: frame.parameter.get().filter(|_| frame.has(Frame::DETAILED)),
            totals: Totals {
                calls: 1,
                child_calls,
                exclusive: ticks_above - child_ticks,
                inclusive: ticks_above,
            },
        });
    }
    running
}

impl Reading {
    fn add_running(&mut self, running: &[Running]) {
        let mut open: FxHashMap<*const Edge, (u64, u64)> = FxHashMap::default();
        for call in running {
            let (calls, ticks) = open.entry(call.edge).or_default();
            *calls += 1;
            *ticks = ticks.wrapping_add(call.totals.inclusive);
        }
        // Only a timer that has a running call can have a running edge.
        let candidates =
            (self.edges.iter_mut()).filter(|read| read.edge.slot.state.get().0.is_some());
        for read in candidates {
            if let Some((calls, ticks)) = open.get(&ptr::from_ref(read.edge)) {
                read.calls += calls;
                read.ticks = read.ticks.wrapping_add(*ticks);
            }
        }
    }

    fn copy_spreads(&mut self, running: &[Running]) {
        let several = (self.edges.iter().map(|read| read.edge))
            .filter(|edge| edge.nesting == Nesting::Outermost && edge.slot.durations.has_several());
        for edge in several.chain(running.iter().map(|call| call.edge)) {
            (self.spreads.entry(edge.to.timer_index))
                .or_insert_with(|| edge.slot.durations.spread());
        }
        for call in running {
            if let Some(spread) = self.spreads.get_mut(&call.edge.to.timer_index) {
                spread.add(call.totals.inclusive);
            }
        }
    }

    /// The durations of the timer's calls. A timer with one call needs none, and may have none.
    pub fn spread(&self, node: &super::Node) -> Option<&Spread> {
        self.spreads
            .get(&node.timer_index)
            .filter(|_| !node.was_throttled())
    }
}
