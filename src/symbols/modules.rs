//! The dynamic loader's table of modules: which one holds an address, and what is in it.
//!
//! A search takes the loader's lock, under which the loader may run code that calls us. So search
//! with none of our locks held, and never in a signal handler: `MemoryMap` serves there.

use std::borrow::Cow;
use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::{ptr, slice};

use libc::{Elf64_Phdr, Elf64_Rela, PT_DYNAMIC, PT_LOAD, PT_NOTE, dl_phdr_info};
use object::elf::{DT_JMPREL, DT_PLTRELSZ, DT_RELA, DT_RELACOUNT, DT_RELASZ};

use super::{loader_list, loader_lock};
use crate::sys::guard;

pub(super) const SYMBOLS: usize = object::elf::DT_SYMTAB.0 as usize;
pub(super) const NAMES: usize = object::elf::DT_STRTAB.0 as usize;
const HASH: usize = object::elf::DT_HASH.0 as usize;
const GNU_HASH: usize = object::elf::DT_GNU_HASH.0 as usize;

/// The executable or a shared object. Its contents can be read only while it stays loaded.
pub struct Module<'a> {
    /// Empty for the program.
    pub name: Cow<'a, CStr>,
    pub(super) base: usize,
    pub(super) segments: Cow<'a, [Elf64_Phdr]>,
    /// It was found without the loader's lock, so another thread may be closing it.
    may_go: bool,
}

/// glibc's `dl_find_object`.
#[repr(C)]
#[derive(Default)]
pub(super) struct Found {
    flags: u64,
    pub start: usize,
    end: usize,
    pub link_map: usize,
    rest: [usize; 8],
}

crate::weak! {
    fn _dl_find_object(usize, &mut Found) -> c_int;
}

/// What glibc has had since 2.35 to find a module with no lock.
#[inline]
pub(super) fn finder() -> Option<extern "C" fn(usize, &mut Found) -> c_int> {
    _dl_find_object
}

/// Shows `is_wanted` the modules in the order in which they were loaded, until it says yes.
/// In the child of a fork it may have no lock, and then nothing keeps a module loaded: see `loader_lock`.
pub fn search(mut is_wanted: &mut dyn FnMut(Module) -> bool) {
    unsafe extern "C" fn visit(info: *mut dl_phdr_info, _: usize, is_wanted: *mut c_void) -> c_int {
        // SAFETY: the loader describes a module, and passes on the pointer given below.
        guard::probe(|| unsafe {
            let info = &*info;
            (*is_wanted.cast::<&mut dyn FnMut(Module) -> bool>())(Module {
                name: CStr::from_ptr(info.dlpi_name).into(),
                base: info.dlpi_addr as usize,
                segments: slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()).into(),
                may_go: false,
            })
        })
        .into()
    }

    let pointer = (&raw mut is_wanted).cast();
    // SAFETY: `visit` takes the pointer for what it is.
    let ask_loader = || _ = unsafe { libc::dl_iterate_phdr(Some(visit), pointer) };
    if !loader_lock::with_lock(ask_loader) {
        search_without_lock(is_wanted, ask_loader);
    }
}

/// During a search.
pub fn show_loaders_variables(visit: &mut dyn FnMut(&'static [AtomicU32])) {
    search(&mut |module| {
        let variables = module.export(c"_rtld_global").and_then(|start| {
            let (data, _) = module.segments(PT_LOAD).find(|it| it.0.contains(&start))?;
            let words = (data.end - start) / size_of::<u32>();
            // SAFETY: they are aligned, and in the loader's data, which is never unloaded.
            Some(unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(start), words) })
        });
        variables.map(&mut *visit).is_some()
    });
}

pub(super) fn search_without_lock(
    is_wanted: &mut dyn FnMut(Module) -> bool,
    ask_loader: impl FnOnce(),
) {
    guard::probe(|| {
        let mut modules = listed_for_debuggers().peekable();
        match modules.peek() {
            Some(_) => _ = modules.any(is_wanted),
            None => ask_loader(),
        }
    });
}

fn listed_for_debuggers<'a>() -> impl Iterator<Item = Module<'a>> {
    loader_list::entries()
        .enumerate()
        .filter_map(|(place, entry)| {
            Some(Module {
                segments: entry.segments(place == 0)?.into(),
                name: entry.name()?.into(),
                base: entry.base,
                may_go: true,
            })
        })
}

