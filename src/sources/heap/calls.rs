//! What happens at each allocation and each free. The quick forms take no lock and call nothing.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::{hint, slice};

use tau_preload_table::heap::{EarlyCall, NO_SIZE, Table, VERSION};

use super::holders::{self, Sample};
use super::thread::{self, Thread};
use super::{choice, sizes, total};
use crate::measure::{HeapTally, Owner, threads};
use crate::symbols::memory_map;
use crate::symbols::walk::Position;
use crate::sys::{guard, host, inside, memory, newborn};
use crate::{warn, warn_once};

/// Until then a thread's stack is read through the kernel, which is cheaper than finding its ends.
const STACKS_WORTH_THE_MAP: u64 = 64;
/// A sandbox may forbid that way, so the first thread and blocks of this size never depend on it.
const BYTES_WORTH_THE_MAP: u64 = 1 << 20;

pub static TABLE: Table = Table {
    version: VERSION,
    allocated,
    handed_on,
    freeing,
    take_early_calls,
};

static EARLY_CALLS: OnceLock<&[EarlyCall]> = OnceLock::new();
static IS_REACHED: AtomicBool = AtomicBool::new(false);

unsafe extern "C" fn take_early_calls(calls: *const EarlyCall, count: usize) {
    // SAFETY: the table's contract.
    guard::probe(|| _ = EARLY_CALLS.set(unsafe { slice::from_raw_parts(calls, count) }));
}

fn is_on() -> bool {
    sizes::is_prepared()
}

/// Call it from `inside`, on a thread with a recorder. It does nothing unless the table was taken.
pub fn start() {
    let Some(early) = EARLY_CALLS.get() else {
        return;
    };
    // SAFETY: the block is freed at once.
    unsafe { libc::free(hint::black_box(libc::malloc(1))) };
    if !IS_REACHED.load(Relaxed) {
        return warn!(
            "the heap is not measured: the program has a malloc of its own, which no preloaded \
             library can reach, or a sanitizer's; link its allocator as a shared library"
        );
    }
    if !(holders::prepare() && sizes::prepare()) {
        return warn!("the heap is not measured: the process is out of address space");
    }
    _ = memory::HEAP_COUNTER.set(thread::bytes_in_use);
    for call in *early {
        match (call.block.load(Acquire), call.size.load(Relaxed)) {
            (0, _) => {}
            (block, NO_SIZE) => _ = count_free(block),
            (block, size) => _ = count_allocation(block, size, false),
        }
    }
    choice::start_afresh();
    own().inspect(|(_, thread)| thread.choice.follow_spacing());
}

/// Adds what the calling thread has held back to the total.
pub fn settle_thread() {
    if let Some(recorder) = threads::current().map(Owner::recorder) {
        Thread::of(recorder).inspect(|thread| thread.settle(recorder));
    }
}

pub fn restart_in_child() {
    if is_on() {
        total::restart_in_child(thread::bytes_in_use());
        thread::all().for_each(|thread| thread.totals.forget());
    }
}

#[inline(always)]
fn own() -> Option<(Owner, &'static Thread)> {
    let owner = threads::current_at_once()?;
    Some((owner, Thread::of(owner.recorder())?))
}

extern "C" fn allocated(block: usize, size: usize) {
    if let Some((owner, thread)) = own()
        && let Some(tally) = owner.recorder().heap_tally()
        // SAFETY: it is this thread's.
        && let Some(cell) = unsafe { thread.last_set.cell(block) }
        && cell.is_empty()
        && tally.allocated.is_usual(size as u32)
        && thread.choice.passes(size as u64)
    {
        cell.set_small(size);
        tally.allocated.record_usual(size as u32);
        if thread.grow(size as u64) {
            settle(0);
        }
    } else {
        allocated_in_full(block, size);
    }
}

extern "C" fn handed_on(block: usize, size: usize) {
    if sizes::cell(block).is_none_or(sizes::Cell::is_empty) {
        allocated(block, size);
    } else if guard::probe(|| sizes::find(block).is_none_or(|known| known.size != size as u64)) {
        allocated_in_full(block, size);
    }
}

