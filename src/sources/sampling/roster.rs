//! The threads that the sampler knows: those that live, and what is kept of those that have ended.
//!
//! Only so many threads without probes get a profile of their own. The rest, and all short ones,
//! are folded into one. The roster has a lock of its own, since the watcher can take none of ours.

use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::time::Duration;

use super::state::Setup;
use super::thread::Thread;
use super::tree::Weight;
use crate::measure::clock::{self, Rate};
use crate::sys::cell::{Counter, Link};
use crate::sys::lock::Backoff;
use crate::sys::{pages, rescue};

pub const MOST_THREADS: usize = 32_768;
const MOST_KEPT_WITHOUT_PROBES: u64 = 256;
const SHORT_LIFE_NANOS: u64 = 100_000_000;

/// The first stands for all that are folded.
static THREADS: OnceLock<&[Thread]> = OnceLock::new();
static USED: AtomicUsize = AtomicUsize::new(1);
static LIVING: Link<Thread> = Link::none();
static FREE: Link<Thread> = Link::none();
static KEPT_WITHOUT_PROBES: Counter = Counter::new(0);
/// How many living ones the watcher has found.
static DISCOVERED: Counter = Counter::new(0);
/// The kernel lists a thread for a moment after its last call.
static JUST_ENDED: [AtomicU32; 64] = [const { AtomicU32::new(0) }; 64];
static ENDINGS: Counter = Counter::new(0);
pub static FOLDED_COUNT: Counter = Counter::new(0);
/// As it was at the start, which is near enough to tell a short life.
static NANOS_PER_MEGATICK: Counter = Counter::new(0);

static IS_HELD: AtomicBool = AtomicBool::new(false);
static IS_STUCK: AtomicBool = AtomicBool::new(false);

/// `false` if there is no address space for it.
pub fn prepare() -> bool {
    NANOS_PER_MEGATICK.set(Rate::rough().nanos(1 << 20).max(1));
    // SAFETY: a thread is numbers and null links.
    let threads = unsafe { pages::zeroed_table(MOST_THREADS) };
    threads.is_some_and(|threads| THREADS.set(threads).is_ok())
}

pub fn ticks_in(nanos: u64) -> u64 {
    (u128::from(nanos) * (1 << 20) / u128::from(NANOS_PER_MEGATICK.get().max(1))) as u64
}

/// The thread at the address that a timer's signal carries, if the timer is ours.
pub fn at(address: *const c_void) -> Option<&'static Thread> {
    let threads = THREADS.get()?;
    let place = address.addr().checked_sub(threads.as_ptr().addr())? / size_of::<Thread>();
    threads
        .get(place)
        .filter(|&found| ptr::addr_eq(found, address))
}

/// Its span is as long as all their lives together.
pub fn folded() -> Option<&'static Thread> {
    THREADS.get()?.first()
}

/// Those that live or are kept.
pub fn all() -> impl Iterator<Item = &'static Thread> {
    let used = THREADS
        .get()
        .and_then(|threads| threads.get(1..USED.load(Acquire)));
    (used.unwrap_or_default().iter()).filter(|thread| thread.id() != 0)
}

/// The right to change the roster. Its holder takes no signals.
pub struct Roster(());

impl Drop for Roster {
    fn drop(&mut self) {
        IS_HELD.store(false, Release);
    }
}

impl Roster {
    pub fn try_hold() -> Option<Self> {
        (!IS_HELD.swap(true, Acquire)).then(|| Self(()))
    }

    /// `None` if its holder has crashed, or has been taken away.
    pub fn hold() -> Option<Self> {
        let millis = if rescue::has_begun() { 200 } else { 10_000 };
        let mut backoff = Backoff::at_most(Duration::from_millis(millis));
        loop {
            match Self::try_hold() {
                None if !IS_STUCK.load(Relaxed) && backoff.wait() => {}
                held => {
                    IS_STUCK.store(held.is_none(), Relaxed);
                    return held;
                }
            }
        }
    }

