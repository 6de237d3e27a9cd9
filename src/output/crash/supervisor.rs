//! Runs the steps of the rescue so that none can hang the process, or change how it dies.
//!
//! All of it happens in the dying process. A forked copy would be simpler to abandon, but `fork`
//! fails or takes seconds in just the jobs that fill a node, and its pages count against the limit.

use std::ffi::c_int;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::kinds::{Effect, KINDS, Kind};
use crate::sys::jump::Exit;
use crate::sys::lock::Shared;
use crate::sys::signal::{Alarm, Recipient};
use crate::sys::stack::Stack;
use crate::sys::{host, masks, pages};

/// Mapped beforehand, since running out of address space is one way to die.
static STACK: Shared<Option<Stack>> = Shared::new(None);

static EXIT: Exit = Exit::closed();
/// Of the step in progress, on the monotonic clock.
static DEADLINE_NANOS: AtomicU64 = AtomicU64::new(0);
static WATCHDOG: Alarm = Alarm::off();
/// A wait for a dead file server ends for no signal that has a handler.
static LAST_RESORT: Alarm = Alarm::off();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    Crashed,
    TimedOut,
}

pub struct Supervisor {
    /// The signal that the process is dying of. Its handler is ours, so it serves as the watchdog's.
    signal: c_int,
}

pub fn prepare() {
    STACK.with(|stack| *stack = Stack::for_work());
}

/// Runs the rescue on a stack that is large enough for it.
pub fn supervise(kind: &Kind, rescue: impl FnOnce(&Supervisor)) {
    let work = || {
        rescue(&Supervisor {
            signal: kind.number,
        })
    };
    match STACK.try_with(Option::take).flatten() {
        Some(mut stack) => stack.run(work),
        None => Exit::closed().around(work),
    };
}

impl Supervisor {
    /// Whatever the step changes outside itself must stay sound if it is left at any point.
    pub fn attempt<R>(&self, step: impl FnOnce() -> R) -> Result<R, Failure> {
        let patience = patience();
        DEADLINE_NANOS.store(now() + patience.as_nanos() as u64, Relaxed);
        WATCHDOG.set(self.signal, Recipient::ThisThread, patience);
        LAST_RESORT.set(libc::SIGKILL, Recipient::AnyThread, patience * 3);
        let result = EXIT.around(|| {
            let crashes = KINDS.iter().filter(|kind| kind.effect == Effect::Crash);
            let open = crashes.map(|kind| kind.number).chain([self.signal]);
            masks::set(open.fold(masks::ALL, |mask, signal| mask & !masks::of(&[signal])));
            let result = step();
            masks::set(masks::ALL);
            result
        });
        masks::set(masks::ALL);
        WATCHDOG.cancel();
        LAST_RESORT.cancel();
        result.ok_or_else(|| match is_overdue() {
            true => Failure::TimedOut,
            false => Failure::Crashed,
        })
    }
}

/// For a signal that the rescuer gets during the rescue. A launcher's second SIGTERM changes nothing.
pub fn interrupt(kind: &Kind) {
    if kind.effect == Effect::Crash || is_overdue() {
        // SAFETY: only the rescuer makes attempts, and each is written to be left at any point.
        unsafe { EXIT.take() };
    }
}

/// Grows with the profile. A row takes a few microseconds on an idle machine.
fn patience() -> Duration {
    const BYTES_PER_SECOND: usize = 8 << 20;
    let seconds = 2 + (pages::claimed() / BYTES_PER_SECOND) as u64;
    Duration::from_secs(seconds * if host::is_under_valgrind() { 20 } else { 1 })
}

fn now() -> u64 {
    host::clock_nanos(libc::CLOCK_MONOTONIC)
}

fn is_overdue() -> bool {
    now() >= DEADLINE_NANOS.load(Relaxed)
}
