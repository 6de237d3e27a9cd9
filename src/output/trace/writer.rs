//! When the trace is written, and by which thread.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use super::archive::{Archive, Stop};
use super::timeline::Correction;
use super::track::Track;
use crate::measure::trace_buffer::{LOST, pool};
use crate::measure::{probe, threads};
use crate::run::launch;
use crate::sys::callbacks::CALLBACKS;
use crate::sys::lock::{OUTPUT, Shared};
use crate::sys::{descriptors, guard, host, message};
use crate::{settings, warn_once};

/// Buffers that are not full are written this often, which is the most that `SIGKILL` costs.
const ROUND_NANOS: u64 = 5_000_000_000;
/// `OUTPUT` is no queue, so after this long at work the writer lets a fork or a dump have it.
const LONGEST_SHIFT: Duration = Duration::from_millis(10);
/// Time enough to get to an `_exit` on a crowded machine.
const LAPSE_NANOS: u64 = 2_000_000_000;

static ARCHIVE: Shared<Option<Archive>> = Shared::under(&OUTPUT, None);
static CORRECTION: Shared<Option<Correction>> = Shared::new(None);
/// In nanoseconds of the monotonic clock.
static PAUSED_UNTIL: AtomicU64 = AtomicU64::new(0);
/// The thread that has called `let_pause_lapse`, or 0.
static MAY_SURVIVE: AtomicU64 = AtomicU64::new(0);
static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// A script or a launcher that has the library preloaded gets no thread, and no files.
pub fn interval() -> Option<Duration> {
    (settings::get().trace.is_on && !launch::may_be_onlooker()).then_some(Duration::from_secs(1))
}

/// Puts the whole trace on the job's clock, with what has been written already.
pub fn correct_clock(correction: Correction) {
    CORRECTION.with(|known| *known = Some(correction));
}

fn correction() -> Correction {
    (CORRECTION.try_with(|known| *known).flatten()).unwrap_or_default()
}

/// Does nothing once the trace has ended, and ends it if `work` fails.
fn with_archive<R: Default>(work: impl FnOnce(&mut Archive) -> Result<R, Stop>) -> R {
    let done = ARCHIVE.try_with(|archive| {
        if pool::get().is_closed() {
            return R::default();
        }
        let archive = archive.get_or_insert_with(Archive::new);
        descriptors::together(|| {
            let caught_up = |archive: &mut Archive| {
                archive.catch_up(correction())?;
                work(archive)
            };
            // After a panic, threads must not go on waiting for room.
            let result = guard::probe(|| Some(caught_up(archive)));
            let result = result.unwrap_or_else(|| Err(Stop::Failure("the writer failed".into())));
            result.unwrap_or_else(|stop| {
                end_early(archive, stop);
                R::default()
            })
        })
    });
    done.unwrap_or_default()
}

/// As `with_archive`, for the work that can wait.
fn unless_paused<R: Default>(work: impl FnOnce(&mut Archive) -> Result<R, Stop>) -> R {
    let _held = OUTPUT.hold();
    match host::clock_nanos(libc::CLOCK_MONOTONIC) < PAUSED_UNTIL.load(Relaxed) {
        true => R::default(),
        false => with_archive(work),
    }
}

/// An `exec` or an `_exit` ends the other threads wherever they are, so none may be writing.
pub fn pause(is_paused: bool) {
    MAY_SURVIVE.store(0, Relaxed);
    PAUSED_UNTIL.store(if is_paused { u64::MAX } else { 0 }, Relaxed);
}

/// For an ending that may not come. The pause is over after a while, or once this thread has
/// filled a buffer.
pub fn let_pause_lapse() {
    let now = host::clock_nanos(libc::CLOCK_MONOTONIC);
    PAUSED_UNTIL.store(now + LAPSE_NANOS, Relaxed);
    MAY_SURVIVE.store(host::thread_id(), Relaxed);
}

