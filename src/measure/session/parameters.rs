//! Parameter profiles: a call is also counted under the value of a parameter.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::Session;
use crate::measure::recorder::Row;
use crate::measure::recorder::parameter_rows::ParameterRow;
use crate::measure::recorder::slot::kind;
use crate::measure::{Timer, clock, table};
use crate::sys::pages;
use crate::warn;

impl Session {
    /// Counts the innermost timer's running call under this value too. The last one set wins.
    pub fn set_parameter(&mut self, name: &[u8], value: i64) {
        let Some(timer) = self.innermost() else {
            let name = String::from_utf8_lossy(name);
            return warn!(
                "the parameter \"{name}\" was set while no timer is running; it is ignored"
            );
        };
        let frame = self.frames.top();
        if frame.is(kind::SKIPPED) || self.private().overflow.get() > 0 {
            return;
        }
        let Some(row) = self.parameter_row(timer, name, value) else {
            return;
        };
        frame
            .parameter()
            .inspect(|replaced| replaced.running.sub(1));
        // Rows that each hold a few calls get too few samples.
        timer.set_flag(Timer::NEVER_THROTTLED);
        frame.edge.get().to.slot.set_kind(kind::PLAIN);
        if frame.is(kind::UNTIMED) {
            self.recorder
                .metric_totals
                .inspect(|totals| totals.start_late());
            (frame.start).set(clock::now().saturating_sub(frame.child_ticks.get()));
        }
        row.running.add(1);
        frame.parameter.set(Some(row));
        (frame.key).set(Some(timer), frame.key.get().1.max(kind::DETAILED));
    }

    fn parameter_row(
        &mut self,
        timer: &'static Timer,
        name: &[u8],
        value: i64,
    ) -> Option<&'static ParameterRow> {
        let (key, recorder) = ((timer.hash, name, value), self.recorder);
        let known =
            (self.private().parameters).find(FxBuildHasher.hash_one(key), |row| row.key() == key);
        let row = known.copied().or_else(|| {
            self.grow(|private, _| {
                pages::claim(2 * timer.label().text().len());
                let row = private.arena.put(ParameterRow {
                    name: private.arena.slice(name.len(), |at| name[at]),
                    value,
                    ..ParameterRow::new(timer)
                });
                recorder.parameter_rows.push(row);
                table::insert_new(&mut private.parameters, row, |row| {
                    FxBuildHasher.hash_one(row.key())
                });
                row
            })
        })?;
        self.revive(Row::Parameter(row));
        Some(row)
    }
}
