//! One thread's measurements.

use std::cell::{Cell, UnsafeCell};

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64};

use crossbeam_utils::CachePadded;
use hashbrown::HashTable;

use super::builder::Builder;
use super::graph::{Edge, Node};
use super::interrupting::InterruptingCalls;
use super::known_names::{NameCache, Names};
use super::metric_totals::MetricTotals;
use super::parameter_rows::{ParameterRow, SiteRow};
use super::paths::HeapTally;
use super::paths::Series;
use super::recent_calls::RecentCalls;
use super::slot::kind;
use super::stack::Stack;
use super::team::Help;
use super::throttle::Untimed;
use crate::measure::arena::Arena;
use crate::measure::names::registry;
use crate::measure::table::Table;
use crate::measure::trace_buffer::TraceBuffer;
use crate::measure::{CallSite, clock};
use crate::settings::Rules;
use crate::sys::atomic;
use crate::sys::cell::{Counter, Link, List, Listed};
use crate::sys::{host, pages};

/// Only its owner writes it. Everything outside `private` can be read by any thread at any time:
/// its storage never moves, and it outlives the thread.
#[repr(C)]
pub struct Recorder {
    pub(in crate::measure) stack: Stack,
    pub functions: SourceState,
    pub(in crate::measure) plain_series: Table<Series>,
    pub(in crate::measure) name_cache: NameCache,
    pub(in crate::measure) trace: TraceBuffer,
    pub(in crate::measure) edges: &'static List<Edge>,
    pub(in crate::measure) series: List<Series>,
    pub(in crate::measure) parameter_rows: List<ParameterRow>,
    pub(in crate::measure) metric_totals: Option<&'static MetricTotals>,
    pub rules: Rules,
    /// When the thread ended, or zero.
    pub(in crate::measure) ended_at: Counter,
    /// When the fork that made this process happened, until the child first measures; else zero.
    pub(in crate::measure) forked_at: Counter,
    /// How many readers ask the owner to wait.
    pub(in crate::measure) readers_waiting: atomic::AtomicU32,
    /// How many probes in a row have found it busy.
    pub(in crate::measure) interruptions: Counter,
    /// The calls that a signal handler has made while it was busy.
    pub(in crate::measure) interrupting_calls: Link<InterruptingCalls>,
    /// Probes that interrupted another one, or found no memory, and could not be recorded.
    pub(in crate::measure) dropped: AtomicU64,
    /// The `T` of `profile.N.C.T`.
    pub(in crate::measure) thread: AtomicU32,
    /// The kernel's number for the thread.
    pub(in crate::measure) kernel_thread: Counter,
    /// Whether a probe needs more than the quick path does.
    pub(in crate::measure) general_only: AtomicBool,
    /// Whether its thread has yet to make a probe.
    pub(in crate::measure) is_reserved: AtomicBool,
    pub samples: SourceState,
    pub openmp: SourceState,
    pub help: Help,
    pub heap: SourceState,
    pub mpi: SourceState,
    pub(in crate::measure) heap_tallies: List<HeapTally>,
    pub(in crate::measure) recent_calls: RecentCalls,
    pub(in crate::measure) site_rows: Table<SiteRow>,
    previous: Link<Recorder>,
    pub(in crate::measure) private: UnsafeCell<Private>,
}

// SAFETY: `private` is reached only through a `Session`, of which there is one at a time.
unsafe impl Sync for Recorder {}

/// Where a source keeps what it needs for one thread. It is null at first.
pub type SourceState = AtomicPtr<()>;

pub struct Private {
    pub arena: Arena,
    pub builder: Builder,
    pub names: Names,
    pub parameters: HashTable<&'static ParameterRow>,
    /// For each `CONTINUED` frame, the ticks of its call before it was set aside.
    pub earlier_ticks: Vec<u64>,
    /// Starts that found the stack full, whose stops are still to come.
    pub overflow: Cell<u64>,
    /// One for each measured call that is running, if `entry_exit_memory` are tracked.
    pub heap_at_entry: Vec<Option<f64>>,
    /// After a purge, the rows that have been used since: all that the next one has to clear.
    pub since_purge: Option<Vec<Row>>,
    /// Its thread probes after its end, as from a destructor. Any probe may be the last sign of it.
    pub is_late: bool,
}

