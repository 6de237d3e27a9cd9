//! One thread of ours for periodic work. It starts with the first job, and takes no signals.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::features::FEATURES;
use crate::sys::lock::{Backoff, Shared};
use crate::sys::{guard, host, memory};
use crate::warn_once;

/// How soon the thread notices that it is the last one, and the longest that `stop` waits.
const PATIENCE: Duration = Duration::from_secs(1);

struct State {
    thread: Option<JoinHandle<()>>,
    stopped: bool,
}

static STATE: Shared<State> = Shared::new(State {
    thread: None,
    stopped: false,
});
/// One bit for each feature whose work should not wait for its interval.
static HURRIED: AtomicU32 = AtomicU32::new(0);

/// Has the thread look at the features again, and starts it if one of them has work for it.
pub fn wake() {
    STATE.try_with(|state| {
        if let Some(running) = &state.thread {
            return running.thread().unpark();
        }
        if state.stopped || FEATURES.iter().all(|one| (one.interval)().is_none()) {
            return;
        }
        match host::blocking_all_signals(|| thread::Builder::new().name("tau".into()).spawn(work)) {
            Ok(started) => state.thread = Some(started),
            Err(error) => warn_once!("periodic work is off: cannot start a thread: {error}"),
        }
    });
}

/// Runs the work of the feature at this place as soon as the thread is free.
pub fn hurry(place: usize) {
    HURRIED.fetch_or(1 << place, Relaxed);
    wake();
}

fn work() {
    let mut next_census = Instant::now() + PATIENCE;
    let mut last_runs = FEATURES.each_ref().map(|_| None);
    while !STATE.with(|state| state.stopped) {
        let (now, hurried) = (Instant::now(), HURRIED.swap(0, Relaxed));
        if now >= next_census {
            if is_last_thread() {
                return;
            }
            next_census = now + PATIENCE;
        }
        let mut wake_at = next_census;
        for (place, (feature, last)) in FEATURES.iter().zip(&mut last_runs).enumerate() {
            let Some(interval) = (feature.interval)() else {
                continue;
            };
            let last = last.get_or_insert(now);
            if *last + interval <= now || hurried & 1 << place != 0 {
                *last = now;
                guard::call(feature.periodic);
            }
            wake_at = wake_at.min(*last + interval);
        }
        thread::park_timeout(wake_at.saturating_duration_since(Instant::now()));
    }
}

/// A program whose `main` called `pthread_exit` ends with its last thread, which must not be ours.
fn is_last_thread() -> bool {
    let status = memory::kernel_file("/proc/self/status");
    memory::field(&status, "State").is_some_and(|state| state.starts_with('Z'))
        && memory::field(&status, "Threads") == Some("2")
}

/// Ends the thread for good, after the job that it is running.
pub fn stop() {
    let running = STATE.try_with(|state| {
        state.stopped = true;
        state.thread.take()
    });
    let Some(running) = running.flatten() else {
        return;
    };
    running.thread().unpark();
    let (deadline, mut backoff) = (Instant::now() + PATIENCE, Backoff::default());
    while !running.is_finished() && Instant::now() < deadline {
        backoff.wait();
    }
    // As the last thread, ours is the one that runs `exit`, and cannot join itself.
    if running.is_finished() && !is_last_thread() {
        _ = running.join();
    }
}

/// The thread does not exist in the child of a fork.
pub fn restart_in_child() {
    STATE.try_with(|state| std::mem::forget(state.thread.take()));
}
