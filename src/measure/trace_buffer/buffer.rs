//! A recorder's end of the trace. Only the holder of the recorder uses it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::pool;
use super::ring::{Entry, ReservedSlot, Ring};
use crate::measure::clock;
use crate::settings;
use crate::sys::atomic::{AtomicBool, fence};
use crate::sys::callbacks::CALLBACKS;
use crate::sys::cell::{Counter, Link};
use crate::sys::guard;
use crate::sys::lock::{self, Backoff};

/// Entries that found no room, on a thread that could not wait for any.
pub static LOST: AtomicU64 = AtomicU64::new(0);

#[derive(Default)]
pub struct TraceBuffer {
    ring: Link<Ring>,
    /// While it is not zero, the ticks to give to events in place of the clock's.
    pub backdated_to: Counter,
    is_on: AtomicBool,
    is_waiting: AtomicBool,
    is_guest: AtomicBool,
    has_begun: AtomicBool,
}

impl TraceBuffer {
    /// Starts a new trace, if the settings ask for one. A guest's goes into another's file.
    pub fn switch_on(&self, is_guest: bool) {
        self.ring.set(None);
        self.has_begun.store(false, Relaxed);
        self.is_guest.store(is_guest, Relaxed);
        self.is_on.store(settings::get().trace.is_on, Relaxed);
    }

    #[inline(always)]
    pub fn is_on(&self) -> bool {
        self.is_on.load(Relaxed)
    }

    /// If so, the next probe must try `connect` again.
    #[inline]
    pub fn lacks_ring(&self) -> bool {
        self.is_on() && self.ring.get().is_none()
    }

    /// For the quick path.
    #[inline(always)]
    pub fn reserve(&self) -> Option<ReservedSlot> {
        self.ring.get()?.reserve()
    }

    #[inline(always)]
    pub fn ticks_or(&self, now: impl FnOnce() -> u64) -> u64 {
        match self.backdated_to.get() {
            0 => now(),
            ticks => ticks,
        }
    }

    /// Makes sure of a ring. `true` the first time, when the running timers are still to be entered.
    #[inline]
    pub fn connect(&self, thread: u32) -> bool {
        self.lacks_ring() && self.lease(thread)
    }

    #[cold]
    fn lease(&self, thread: u32) -> bool {
        let is_guest = self.is_guest.load(Relaxed);
        guard::call(|| {
            self.wait_until(|| !pool::get().is_backed_up());
            if pool::get().is_closed() {
                return self.is_on.store(false, Relaxed);
            }
            match pool::get().lease(thread, is_guest) {
                None => (CALLBACKS.flush_trace)(),
                ring => self.ring.set(ring),
            }
            (CALLBACKS.jobs_changed)();
        });
        self.ring.get().is_some() && !is_guest && !self.has_begun.swap(true, Relaxed)
    }

    /// Gives the ring up, for a thread that ends.
    pub fn disconnect(&self) {
        if let Some(ring) = self.ring.get() {
            self.ring.set(None);
            pool::get().retire(ring);
        }
    }

    /// Hands a full buffer to the writer, and waits for a free one. Call it between entries, but not
    /// between reading the clock and adding the entry: the wait is an entry too.
    #[inline(never)]
    pub fn make_room(&self) {
        if let Some(ring) = self.ring.get()
            && ring.reserve().is_none()
        {
            guard::call(|| self.change_buffer(ring));
        }
    }

    #[cold]
    fn change_buffer(&self, ring: &'static Ring) {
        // A wait would put the events that follow it out of order, so it is put off if it can be.
        if self.backdated_to.get() != 0 && ring.has_free_buffer() {
            return;
        }
        (CALLBACKS.trace_buffer_full)();
        if !ring.has_free_buffer() {
            let since = clock::now();
            self.wait_until(|| ring.has_free_buffer());
            self.add(since, Entry::Wait(clock::now().saturating_sub(since)));
        }
        if pool::get().is_closed() {
            self.is_on.store(false, Relaxed);
            return self.disconnect();
        }
        ring.take_buffer();
    }

    #[inline]
    pub fn add(&self, ticks: u64, entry: Entry) {
        let ring = self.ring.get();
        match ring.and_then(|ring| ring.reserve().or_else(|| ring.reserve_anywhere())) {
            Some(reserved) => reserved.fill(ticks, entry),
            None if self.is_on() => _ = LOST.fetch_add(1, Relaxed),
            None => {}
        }
    }

    /// If so, its recorder is marked busy, but stands still between two steps.
    pub fn is_waiting(&self) -> bool {
        self.is_waiting.load(Acquire)
    }

    /// The writer's thread may be gone or busy with other jobs, so a waiting thread lends a hand. One
    /// that a hook has brought here with a lock held cannot wait: the writer needs them all.
    pub(in crate::measure) fn wait_until(&self, is_ready: impl Fn() -> bool) {
        let mut backoff = Backoff::default();
        self.is_waiting.store(true, Release);
        while !is_ready() && !pool::get().is_closed() && !lock::holds_any() {
            (CALLBACKS.flush_trace)();
            backoff.wait();
        }
        self.is_waiting.store(false, Relaxed);
        // A reader that sees a later store must see that the wait is over.
        fence(Release);
    }
}