extern "C" fn freeing(block: usize) -> usize {
    if let Some((owner, thread)) = own()
        && let Some(tally) = owner.recorder().heap_tally()
        // SAFETY: it is this thread's.
        && let Some(cell) = unsafe { thread.last_set.cell(block) }
        && let Some(size) = cell.small()
        && tally.freed.is_usual(size as u32)
    {
        cell.clear();
        tally.freed.record_usual(size as u32);
        match thread.shrink(size as u64) {
            true => settle(size),
            false => size,
        }
    } else {
        freeing_in_full(block)
    }
}

/// Returns its argument, so that the quick forms can jump here.
#[inline(never)]
extern "C" fn settle(result: usize) -> usize {
    guard::probe(settle_thread);
    hint::black_box(result)
}

#[inline(never)]
extern "C" fn allocated_in_full(block: usize, size: usize) {
    guard::probe(|| {
        let is_ours = || {
            inside::is_inside()
                || threads::current().is_none() && host::keeping_errno(newborn::is_caller)
        };
        if !is_on() {
            IS_REACHED.store(true, Relaxed);
        } else if !is_ours() && count_allocation(block, size, true).is_none() {
            guard::call(|| {
                warn_once!("the process is out of memory: the heap's figures lack some blocks")
            });
        }
    });
}

#[inline(never)]
extern "C" fn freeing_in_full(block: usize) -> usize {
    guard::probe(|| count_free(block)).unwrap_or(NO_SIZE)
}

fn tally_of(owner: Owner) -> Option<&'static HeapTally> {
    owner
        .recorder()
        .heap_tally()
        .or_else(|| owner.find_heap_tally())
}

/// `None` if there is no memory.
fn count_allocation(address: usize, size: usize, has_caller: bool) -> Option<()> {
    // An allocator may have a function of its own to free with.
    count_free(address);
    let owner = threads::current_or_new()?;
    let (thread, tally) = (Thread::of_or_new(owner.recorder())?, tally_of(owner));
    sizes::enter(address, size)?;
    let size = size as u64;
    tally.inspect(|tally| tally.allocated.record(size));
    let Some(weight) = thread.choice.weigh(size) else {
        if thread.grow(size) {
            thread.settle(owner.recorder());
        }
        return Some(());
    };
    let timers = tally.map(|tally| tally.context);
    let is_added = guard::call(|| {
        thread.stacks_taken.add(has_caller.into());
        let is_worth_the_map = owner.recorder().thread() == 0
            || size >= BYTES_WORTH_THE_MAP
            || thread.stacks_taken.get() > STACKS_WORTH_THE_MAP;
        let readable = if is_worth_the_map {
            memory_map::own_stack()
        } else {
            0..0
        };
        let (sample, position) = (
            Sample {
                address,
                size,
                weight,
                timers,
            },
            Position::here(),
        );
        // SAFETY: this function is running, and a thread's stack is mapped from its pointer up.
        unsafe { holders::add(&sample, has_caller.then_some((&position, readable))) }
    });
    is_added.inspect(|()| sizes::mark_sampled(address));
    thread.grow(size);
    thread.settle(owner.recorder());
    is_added
}

/// `None` for a block that is not known.
fn count_free(address: usize) -> Option<usize> {
    let sizes::Block { size, is_sampled } = sizes::remove(address)?;
    let owner = threads::current();
    let own =
        owner.and_then(|owner| Some((owner.recorder(), Thread::of_or_new(owner.recorder())?)));
    if is_sampled {
        // What the thread has held back may be a peak, of which this block is a part.
        own.inspect(|(recorder, thread)| thread.settle(recorder));
        guard::call(|| holders::remove(address, size));
    }
    owner
        .and_then(tally_of)
        .inspect(|tally| tally.freed.record(size));
    match own {
        Some((recorder, thread)) if thread.shrink(size) || is_sampled => thread.settle(recorder),
        Some(_) => {}
        None => _ = total::add(-(size as i64)),
    }
    Some(size as usize)
}
