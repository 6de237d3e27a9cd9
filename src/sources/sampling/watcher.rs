//! The sampler's own thread, which looks at the others from outside.
//!
//! It is a `BareThread`, so a program with one thread keeps libc's quick paths for that case. It
//! may share a core with a thread that computes, and so looks seldom while nothing changes. It also
//! rings the `alarm`, and in a process that is not sampled does only that.

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

use rustix::thread::futex;

use super::blocked::{self, Seen};
use super::discovery::{self, Discovery};
use super::roster::{self, Roster};
use super::state::{self, IS_PAUSED, LONGEST_WATCH_INTERVAL, Setup};
use crate::symbols::walk;
use crate::sys::bare_thread::{BareThread, OwnFiles};
use crate::sys::cpu_timer::Clock;
use crate::sys::lock::Backoff;
use crate::sys::stack::HandlerStack;
use crate::sys::{alarm, host, memory, panics, process};

const SECOND: u64 = 1_000_000_000;
const LONGEST_QUIET_INTERVAL: u64 = SECOND / 10;
/// It sleeps at least this many times as long as it has worked.
const REST: u64 = 300;
/// What it may use before that rule holds, so that a short run is looked at often.
const ALLOWANCE: u64 = 5_000_000;

const ABSENT: u32 = 0;
const STARTING: u32 = 1;
const AT_WORK: u32 = 2;
const DISMISSED: u32 = 3;

static STATE: AtomicU32 = AtomicU32::new(ABSENT);
static THREAD: BareThread = BareThread::new();
static STACK: HandlerStack = HandlerStack::new();
static KEEPS_TIME: AtomicBool = AtomicBool::new(false);
static SKIPS_A_SAMPLE: AtomicBool = AtomicBool::new(false);

fn change_state(from: u32, to: u32) -> bool {
    STATE.compare_exchange(from, to, AcqRel, Acquire).is_ok()
}

/// Starts it, unless it has been. A signal handler may call this.
pub(super) fn start() {
    if STATE.load(Acquire) == ABSENT && !THREAD.is_living() && change_state(ABSENT, STARTING) {
        // SAFETY: all that it uses is static, and the last one has ended.
        (STACK.middle()).map(|top| unsafe { THREAD.start(run, std::ptr::null_mut(), top.cast()) });
        change_state(STARTING, AT_WORK);
    }
}

/// Starts it, even if there is nothing to sample; or has it look at the alarm again.
pub fn keep_time() {
    KEEPS_TIME.store(true, Relaxed);
    start();
    wake();
}

pub fn wake() {
    _ = futex::wake(&STATE, futex::Flags::PRIVATE, 1);
}

fn has_work() -> bool {
    state::running().is_some() || KEEPS_TIME.load(Relaxed) && !alarm::is_off()
}

/// Ends it, and tells whether this call has done so.
pub(super) fn dismiss() -> bool {
    let mut backoff = Backoff::at_most(Duration::from_secs(1));
    while STATE.load(Acquire) == STARTING && backoff.wait() {}
    let is_first = STATE.swap(DISMISSED, AcqRel) != DISMISSED;
    wake();
    THREAD.join_fully();
    alarm::join();
    is_first
}

/// For a call that only a process with one thread may make. Tells whether to `come_back` after it.
pub fn step_aside() -> bool {
    if (state::SETUP.get().is_none() && !has_work()) || process::is_unannounced_child() {
        return false;
    }
    alarm::hold();
    // One that has yet to begin would pass for a thread of the program's.
    let mut backoff = Backoff::at_most(Duration::from_secs(1));
    while THREAD.is_living() && !process::has_watcher() && backoff.wait() {}
    let is_alone = |others: u32| process::thread_count().is_none_or(|count| count <= 1 + others);
    // The second may be the alarm's.
    if !is_alone(0) && is_alone(1) {
        alarm::join();
    }
    let has_left = is_alone(0) && dismiss();
    alarm::release();
    has_left
}

pub fn come_back() {
    if has_work() && change_state(DISMISSED, ABSENT) {
        start();
    }
}

pub(super) fn start_after_sample() {
    if STATE.load(Relaxed) == ABSENT && !SKIPS_A_SAMPLE.swap(false, Relaxed) {
        start();
    }
}

/// A new thread starts it again, or the next sample but one: the next may be due already.
pub(super) fn come_back_later() {
    SKIPS_A_SAMPLE.store(true, Relaxed);
    change_state(DISMISSED, ABSENT);
}

pub(super) fn restart_in_child() {
    THREAD.forget();
    STATE.store(ABSENT, Release);
}

extern "C" fn run(_: *mut c_void) -> c_int {
    process::set_has_watcher(true);
    let status = panics::catch(|| {
        // SAFETY: this is that thread.
        let files = unsafe { THREAD.settle_in() }?;
        watch(&files);
        only_keep_time(&files);
        first_threads_status(&files)
    });
    process::set_has_watcher(false);
    status.unwrap_or(0)
}

/// If this thread is the process's last, its status becomes the process's.
fn first_threads_status(files: &OwnFiles) -> Option<c_int> {
    const AFTER_NAME: usize = 49;
    let mut buffer = [0; 2048];
    let (_, fields) = files
        .text(c"/proc/self/stat", &mut buffer)?
        .rsplit_once(')')?;
    let status = fields.split_whitespace().nth(AFTER_NAME)?.parse().ok()?;
    Some(libc::WEXITSTATUS(status))
}

