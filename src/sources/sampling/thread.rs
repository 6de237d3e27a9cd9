//! What the sampler keeps for one thread. Times are nanoseconds, unless they are called ticks.

use std::ops::Range;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};

use super::state::{IS_PAUSED, LONGEST_WATCH_INTERVAL, Setup};
use super::tree::{Tree, Weight};
use super::untimed_notes::UntimedNotes;
use crate::measure::Recorder;
use crate::sys::cell::{Counter, Link};
use crate::sys::cpu_timer::{Clock, CpuTimer};
use crate::sys::host;
use crate::sys::stack::HandlerStack;

/// All zeros is one that is not in use.
pub struct Thread {
    /// The kernel's number for it.
    pub id: AtomicU32,
    pub recorder: Link<Recorder>,
    /// Its handler writes the first, and the watcher the second.
    pub running: Tree,
    pub blocked: Tree,
    pub timer: CpuTimer,
    pub stack: HandlerStack,
    /// Addresses of its own stack. What is above its stack pointer there can be read directly.
    pub frames: [Counter; 2],
    /// The timer's clock, up to which samples have been weighed; while suspended, what is owed.
    pub weighed_to: Counter,
    pub is_suspended: AtomicBool,
    /// Whether the watcher has found it, and it has not yet come by itself.
    pub is_discovered: AtomicBool,
    pub start_ticks: Counter,
    /// Zero while it lives.
    pub end_ticks: Counter,
    /// Its CPU time as last seen, and the part of that from before the profile began.
    pub cpu: Counter,
    pub cpu_before: Counter,
    /// That of the earlier threads whose recorder it has.
    pub cpu_inherited: Counter,
    pub watch: Watch,
    pub untimed: UntimedNotes,
    /// In the roster's list of living threads, or of free ones.
    pub next: Link<Thread>,
}

/// The watcher's notes.
pub struct Watch {
    pub looked_at: Counter,
    /// Time off the processor that no stack has been charged with.
    pub credit: Counter,
    /// Its waits for a processor, when the credit was last taken.
    pub waited: Counter,
    /// The same as last seen.
    pub core_wait: Counter,
    /// In how many looks in a row it has been in the same sleep.
    pub looks_asleep: Counter,
    /// The time of the first of those.
    pub asleep_since: Counter,
}

impl Thread {
    pub fn id(&self) -> u32 {
        self.id.load(Relaxed)
    }

    /// Starts its account, with `cpu` used so far.
    pub fn begin(&self, id: u32, start_ticks: u64, cpu: u64) {
        self.id.store(id, Relaxed);
        self.recorder.set(None);
        self.running.clear();
        self.blocked.clear();
        self.timer.forget();
        self.is_suspended.store(false, Relaxed);
        self.is_discovered.store(false, Relaxed);
        self.start_ticks.set(start_ticks);
        self.cpu.set(cpu);
        let Watch {
            looked_at,
            credit,
            waited,
            core_wait,
            looks_asleep,
            asleep_since: _,
        } = &self.watch;
        let cleared = [
            &self.end_ticks,
            &self.cpu_before,
            &self.cpu_inherited,
            &self.weighed_to,
        ];
        (cleared
            .into_iter()
            .chain([looked_at, credit, waited, core_wait, looks_asleep]))
        .for_each(|one| one.set(0));
    }

    /// No later sleep is charged with its time off the processor so far.
    pub fn watch_from_now(&self) {
        self.cpu.set(Clock::Whole.read(self.id()).unwrap_or(0));
        self.watch.credit.set(0);
        (self.watch.looked_at).set(host::clock_nanos(libc::CLOCK_MONOTONIC));
    }

    pub fn of(recorder: &Recorder) -> Option<&'static Self> {
        Self::kept_in(&recorder.samples)
    }

    /// The place is a recorder's `samples`.
    pub fn kept_in(place: &AtomicPtr<()>) -> Option<&'static Self> {
        // SAFETY: only `link` sets it, to one of the roster's, which last.
        unsafe { place.load(Relaxed).cast::<Self>().as_ref() }
    }

    pub fn link(&'static self, recorder: &'static Recorder) {
        self.recorder.set(Some(recorder));
        (recorder.samples).store(ptr::from_ref(self).cast_mut().cast(), Relaxed);
    }

    pub fn own_stack(&self) -> Range<usize> {
        self.frames[0].get() as usize..self.frames[1].get() as usize
    }

    /// The key of the timer that is running: its row's address, or zero for the root.
    pub fn context(&self) -> u64 {
        let row = self.recorder.get().and_then(Recorder::running_row);
        row.map_or(0, |row| ptr::from_ref(row).expose_provenance() as u64)
    }

    /// Whether the kernel has given it a timer.
    pub fn start_timer(&'static self, setup: &Setup) -> bool {
        if !self.is_suspended.load(Relaxed) {
            self.weighed_to
                .set(setup.clock.read(self.id()).unwrap_or(0));
        }
        let is_made = (self.timer).make(
            setup.clock,
            self.id(),
            setup.signal,
            ptr::from_ref(self).cast(),
        );
        self.set_timer(setup);
        is_made
    }

    pub fn set_timer(&self, setup: &Setup) {
        let is_off = self.is_suspended.load(Relaxed) || IS_PAUSED.load(Relaxed);
        self.timer
            .repeat_every(if is_off { 0 } else { setup.period_nanos });
    }

    /// What it has used since its last sample is owed to its next, however often this is called.
    pub fn set_suspended(&self, setup: &Setup, is_suspended: bool) {
        if self.is_suspended.swap(is_suspended, Relaxed) != is_suspended {
            let now = setup.clock.read(self.id()).unwrap_or(0);
            self.weighed_to
                .set(now.saturating_sub(self.weighed_to.get()));
            self.watch.looks_asleep.set(0);
            self.watch.looked_at.set(0);
            self.set_timer(setup);
        }
    }

    /// The CPU time since its last sample, unless one is overdue: then it gets none any more.
    pub fn tail(&self, setup: &Setup) -> Weight {
        let since = || match self.is_suspended.load(Relaxed) {
            true => Some(self.weighed_to.get()),
            false => setup
                .clock
                .read(self.id())?
                .checked_sub(self.weighed_to.get()),
        };
        let nanos = (self.timer.exists().then(since).flatten())
            .filter(|&nanos| nanos <= setup.longest_gap());
        Weight {
            nanos: nanos.unwrap_or(0),
            count: 0,
        }
    }

    /// The rest of the sleep in which the watcher last saw it.
    pub fn blocked_tail(&self) -> Weight {
        let since = || {
            let elapsed = host::bare_clock_nanos().checked_sub(self.watch.looked_at.get())?;
            elapsed.checked_sub(Clock::Whole.read(self.id())?.saturating_sub(self.cpu.get()))
        };
        let was_asleep = self.watch.looks_asleep.get() > 0;
        let nanos =
            (was_asleep.then(since).flatten()).filter(|&nanos| nanos <= 2 * LONGEST_WATCH_INTERVAL);
        Weight {
            nanos: nanos.unwrap_or(0),
            count: 0,
        }
    }

    /// Since its profile began.
    pub fn cpu_used(&self) -> u64 {
        let now = (self.end_ticks.get() == 0).then(|| Clock::Whole.read(self.id()));
        (now.flatten().unwrap_or(self.cpu.get())).saturating_sub(self.cpu_before.get())
    }
}
