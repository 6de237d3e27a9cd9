//! Forgetting what was measured, in a time that follows what there is to forget.
//!
//! A purge hides each row that it clears from the quick path. The row's next use thus takes the
//! general path, which lists it for the next purge.

use crate::measure::Session;
use crate::measure::recorder::Row;
use crate::sys::inside;

impl Row {
    fn forget(self) {
        match self {
            Self::Edge(edge) => edge.forget(),
            Self::Series(series) => series.forget(),
            Self::Parameter(row) => row.forget(),
        }
        self.set_hidden(true);
    }

    #[inline]
    fn is_hidden(self) -> bool {
        match self {
            Self::Edge(edge) => edge.timer.is_hidden(),
            Self::Series(series) => series.event.is_hidden(),
            Self::Parameter(row) => row.timer.is_hidden(),
        }
    }

    fn set_hidden(self, hidden: bool) {
        match self {
            Self::Edge(edge) => edge.timer.set_hidden(hidden),
            Self::Series(series) => series.event.set_hidden(hidden),
            Self::Parameter(row) => row.timer.set_hidden(hidden),
        }
    }
}

impl Session {
    /// Call it before counting in a row that may be older than the last purge.
    #[inline]
    pub(super) fn revive(&mut self, row: Row) {
        if row.is_hidden() {
            self.note_use(row);
            row.set_hidden(false);
        }
    }

    /// Forgets all finished calls and values. Running timers go on, as if they had started then.
    pub fn forget_before(&mut self, moment: u64) {
        let (_inside, recorder) = (inside::enter(), self.recorder);
        self.change(|private, frames| {
            frames.clear_above();
            private.earlier_ticks.fill(0);
            match &mut private.since_purge {
                Some(rows) => rows.drain(..).for_each(Row::forget),
                never => {
                    (recorder.edges.newest_first().map(Row::Edge))
                        .chain(recorder.series.newest_first().map(Row::Series))
                        .chain(recorder.parameter_rows.newest_first().map(Row::Parameter))
                        .for_each(Row::forget);
                    *never = Some(Vec::new());
                }
            }
        });
        // A child has forgotten these at its fork.
        if !recorder.is_inherited() {
            recorder.forget_heap_tallies();
        }
        if let Some(totals) = recorder.metric_totals {
            // What a child has counted since its fork is its own.
            totals.forget(recorder.is_inherited());
        }
        for frame in self.frames.running() {
            frame.start.set(moment);
            frame.forget_children();
            self.revive(Row::Edge(frame.edge.get()));
            if let Some(row) = frame.parameter() {
                self.revive(Row::Parameter(row));
            }
        }
    }
}
