//! The names that a thread has used, so that it finds them again without a lock.

use std::ffi::c_char;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::measure::{Event, Timer, table};
use crate::sys::cell::Link;

const CACHE_BITS: u32 = 7;

/// The timer last named by a string at about this address. Callers reuse buffers, so an entry is
/// only a guess, to be checked against the text.
pub struct NameCache([Link<Timer>; 1 << CACHE_BITS]);

impl NameCache {
    pub fn new() -> Self {
        Self([const { Link::none() }; 1 << CACHE_BITS])
    }

    #[inline(always)]
    pub fn entry(&self, name: *const c_char) -> &Link<Timer> {
        const GOLDEN_RATIO: u32 = 0x9e37_79b9;
        &self.0[((name.addr() as u32).wrapping_mul(GOLDEN_RATIO) >> (32 - CACHE_BITS)) as usize]
    }
}

/// The spellings that the thread has used, except to make a timer: many are used only then.
#[derive(Default)]
pub struct Names {
    as_registered: HashTable<&'static Timer>,
    respelt: FxHashMap<Box<[u8]>, &'static Timer>,
    pub dynamic: FxHashMap<Box<[u8]>, Dynamic>,
    /// Each with the name that it had then: renaming an event frees its name for another.
    pub events: FxHashMap<Box<[u8]>, (&'static Event, &'static str)>,
}

/// The timers that one dynamic name has stood for.
#[derive(Default)]
pub struct Dynamic {
    pub started: u64,
    pub running: Vec<&'static Timer>,
}

impl Names {
    pub fn find(&self, spelling: &[u8]) -> Option<&'static Timer> {
        let hash = FxBuildHasher.hash_one(spelling);
        (self
            .as_registered
            .find(hash, |timer| timer.first_text() == spelling))
        .or_else(|| self.respelt.get(spelling))
        .copied()
    }

    pub fn add(&mut self, spelling: &[u8], timer: &'static Timer) {
        let hash = |timer: &&Timer| FxBuildHasher.hash_one(timer.first_text());
        if timer.first_text() == spelling {
            table::insert_new(&mut self.as_registered, timer, hash);
        } else {
            self.respelt.insert(spelling.into(), timer);
        }
    }
}
