//! Parameter profiles: a call is also counted under the value of a parameter.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::Session;
use crate::measure::recorder::accounts::{Account, Accounts};
use crate::measure::recorder::parameter_rows::ParameterRow;
use crate::measure::recorder::stack::Frame;
use crate::measure::{Timer, clock};
use crate::sys::cell::{Counter, Link};
use crate::sys::{ballast, heap};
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
        if frame.has(Frame::SKIPPED) || self.private.overflow > 0 {
            return;
        }
        let row = self.parameter_row(timer, name, value);
        if frame.has(Frame::DETAILED)
            && let Some(replaced) = frame.parameter.get()
        {
            replaced.running.sub(1);
        }
        // Rows that each hold a few calls cannot be estimated from a sample.
        timer.set_flag(Timer::NEVER_THROTTLED);
        let state = &frame.edge.get().slot.state;
        state.set(state.get().0, 0);
        if frame.has(Frame::UNTIMED) {
            self.recorder
                .metric_totals
                .inspect(|metric_totals| metric_totals.start_late());
            (frame.start).set(clock::now().saturating_sub(frame.child_ticks.get()));
        }
        row.running.add(1);
        frame.parameter.set(Some(row));
        frame.key.set(Some(timer), Frame::DETAILED);
    }

    fn parameter_row(
        &mut self,
        timer: &'static Timer,
        name: &[u8],
        value: i64,
    ) -> &'static ParameterRow {
        let (key, arena) = ((timer.hash, name, value), self.private.arena);
        let hash = |row: &&ParameterRow| FxBuildHasher.hash_one(row.key());
        let rows = &mut self.private.parameters;
        let entry = rows.entry(FxBuildHasher.hash_one(key), |row| row.key() == key, hash);
        let new = || {
            heap::require_room();
            ballast::add_row();
            let row = &*arena.alloc(ParameterRow {
                timer,
                name: arena.alloc_slice_copy(name),
                value,
                calls: Counter::new(0),
                child_calls: Counter::new(0),
                ticks: Account::default(),
                accounts: Accounts::default(),
                running: Counter::new(0),
                previous: Link::none(),
            });
            self.recorder.parameter_rows.push(row);
            row
        };
        entry.or_insert_with(new).get()
    }
}
