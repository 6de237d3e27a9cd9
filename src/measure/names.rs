//! Finding a timer or an event by its name without leaving the thread.

use std::ffi::c_char;
use std::hash::BuildHasher;
use std::io::Write;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::timer::{self, Description};
use super::{Event, Session, Timer, event, threads};
use crate::sys::cell::Link;
use crate::warn;

const CACHE_BITS: u32 = 7;

/// The timer last named by a string at about this address. Callers reuse buffers, so an entry is
/// only a guess, to be checked against the text.
pub(super) struct NameCache([Link<Timer>; 1 << CACHE_BITS]);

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

/// For names that come with a length and may be padded with blanks, as Fortran's do.
impl Timer {
    #[inline(always)]
    fn is_spelt(&self, padded: &[u8]) -> bool {
        padded
            .strip_prefix(self.first_text().to_bytes())
            .is_some_and(|rest| {
                let (words, bytes) = rest.as_chunks();
                words.iter().all(|word| *word == [b' '; 8])
                    && bytes.iter().all(|&byte| byte == b' ')
            })
    }

    /// The timer that this thread last gave to `Session::remember_at`, if it is still so named.
    #[inline(always)]
    pub fn remembered_at(padded: &[u8]) -> Option<&'static Self> {
        let cache = &threads::current()?.recorder.name_cache;
        (cache.entry(padded.as_ptr().cast()).get()).filter(|timer| timer.is_spelt(padded))
    }

    #[inline(always)]
    pub fn innermost_if_named(padded: &[u8]) -> Option<&'static Self> {
        (threads::current()?.try_innermost::<false>()).filter(|timer| timer.is_spelt(padded))
    }
}

/// Every spelling that the thread has used.
#[derive(Default)]
pub(super) struct Names {
    as_registered: HashTable<&'static Timer>,
    respelt: FxHashMap<Box<[u8]>, &'static Timer>,
    dynamic: FxHashMap<Box<[u8]>, Dynamic>,
    /// Each with the name that it had then: renaming an event frees its name for another.
    events: FxHashMap<Box<[u8]>, (&'static Event, &'static str)>,
}

/// The timers that one dynamic name has stood for.
#[derive(Default)]
struct Dynamic {
    started: u64,
    running: Vec<&'static Timer>,
}

impl Names {
    fn find(&self, spelling: &[u8]) -> Option<&'static Timer> {
        let hash = FxBuildHasher.hash_one(spelling);
        (self
            .as_registered
            .find(hash, |timer| timer.first_text().to_bytes() == spelling))
        .or_else(|| self.respelt.get(spelling))
        .copied()
    }

    fn add(&mut self, spelling: &[u8], timer: &'static Timer) {
        let hash = |timer: &&Timer| FxBuildHasher.hash_one(timer.first_text().to_bytes());
        if timer.first_text().to_bytes() == spelling {
            super::table::insert_new(&mut self.as_registered, timer, hash);
        } else {
            self.respelt.insert(spelling.into(), timer);
        }
    }
}

/// `name[index]`.
pub fn numbered(name: &[u8], index: impl std::fmt::Display) -> Vec<u8> {
    let mut text = name.to_vec();
    write!(text, "[{index}]").expect("a Vec takes any write");
    text
}

impl Session {
    /// The timer so described, made if it is new.
    pub fn timer(&mut self, description: &Description) -> &'static Timer {
        let joined = (!description.type_name.is_empty()).then(|| description.spelling());
        let spelling = joined.as_deref().unwrap_or(description.name);
        self.private.names.find(spelling).unwrap_or_else(|| {
            let timer = timer::register(description);
            self.private.names.add(spelling, timer);
            timer
        })
    }

    /// The timer of this name, if the thread has asked for it before.
    pub fn known_timer(&self, name: &[u8]) -> Option<&'static Timer> {
        self.private.names.find(name)
    }

    pub fn remember_at(&self, name: *const u8, timer: &'static Timer) {
        (self.recorder.name_cache.entry(name.cast())).set(Some(timer));
    }

    /// The event of this name, made if it is new.
    pub fn event(&mut self, name: &[u8]) -> &'static Event {
        let events = &mut self.private.names.events;
        match events.get(name) {
            Some(&(event, known_as)) if std::ptr::eq(event.name(), known_as) => event,
            _ => {
                let event = event::register(name);
                events.insert(name.into(), (event, event.name()));
                event
            }
        }
    }

    pub fn stop_named(&mut self, name: &[u8]) {
        match (self
            .innermost()
            .filter(|timer| timer.first_text().to_bytes() == name))
        .or_else(|| self.private.names.find(name))
        .or_else(|| timer::find(name))
        {
            Some(timer) => self.stop(timer),
            None => not_running(name),
        }
    }

    /// Starts `name[0]`, and the next time `name[1]`.
    pub fn start_dynamic(&mut self, name: &[u8], phase: bool) {
        let dynamic = self.private.names.dynamic.entry(name.into()).or_default();
        let timer = timer::register(&Description::named(&numbered(name, dynamic.started)));
        dynamic.started += 1;
        dynamic.running.push(timer);
        if phase {
            self.start_phase(timer);
        } else {
            self.start(timer);
        }
    }

    pub fn stop_dynamic(&mut self, name: &[u8]) {
        match (self.private.names.dynamic.get_mut(name)).and_then(|dynamic| dynamic.running.pop()) {
            Some(timer) => self.stop(timer),
            None => not_running(name),
        }
    }
}

fn not_running(name: &[u8]) {
    let name = String::from_utf8_lossy(name);
    warn!("\"{name}\" was stopped but is not running; the stop is ignored");
}
