//! Sequences of timers, each kept once per thread: what comes before the last `=>` of a row's name.

use std::hash::BuildHasher;
use std::ptr;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::counting::Series;
use super::table::Table;
use super::{Arena, Timer};

pub struct Path {
    /// The path without its last timer, and that timer.
    last: Option<(&'static Path, &'static Timer)>,
    length: u32,
    /// The context events that were recorded with this stack.
    pub(super) series: Table<Series>,
}

impl Path {
    pub fn length(&self) -> u32 {
        self.length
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
pub(super) fn key(path: &Path, timer: &Timer) -> (usize, usize) {
    (ptr::from_ref(path).addr(), ptr::from_ref(timer).addr())
}

pub(super) struct Paths {
    arena: Arena,
    pub empty: &'static Path,
    known: HashTable<&'static Path>,
}

impl Paths {
    pub fn new(arena: Arena) -> Self {
        Self {
            arena,
            empty: arena.alloc(Path {
                last: None,
                length: 0,
                series: Table::new(),
            }),
            known: HashTable::new(),
        }
    }

    pub fn extend(&mut self, path: &'static Path, timer: &'static Timer) -> &'static Path {
        let wanted = key(path, timer);
        let hash = |known: &&Path| FxBuildHasher.hash_one(known.key());
        let entry = (self.known).entry(FxBuildHasher.hash_one(wanted), |p| p.key() == wanted, hash);
        let new = || {
            &*self.arena.alloc(Path {
                last: Some((path, timer)),
                length: path.length + 1,
                series: Table::new(),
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
