//! Where each thread was last seen, for a status. Unlike a profile, that gives no thread a number.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::reading::{Step, step_of};
use super::roster::{self, Roster};
use super::state;
use super::thread::Thread;
use crate::measure::Node;
use crate::symbols::walk::Code;
use crate::sys::host;

pub struct Latest {
    /// The kernel's number for the thread.
    pub id: u32,
    /// For how long it has been in one sleep.
    pub asleep: Option<Duration>,
    /// That of the timer that was running.
    pub row: Option<&'static Node>,
    /// The outermost first. Empty if there has been no sample.
    pub steps: Vec<Step>,
}

/// The oldest first.
pub fn of_living_threads() -> Vec<Latest> {
    let Some(roster) = state::running()
        .filter(|it| it.has_rows)
        .and_then(|_| Roster::hold())
    else {
        return Vec::new();
    };
    let mut all = Vec::from_iter(roster.living().map(latest_of));
    all.reverse();
    all
}

fn latest_of(thread: &'static Thread) -> Latest {
    let is_asleep = thread.watch.looks_asleep.get() > 0;
    let tree = match is_asleep || thread.running.is_empty() {
        true => &thread.blocked,
        false => &thread.running,
    };
    let mut steps = Vec::from_iter(tree.last_stack().map(|it| step_of(it.0, it.1)));
    let row = match steps.pop() {
        Some(Step::Context(row)) => row,
        _ => None,
    };
    steps.reverse();
    let slept = host::bare_clock_nanos().saturating_sub(thread.watch.asleep_since.get());
    Latest {
        id: thread.id(),
        asleep: is_asleep.then(|| Duration::from_nanos(slept)),
        row,
        steps,
    }
}

/// Visits the timer's row, the code and the nanoseconds of all threads' samples while they ran.
pub fn each_running_place(mut visit: impl FnMut(Option<&'static Node>, Code, u64)) {
    let Some(_held) = state::with_rows().and_then(|_| Roster::hold()) else {
        return;
    };
    let mut rows = FxHashMap::default();
    for thread in roster::all().chain(roster::folded()) {
        rows.clear();
        for branch in thread.running.branches() {
            let step = step_of(branch.parent.is_none(), branch.key);
            let row = match step {
                Step::Context(row) => row,
                _ => branch.parent.and_then(|parent| *rows.get(&parent)?),
            };
            rows.insert(branch.number, row);
            if let Some(code) = step.code().filter(|_| branch.weight.nanos > 0) {
                visit(row, code, branch.weight.nanos);
            }
        }
    }
}
