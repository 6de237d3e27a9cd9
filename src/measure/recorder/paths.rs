//! Sequences of timers, each kept once per thread: what comes before the last `=>` of a row's name.

use std::hash::BuildHasher;
use std::ptr;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::measure::arena::Arena;
use crate::measure::table::{Chained, Table};
use crate::measure::values::{Moments, Timing, Values};
use crate::measure::{Event, Timer};
use crate::sys::cell::{Key, Link, Listed};

/// An instrumented function gets its name only later.
const SHORTEST: usize = 100;

pub struct Path {
    /// The path without its last timer, and that timer.
    last: Option<(&'static Path, &'static Timer)>,
    length: u32,
    /// The bytes of its timers' names.
    text_bytes: u32,
    /// The context events that were recorded with this stack.
    pub series: Table<Series>,
    pub heap: Link<HeapTally>,
}

impl Path {
    pub fn length(&self) -> u32 {
        self.length
    }

    /// What a row with it in its name takes on its way to a file.
    pub fn writing_bytes(&self) -> usize {
        2 * self.text_bytes as usize
    }

    pub fn split_last(&self) -> Option<(&'static Path, &'static Timer)> {
        self.last
    }

    /// Outermost first.
    pub fn timers(&self) -> Vec<&'static Timer> {
        let steps = std::iter::successors(self.last, |(path, _)| path.last);
        let mut timers: Vec<&Timer> = steps.map(|(_, timer)| timer).collect();
        timers.reverse();
        timers
    }

    fn key(&self) -> (usize, usize) {
        self.last.map_or((0, 0), |(path, timer)| key(path, timer))
    }
}

/// Tells one pair of a path and a timer from any other.
pub fn key(path: &Path, timer: &Timer) -> (usize, usize) {
    (ptr::from_ref(path).addr(), ptr::from_ref(timer).addr())
}

pub struct Paths {
    arena: Arena,
    pub empty: &'static Path,
    known: HashTable<&'static Path>,
}

impl Paths {
    pub fn new(arena: Arena) -> Self {
        Self {
            arena,
            empty: arena.put(Path {
                last: None,
                length: 0,
                text_bytes: 0,
                series: Table::new(),
                heap: Link::none(),
            }),
            known: HashTable::new(),
        }
    }

    pub fn known(&self, path: &Path, timer: &Timer) -> Option<&'static Path> {
        let wanted = key(path, timer);
        (self.known.find(FxBuildHasher.hash_one(wanted), |known| {
            known.key() == wanted
        }))
        .copied()
    }

    pub fn extend(&mut self, path: &'static Path, timer: &'static Timer) -> &'static Path {
        let wanted = key(path, timer);
        let hash = |known: &&Path| FxBuildHasher.hash_one(known.key());
        let entry = (self.known).entry(FxBuildHasher.hash_one(wanted), |p| p.key() == wanted, hash);
        let new = || {
            self.arena.put(Path {
                last: Some((path, timer)),
                length: path.length + 1,
                text_bytes: path
                    .text_bytes
                    .saturating_add(timer.label().text().len().max(SHORTEST) as u32),
                series: Table::new(),
                heap: Link::none(),
            })
        };
        entry.or_insert_with(new).get()
    }

    pub fn of(&mut self, timers: impl IntoIterator<Item = &'static Timer>) -> &'static Path {
        (timers.into_iter()).fold(self.empty, |path, timer| self.extend(path, timer))
    }

    /// The path followed by the timer, less whatever at its start would make it longer than `most`.
    pub fn slide(
        &mut self,
        path: &'static Path,
        timer: &'static Timer,
        most: u32,
    ) -> &'static Path {
        if path.length < most {
            return self.extend(path, timer);
        }
        let dropped = (path.length + 1 - most) as usize;
        self.of(path.timers().into_iter().chain([timer]).skip(dropped))
    }
}

/// An event's values on one thread, with one stack or with none. Each value is in one series; the
/// event's own row is made of them all.
pub struct Series {
    /// Hidden from a purge until the next value, which thus takes the general path.
    pub event: Key<Event>,
    pub next_in_bucket: Link<Series>,
    pub values: Values,
    pub timing: Link<Timing>,
    pub context: Option<&'static Path>,
    pub previous: Link<Series>,
}

impl Series {
    pub fn forget(&self) {
        self.values.forget();
        if let Some(timing) = self.timing.get() {
            timing.ticks.forget();
            timing.rates.forget();
        }
    }
}

impl Chained for Series {
    fn hash(&self) -> u32 {
        self.event.get().hash
    }

    #[inline(always)]
    fn next_in_bucket(&self) -> &Link<Self> {
        &self.next_in_bucket
    }
}

impl Listed for Series {
    fn previous(&self) -> &Link<Self> {
        &self.previous
    }
}

#[inline(always)]
pub fn known_series(table: &Table<Series>, event: &Event) -> Option<&'static Series> {
    table.find(event.hash, |series| series.event.matches(event))
}

/// The sizes of the blocks that a thread has allocated and freed under one stack of timers. An
/// event's series would cost several times as much as `malloc` itself.
pub struct HeapTally {
    pub allocated: Moments,
    pub freed: Moments,
    pub context: &'static Path,
    pub previous: Link<HeapTally>,
}

impl Listed for HeapTally {
    fn previous(&self) -> &Link<Self> {
        &self.previous
    }
}
