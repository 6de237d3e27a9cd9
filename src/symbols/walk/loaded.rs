//! Which module is at an address just now, without the loader's lock.
//!
//! Those that the program began with are listed once. For the others glibc has `_dl_find_object`
//! since 2.35; before that, `refresh` keeps a list, which may be behind and is checked at each use.

use std::ffi::c_int;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::cache;
use super::image::{self, Image, PAGE};
use super::memory::{Mapped, Memory};
use super::records::{self, Code, Index, MOST_MODULES, Record};
use super::rule::Rule;
use super::tables::{self, Entry};
use crate::symbols::loader_list;
use crate::symbols::modules::{self, Found};
use crate::sys::host;

/// In order of address.
static PERMANENT: OnceLock<Vec<Loaded>> = OnceLock::new();
/// In order: each module's start plus its number. Reading it while it changes can only miss one.
static LISTED: [AtomicUsize; MOST_MODULES] = [const { AtomicUsize::new(0) }; MOST_MODULES];
static LISTED_COUNT: AtomicUsize = AtomicUsize::new(0);
static LOADER: AtomicUsize = AtomicUsize::new(0);
static HAS_MISSED: AtomicBool = AtomicBool::new(false);
const _: () = assert!(MOST_MODULES <= PAGE);

#[derive(Clone, Copy)]
pub struct Loaded {
    start: usize,
    length: usize,
    pub bias: usize,
    number: usize,
    record: &'static Record,
    /// Whether it cannot be closed during this walk.
    is_held: bool,
}

impl Loaded {
    fn new(start: usize, number: usize, is_held: bool) -> Option<Self> {
        let record = records::get(number)?;
        let layout = &record.layout;
        // The kernel leaves the gap after the loader's code free, and a library may come to lie there.
        let end = match start == LOADER.load(Relaxed) {
            true => layout.code.end,
            false => layout.extent.end,
        };
        Some(Self {
            start,
            length: end.saturating_sub(layout.extent.start),
            bias: start.wrapping_sub(layout.extent.start),
            number,
            record,
            is_held,
        })
    }

    #[inline]
    pub fn contains(&self, address: usize) -> bool {
        address.wrapping_sub(self.start) < self.length
    }

    pub fn has_code_at(&self, address: usize) -> bool {
        (self.record.layout.code).contains(&address.wrapping_sub(self.bias))
    }

    #[inline]
    pub fn code(&self, address: usize) -> Code {
        Code::new(self.number, address.wrapping_sub(self.bias))
    }

    fn mapped(&self, segment: &Range<usize>) -> Mapped {
        let [start, end] = [segment.start, segment.end].map(|it| it.wrapping_add(self.bias));
        match self.is_held {
            // SAFETY: the layout's segments are readable, and the module stays loaded.
            true => unsafe { Mapped::new(start, end) },
            false => Mapped::NOTHING,
        }
    }

    pub fn mapped_code(&self) -> Mapped {
        self.mapped(&self.record.layout.readable_code)
    }

    pub fn entry<'a>(&self, address: usize, memory: &'a Memory) -> Option<Entry<'a>> {
        let layout = &self.record.layout;
        Entry::find(
            memory,
            self.mapped(&layout.tables),
            layout,
            self.bias,
            address,
        )
    }

    #[inline]
    pub fn rule(&self, address: usize, memory: &Memory) -> Rule {
        cache::get(self.code(address)).unwrap_or_else(|| self.read_rule(address, memory))
    }

    #[inline(never)]
    fn read_rule(&self, address: usize, memory: &Memory) -> Rule {
        let failures = memory.failures();
        let rule = (self.entry(address, memory).and_then(|it| it.rule())).unwrap_or(Rule::MISSING);
        if memory.failures() == failures && (self.is_held || self.is_still_there(memory)) {
            cache::put(self.code(address), rule);
        }
        rule
    }

    fn is_still_there(&self, memory: &Memory) -> bool {
        memory.forget();
        // SAFETY: it is not said to be held.
        unsafe { Image::new(memory, self.start, false) }.head() == Some(self.record.identity.head)
    }
}

/// Serves one walk: it remembers the modules that may be closed.
pub struct Finder<'a> {
    pub memory: &'a Memory,
    recent: [Option<Loaded>; 8],
    found: usize,
    is_sure: bool,
}

impl<'a> Finder<'a> {
    /// # Safety
    /// If `is_sure`, then until `doubt` it is asked only for code that the calling thread is in the
    /// middle of, which a correct program does not unload.
    #[inline]
    pub unsafe fn new(memory: &'a Memory, is_sure: bool) -> Self {
        Self {
            memory,
            recent: [None; 8],
            found: 0,
            is_sure,
        }
    }

    pub fn doubt(&mut self) {
        self.is_sure = false;
    }