impl Module<'static> {
    /// In the order in which they were loaded.
    pub fn all() -> Vec<Self> {
        let mut all = Vec::new();
        search(&mut |module| {
            all.push(module.into_owned());
            false
        });
        all
    }

    /// As `containing`, but with no search where glibc allows.
    ///
    /// # Safety
    /// The address is in a module that stays loaded during the call, as one does whose code runs.
    pub unsafe fn running(address: usize) -> Option<Self> {
        let mut found = Found::default();
        let is_found = finder().is_some_and(|find| find(address, &mut found) == 0);
        // SAFETY: a `link_map` starts with the module's base and name. Its headers are mapped.
        let module = is_found.then(|| unsafe {
            let [base, name] = *(found.link_map as *const [usize; 2]);
            let name = CStr::from_ptr(name as _);
            let read = |start| Some(*(start as *const libc::Elf64_Ehdr));
            let [first, count] = loader_list::segment_headers(name.is_empty(), found.start, read)?;
            let segments = slice::from_raw_parts(first as *const Elf64_Phdr, count);
            let (name, segments) = (name.into(), segments.into());
            Some(
                Module {
                    name,
                    base,
                    segments,
                    may_go: false,
                }
                .into_owned(),
            )
        });
        (module.flatten().filter(|module| module.holds(address)))
            .or_else(|| Self::containing(address))
    }

    pub fn containing(address: usize) -> Option<Self> {
        let mut found = None;
        search(&mut |module| {
            let holds_it = module.holds(address);
            found = holds_it.then(|| module.into_owned());
            holds_it
        });
        found
    }
}

