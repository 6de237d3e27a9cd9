//! The loader's tables, read without `dlsym`. That waits for a `dlopen` in another thread, whose
//! constructor may be waiting for this one at a barrier.

use core::ffi::{CStr, c_int, c_void};
use core::ops::Range;
use core::slice;

use libc::{Elf64_Phdr, Elf64_Sym, PT_DYNAMIC, PT_LOAD, dl_phdr_info};

use crate::fork;

const NEEDED: usize = 1;
const SONAME: usize = 14;
const HASH: usize = 4;
const NAMES: usize = 5;
const SYMBOLS: usize = 6;
const GNU_HASH: usize = 0x6fff_fef5;
const VERSIONS: usize = 0x6fff_fff0;
/// The tags of a table of relocations, and of its size.
const RELOCATIONS: [(usize, usize); 2] = [(23, 2), (7, 8)];
const NOT_DEFAULT: u16 = 0x8000;

pub struct Module<'a> {
    /// Its place in the order of loading.
    pub index: usize,
    /// They change when the process loads a module, and when it unloads one.
    pub loaded: u64,
    pub unloaded: u64,
    base: usize,
    segments: &'a [Elf64_Phdr],
}

/// `visit` may search in turn.
pub fn find_map<T>(mut visit: impl FnMut(&Module) -> Option<T>) -> Option<T> {
    type Visit<'a> = &'a mut dyn FnMut(&dl_phdr_info) -> bool;
    unsafe extern "C" fn pass_on(info: *mut dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the loader describes a module, and passes on the pointer given below.
        unsafe { (*visit.cast::<Visit>())(&*info).into() }
    }

    let (mut index, mut found) = (0, None);
    let mut each: Visit = &mut |info| {
        found = visit(&Module {
            index,
            loaded: info.dlpi_adds,
            unloaded: info.dlpi_subs,
            base: info.dlpi_addr as usize,
            // SAFETY: the loader has so many headers there.
            segments: unsafe { slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) },
        });
        index += 1;
        found.is_some()
    };
    // SAFETY: `pass_on` takes the pointer for what it is.
    unsafe { fork::each_module(pass_on, (&raw mut each).cast()) };
    found
}

impl Module<'_> {
    fn segments(&self, kind: u32) -> impl Iterator<Item = Range<usize>> {
        let of_kind = (self.segments.iter()).filter(move |segment| segment.p_type == kind);
        of_kind.map(|segment| {
            let start = self.base.wrapping_add(segment.p_vaddr as usize);
            start..start + segment.p_memsz as usize
        })
    }

    /// Another module may lie between two segments: the kernel leaves the loader's gaps free.
    pub fn segment_at(&self, address: usize) -> Option<Range<usize>> {
        self.segments(PT_LOAD).find(|it| it.contains(&address))
    }

    pub fn holds(&self, address: usize) -> bool {
        self.segment_at(address).is_some()
    }

    fn values(&self, tag: usize) -> impl Iterator<Item = usize> {
        let entries = self.segments(PT_DYNAMIC).flat_map(|all| all.step_by(16));
        // SAFETY: the entries are in a loaded segment.
        let entries = entries.map(|at| unsafe { *(at as *const [usize; 2]) });
        (entries.take_while(|entry| entry[0] != 0))
            .filter_map(move |it| (it[0] == tag).then_some(it[1]))
    }

    /// The loader adds the base only where it can write.
    fn table(&self, tag: usize) -> Option<usize> {
        let address = self.values(tag).next()?;
        Some(address + if address < self.base { self.base } else { 0 })
    }

    fn name(&self, offset: usize) -> Option<&CStr> {
        // SAFETY: each offset comes from the loader's tables.
        Some(unsafe { CStr::from_ptr((self.table(NAMES)? + offset) as _) })
    }

    pub fn soname(&self) -> Option<&CStr> {
        self.name(self.values(SONAME).next()?)
    }

    pub fn needed(&self) -> impl Iterator<Item = &CStr> {
        self.values(NEEDED).filter_map(|offset| self.name(offset))
    }

    /// The address of the default version of a function that it defines.
    pub fn export(&self, name: &CStr) -> Option<usize> {
        let (symbols, versions) = (
            self.table(SYMBOLS)? as *const Elf64_Sym,
            self.table(VERSIONS),
        );
        // SAFETY: the numbers are those of symbols, each of which has a version if any has.
        self.candidates(name)?.find_map(|index| unsafe {
            let symbol = &*symbols.add(index);
            let version = versions.map_or(0, |all| *(all as *const u16).add(index));
            let is_it = symbol.st_shndx != 0
                && version & NOT_DEFAULT == 0
                && self.name(symbol.st_name as usize) == Some(name);
            is_it.then(|| self.base + symbol.st_value as usize)
        })
    }

    /// The numbers of the symbols that may have this name.
    fn candidates(&self, name: &CStr) -> Option<Range<usize>> {
        let step = |hash: u32, byte: &u8| hash.wrapping_mul(33).wrapping_add((*byte).into());
        let hash = name.to_bytes().iter().fold(5381, step);
        // SAFETY: the loader follows the same bucket and chain. The older table's second word is the
        // number of symbols.
        unsafe {
            let Some(header) = self.table(GNU_HASH).map(|at| at as *const u32) else {
                return Some(0..*(self.table(HASH)? as *const u32).add(1) as usize);
            };
            let [bucket_count, first, filter_words] = *header.cast::<[u32; 3]>();
            let buckets = header.add(4 + 2 * filter_words as usize);
            let start = *buckets.add(hash.checked_rem(bucket_count)? as usize);
            let chain = buckets.add((bucket_count + start.checked_sub(first)?) as usize);
            let length = (0..).find(|&link| *chain.add(link) & 1 != 0)? + 1;
            Some(start as usize..start as usize + length)
        }
    }

    /// The names that the loader binds for it, and what is in their slots by now.
    pub fn imports(&self) -> impl Iterator<Item = (&CStr, usize)> {
        let entries = RELOCATIONS.into_iter().filter_map(|(table, size)| {
            let start = self.table(table)?;
            Some((start..start + self.values(size).next()?).step_by(size_of::<[usize; 3]>()))
        });
        // SAFETY: each entry has a slot in the module, and the number of a symbol or zero.
        entries.flatten().filter_map(|at| unsafe {
            let [slot, info, _] = *(at as *const [usize; 3]);
            let symbol = (info >> 32 != 0).then_some(self.table(SYMBOLS)? as *const Elf64_Sym)?;
            let name = self.name((*symbol.add(info >> 32)).st_name as usize)?;
            Some((name, ((self.base + slot) as *const usize).read_unaligned()))
        })
    }
}
