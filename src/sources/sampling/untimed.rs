//! The time of throttled calls, which read no clock. A sample counts for each such call that it falls
//! in, so long and short ones get their shares, and nothing is multiplied by a count.

use std::sync::atomic::Ordering::Relaxed;

use super::state;
use super::thread::Thread;
use super::untimed_notes::Chain;
use crate::measure::clock::Rate;
use crate::measure::{Reading, Recorder};
use crate::sources::functions;
use crate::symbols::walk::Code;
use crate::sys::cell::Link;
use crate::sys::{cpu_timer, host};

/// In the thread's signal handler. What a hook costs is not its function's own, but the caller's.
///
/// # Safety
/// The stack pointer is that of the code which the signal has interrupted.
pub(super) unsafe fn add_running(
    thread: &Thread,
    cpu_nanos: u64,
    place: Code,
    stack_pointer: usize,
) {
    let notes = &thread.untimed;
    let Some(recorder) = (thread.recorder.get()).filter(|_| notes.is_wanted.load(Relaxed)) else {
        return;
    };
    let (now, sleeps) = (host::bare_clock_nanos(), cpu_timer::sleeps_so_far());
    if notes.sampled_at.get() != 0 && notes.sleeps.get() == sleeps {
        (notes.awake_nanos).add(now.saturating_sub(notes.sampled_at.get()));
        notes.awake_cpu_nanos.add(cpu_nanos);
    }
    notes.sampled_at.set(now);
    notes.sleeps.set(sleeps);
    // SAFETY: the caller vouches for it.
    let is_in_own_hook = (place.is_ours() || recorder.is_in_probe())
        && !unsafe { functions::is_before_call(recorder, stack_pointer) };
    let calls = recorder.untimed_calls().skip(is_in_own_hook.into());
    calls.for_each(|call| call.running_nanos.add(cpu_nanos));
}

pub(super) fn add_new_sleep(thread: &Thread, chain: &Chain, nanos: u64) {
    if thread.untimed.is_wanted.load(Relaxed) {
        let links = thread.untimed.last_sleep.0.iter().zip(&chain.0);
        links.for_each(|(kept, link)| kept.set(link.get()));
        add_to_last_sleep(thread, nanos);
    }
}

pub(super) fn add_to_last_sleep(thread: &Thread, nanos: u64) {
    let calls = thread.untimed.last_sleep.0.iter().map_while(Link::get);
    calls.for_each(|call| call.blocked_nanos.add(nanos));
}

/// Whether the thread's throttled calls have had samples all along.
pub fn are_sampled(recorder: &Recorder) -> bool {
    !state::has_ended_early()
        && Thread::of(recorder).is_some_and(|thread| {
            let has_timer = thread.timer.exists() || thread.end_ticks.get() != 0;
            has_timer && thread.untimed.is_wanted.load(Relaxed)
        })
}

pub fn add_to(reading: &mut Reading, recorder: &Recorder) {
    let notes = Thread::of(recorder).map(|thread| &thread.untimed);
    let Some(notes) = notes.filter(|notes| notes.is_wanted.load(Relaxed)) else {
        return;
    };
    let stretch = notes.awake_nanos.get() as f64 / notes.awake_cpu_nanos.get().max(1) as f64;
    let tick_nanos = Rate::measured().micros_per_tick() * 1e3;
    reading.add_untimed(|call| {
        let running = call.running_nanos.get() as f64 * stretch.max(1.0);
        ((running + call.blocked_nanos.get() as f64) / tick_nanos) as u64
    });
}
