//! One thread of ours for periodic work. It starts when a feature has some, and takes no signals.

use std::os::unix::thread::JoinHandleExt;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::process::{Resource, getrlimit};
use rustix::thread::futex;

use super::features::FEATURES;
use crate::sys::lock::{Backoff, Shared};
use crate::sys::{
    alarm, bare_thread, descriptors, files, guard, host, inside, masks, memory, namespace, newborn,
    static_host,
};
use crate::warn_once;

/// How soon the thread notices that it is the last one, and the longest that `stop` waits.
const PATIENCE: Duration = Duration::from_secs(1);
const LOOK_AGAIN: u32 = 1 << 31;

/// What the thread is asked for: `LOOK_AGAIN`, and a bit for each feature that cannot wait.
static REQUESTS: AtomicU32 = AtomicU32::new(0);
static IS_STARTED: AtomicBool = AtomicBool::new(false);
static IS_STOPPED: AtomicBool = AtomicBool::new(false);
/// With two libcs, only the one that forks sees to its `malloc`, and starting a thread takes both.
static MAY_LOCK_CHILDS_HEAP: AtomicBool = AtomicBool::new(false);
static MAY_HEAP_BE_LOCKED: AtomicBool = AtomicBool::new(false);
static THREAD: Shared<Option<JoinHandle<()>>> = Shared::new(None);

/// Has the thread look at the features again, and starts it if one of them has work for it.
pub fn wake() {
    request(LOOK_AGAIN);
}

/// Runs the work of the feature at this place as soon as the thread is free.
pub fn hurry(place: usize) {
    request(1 << place);
}

fn request(bit: u32) {
    if REQUESTS.fetch_or(bit, Release) == 0 {
        _ = futex::wake(&REQUESTS, futex::Flags::PRIVATE, 1);
    }
    let is_wanted =
        || !IS_STOPPED.load(Relaxed) && FEATURES.iter().any(|one| (one.interval)().is_some());
    if IS_STARTED.load(Relaxed)
        || !is_wanted()
        || static_host::is_inside()
        || IS_STARTED.swap(true, Relaxed)
    {
        return;
    }
    if MAY_HEAP_BE_LOCKED.load(Relaxed) {
        return guard::call(|| {
            warn_once!(
                "periodic work is off: a threaded program has forked, with this library loaded by dlmopen"
            )
        });
    }
    // Under no lock of ours: starting a thread takes the loader's and `malloc`'s.
    let run = || {
        let inside = inside::enter();
        newborn::forget();
        bare_thread::note_named();
        let mask = descriptors::together(work);
        drop(inside);
        mask.inspect(|&mask| masks::set(mask));
    };
    let start = || {
        bare_thread::note_unnamed();
        let builder = thread::Builder::new().name(bare_thread::NAME.to_string_lossy().into());
        let builder = builder.stack_size(stack_for_exit_handlers());
        newborn::make(|| builder.spawn(run)).inspect_err(|_| bare_thread::note_named())
    };
    guard::call(|| match masks::blocking_all(start) {
        Ok(started) => THREAD.with(|thread| *thread = Some(started)),
        Err(error) => warn_once!("periodic work is off: cannot start a thread: {error}"),
    });
}

/// As much as the program's own last thread would have, within reason.
fn stack_for_exit_handlers() -> usize {
    let limit = getrlimit(Resource::Stack).current;
    limit.unwrap_or(u64::MAX).clamp(2 << 20, 64 << 20) as usize
}

/// If ours is the last thread it will run the program's exit handlers, and this is the mask for them.
fn work() -> Option<u64> {
    let mut next_census = Instant::now() + PATIENCE;
    let mut last_runs = FEATURES.each_ref().map(|_| None);
    loop {
        let (requests, now) = (REQUESTS.swap(0, Acquire), Instant::now());
        if IS_STOPPED.load(Relaxed) {
            return None;
        }
        if now >= next_census && guard::call(is_last_thread) {
            return guard::call(mask_of_main);
        }
        if now >= next_census {
            next_census = now + PATIENCE;
            guard::call(descriptors::check_rights);
        }
        let mut wake_at = next_census;
        for (place, (feature, last)) in FEATURES.iter().zip(&mut last_runs).enumerate() {
            let Some(interval) = (feature.interval)() else {
                continue;
            };
            let last = last.get_or_insert(now);
            if *last + interval <= now || requests & 1 << place != 0 {
                guard::call(feature.periodic);
                // Work that takes longer than its interval must not keep its locks from the program.
                *last = Instant::now();
            }
            wake_at = wake_at.min(*last + interval);
        }
        let wait = wake_at
            .saturating_duration_since(Instant::now())
            .try_into()
            .ok();
        _ = futex::wait(&REQUESTS, futex::Flags::PRIVATE, 0, wait.as_ref());
    }
}

/// A program whose `main` called `pthread_exit` ends with its last thread, which must not be ours.
fn is_last_thread() -> bool {
    let main_has_ended = || {
        let status = files::text("/proc/self/status");
        memory::field(&status, "State").is_some_and(|state| state.starts_with('Z'))
    };
    let is_alone_but_for_alarm = || {
        alarm::hold();
        alarm::join();
        let is_alone = descriptors::other_threads() == Some(2);
        alarm::release();
        is_alone
    };
    matches!(descriptors::other_threads(), Some(2 | 3))
        && main_has_ended()
        && is_alone_but_for_alarm()
}

/// With the signals that are pending: without us the process would have ended before they came.
fn mask_of_main() -> Option<u64> {
    let status = files::text("/proc/self/status");
    let signals = |key| u64::from_str_radix(memory::field(&status, key)?, 16).ok();
    // In a child, the first thread may have ended as any other does: with all of them blocked by glibc.
    let blocked = Some(signals("SigBlk")?).filter(|mask| mask & masks::CANCEL == 0);
    Some(blocked.unwrap_or(0) | signals("ShdPnd")?)
}

/// Ends the thread for good, after the job that it is running.
pub fn stop() {
    IS_STOPPED.store(true, Relaxed);
    wake();
    let Some(running) = THREAD.try_with(Option::take).flatten() else {
        return;
    };
    let mut backoff = Backoff::at_most(PATIENCE);
    while !running.is_finished() && backoff.wait() {}
    // As the last thread, ours is the one that runs `exit`, and cannot join itself.
    if running.is_finished() && running.as_pthread_t() as usize != host::thread_identity() {
        _ = running.join();
    }
}

pub fn before_fork() {
    if namespace::is_own() {
        let harmless = 1 + u32::from(IS_STARTED.load(Relaxed));
        let has_company = descriptors::other_threads().is_none_or(|count| count > harmless);
        MAY_LOCK_CHILDS_HEAP.store(has_company, Relaxed);
    }
}

/// The thread does not exist in the child of a fork.
pub fn restart_in_child() {
    THREAD.try_with(|thread| std::mem::forget(thread.take()));
    IS_STARTED.store(false, Relaxed);
    MAY_HEAP_BE_LOCKED.fetch_or(MAY_LOCK_CHILDS_HEAP.load(Relaxed), Relaxed);
    newborn::forget();
}
