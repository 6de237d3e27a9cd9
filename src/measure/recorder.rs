//! One thread's measurements, and the right to add to them.

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU32};

use bumpalo::Bump;

use super::builder::Builder;
use super::counting::Series;
use super::graph::Edge;
use super::ledger::Ledger;
use super::names::{NameCache, Names};
use super::parameters::{ParameterRow, Parameters};
use super::stack::{Frames, Stack};
use super::table::Table;
use super::throttle::{Random, ThrottleRule};
use super::{Arena, Boundaries, clock, timer};
use crate::sys::cell::{Counter, Link, List, Listed};
use crate::sys::host;
use crate::sys::lock::Backoff;

/// The settings that decide what is recorded.
#[derive(Clone, Copy, Default)]
pub struct Rules {
    /// How many frames tell one row from another. Without it, rows are told apart by phase.
    pub call_path_depth: Option<u32>,
    /// Whether context events are also recorded by stack.
    pub context_rows: bool,
    pub throttle: ThrottleRule,
    pub boundaries: Boundaries,
    /// How many metrics there are besides the wall clock.
    pub metered: usize,
}

/// Only its owner writes it. Everything outside `private` can be read by any thread at any time:
/// its storage never moves, and it outlives the thread.
#[repr(C, align(128))]
pub struct Recorder {
    pub(super) stack: Stack,
    pub(super) calls: super::calls::CallStack,
    pub(super) plain_series: Table<Series>,
    pub(super) name_cache: NameCache,
    pub(super) trace: crate::trace::Tap,
    pub(super) edges: &'static List<Edge>,
    pub(super) series: List<Series>,
    pub(super) parameter_rows: List<ParameterRow>,
    pub(super) ledger: Option<&'static Ledger>,
    pub rules: Rules,
    /// When the thread ended, or zero.
    pub(super) ended_at: Counter,
    /// When the fork that made this process happened, until the child first measures; else zero.
    pub(super) forked_at: Counter,
    /// How many readers ask the owner to wait.
    pub(super) readers_waiting: AtomicU32,
    /// Probes that interrupted another one, and could not be recorded.
    pub(super) dropped: Counter,
    /// The `T` of `profile.N.C.T`.
    pub(super) thread: AtomicU32,
    /// The kernel's number for the thread.
    pub(super) kernel_thread: Counter,
    /// Whether a probe needs more than the quick path does.
    pub(super) general_only: AtomicBool,
    previous: Link<Recorder>,
    private: UnsafeCell<Private>,
}

// SAFETY: `private` is reached only through a `Session`, of which there is one at a time, and
// `calls` only through the owner.
unsafe impl Sync for Recorder {}

pub(super) struct Private {
    pub arena: Arena,
    pub builder: Builder,
    pub names: Names,
    pub parameters: Parameters,
    pub random: Random,
    /// Starts that found the stack full, whose stops are still to come.
    pub overflow: u64,
    /// One for each measured call that is running, if `boundaries` are tracked.
    pub heap_at_entry: Vec<Option<f64>>,
}

impl Listed for Recorder {
    fn previous(&self) -> &Link<Self> {
        &self.previous
    }
}

impl Recorder {
    /// A recorder whose root starts now. It is in no profile until `threads` numbers it.
    pub(super) fn create(rules: Rules) -> &'static Self {
        const FIRST_CHUNK_BYTES: usize = 2500;
        crate::sys::heap::require_room();
        let arena: Arena = Box::leak(Box::new(Bump::with_capacity(FIRST_CHUNK_BYTES)));
        let edges = &*arena.alloc(List::new());
        let mut builder = Builder::new(arena, rules, edges);
        let root = builder.root_edge(timer::root());
        root.slot.state.set(Some(root), 0);
        let ledger = (rules.metered > 0).then(|| &*arena.alloc(Ledger::new(arena, rules.metered)));
        let now = clock::now();
        Box::leak(Box::new(Self {
            stack: Stack::new(arena, root, now),
            calls: Default::default(),
            plain_series: Table::new(),
            name_cache: NameCache::new(),
            trace: Default::default(),
            edges,
            series: List::new(),
            parameter_rows: List::new(),
            ledger,
            rules,
            ended_at: Counter::new(0),
            forked_at: Counter::new(0),
            readers_waiting: AtomicU32::new(0),
            dropped: Counter::new(0),
            thread: AtomicU32::new(0),
            kernel_thread: Counter::new(host::thread_id()),
            general_only: AtomicBool::new(
                !clock::uses_counter() || rules.boundaries.are_tracked() || ledger.is_some(),
            ),
            previous: Link::none(),
            private: UnsafeCell::new(Private {
                arena,
                builder,
                names: Names::default(),
                parameters: Parameters::default(),
                random: Random::seeded(now),
                overflow: 0,
                heap_at_entry: Vec::new(),
            }),
        }))
    }

    pub fn thread(&self) -> u32 {
        self.thread.load(Relaxed)
    }

    pub fn kernel_thread(&self) -> u64 {
        self.kernel_thread.get()
    }

    pub fn dropped_probes(&self) -> u64 {
        self.dropped.get()
    }

    /// Whether all it holds was measured by the parent of this process.
    pub fn is_inherited(&self) -> bool {
        self.forked_at.get() != 0
    }
}