fn watch(files: &OwnFiles) -> Option<()> {
    let own_cpu = || Clock::Whole.read(host::thread_id() as u32).unwrap_or(0);
    let mut discovery = Discovery::default();
    let (mut changed_at, mut checked_at) = (host::bare_clock_nanos(), 0);
    let mut due_at = changed_at + state::running()?.period_nanos.min(LONGEST_QUIET_INTERVAL) / 2;
    let (mut cpu, mut allowance) = (own_cpu(), ALLOWANCE);
    loop {
        sleep_until(files, due_at)?;
        let (setup, now) = (state::running()?, host::bare_clock_nanos());
        // It has been stopped, perhaps by a debugger.
        let is_late = now.saturating_sub(due_at) > LONGEST_QUIET_INTERVAL / 2;
        let is_check_due = is_late || now - checked_at >= SECOND;
        if host::bare_handler_of(setup.signal) != setup.handler {
            state::end_early(state::Cause::SignalTaken);
            roster::all().for_each(|thread| thread.timer.repeat_every(0));
            return None;
        }
        if let Some(roster) = Roster::try_hold() {
            if is_check_due {
                checked_at = now;
                check(files, &roster, setup)?;
            }
            if setup.has_rows {
                discovery.look(files, &roster, setup, is_check_due);
            }
            if look_at_all(files, &roster, setup, now) {
                changed_at = now;
            }
        }
        walk::refresh();
        let spent = own_cpu().saturating_sub(cpu);
        cpu += spent;
        let quiet = ((now - changed_at) / 8).min(LONGEST_QUIET_INTERVAL);
        let rest = spent.saturating_sub(allowance) * REST;
        let mean = (setup.period_nanos.max(quiet).max(rest)).min(LONGEST_WATCH_INTERVAL);
        allowance = (allowance + mean / REST)
            .saturating_sub(spent)
            .min(ALLOWANCE);
        // Or it could keep step with the program.
        let wait = mean * 3 / 4 + now.wrapping_mul(0x9e37_79b9) % (mean / 2);
        due_at = host::bare_clock_nanos() + wait;
    }
}

fn only_keep_time(files: &OwnFiles) -> Option<()> {
    while KEEPS_TIME.load(Relaxed) && STATE.load(Acquire) != ABSENT {
        may_stay(files)?;
        sleep_until(files, host::bare_clock_nanos() + SECOND)?;
    }
    None
}

/// Rings the alarm meanwhile. `None` if the watcher is to end.
fn sleep_until(files: &OwnFiles, due_at: u64) -> Option<()> {
    /// For an alarm that cannot be rung just now.
    const RETRY: u64 = SECOND / 20;
    loop {
        let state = Some(STATE.load(Acquire)).filter(|&state| state != DISMISSED)?;
        let now = host::bare_clock_nanos();
        if alarm::due_at().is_some_and(|at| at <= now) {
            may_stay(files)?;
            alarm::ring(now);
        }
        let Some(left) = due_at.checked_sub(now) else {
            return Some(());
        };
        let to_alarm = alarm::due_at().map_or(left, |at| at.checked_sub(now).unwrap_or(RETRY));
        let left = Duration::from_nanos(left.min(to_alarm)).try_into().ok()?;
        _ = futex::wait(&STATE, futex::Flags::PRIVATE, state, Some(&left));
    }
}

/// Tells whether any thread goes back and forth between running and not.
fn look_at_all(files: &OwnFiles, roster: &Roster, setup: &Setup, now: u64) -> bool {
    let (mut next, mut is_changing) = (roster.living().next(), false);
    while let Some(thread) = next {
        next = thread.next.get();
        match blocked::look_at(files, thread, now) {
            // SAFETY: it is gone.
            Seen::Gone => unsafe { roster.end(thread, setup) },
            Seen::Changing => is_changing = true,
            Seen::Steady => {}
        }
    }
    is_changing
}

/// Tells whether a debugger is attached. `None` if the watcher is to end.
fn may_stay(files: &OwnFiles) -> Option<bool> {
    let mut buffer = [0; 4096];
    let status = files.text(c"/proc/self/status", &mut buffer);
    let field = |key| status.and_then(|status| memory::field(status, key));
    // The program's last thread has left by a bare system call, and only its first one's entry stays.
    (field("Threads") != Some("2") || !field("State")?.starts_with('Z')).then_some(())?;
    // The program has changed its user, and a thread with the old one's rights must not stay.
    let mut own = [0; 4096];
    let own = files.text(c"/proc/thread-self/status", &mut own);
    let differs = |key| own.and_then(|own| memory::field(own, key)) != field(key);
    let has_ended = field("State").is_none_or(|state| state.starts_with('Z'));
    if !has_ended
        && ["Uid", "Gid", "Groups", "CapEff", "CapPrm"]
            .into_iter()
            .any(differs)
    {
        change_state(AT_WORK, ABSENT);
        return None;
    }
    Some(field("TracerPid").is_some_and(|pid| pid != "0"))
}

/// What can change behind our back. `None` if the watcher is to end.
fn check(files: &OwnFiles, roster: &Roster, setup: &Setup) -> Option<()> {
    let is_traced = may_stay(files)?;
    let was_traced = IS_PAUSED.swap(is_traced, Relaxed);
    for thread in roster.living() {
        if !thread.timer.exists() && thread.watch.looks_asleep.get() == 0 {
            discovery::start_timer_if_heard(files, thread, setup);
        } else if is_traced != was_traced {
            if !thread.is_suspended.load(Relaxed) {
                (thread.weighed_to).set(setup.clock.read(thread.id()).unwrap_or(0));
            }
            thread.set_timer(setup);
        }
    }
    Some(())
}
