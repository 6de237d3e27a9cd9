//! Parameter profiles: a call is also counted under the value of a parameter.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::ledger::{Account, Accounts};
use super::stack::Frame;
use super::{Session, Timer, clock};
use crate::sys::cell::{Counter, Link, Listed};
use crate::sys::{ballast, heap};
use crate::warn;

pub(super) struct ParameterRow {
    pub timer: &'static Timer,
    pub name: &'static [u8],
    pub value: i64,
    pub calls: Counter,
    pub child_calls: Counter,
    pub ticks: Account,
    pub accounts: Accounts,
    running: Counter,
    previous: Link<ParameterRow>,
}

impl ParameterRow {
    pub fn finish(&self, frame: &Frame, ticks: u64) {
        self.calls.add(1);
        self.child_calls.add(frame.child_calls.get());
        self.ticks.exclusive.add(ticks - frame.child_ticks.get());
        if self.is_outermost() {
            self.ticks.inclusive.add(ticks);
        }
        self.running.sub(1);
    }

    /// Whether its one running call is no recursive one.
    pub fn is_outermost(&self) -> bool {
        self.running.get() == 1
    }

    pub fn forget(&self) {
        self.calls.set(0);
        self.child_calls.set(0);
        self.ticks.forget();
        self.accounts.forget();
    }

    fn key(&self) -> (u32, &[u8], i64) {
        (self.timer.hash, self.name, self.value)
    }
}

impl Listed for ParameterRow {
    fn previous(&self) -> &Link<Self> {
        &self.previous
    }
}

#[derive(Default)]
pub(super) struct Parameters(HashTable<&'static ParameterRow>);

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
            self.recorder.ledger.inspect(|ledger| ledger.start_late());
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
        let rows = &mut self.private.parameters.0;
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
