//! The bytes in use, and their peak. Threads add to the total in steps, which are small beside the peak.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU64};

use crossbeam_utils::CachePadded;

use crate::measure::{clock, threads};
use crate::run::launch;
use crate::settings;
use crate::sys::callbacks::CALLBACKS;
use crate::sys::{guard, memory};

/// A process that grows by this much is no mere tool of a script.
const BYTES_WORTH_A_PROFILE: u64 = 16 << 20;
/// All threads together hold back at most this part of the peak, or each the least step.
const STEPS_IN_PEAK: u64 = 512;
const LEAST_STEP: u64 = 4096;
/// Under a tight limit, checkpoints start at this part of it.
const PARTS_OF_ROOM: u64 = 4;

static TOTAL: CachePadded<AtomicI64> = CachePadded::new(AtomicI64::new(0));
static PEAK: AtomicU64 = AtomicU64::new(0);
static PEAK_TICKS: AtomicU64 = AtomicU64::new(0);
/// How many peaks there have been.
static PEAKS: AtomicU64 = AtomicU64::new(0);
/// What a child has from its parent.
static INHERITED: AtomicU64 = AtomicU64::new(0);
/// How large the heap could grow, when that was asked.
static ROOM: AtomicU64 = AtomicU64::new(u64::MAX);
static CHECKPOINTED_PEAK: AtomicU64 = AtomicU64::new(0);

/// Returns the new total.
pub fn add(change: i64) -> u64 {
    let total = (TOTAL.fetch_add(change, Relaxed) + change).max(0) as u64;
    if total > PEAK.load(Relaxed) {
        note_peak(total);
    }
    total
}

pub fn note_peak(total: u64) {
    let before = PEAK.fetch_max(total, Relaxed);
    if before >= total {
        return;
    }
    PEAKS.fetch_add(1, Relaxed);
    PEAK_TICKS.store(clock::now(), Relaxed);
    let passes = |mark| (before + 1..=total).contains(&mark);
    if passes(INHERITED.load(Relaxed) + BYTES_WORTH_A_PROFILE) {
        launch::note_work();
        // Only now, since asking takes a dozen files.
        let room = guard::call(memory::headroom_bytes);
        room.inspect(|room| ROOM.store(room.saturating_add(total), Relaxed));
    }
    let is_due = |due| {
        passes(due) || passes(INHERITED.load(Relaxed) + BYTES_WORTH_A_PROFILE) && total >= due
    };
    if next_checkpoint().is_some_and(is_due) {
        guard::call(CALLBACKS.jobs_changed);
    }
}

pub fn without_threads_parts() -> i64 {
    TOTAL.load(Relaxed)
}

/// Its bytes, and when it was.
pub fn peak() -> (u64, u64) {
    (PEAK.load(Relaxed), PEAK_TICKS.load(Relaxed))
}

/// Tells one peak from any other.
pub fn peak_number() -> u64 {
    PEAKS.load(Relaxed)
}

/// How much a thread may hold back.
pub fn step() -> u64 {
    (PEAK.load(Relaxed) / (STEPS_IN_PEAK * u64::from(threads::count().max(1)))).max(LEAST_STEP)
}

/// The peak at which the next checkpoint is due: the kernel may be about to kill the process, which
/// then writes nothing. After the first, that is each time that the peak has grown by a quarter.
fn next_checkpoint() -> Option<u64> {
    let least = Some(settings::get().heap.checkpoint_bytes).filter(|&bytes| bytes > 0)?;
    let least = least.min(ROOM.load(Relaxed) / PARTS_OF_ROOM) + INHERITED.load(Relaxed);
    let last = CHECKPOINTED_PEAK.load(Relaxed);
    Some(least.max(last + last / 4 + 1))
}

pub fn has_outgrown_checkpoint() -> bool {
    next_checkpoint().is_some_and(|due| PEAK.load(Relaxed) >= due)
}

/// A small heap needs no thread for them.
pub fn needs_checkpoints() -> bool {
    CHECKPOINTED_PEAK.load(Relaxed) > INHERITED.load(Relaxed) || has_outgrown_checkpoint()
}

/// Whether the heap has outgrown its checkpoint. If so, the caller takes one.
pub fn take_checkpoint_request() -> bool {
    let is_due = has_outgrown_checkpoint();
    if is_due {
        CHECKPOINTED_PEAK.store(PEAK.load(Relaxed), Relaxed);
    }
    is_due
}

/// The child has its parent's blocks, but not its parent's past.
pub fn restart_in_child(in_use: u64) {
    for figure in [&INHERITED, &PEAK, &CHECKPOINTED_PEAK] {
        figure.store(in_use, Relaxed);
    }
    PEAKS.fetch_add(1, Relaxed);
    PEAK_TICKS.store(clock::now(), Relaxed);
}