impl Module<'_> {
    fn into_owned(self) -> Module<'static> {
        Module {
            name: self.name.into_owned().into(),
            base: self.base,
            segments: self.segments.into_owned().into(),
            may_go: self.may_go,
        }
    }

    pub(super) fn segments(&self, kind: u32) -> impl Iterator<Item = (Range<usize>, &Elf64_Phdr)> {
        let of_kind = (self.segments.iter()).filter(move |segment| segment.p_type == kind);
        of_kind.map(|segment| {
            let start = self.base.wrapping_add(segment.p_vaddr as usize);
            (start..start + segment.p_memsz as usize, segment)
        })
    }

    pub fn holds(&self, address: usize) -> bool {
        self.segments(PT_LOAD).any(|it| it.0.contains(&address))
    }

    pub fn addresses(&self) -> Range<usize> {
        (self.segments(PT_LOAD).map(|segment| segment.0))
            .reduce(|first, later| first.start..later.end)
            .unwrap_or_default()
    }

    /// The contents of the note with this owner and type.
    pub fn note(&self, owner: &str, kind: u32) -> Option<&[u8]> {
        self.segments(PT_NOTE).find_map(|(addresses, segment)| {
            let start = ptr::with_exposed_provenance(addresses.start);
            // SAFETY: notes are part of a loaded, read-only segment.
            let notes = unsafe { slice::from_raw_parts(start, addresses.len()) };
            find_note(notes, segment, owner, kind)
        })
    }

    /// Unlike `note`, it may be asked of every module in a search.
    pub fn has_note(&self, owner: &str, kind: u32) -> bool {
        if !self.may_go {
            return self.note(owner, kind).is_some();
        }
        self.segments(PT_NOTE).any(|(addresses, segment)| {
            let mut notes = vec![0; addresses.len()];
            loader_list::fill(addresses.start, &mut notes)
                && find_note(&notes, segment, owner, kind).is_some()
        })
    }

    pub(super) fn dynamic_entry(&self, tag: usize) -> Option<usize> {
        let entries = (self.segments(PT_DYNAMIC).next()?.0).step_by(size_of::<[usize; 2]>());
        // SAFETY: the entries are in a loaded segment.
        let mut entries = entries.map(|at| unsafe { *(at as *const [usize; 2]) });
        entries.find(|entry| entry[0] == tag).map(|entry| entry[1])
    }

    /// The address of one of the loader's tables.
    pub(super) fn table(&self, tag: usize) -> Option<usize> {
        let address = self.dynamic_entry(tag)?;
        // The loader adds the base only where it can write.
        Some(address + if address < self.base { self.base } else { 0 })
    }

    /// Those that name a symbol, each with whether it is for calls only.
    pub(super) fn relocations(&self) -> impl Iterator<Item = (&Elf64_Rela, bool)> {
        // Those that name nothing come first, and are by far the most.
        let nameless = self.dynamic_entry(DT_RELACOUNT.0 as usize).unwrap_or(0);
        let tables = [(DT_RELA, DT_RELASZ, nameless), (DT_JMPREL, DT_PLTRELSZ, 0)];
        let tables = tables.into_iter().filter_map(move |(tag, size, skipped)| {
            let count = self.dynamic_entry(size.0 as usize)? / size_of::<Elf64_Rela>();
            let first = self.table(tag.0 as usize)? as *const Elf64_Rela;
            // SAFETY: the loader has read the same table.
            let entries = unsafe { slice::from_raw_parts(first, count) }.get(skipped..)?;
            Some(entries.iter().map(move |entry| (entry, tag == DT_JMPREL)))
        });
        tables.flatten().filter(|it| it.0.r_info >> 32 != 0)
    }

    /// The address of a symbol that it exports, even if it was loaded with `RTLD_LOCAL`.
    pub fn export(&self, name: &CStr) -> Option<usize> {
        let (symbols, names) = (self.table(SYMBOLS)?, self.table(NAMES)?);
        let header = self.table(GNU_HASH)? as *const u32;
        let hash = object::elf::gnu_hash(name.to_bytes());
        // SAFETY: the loader follows the same bucket and chain, to the same symbols and names.
        unsafe {
            let [bucket_count, first, filter_words] = *header.cast::<[u32; 3]>();
            let buckets = header.add(4 + 2 * filter_words as usize);
            let start = *buckets.add(hash.checked_rem(bucket_count)? as usize);
            let mut link = buckets.add((bucket_count + start.checked_sub(first)?) as usize);
            let mut symbol = (symbols as *const libc::Elf64_Sym).add(start as usize);
            while CStr::from_ptr((names + (*symbol).st_name as usize) as _) != name {
                if *link & 1 != 0 {
                    return None;
                }
                (link, symbol) = (link.add(1), symbol.add(1));
            }
            ((*symbol).st_shndx != 0).then(|| self.base + (*symbol).st_value as usize)
        }
    }

    /// The symbols that it cannot be loaded without, and lacks itself.
    pub fn imports(&self) -> impl Iterator<Item = &CStr> {
        self.undefined(object::elf::STB_GLOBAL.0)
    }

    fn undefined(&self, binding: u8) -> impl Iterator<Item = &CStr> {
        let table = |tag| self.table(tag);
        // SAFETY: the second word of either table is a number of symbols; GNU's leaves out those
        // that have an address. The loader reads the same names, and each symbol that a relocation has.
        let (symbols, names) = (|| unsafe {
            let mut count =
                u64::from(*(table(GNU_HASH).or_else(|| table(HASH))? as *const u32).add(1));
            // GNU ld says 1 of a module that defines none; and a program may give an import an address.
            if count == 1 || self.name.is_empty() {
                count =
                    (self.relocations()).fold(count, |most, it| most.max((it.0.r_info >> 32) + 1));
            }
            let first = table(SYMBOLS)? as *const libc::Elf64_Sym;
            Some((slice::from_raw_parts(first, count as usize), table(NAMES)?))
        })()
        .unwrap_or_default();
        // SAFETY: as above.
        let name = move |at: u32| unsafe { CStr::from_ptr((names + at as usize) as _) };
        (symbols.iter())
            .filter(move |symbol| symbol.st_shndx == 0 && symbol.st_info >> 4 == binding)
            .map(move |symbol| name(symbol.st_name))
    }

    /// The symbols that it can do without, and tests for by their addresses.
    pub fn weak_imports(&self) -> impl Iterator<Item = &CStr> {
        self.undefined(object::elf::STB_WEAK.0)
    }
}

fn find_note<'a>(
    mut rest: &'a [u8],
    segment: &Elf64_Phdr,
    owner: &str,
    kind: u32,
) -> Option<&'a [u8]> {
    let aligned = |size: usize| size.next_multiple_of(segment.p_align.max(4) as usize);
    loop {
        let word = |at: usize| Some(u32::from_ne_bytes(*rest.get(at..)?.first_chunk()?));
        let name_end = 12 + word(0)? as usize;
        let contents = aligned(name_end)..aligned(name_end) + word(4)? as usize;
        if word(8)? == kind && rest.get(12..name_end - 1) == Some(owner.as_bytes()) {
            return rest.get(contents);
        }
        rest = rest.get(aligned(contents.end)..)?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_for_debuggers_has_the_loaders_modules() {
        let facts = |it: Module| (it.name.clone().into_owned(), it.base, it.addresses());
        let (loader, mut known) = (crate::sys::host::loaders_base(), Vec::new());
        // Other tests open and close libraries, which come after the loader.
        search(&mut |module| {
            known.push(facts(module));
            known[known.len() - 1].1 == loader
        });
        let listed = listed_for_debuggers().map(facts).take(known.len());
        assert_eq!(Vec::from_iter(listed), known);
        assert!(known.len() >= 3);
    }
}