    /// The newest first.
    pub fn living(&self) -> impl Iterator<Item = &'static Thread> + use<> {
        std::iter::successors(LIVING.get(), |thread| thread.next.get())
    }

    pub fn knows(&self, id: u32) -> bool {
        JUST_ENDED.iter().any(|ended| ended.load(Relaxed) == id)
            || self.living().any(|thread| thread.id() == id)
    }

    /// `None` if the roster is full.
    pub fn add(&self, id: u32, start_ticks: u64, cpu: u64) -> Option<&'static Thread> {
        let thread = match FREE.get() {
            Some(free) => {
                FREE.set(free.next.get());
                free
            }
            None => {
                let new = THREADS.get()?.get(USED.load(Relaxed))?;
                USED.fetch_add(1, Release);
                new
            }
        };
        thread.begin(id, start_ticks, cpu);
        thread.frames.iter().for_each(|end| end.set(0));
        thread.next.set(LIVING.get());
        LIVING.set(Some(thread));
        Some(thread)
    }

    pub fn mark_discovered(&self, thread: &Thread) {
        thread.is_discovered.store(true, Relaxed);
        DISCOVERED.add(1);
    }

    /// For a thread that comes by itself after the watcher has found it.
    pub fn take_discovered(&self, id: u32) -> Option<&'static Thread> {
        (DISCOVERED.get() > 0).then_some(())?;
        let thread = self.living().find(|thread| thread.id() == id)?;
        DISCOVERED.sub(thread.is_discovered.swap(false, Relaxed).into());
        Some(thread)
    }

    /// # Safety
    /// The thread is gone, or takes no more samples and has left its handler's stack.
    pub unsafe fn end(&self, thread: &'static Thread, setup: &Setup) {
        let links = std::iter::once(&LIVING).chain(self.living().map(|one| &one.next));
        let mut links =
            links.skip_while(|link| !link.get().is_some_and(|one| ptr::eq(one, thread)));
        links.next().inspect(|link| link.set(thread.next.get()));
        DISCOVERED.sub(thread.is_discovered.swap(false, Relaxed).into());
        JUST_ENDED[ENDINGS.get() as usize % JUST_ENDED.len()].store(thread.id(), Relaxed);
        ENDINGS.add(1);

        // Once they are added, a reader must find no tails.
        let (tail, blocked_tail) = (thread.tail(setup), thread.blocked_tail());
        thread.timer.delete();
        thread.watch.looks_asleep.set(0);
        thread.blocked.add_to_last(blocked_tail);
        thread.cpu.set(thread.cpu_before.get() + thread.cpu_used());
        thread.end_ticks.set(clock::now());
        if !thread.running.is_empty() {
            thread.running.add_to_last(tail);
        }
        let life = thread
            .end_ticks
            .get()
            .saturating_sub(thread.start_ticks.get());
        let has_room = KEPT_WITHOUT_PROBES.get() < MOST_KEPT_WITHOUT_PROBES;
        match thread.recorder.get() {
            Some(recorder) => recorder.end_unless_probed(thread.end_ticks.get()),
            None if life >= ticks_in(SHORT_LIFE_NANOS) && has_room => KEPT_WITHOUT_PROBES.add(1),
            None => return self.fold(thread, life, tail, setup),
        }
        // SAFETY: the caller vouches for it.
        unsafe { thread.stack.unmap() };
    }

    /// Folded threads are sampled as if they were one that ran on: what those between two ticks
    /// have used is owed to the next sample.
    fn fold(&self, thread: &'static Thread, life: u64, tail: Weight, setup: &Setup) {
        const MOST_GAPS_OWED: u64 = 10;
        let Some(all) = folded() else {
            return;
        };
        if FOLDED_COUNT.get() == 0 {
            all.start_ticks.set(thread.start_ticks.get());
            all.end_ticks.set(thread.start_ticks.get());
        }
        FOLDED_COUNT.add(1);
        all.end_ticks.add(life);
        all.cpu.add(thread.cpu_used());
        let owed = all.weighed_to.get();
        if thread.running.is_empty() {
            (all.weighed_to).set((owed + tail.nanos).min(MOST_GAPS_OWED * setup.longest_gap()));
        } else {
            thread.running.add_to_last(Weight {
                nanos: owed,
                count: 0,
            });
            all.weighed_to.set(0);
        }
        thread.running.move_into(&all.running);
        thread.blocked.move_into(&all.blocked);
        self.free(thread);
    }

    /// For a thread that goes on with the recorder of one that has ended.
    pub fn hand_over(&self, earlier: &'static Thread, thread: &Thread) {
        thread.running.inherit(&earlier.running);
        thread.blocked.inherit(&earlier.blocked);
        (thread.cpu_inherited).set(earlier.cpu_used() + earlier.cpu_inherited.get());
        thread.untimed.inherit(&earlier.untimed);
        self.free(earlier);
    }

    fn free(&self, thread: &'static Thread) {
        thread.id.store(0, Relaxed);
        thread.next.set(FREE.get());
        FREE.set(Some(thread));
    }
}

/// Only `own` lives on. Its stack may be the calling thread's signal stack.
pub fn restart_in_child(own: Option<&'static Thread>) {
    let others = all().filter(|&thread| own.is_none_or(|own| !ptr::eq(own, thread)));
    others.for_each(|thread| thread.id.store(0, Relaxed));
    folded().inspect(|all| all.begin(0, 0, 0));
    own.inspect(|own| own.next.set(None));
    LIVING.set(own);
    FREE.set(None);
    for count in [&KEPT_WITHOUT_PROBES, &DISCOVERED, &FOLDED_COUNT] {
        count.set(0);
    }
    JUST_ENDED.iter().for_each(|ended| ended.store(0, Relaxed));
    IS_HELD.store(false, Release);
}
