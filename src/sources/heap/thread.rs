//! What the heap's accounts keep for one thread.

use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_utils::CachePadded;

use super::choice::Choice;
use super::sizes::LastSet;
use super::total;
use crate::measure::{Moments, Recorder, clock};
use crate::sys::cell::{Counter, Link, List, Listed};
use crate::sys::lock::REGISTRY;
use crate::sys::{guard, pages};

/// Added to under `REGISTRY`. A child keeps its parent's, for the bytes that they hold back.
static THREADS: List<Thread> = List::new();

pub struct Thread {
    pub choice: Choice,
    pub last_set: LastSet,
    /// What it has not yet added to the total, with a sign; and how large that may get.
    held_back: Counter,
    step: Counter,
    /// The total, each time that this thread has added to it.
    pub totals: Moments,
    pub stacks_taken: Counter,
    previous: Link<Thread>,
}

impl Listed for Thread {
    fn previous(&self) -> &Link<Self> {
        &self.previous
    }
}

pub fn all() -> impl Iterator<Item = &'static Thread> {
    THREADS.newest_first()
}

pub fn bytes_in_use() -> u64 {
    let held_back: i64 = all().map(|thread| thread.held_back.get() as i64).sum();
    (total::without_threads_parts() + held_back).max(0) as u64
}

impl Thread {
    #[inline(always)]
    pub fn of(recorder: &Recorder) -> Option<&'static Self> {
        // SAFETY: only `of_or_new` sets it, to one that lasts.
        unsafe { recorder.heap.load(Relaxed).cast::<Self>().as_ref() }
    }

    pub fn of_or_new(recorder: &Recorder) -> Option<&'static Self> {
        let new = || {
            let _held = REGISTRY.hold();
            pages::has_room().then_some(())?;
            let thread: &Self = Box::leak(Box::new(CachePadded::new(Self {
                choice: Choice::seeded(clock::now()),
                last_set: LastSet::none(),
                held_back: Counter::new(0),
                step: Counter::new(0),
                totals: Moments::default(),
                stacks_taken: Counter::new(0),
                previous: Link::none(),
            })));
            thread.choice.follow_spacing();
            THREADS.push(thread);
            recorder
                .heap
                .store(ptr::from_ref(thread).cast_mut().cast(), Relaxed);
            Some(thread)
        };
        Self::of(recorder).or_else(|| guard::call(new))
    }

    /// Returns whether it is time to `settle`.
    #[inline(always)]
    pub fn grow(&self, bytes: u64) -> bool {
        // SAFETY: only its own thread changes it.
        let (before, step) = unsafe { (self.held_back.get_own(), self.step.get_own()) };
        self.held_back.set(before.wrapping_add(bytes));
        before.wrapping_add(bytes) as i64 > step as i64
    }

    #[inline(always)]
    pub fn shrink(&self, bytes: u64) -> bool {
        // SAFETY: only its own thread changes it.
        let (before, step) = unsafe { (self.held_back.get_own(), self.step.get_own()) };
        self.held_back.set(before.wrapping_sub(bytes));
        (before.wrapping_sub(bytes).wrapping_add(step) as i64) < 0
    }

    /// Adds what it has held back to the total. A thread that has ended holds back nothing more.
    pub fn settle(&self, recorder: &Recorder) {
        let change = self.held_back.get() as i64;
        self.held_back.set(0);
        self.step.set(if recorder.has_ended() {
            0
        } else {
            total::step()
        });
        if change != 0 {
            self.totals.record(total::add(change));
        }
    }
}
