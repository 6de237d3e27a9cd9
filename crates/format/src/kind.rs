//! What a row stands for. TAU's files tell it only by the row's name and groups.

use crate::names::mpi::{self, SiteEvent};
use crate::names::{PATH_SEPARATOR, THROTTLED_MARK};
use crate::{EventRow, TimerRow};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimerKind {
    Timer,
    Phase,
    /// `a => b`: a call path, or a timer within a phase.
    Path,
    /// A timer's calls with one value of a parameter.
    Parameter,
    /// A timer's calls from one place.
    CallSite,
    /// What sampling found: a line, a caller of it or a timer's share, alone or on a path.
    Sample,
}

impl TimerKind {
    /// The exclusive values of a thread's flat rows add up to its run.
    pub fn is_flat(self) -> bool {
        matches!(self, Self::Timer | Self::Phase)
    }

    /// Whether it is a view, other than by path, of what a flat row has counted.
    pub fn is_detail(self) -> bool {
        matches!(self, Self::Parameter | Self::CallSite)
    }

    pub fn is_path(self) -> bool {
        self == Self::Path
    }

    /// A word for the row of this name. Among a thread's rows of one word, no exclusive value
    /// counts twice; only parameters may overlap.
    pub fn label(self, name: &str) -> &'static str {
        match (self, name.contains(PATH_SEPARATOR)) {
            (Self::Timer | Self::Phase, _) => "timer",
            (Self::Path, _) => "path",
            (Self::Parameter, _) => "detail",
            (Self::CallSite, false) => "site",
            (Self::CallSite, true) => "site_path",
            (Self::Sample, false) => "sample",
            (Self::Sample, true) => "sample_path",
        }
    }
}

impl TimerRow {
    pub fn kind(&self) -> TimerKind {
        const DETAILS: [(&str, TimerKind); 2] = [
            ("TAU_PARAM", TimerKind::Parameter),
            (mpi::SITE_GROUP, TimerKind::CallSite),
        ];
        let detail = |group: &str| DETAILS.iter().find(|detail| group.starts_with(detail.0));
        match self.groups().find_map(detail) {
            _ if self.is_sample() => TimerKind::Sample,
            Some(&(_, kind)) => kind,
            None if self.name.contains(PATH_SEPARATOR) => TimerKind::Path,
            None if self.has_group("TAU_PHASE") => TimerKind::Phase,
            None => TimerKind::Timer,
        }
    }

    /// By the start of a group's name: `TAU_SAMPLE_CONTEXT` is of samples too.
    #[inline]
    pub fn is_sample(&self) -> bool {
        let starts = ["TAU_SAMPLE", "TAU_UNWIND"];
        self.groups.len() >= starts[0].len()
            && (self.groups()).any(|group| starts.iter().any(|start| group.starts_with(start)))
    }

    /// Whether only some of its calls were timed. For a path, those of any of its frames.
    pub fn is_throttled(&self) -> bool {
        self.name.contains(THROTTLED_MARK)
    }

    /// A row may have time and no call: a call may go on under another caller, and counts once.
    pub fn is_empty(&self) -> bool {
        self.calls == 0 && self.values.iter().all(|values| values.inclusive == 0.0)
    }

    /// Whether its inclusive values are the sums of whole calls, each of them timed.
    pub fn times_each_call(&self) -> bool {
        use TimerKind::{CallSite, Phase, Timer};
        matches!(self.kind(), Timer | Phase | CallSite) && !self.has_group("TAU_DISABLE")
    }

    pub fn has_group(&self, group: &str) -> bool {
        self.groups().any(|own| own == group)
    }

    fn groups(&self) -> impl Iterator<Item = &str> {
        self.groups.split('|').map(str::trim_ascii)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    Event,
    /// `event : a => b`: an event's values under one stack of timers.
    InContext,
    /// The sizes of the messages to one rank: a cell of the communication matrix.
    SentTo(u32),
    /// The sizes of the one-sided reads from one rank: they belong in that rank's row of the matrix.
    FetchedFrom(u32),
    /// The bytes or the times of a call site's calls.
    OfSite(SiteEvent),
}

impl EventRow {
    pub fn kind(&self) -> EventKind {
        let rank_after = |start| self.name.strip_prefix(start)?.trim().parse().ok();
        (rank_after(mpi::SENT_TO).map(EventKind::SentTo))
            .or_else(|| rank_after(mpi::FETCHED_FROM).map(EventKind::FetchedFrom))
            .or_else(|| Some(EventKind::OfSite(SiteEvent::parse(&self.name)?.0)))
            .unwrap_or(match self.name.contains(" : ") {
                true => EventKind::InContext,
                false => EventKind::Event,
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Values;

    #[test]
    fn timers_are_told_by_name_and_groups_and_only_a_timed_call_is_a_duration() {
        use TimerKind::*;
        for (name, groups, kind, is_duration) in [
            ("f", "TAU_USER", Timer, true),
            ("f [THROTTLED]", "TAU_DISABLE", Timer, false),
            ("setup", "TAU_USER|TAU_PHASE", Phase, true),
            ("main => setup", "TAU_CALLPATH|TAU_PHASE", Path, false),
            ("f  [ <n> = <5> ]  ", "TAU_PARAM|TAU_USER", Parameter, false),
            ("[CALLSITE] f [@] [g]", "MPI | TAU_CALLSITE", CallSite, true),
            ("[CONTEXT] f", "TAU_SAMPLE_CONTEXT", Sample, false),
            ("[UNWIND] g", "TAU_UNWIND", Sample, false),
            ("f => [SAMPLE] g", "TAU_SAMPLE|TAU_CALLPATH", Sample, false),
        ] {
            let row = TimerRow {
                name: name.into(),
                groups: groups.into(),
                calls: 1,
                values: [Values::default()].into(),
                ..TimerRow::default()
            };
            let found = (row.kind(), row.distribution(Some(0)).is_some());
            assert_eq!(found, (kind, is_duration), "{name}");
        }
    }

    #[test]
    fn events_are_told_by_name() {
        for (name, kind) in [
            ("Message size sent to all nodes", EventKind::Event),
            ("Message size sent to node 12", EventKind::SentTo(12)),
            (
                "Message size fetched from node 3",
                EventKind::FetchedFrom(3),
            ),
            (
                "Call site bytes : [CALLSITE] f",
                EventKind::OfSite(SiteEvent::Bytes),
            ),
            (
                "Message size sent to node 12 : a => b",
                EventKind::InContext,
            ),
        ] {
            let row = EventRow {
                name: name.into(),
                count: 1,
                max: 0.0,
                min: 0.0,
                mean: 0.0,
                sum_of_squares: 0.0,
                values: None,
            };
            assert_eq!(row.kind(), kind, "{name}");
        }
    }
}
