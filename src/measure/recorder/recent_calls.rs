//! Where the last few finished calls were counted. Finding that anew takes a dozen loads in a row.

use super::graph::Edge;
use super::paths::Series;
use super::slot::History;
use crate::measure::{Event, Path, Timer, Timing};
use crate::sys::cell::Link;

const PLACES: usize = 8;

/// What counts a timer's calls for one event, from one caller with one stack.
#[derive(Clone, Copy)]
pub struct Counters {
    pub edge: &'static Edge,
    pub history: &'static History,
    pub series: &'static Series,
    pub timing: &'static Timing,
}

#[derive(Default)]
pub struct RecentCall {
    caller: Link<Edge>,
    callers: Link<Path>,
    edge: Link<Edge>,
    history: Link<History>,
    series: Link<Series>,
    timing: Link<Timing>,
}

#[derive(Default)]
pub struct RecentCalls([RecentCall; PLACES]);

impl RecentCalls {
    #[inline(always)]
    pub fn place(&self, timer: &Timer, event: &Event) -> &RecentCall {
        &self.0[(timer.hash ^ event.hash.wrapping_mul(3)) as usize % PLACES]
    }
}

impl RecentCall {
    /// A purge hides the edge's timer and the series' event, and so is noticed.
    #[inline(always)]
    pub fn get(
        &self,
        caller: &Edge,
        callers: &Path,
        timer: &Timer,
        event: &Event,
    ) -> Option<Counters> {
        let counters = Counters {
            edge: self.edge.get()?,
            history: self.history.get()?,
            series: self.series.get()?,
            timing: self.timing.get()?,
        };
        (std::ptr::eq(self.caller.get()?, caller)
            && std::ptr::eq(self.callers.get()?, callers)
            && counters.edge.timer.matches(timer)
            && counters.series.event.matches(event))
        .then_some(counters)
    }

    /// The caller comes last, so that a change that is cut short leaves nothing to find.
    pub fn set(&self, caller: &'static Edge, callers: &'static Path, counters: Counters) {
        self.caller.set(None);
        self.callers.set(Some(callers));
        self.edge.set(Some(counters.edge));
        self.history.set(Some(counters.history));
        self.series.set(Some(counters.series));
        self.timing.set(Some(counters.timing));
        self.caller.set(Some(caller));
    }
}
