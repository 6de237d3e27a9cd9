//! A call that is also counted under the place that it comes from.

use super::Session;
use crate::measure::recorder::Row;
use crate::measure::recorder::parameter_rows::{ParameterRow, SiteRow};
use crate::measure::recorder::site_tallies::SiteTally;
use crate::measure::recorder::slot::kind;
use crate::measure::trace_buffer::Entry;
use crate::measure::{CallSite, Timer};
use crate::sys::pages;

/// What a row's name takes on its way to a file. The site has its own name only later.
const WRITING_BYTES: usize = 1000;

impl Session {
    pub fn start_at_site(&mut self, timer: &'static Timer, site: &'static CallSite) {
        let (row, depth) = (self.site_row(timer, site), self.frames.depth());
        self.start(timer);
        let frame = self.frames.top();
        if let Some(row) = row.filter(|_| self.frames.depth() > depth && frame.is(kind::PLAIN)) {
            frame.count_under(timer, row);
            self.trace(frame.start.get(), Entry::Site(site));
            self.make_room_in_trace();
        }
    }

    fn site_row(
        &mut self,
        timer: &'static Timer,
        site: &'static CallSite,
    ) -> Option<&'static ParameterRow> {
        let recorder = self.recorder;
        let row = recorder.row_of(site).or_else(|| {
            self.grow(|private, _| {
                pages::claim(2 * WRITING_BYTES);
                let tally = private.arena.put(SiteTally::new(site));
                let entry = private.arena.put(SiteRow::new(timer, tally));
                recorder.parameter_rows.push(&entry.row);
                recorder.site_rows.insert(entry);
                &entry.row
            })
        })?;
        self.revive(Row::Parameter(row));
        Some(row)
    }

    /// The clock is read if `now` is not given.
    pub fn stop_at_site(&mut self, timer: &'static Timer, now: Option<u64>, bytes: Option<u64>) {
        let is_innermost = self.private().overflow.get() == 0
            && self
                .innermost()
                .is_some_and(|innermost| innermost.is(timer));
        let row = self.frames.top().parameter().filter(|_| is_innermost);
        let Some(tally) = row.and_then(|row| row.site) else {
            return self.stop_if_running(timer, now);
        };
        let ticks = self.pop_frame(now, true);
        let class = tally.class(bytes).or_else(|| {
            self.grow(|private, _| {
                pages::claim(WRITING_BYTES);
                tally.add_class(private.arena, bytes)
            })
        });
        class.inspect(|class| tally.record(class, ticks, bytes));
    }
}
