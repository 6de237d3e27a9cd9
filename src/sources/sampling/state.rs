//! Whether the process is sampled, and how.

use std::ffi::c_int;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8};

use crate::sys::cell::Link;
use crate::sys::cpu_timer::Clock;
use crate::sys::rescue;
use crate::sys::signal::Action;
use crate::warn;

/// In nanoseconds.
pub const LONGEST_WATCH_INTERVAL: u64 = 1_000_000_000;

pub struct Setup {
    pub signal: c_int,
    /// The address of ours, and what it took the place of.
    pub handler: usize,
    pub displaced: Action,
    /// Whether the preload library keeps the signal from the program.
    pub is_hidden: bool,
    /// If not, only threads with throttled timers are sampled, and only for the time of those.
    pub has_rows: bool,
    pub clock: Clock,
    pub period_nanos: u64,
}

/// Set once sampling has started. It stays after a stop, as the handler and the samples do.
pub static SETUP: Link<Setup> = Link::none();
/// For good. Each thread's timer is deleted as its next signal comes.
pub static IS_STOPPED: AtomicBool = AtomicBool::new(false);
/// While a debugger is attached, which would stop at every sample.
pub static IS_PAUSED: AtomicBool = AtomicBool::new(false);

static EARLY_END: AtomicU8 = AtomicU8::new(0);
static IS_EARLY_END_TOLD: AtomicBool = AtomicBool::new(false);

pub enum Cause {
    SignalTaken = 1,
    Sandbox,
}

/// The message waits for a profile: a handler cannot print it, and an `exec` may make it void.
pub fn end_early(cause: Cause) {
    if !IS_STOPPED.swap(true, Relaxed) {
        EARLY_END.store(cause as u8, Relaxed);
    }
}

pub fn has_ended_early() -> bool {
    EARLY_END.load(Relaxed) != 0
}

/// `None` unless samples are being taken.
pub fn running() -> Option<&'static Setup> {
    (SETUP.get()).filter(|_| !IS_STOPPED.load(Relaxed) && !rescue::has_begun())
}

/// `None` unless the profile is to show samples.
pub fn with_rows() -> Option<&'static Setup> {
    SETUP.get().filter(|setup| setup.has_rows)
}

/// The signal, if the preload library is to keep it from the program.
pub fn hidden_signal() -> Option<c_int> {
    Some(SETUP.get().filter(|setup| setup.is_hidden)?.signal)
}

impl Setup {
    pub fn say_if_ended_early(&self) {
        let (cause, signal) = (EARLY_END.load(Relaxed), self.signal);
        if cause == 0 || IS_EARLY_END_TOLD.swap(true, Relaxed) {
        } else if cause == Cause::SignalTaken as u8 {
            warn!(
                "sampling ended early: the program took signal {signal}; set TAU_EBS_SIGNAL to another"
            );
        } else if cause == Cause::Sandbox as u8 {
            warn!("sampling ended early: the program restricted its system calls");
        }
    }

    /// The most CPU time that passes between two samples: the kernel looks at timers only at its
    /// ticks.
    pub fn longest_gap(&self) -> u64 {
        const SLOWEST_TICK_NANOS: u64 = 10_000_000;
        self.period_nanos + SLOWEST_TICK_NANOS
    }
}
