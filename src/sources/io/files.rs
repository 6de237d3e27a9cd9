//! The files that have rows, by name. One that is known is found without a lock.

use std::hash::BuildHasher;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;

use rustc_hash::FxBuildHasher;
use tau_format::names::io::{self as names, Access};

use crate::measure::Event;
use crate::measure::names::event;
use crate::settings;
use crate::sys::cell::Link;
use crate::sys::lock::Shared;
use crate::sys::{guard, pages};

pub struct File {
    /// As the program gave it. Empty for a row that is no one file's.
    pub path: &'static [u8],
    name: &'static str,
    events: [Link<Event>; Access::ALL.len()],
    /// Bytes that `ungetc` has taken back. They have been counted as read.
    pub unread: AtomicU32,
}

pub static OTHER_FILES: File = File::row(names::OTHER_FILES);
pub static NO_FILE: File = File::row(names::NO_FILE);
pub static TEMPORARY: File = File::row(names::TEMPORARY_FILES);
pub static PIPE: File = File::row(names::PIPE);
pub static SOCKET: File = File::row(names::SOCKET);
pub static STANDARD: [File; 3] = [
    File::row(names::STANDARD_STREAMS[0]),
    File::row(names::STANDARD_STREAMS[1]),
    File::row(names::STANDARD_STREAMS[2]),
];

/// MPI and Python open thousands of these as they start, which would use up the limit.
static SYSTEM: [File; 9] = [
    File::row("/proc/*"),
    File::row("/sys/*"),
    File::row("/etc/*"),
    File::row("/lib/*"),
    File::row("/lib64/*"),
    File::row("/usr/lib/*"),
    File::row("/usr/lib64/*"),
    File::row("/usr/share/*"),
    File::row("*.pyc"),
];

/// A hash table with room for twice the limit. Added to under `COUNT`.
static KNOWN: OnceLock<Box<[Link<File>]>> = OnceLock::new();
static COUNT: Shared<usize> = Shared::new(0);
static IS_FULL: OnceLock<()> = OnceLock::new();

impl File {
    const fn row(name: &'static str) -> Self {
        Self {
            path: b"",
            name,
            events: [const { Link::none() }; Access::ALL.len()],
            unread: AtomicU32::new(0),
        }
    }

    #[inline(always)]
    pub fn event(&self, access: Access) -> Option<&'static Event> {
        self.events[access as usize]
            .get()
            .or_else(|| self.register(access))
    }

    #[cold]
    fn register(&self, access: Access) -> Option<&'static Event> {
        guard::call(|| {
            let name = names::of_file(
                access.bytes_event().unwrap_or(access.time_event()),
                self.name,
            );
            let event = event::register_quietly(name.as_bytes());
            self.events[access as usize].set(Some(event));
            Some(event)
        })
    }

    /// Whether it is one that the program has chosen.
    pub fn is_data(&self) -> bool {
        !self.path.is_empty() || std::ptr::eq(self, &OTHER_FILES) || std::ptr::eq(self, &TEMPORARY)
    }

    /// Whether its name is a pattern for the path.
    fn stands_for(&self, path: &[u8]) -> bool {
        match self.name.as_bytes() {
            [b'*', end @ ..] => path.ends_with(end),
            [start @ .., _] => path.starts_with(start),
            [] => false,
        }
    }

    pub fn is_system(&self) -> bool {
        SYSTEM.as_ptr_range().contains(&std::ptr::from_ref(self))
    }
}

pub fn at(path: &[u8]) -> &'static File {
    let known = || place_of(KNOWN.get()?, path).get();
    (known().or_else(|| SYSTEM.iter().find(|row| row.stands_for(path))))
        .or_else(|| IS_FULL.get().is_none().then(|| guard::call(|| add(path)))?)
        .unwrap_or(&OTHER_FILES)
}

/// The path's place, or the empty one that it would take.
fn place_of<'a>(table: &'a [Link<File>], path: &[u8]) -> &'a Link<File> {
    let mut index = FxBuildHasher.hash_one(path) as usize;
    loop {
        let place = &table[index & (table.len() - 1)];
        if place.get().is_none_or(|file| file.path == path) {
            return place;
        }
        index = index.wrapping_add(1);
    }
}

#[cold]
fn add(path: &[u8]) -> Option<&'static File> {
    let most = settings::get().io_max_files;
    COUNT.with(|count| {
        let places = (2 * most + 1).next_power_of_two();
        let table = KNOWN.get_or_init(|| (0..places).map(|_| Link::none()).collect());
        let place = place_of(table, path);
        if *count == most {
            _ = IS_FULL.set(());
        } else if place.get().is_none() && pages::has_room() {
            *count += 1;
            place.set(Some(Box::leak(Box::new(File {
                path: path.to_vec().leak(),
                ..File::row(names::file(path).leak())
            }))));
        }
        place.get()
    })
}
