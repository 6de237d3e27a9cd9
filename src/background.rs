//! One thread of ours for periodic work. It starts with the first job, and takes no signals.

use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::sys::lock::{Backoff, Shared};
use crate::sys::{host, memory};
use crate::{guard, warn_once};

/// How soon the thread notices that it is the last one, and the longest that `stop` waits.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Job {
    pub interval: fn() -> Duration,
    pub run: fn(),
}

struct State {
    /// Each with the time it last ran.
    jobs: Vec<(&'static Job, Instant)>,
    thread: Option<JoinHandle<()>>,
    stopped: bool,
}

static STATE: Shared<State> = Shared::new(State {
    jobs: Vec::new(),
    thread: None,
    stopped: false,
});

/// Runs the job once every interval from now on. Call it again when its interval changes.
pub fn schedule(job: &'static Job) {
    STATE.with(|state| {
        if !state.jobs.iter().any(|known| std::ptr::eq(known.0, job)) {
            state.jobs.push((job, Instant::now()));
        }
        state.wake();
    });
}

/// Runs a scheduled job as soon as the thread is free.
pub fn hurry(job: &'static Job) {
    STATE.try_with(|state| {
        let known = state
            .jobs
            .iter_mut()
            .find(|known| std::ptr::eq(known.0, job))?;
        known.1 = known.1.checked_sub((job.interval)())?;
        state
            .thread
            .as_ref()
            .map(|running| running.thread().unpark())
    });
}

impl State {
    fn wake(&mut self) {
        if let Some(running) = &self.thread {
            return running.thread().unpark();
        }
        if self.stopped || self.jobs.is_empty() {
            return;
        }
        match host::blocking_all_signals(|| thread::Builder::new().name("tau".into()).spawn(work)) {
            Ok(started) => self.thread = Some(started),
            Err(error) => warn_once!("periodic work is off: cannot start a thread: {error}"),
        }
    }
}

fn work() {
    let mut next_census = Instant::now() + PATIENCE;
    loop {
        let now = Instant::now();
        let mut wake_at = next_census;
        let due = STATE.with(|state| {
            let mut due = Vec::new();
            for (job, last) in &mut state.jobs {
                let interval = (job.interval)();
                if *last + interval <= now {
                    *last = now;
                    due.push(job.run);
                }
                wake_at = wake_at.min(*last + interval);
            }
            (!state.stopped).then_some(due)
        });
        let Some(due) = due else { return };
        due.into_iter().for_each(guard::call);
        if now >= next_census {
            if is_last_thread() {
                return;
            }
            next_census = now + PATIENCE;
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

/// Starts the thread again, once the child turns out to measure something.
#[cold]
pub fn resume_in_child() {
    guard::call(|| STATE.with(State::wake));
}