/// Anything that counts.
#[derive(Clone, Copy)]
pub enum Row {
    Edge(&'static Edge),
    Series(&'static Series),
    Parameter(&'static ParameterRow),
}

impl Listed for Recorder {
    fn previous(&self) -> &Link<Self> {
        &self.previous
    }
}

impl Recorder {
    /// A recorder whose root starts now. It is in no profile until `threads` numbers it.
    pub fn create(rules: Rules) -> &'static Self {
        const FIRST_CHUNK_BYTES: usize = 2500;
        pages::require_room();
        let arena = Arena::new(FIRST_CHUNK_BYTES);
        let edges = arena.put(List::new());
        let mut builder = Builder::new(arena, rules, edges);
        let root = builder.root_edge(registry::root());

        let metric_totals =
            (rules.metered > 0).then(|| arena.put(MetricTotals::new(arena, rules.metered)));
        let now = clock::now();
        let padded: &CachePadded<Self> = Box::leak(Box::new(CachePadded::new(Self {
            stack: Stack::new(arena, root, now),
            functions: SourceState::default(),
            plain_series: Table::new(),
            name_cache: NameCache::new(),
            trace: Default::default(),
            edges,
            series: List::new(),
            parameter_rows: List::new(),
            metric_totals,
            rules,
            ended_at: Counter::new(0),
            forked_at: Counter::new(0),
            readers_waiting: atomic::AtomicU32::new(0),
            dropped: AtomicU64::new(0),
            interruptions: Counter::new(0),
            interrupting_calls: Link::none(),
            thread: AtomicU32::new(0),
            kernel_thread: Counter::new(host::thread_id()),
            general_only: AtomicBool::new(
                !clock::uses_counter()
                    || rules.entry_exit_memory.is_on()
                    || metric_totals.is_some(),
            ),
            is_reserved: AtomicBool::new(false),
            samples: SourceState::default(),
            openmp: SourceState::default(),
            help: Help::none(),
            heap: SourceState::default(),
            mpi: SourceState::default(),
            heap_tallies: List::new(),
            recent_calls: RecentCalls::default(),
            site_rows: Table::new(),
            previous: Link::none(),
            private: UnsafeCell::new(Private {
                arena,
                builder,
                names: Names::default(),
                parameters: HashTable::new(),
                earlier_ticks: Vec::new(),
                overflow: Cell::new(0),
                heap_at_entry: Vec::new(),
                since_purge: None,
                is_late: false,
            }),
        })));
        padded
    }

    #[inline]
    pub fn thread(&self) -> u32 {
        self.thread.load(Relaxed)
    }

    pub fn kernel_thread(&self) -> u64 {
        self.kernel_thread.get()
    }

    /// The row of the innermost running timer, unless that is the root. Any thread may ask, at any
    /// moment.
    pub fn running_row(&self) -> Option<&'static Node> {
        let frame = match self.end_of_last_wait() {
            Some(_) => self.stack.running().iter().nth_back(1)?,
            None => self.stack.top(),
        };
        Some(frame.edge.get().to).filter(|node| node.index != 0)
    }

    /// For its own thread, which has just started a timer.
    #[inline]
    pub fn started_row(&self) -> &'static Node {
        self.stack.top().edge.get().to
    }

    /// The untimed calls that are running inside the innermost timed one. Any thread may ask, at any
    /// moment.
    pub fn untimed_calls(&self) -> impl Iterator<Item = &'static Untimed> + use<> {
        (self.stack.running().iter().rev())
            .filter(|frame| !frame.is(kind::SKIPPED))
            .take_while(|frame| frame.is(kind::UNTIMED))
            .filter_map(|frame| Some(&frame.edge.get().extra.get()?.untimed_calls))
    }

    /// For its own thread.
    #[inline(always)]
    pub(in crate::measure) fn row_of(&self, site: &CallSite) -> Option<&'static ParameterRow> {
        let is_it = |tally: &SiteRow| std::ptr::eq(tally.site, site);
        Some(&self.site_rows.find(site.hash, is_it)?.row)
    }

    pub fn is_in_probe(&self) -> bool {
        self.stack.is_busy()
    }

    pub fn set_start(&self, ticks: u64) {
        self.stack.running()[0].start.set(ticks);
    }

    /// For a thread that was known before its first probe, or makes none.
    pub fn start_by(&self, ticks: u64) {
        self.set_start(ticks.min(self.stack.running()[0].start.get()));
    }

    /// A thread that has made a probe ends its root itself.
    pub fn end_unless_probed(&self, ticks: u64) {
        if self.is_reserved.load(Relaxed) {
            self.ended_at.set(ticks);
        }
    }

    /// Whether it is of a thread that has made no probe, and so has no meter.
    pub fn is_only_sampled(&self) -> bool {
        self.is_reserved.load(Relaxed)
    }

    pub fn dropped_probes(&self) -> u64 {
        self.dropped.load(Relaxed)
    }

    pub fn has_ended(&self) -> bool {
        self.ended_at.get() != 0
    }

    /// That of the running timers, if it is at hand. Only the owner may add to it.
    #[inline(always)]
    pub fn heap_tally(&self) -> Option<&'static HeapTally> {
        self.stack.top().context.get()?.heap.get()
    }

    pub fn heap_tallies(&self) -> impl Iterator<Item = &'static HeapTally> + use<> {
        self.heap_tallies.newest_first()
    }

    pub fn forget_heap_tallies(&self) {
        for tally in self.heap_tallies() {
            tally.allocated.forget();
            tally.freed.forget();
        }
    }

    /// Whether all it holds was measured by the parent of this process.
    pub fn is_inherited(&self) -> bool {
        self.forked_at.get() != 0
    }
}