    pub fn find(&mut self, address: usize) -> Option<Loaded> {
        let permanent = PERMANENT.get()?;
        let before = permanent
            .partition_point(|it| it.start <= address)
            .wrapping_sub(1);
        let mut known = (permanent.get(before).into_iter()).chain(self.recent.iter().flatten());
        if let Some(module) = known.find(|it| it.contains(address)) {
            return Some(*module);
        }
        let module = match modules::finder() {
            Some(ask) => self.ask_loader(ask, address),
            None => self.look_in_list(address),
        }?;
        self.recent[self.found % self.recent.len()] = Some(module);
        self.found += 1;
        Some(module)
    }

    fn ask_loader(
        &self,
        ask: extern "C" fn(usize, &mut Found) -> c_int,
        address: usize,
    ) -> Option<Loaded> {
        let mut found = Found::default();
        (ask(address, &mut found) == 0).then_some(())?;
        // SAFETY: the module stays loaded if we are sure, and with it the loader's entry and name.
        let (image, loaders) = unsafe {
            let end = if self.is_sure { usize::MAX } else { 0 };
            (
                Image::new(self.memory, found.start, self.is_sure),
                Mapped::new(PAGE, end),
            )
        };
        // The second word of a `link_map`.
        let name =
            usize::from_ne_bytes(self.memory.bytes(found.link_map.wrapping_add(8), loaders)?);
        let number = image.number(|| self.memory.text(name, loaders), || Index::None)?;
        Loaded::new(found.start, number, self.is_sure).filter(|it| it.contains(address))
    }

    pub fn look_in_list(&self, address: usize) -> Option<Loaded> {
        let listed = LISTED.get(..LISTED_COUNT.load(Relaxed))?;
        let after = listed.partition_point(|it| it.load(Relaxed) / PAGE <= address / PAGE);
        let entry = listed.get(after.wrapping_sub(1)).map(|it| it.load(Relaxed));
        let module = (entry.and_then(|it| Loaded::new(it - it % PAGE, it % PAGE, self.is_sure)))
            .filter(|it| it.contains(address) && it.is_still_there(self.memory));
        if module.is_none() && !HAS_MISSED.load(Relaxed) {
            HAS_MISSED.store(true, Relaxed);
        }
        module
    }
}

pub fn prepare() {
    image::prepare();
    PERMANENT.get_or_init(|| {
        let loader = host::loaders_base();
        LOADER.store(loader, Relaxed);
        // The loader is among those that the program began with, and later ones come after them.
        let mut modules = list(|start| modules::finder().is_some() && start == loader);
        let last = modules.iter().position(|it| it.start == loader);
        publish(&mut Vec::from_iter(
            modules.iter().map(|it| it.start + it.number),
        ));
        modules.truncate(last.unwrap_or(0) + 1);
        modules.iter_mut().for_each(|it| it.is_held = true);
        modules.sort_unstable_by_key(|it| it.start);
        modules
    });
}

/// Learns of modules that were loaded since, where the loader cannot be asked in a handler. Call it
/// now and then; it tells whether a walk had missed one. It follows the list that the loader keeps for
/// debuggers, with safe reads and no lock. Two calls at once can only cause another miss.
pub fn refresh() -> bool {
    const BIAS: usize = 0;
    const NAME: usize = 8;
    const NEXT: usize = 24;
    if !HAS_MISSED.swap(false, Relaxed) {
        return false;
    }
    let (mut entries, mut count) = ([0; MOST_MODULES], 0);
    let first = Memory::new(Mapped::NOTHING, 1).word(loader_list::head());
    let mut next = first.unwrap_or(0);
    for _ in 0..MOST_MODULES {
        let memory = Memory::new(Mapped::NOTHING, 64);
        let [Some(start), Some(name), Some(after)] =
            [BIAS, NAME, NEXT].map(|field| memory.word(next.wrapping_add(field)))
        else {
            break;
        };
        // SAFETY: it is not said to be held. Libraries are linked for address zero.
        let image = unsafe { Image::new(&memory, start, false) };
        if let Some(number) = image.number(|| memory.text(name, Mapped::NOTHING), || Index::None) {
            (entries[count], count) = (start + number, count + 1);
        }
        next = after;
    }
    publish(&mut entries[..count]);
    true
}

/// In the loader's order, up to the one whose start `is_last`.
fn list(is_last: impl Fn(usize) -> bool) -> Vec<Loaded> {
    let mut all = Vec::new();
    modules::search(&mut |module| {
        let start = module.addresses().start / PAGE * PAGE;
        let memory = Memory::new(Mapped::NOTHING, 64);
        // SAFETY: the loader unloads nothing during a search.
        let image = unsafe { Image::new(&memory, start, true) };
        let name = module.name.to_bytes();
        let make_index =
            || (name.is_empty().then(tables::index_of_program).flatten()).unwrap_or_default();
        let number = image.number(|| name.iter().copied(), make_index);
        all.extend(number.and_then(|number| Loaded::new(start, number, false)));
        is_last(start)
    });
    all
}

fn publish(entries: &mut [usize]) {
    entries.sort_unstable();
    for (place, &entry) in LISTED.iter().zip(&*entries) {
        place.store(entry, Relaxed);
    }
    LISTED_COUNT.store(entries.len().min(LISTED.len()), Relaxed);
}