fn end_early(archive: &mut Archive, stop: Stop) {
    pool::get().close();
    let cause = match &stop {
        Stop::Failure(cause) | Stop::DiskFull(cause) => cause.clone(),
        Stop::SizeLimit => {
            let megabytes = settings::get().trace.most_bytes.unwrap_or(0) as f64 / 1e6;
            format!("it has reached TAU_TRACE_MAX_MB={megabytes}")
        }
    };
    message::say(format_args!(
        "the trace ends here, and the program goes on: {cause}"
    ));
    archive.end_early(&stop);
}

pub fn write_waiting() {
    static LAST_ROUND: AtomicU64 = AtomicU64::new(0);
    static AT_WORK_NANOS: AtomicU64 = AtomicU64::new(0);
    let now = host::clock_nanos(libc::CLOCK_MONOTONIC);
    let is_round = now - LAST_ROUND.load(Relaxed) >= ROUND_NANOS;
    if is_round {
        LAST_ROUND.store(now, Relaxed);
    }
    let is_wanted = |track: &Track| track.is_due() || (is_round && track.pending() > 0);
    for thread in unless_paused(|archive| Ok(archive.waiting(is_wanted))) {
        let began = Instant::now();
        unless_paused(|archive| archive.write(thread));
        let at_work = Duration::from_nanos(AT_WORK_NANOS.load(Relaxed)) + began.elapsed();
        let rests = at_work > LONGEST_SHIFT;
        AT_WORK_NANOS.store(if rests { 0 } else { at_work.as_nanos() as u64 }, Relaxed);
        if rests {
            (0..2).for_each(|_| host::nap());
        }
    }
}

/// Writes the buffers that are due, unless another thread is writing.
pub fn lend_a_hand() {
    if let Some(_held) = OUTPUT.try_hold() {
        let survivor = MAY_SURVIVE.load(Relaxed);
        if survivor != 0 && survivor == host::thread_id() {
            pause(false);
        }
        unless_paused(|archive| {
            (archive.waiting(Track::is_due).into_iter()).try_for_each(|one| archive.write(one))?;
            match pool::get().lacks_memory() {
                true => Err(Stop::Failure("there is no memory for a buffer".into())),
                false => Ok(()),
            }
        });
    }
}

/// The next `complete` is the last: a thread that wrote after it could be killed halfway.
pub fn note_exit() {
    IS_EXITING.store(true, Relaxed);
}

/// Writes every thread's trace as if the run had ended at these ticks. It may yet go on.
pub fn complete(end: u64) {
    if !settings::get().trace.is_on {
        return;
    }
    // A process that has made no probe has not yet entered its root.
    if launch::may_be_onlooker() && threads::current().is_some() {
        probe::with_session(|_| ());
    }
    let _held = OUTPUT.hold();
    with_archive(|archive| {
        archive.settle(correction())?;
        archive.complete(end)
    });
    if IS_EXITING.load(Relaxed) {
        pool::get().close();
    }
    let named = ARCHIVE.try_with(|archive| {
        // A trace that ended early gets its node and its clock too.
        let archive = archive.as_mut()?;
        if let Err(Stop::Failure(cause) | Stop::DiskFull(cause)) = archive.settle(correction())
            && archive.has_files()
        {
            message::say(format_args!(
                "the trace keeps an earlier node or clock: {cause}"
            ));
        }
        Some(())
    });
    if named.is_none() {
        return message::say(format_args!(
            "the trace lacks its last records: it was being written when the program was stopped"
        ));
    }
    (CALLBACKS.before_reading)();
    ARCHIVE.try_with(|archive| archive.as_mut().map(Archive::save_names));
    let lost = LOST.load(Relaxed);
    if lost > 0 {
        warn_once!(
            "{lost} records are not in the trace: they came from a signal handler or a hook that \
             could not wait for the disk"
        );
    }
}

/// The child of a fork starts a trace of its own, on its parent's clock.
pub fn restart_in_child() {
    pool::restart_in_child();
    // Freeing it would slow down every fork.
    ARCHIVE.try_with(|archive| std::mem::forget(archive.take()));
    pause(false);
    IS_EXITING.store(false, Relaxed);
    LOST.store(0, Relaxed);
}
