//! What a thread's samples note for its throttled calls: see `untimed`.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::measure::{Recorder, Untimed};
use crate::sys::cell::{Counter, Link};

/// A sleep below more untimed calls than this stays with the timed call around them.
const LONGEST_CHAIN: usize = 64;

/// For one thread. All zeros is one with no throttled timer.
pub struct UntimedNotes {
    pub is_wanted: AtomicBool,
    /// At the last sample.
    pub sampled_at: Counter,
    pub sleeps: Counter,
    /// Summed over the stretches between samples in which it did not sleep. They differ by its waits
    /// for a processor, which its calls share as they share its CPU time.
    pub awake_nanos: Counter,
    pub awake_cpu_nanos: Counter,
    /// Where the watcher last found it asleep.
    pub last_sleep: Chain,
}

impl UntimedNotes {
    pub fn begin(&self) {
        self.is_wanted.store(true, Relaxed);
    }

    pub fn inherit(&self, earlier: &Self) {
        self.is_wanted
            .store(earlier.is_wanted.load(Relaxed), Relaxed);
        self.sampled_at.set(0);
    }

    pub fn restart_in_child(&self) {
        self.sampled_at.set(0);
        self.last_sleep.0[0].set(None);
    }
}

/// The untimed calls that a thread is in, up to the first empty link.
pub struct Chain(pub [Link<Untimed>; LONGEST_CHAIN]);

impl Chain {
    pub fn of(recorder: Option<&Recorder>) -> Self {
        let mut calls = recorder.into_iter().flat_map(Recorder::untimed_calls);
        let chain = Self(std::array::from_fn(|_| Link::none()));
        (chain.0.iter().zip(&mut calls)).for_each(|(link, call)| link.set(Some(call)));
        if calls.next().is_some() {
            chain.0[0].set(None);
        }
        chain
    }
}