/// The right to record into a recorder. It cannot leave its thread.
#[derive(Clone, Copy)]
pub struct Owner {
    pub(super) recorder: &'static Recorder,
    this_thread_only: PhantomData<*const ()>,
}

impl Owner {
    /// # Safety
    /// No other thread uses an `Owner` of this recorder while this one, or a copy, is in use.
    #[inline(always)]
    pub(super) unsafe fn assume(recorder: &'static Recorder) -> Self {
        Self {
            recorder,
            this_thread_only: PhantomData,
        }
    }

    /// A recorder of the caller's own, which is no thread of the profile.
    pub fn unlisted(rules: Rules) -> Self {
        // SAFETY: the recorder is new.
        unsafe { Self::assume(Recorder::create(rules)) }
    }

    pub fn recorder(self) -> &'static Recorder {
        self.recorder
    }

    /// Enters to measure something. `None` if that would interrupt another probe.
    #[inline]
    pub fn enter(self) -> Option<Session> {
        let recorder = self.recorder;
        if recorder.readers_waiting.load(Relaxed) != 0 {
            self.wait_for_readers();
        }
        let Some(mut session) = self.enter_to_tidy() else {
            recorder.dropped.add(1);
            return None;
        };
        if !recorder.stack.is_quick_path_open() {
            session.resume();
        }
        Some(session)
    }

    /// Enters without counting as activity of the thread.
    #[inline]
    pub fn enter_to_tidy(self) -> Option<Session> {
        Some(Session {
            recorder: self.recorder,
            frames: self.recorder.stack.enter()?,
            // SAFETY: no other thread enters, and the stack lets this one in once at a time.
            private: unsafe { &mut *self.recorder.private.get() },
            this_thread_only: PhantomData,
        })
    }

    /// The wait is bounded: a reader may be stopped for good, or be this very thread.
    #[cold]
    fn wait_for_readers(self) {
        const LONGEST_WAIT_NANOS: u64 = 1_000_000_000;
        let now = || host::clock_nanos(libc::CLOCK_MONOTONIC);
        let (deadline, mut backoff) = (now() + LONGEST_WAIT_NANOS, Backoff::default());
        while self.recorder.readers_waiting.load(Acquire) != 0 {
            if now() > deadline {
                return self.recorder.readers_waiting.store(0, Relaxed);
            }
            backoff.wait();
        }
    }
}

/// The recorder, held by a call on the general path.
pub struct Session {
    pub(super) recorder: &'static Recorder,
    pub(super) frames: Frames<'static>,
    pub(super) private: &'static mut Private,
    this_thread_only: PhantomData<*const ()>,
}

impl Session {
    pub fn recorder(&self) -> &'static Recorder {
        self.recorder
    }

    /// Deals with whatever closed the quick path.
    #[inline]
    fn resume(&mut self) {
        let recorder = self.recorder;
        if recorder.is_inherited() {
            self.forget_before(recorder.forked_at.get());
            recorder.forked_at.set(0);
            crate::background::resume_in_child();
        }
        if recorder.ended_at.get() != 0 {
            recorder.ended_at.set(0);
            super::threads::await_exit_again(recorder);
        }
        self.resume_trace();
        if !recorder.general_only.load(Relaxed) && !recorder.trace.lacks_ring() {
            self.frames.open_quick_path(recorder.trace.is_on());
        }
    }

    /// Stops every timer, the root too. Another probe starts the root again where it left off.
    pub fn end(&mut self) {
        self.stop_all();
        self.recorder.ledger.inspect(|ledger| ledger.pause());
        self.recorder.ended_at.set(clock::now());
        self.end_trace(self.recorder.ended_at.get());
        self.recorder.stack.close_quick_path();
    }

    /// Forgets all finished calls and values. Running timers go on, as if they had started then.
    pub fn forget_before(&mut self, moment: u64) {
        for edge in self.recorder.edges.newest_first() {
            edge.calls.set(0);
            edge.ticks.set(0);
            edge.slot.durations.forget();
            if let Some(extra) = edge.extra.get() {
                extra.sampling.forget();
                extra.accounts.forget();
            }
        }
        (self.recorder.series.newest_first()).for_each(|series| series.values.forget());
        (self.recorder.parameter_rows.newest_first()).for_each(ParameterRow::forget);
        if let Some(ledger) = self.recorder.ledger {
            // What a child has counted since its fork is its own.
            if !self.recorder.is_inherited() {
                ledger.advance();
            }
            ledger.forget();
        }
        for frame in self.frames.running() {
            frame.start.set(moment);
            frame.child_calls.set(0);
            frame.child_ticks.set(0);
        }
    }
}
