//! A copy of a recorder as it was at one moment, taken while its thread runs on.
//!
//! The copy is good if no probe was at work before or after it, and no count changed in between. If
//! that fails, the owner is asked to wait at its next probe. If a probe stays at work, because its
//! thread was stopped or is the reader itself, the copy is taken as it is: at most that one call
//! is missing from it.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;
use std::{iter, ptr};

use rustc_hash::FxHashMap;

use super::columns::{Column, OpenEdges, Running, running_calls};
use super::index;
use crate::measure::recorder::frame::Frame;
use crate::measure::recorder::graph::Edge;
use crate::measure::recorder::parameter_rows::ParameterRow;
use crate::measure::recorder::paths::Series;
use crate::measure::{
    Event, MomentsSummary, Node, Path, Recorder, SiteReading, Spread, Summary, Timer, clock,
    session, threads,
};
use crate::settings::{self, Metric, WALL_CLOCK};
use crate::sys::atomic::fence;
use crate::sys::inside;
use crate::sys::lock::Backoff;

const LONGEST_WAIT: Duration = Duration::from_millis(250);

/// How much to copy.
#[derive(Clone, Copy)]
pub enum Detail {
    /// What one timer's totals come from, in a time that follows its callers and callees.
    Timer(&'static Timer),
    /// One event's values.
    Event(&'static Event),
    /// What the timers' totals come from.
    Totals,
    Everything,
}

#[derive(Clone)]
pub struct Reading {
    /// When the root started, and up to when running timers are counted.
    pub started: u64,
    pub ended: u64,
    /// Whether rows for phases are wanted.
    pub has_phases: bool,
    pub edges: Vec<&'static Edge>,
    /// For each edge, finished and running calls together.
    pub calls: Vec<u64>,
    /// The wall clock's first.
    pub columns: Vec<Column>,
    /// By timer index, for timers with more than one call.
    spreads: FxHashMap<u32, Spread>,
    pub series: Vec<SeriesReading>,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone)]
pub struct SeriesReading {
    pub event: &'static Event,
    pub context: Option<&'static Path>,
    pub summary: Summary,
    /// The ticks of the calls that gave the values, and their rates.
    pub timing: Option<Box<[MomentsSummary; 2]>>,
}

/// What a parameter's row is of. Its figures come from `Reading::by_parameter`.
#[derive(Clone)]
pub struct Parameter {
    pub timer: &'static Timer,
    pub name: &'static [u8],
    pub value: i64,
    /// In place of those two.
    pub site: Option<Box<SiteReading>>,
}

/// Changes with every probe that a copy would show.
struct Activity {
    /// Of calls and values.
    count: u64,
    frames: &'static [Frame],
    /// Each frame's kind, start and finished children. The stop of a skipped start changes no count.
    states: Vec<(usize, u64, u64)>,
}

impl PartialEq for Activity {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.frames, other.frames)
            && (self.count, &self.states) == (other.count, &other.states)
    }
}

/// Asks a recorder's owner to wait at its next probe, for as long as this lasts or a second at most.
pub struct Pause<'a>(&'a Recorder);

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        // An owner that tires of waiting has cleared the count.
        _ = (self.0.readers_waiting).fetch_update(Release, Relaxed, |count| count.checked_sub(1));
    }
}

impl Recorder {
    /// `None` for the caller's own recorder.
    pub fn pause(&self) -> Option<Pause<'_>> {
        if self.is_own() {
            return None;
        }
        self.readers_waiting.fetch_add(1, Relaxed);
        self.stack.close_quick_path();
        Some(Pause(self))
    }

    fn is_own(&self) -> bool {
        threads::current().is_some_and(|owner| ptr::eq(owner.recorder(), self))
    }

    pub fn read(&self, detail: Detail) -> Reading {
        let as_it_is = || self.copy(self.stack.running(), detail);
        if self.is_own() {
            let _inside = inside::enter();
            return as_it_is();
        }
        self.try_read(detail).unwrap_or_else(|| {
            let (_pause, mut backoff) = (self.pause(), Backoff::at_most(LONGEST_WAIT));
            while backoff.wait() {
                self.stack.close_quick_path();
                if let Some(reading) = self.try_read(detail) {
                    return reading;
                }
            }
            as_it_is()
        })
    }

    /// The timers being measured, the root first. It needs no session, so it works in mid-probe.
    pub fn running_now(&self) -> Vec<&'static Timer> {
        self.stack
            .running()
            .iter()
            .filter_map(Frame::measured)
            .collect()
    }

    /// The percentage of the thread's running time in which each counter has counted.
    pub fn time_counted(&self) -> impl Iterator<Item = (&'static Metric, f64)> + use<> {
        let totals = self
            .metric_totals
            .into_iter()
            .flat_map(|all| all.totals_now());
        (settings::get().metrics.metered().zip(totals))
            .filter_map(|(metric, count)| Some((metric, count.percent_counted()?)))
    }

    fn try_read(&self, detail: Detail) -> Option<Reading> {
        let is_idle = || !self.stack.is_busy() || self.trace.is_waiting();
        is_idle().then_some(())?;
        let before = self.activity(detail);
        // A probe that this has seen a part of is over.
        is_idle().then_some(())?;
        let reading = self.copy(before.frames, detail);
        fence(Acquire);
        (is_idle() && self.activity(detail) == before).then_some(reading)
    }

    fn activity(&self, detail: Detail) -> Activity {
        let calls = self
            .edges_for(detail)
            .into_iter()
            .map(|edge| edge.calls.get());
        let values = self
            .series_for(detail)
            .into_iter()
            .map(|series| series.values.count());
        let frames = self.stack.running();
        let state = |it: &Frame| (it.key.get().1, it.start.get(), it.child_calls.get());
        let activity = Activity {
            count: calls.chain(values).fold(0, u64::wrapping_add),
            states: frames.iter().map(state).collect(),
            frames,
        };
        fence(Acquire);
        activity
    }

    /// Oldest first, so a node's first edge comes before any edge out of it.
    fn edges_for(&self, detail: Detail) -> Vec<&'static Edge> {
        match detail {
            Detail::Timer(timer) => index::edges_of(self, timer),
            Detail::Event(_) => Vec::new(),
            Detail::Totals | Detail::Everything => self.edges.oldest_first(),
        }
    }

    fn series_for(&self, detail: Detail) -> Vec<&'static Series> {
        match detail {
            Detail::Timer(_) | Detail::Totals => Vec::new(),
            Detail::Event(event) => index::series_of(self, event),
            Detail::Everything => self.series.oldest_first(),
        }
    }

    fn copy(&self, frames: &[Frame], detail: Detail) -> Reading {
        let ended = Some(self.ended_at.get())
            .filter(|&at| at != 0)
            .unwrap_or_else(clock::now);
        if let forked_at @ 1.. = self.forked_at.get() {
            return self.copy_since_fork(frames, detail, forked_at..ended);
        }
        let everything = matches!(detail, Detail::Everything);
        let edges = self.edges_for(detail);
        let rows = if everything {
            self.parameter_rows.oldest_first()
        } else {
            Vec::new()
        };
        let running = running_calls(frames, ended, self.end_of_last_wait(), |frame, _| {
            (frame.start.get(), frame.child_ticks.get())
        });
        let mut columns = vec![Column::copy(WALL_CLOCK, &edges, &rows, &running)];
        if let Some(metric_totals) = self.metric_totals {
            for (lane, now) in metric_totals.totals_now().into_iter().enumerate() {
                let measured = |_: &Frame, depth: Option<usize>| {
                    depth.map_or((0, 0), |at| metric_totals.running(at, lane))
                };
                columns.push(Column::copy(
                    lane + 1,
                    &edges,
                    &rows,
                    &running_calls(frames, now.total, None, measured),
                ));
            }
        }
        let open = OpenEdges::of(&running);
        let parameter = |row: &&ParameterRow| Parameter {
            timer: row.timer.get(),
            name: row.name,
            value: row.value,
            site: row.site.map(|tally| {
                let mut site = Box::new(tally.read());
                let is_own = |call: &&Running| call.parameter.is_some_and(|it| ptr::eq(it, *row));
                (running.iter().filter(is_own))
                    .for_each(|it| site.durations.add(it.totals.inclusive));
                site
            }),
        };
        Reading {
            started: frames[0].start.get(),
            ended,
            has_phases: self.has_phases(),
            calls: (edges
                .iter()
                .map(|edge| edge.calls.get().wrapping_add(open.along(edge).0)))
            .collect(),
            columns,
            spreads: if everything {
                spreads(&edges, &running)
            } else {
                FxHashMap::default()
            },
            series: self.copy_series(detail),
            parameters: rows.iter().map(parameter).collect(),
            edges,
        }
    }

    /// In a child whose forking thread has made no probe yet, all that is finished is the parent's.
    fn copy_since_fork(&self, frames: &[Frame], detail: Detail, ticks: Range<u64>) -> Reading {
        let edges = self.edges_for(detail);
        let running_during = |span: Range<u64>| {
            let mut running = running_calls(frames, span.end, None, |_, _| (span.start, 0));
            for (depth, call) in running.iter_mut().enumerate() {
                call.totals.child_calls = (depth > 0).into();
            }
            running
        };
        let running = running_during(ticks.clone());
        let mut rows = self.parameter_rows.oldest_first();
        rows.retain(|row| {
            row.running.get() > 0 && row.site.is_none() && matches!(detail, Detail::Everything)
        });
        let metered = self.metric_totals.into_iter().flat_map(|totals| {
            let now = totals.totals_now().into_iter().enumerate();
            now.map(|(lane, now)| totals.at_fork(lane)..now.total)
        });
        let open = OpenEdges::of(&running);
        let parameter = |row: &&ParameterRow| Parameter {
            timer: row.timer.get(),
            name: row.name,
            value: row.value,
            site: None,
        };
        Reading {
            started: ticks.start,
            ended: ticks.end,
            has_phases: self.has_phases(),
            calls: edges.iter().map(|edge| open.along(edge).0).collect(),
            columns: (iter::once(running).chain(metered.map(running_during)))
                .map(|running| Column::of_running(&edges, &rows, &running))
                .collect(),
            spreads: FxHashMap::default(),
            series: Vec::new(),
            parameters: rows.iter().map(parameter).collect(),
            edges,
        }
    }

    fn has_phases(&self) -> bool {
        session::any_phase_started() && self.rules.call_path_depth.is_none()
    }

    fn copy_series(&self, detail: Detail) -> Vec<SeriesReading> {
        (self.series_for(detail).into_iter())
            .map(|series| SeriesReading {
                event: series.event.get(),
                context: series.context,
                summary: series.values.summary(),
                timing: (series.timing.get())
                    .map(|it| Box::new([it.ticks.summary(), it.rates.summary()])),
            })
            .collect()
    }
}

fn spreads(edges: &[&'static Edge], running: &[Running]) -> FxHashMap<u32, Spread> {
    let mut spreads = FxHashMap::default();
    let several = (edges.iter().copied()).filter(|edge| edge.to.slot.own_history().is_some());
    for edge in several.chain(running.iter().map(|call| call.edge)) {
        if !spreads.contains_key(&edge.to.timer_index) {
            spreads.extend(
                edge.to
                    .slot
                    .spread()
                    .map(|spread| (edge.to.timer_index, spread)),
            );
        }
    }
    for call in running {
        if let Some(spread) = spreads.get_mut(&call.edge.to.timer_index) {
            spread.add(call.totals.inclusive);
        }
    }
    spreads
}

impl Reading {
    /// The durations of the timer's calls. A timer with one call needs none, and may have none.
    pub fn spread(&self, node: &Node) -> Option<&Spread> {
        self.spreads
            .get(&node.timer_index)
            .filter(|_| !node.was_throttled())
    }
}

#[cfg(test)]
mod tests;
