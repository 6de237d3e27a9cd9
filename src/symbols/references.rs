//! The words through which a module reaches functions by name, and how to lead one elsewhere.

use std::ffi::CStr;
use std::slice;

use libc::{Elf64_Rela, Elf64_Sym, PF_W, PT_GNU_RELRO, PT_LOAD};
use object::elf::{DT_JMPREL, DT_PLTRELSZ, DT_RELA, DT_RELACOUNT, DT_RELASZ};

use super::modules::{Module, NAMES, SYMBOLS};
use crate::sys::lock::Shared;
use crate::sys::{host, peek};

/// No thread may seal a page that another has just opened.
static WRITING: Shared<()> = Shared::new(());

pub struct Reference<'a> {
    pub name: &'a CStr,
    /// Whether it is only called. The loader may fill such a word as late as its first call.
    pub is_call: bool,
    module: &'a Module<'a>,
    word: *mut usize,
}

impl Module<'_> {
    pub fn references(&self) -> impl Iterator<Item = Reference<'_>> {
        // Those that name nothing come first, and are by far the most.
        let nameless = self.dynamic_entry(DT_RELACOUNT.0 as usize).unwrap_or(0);
        let tables = [(DT_RELA, DT_RELASZ, nameless), (DT_JMPREL, DT_PLTRELSZ, 0)];
        let tables = tables.into_iter().filter_map(move |(tag, size, skipped)| {
            let count = self.dynamic_entry(size.0 as usize)? / size_of::<Elf64_Rela>();
            let first = self.table(tag.0 as usize)? as *const Elf64_Rela;
            // SAFETY: the loader has read the same table.
            let entries = unsafe { slice::from_raw_parts(first, count) }.get(skipped..)?;
            let (symbols, names) = (self.table(SYMBOLS)? as *const Elf64_Sym, self.table(NAMES)?);
            let named = (entries.iter()).filter(|it| it.r_info >> 32 != 0 && it.r_addend == 0);
            Some(named.map(move |entry| Reference {
                // SAFETY: and the same symbols and names.
                name: unsafe {
                    let symbol = &*symbols.add((entry.r_info >> 32) as usize);
                    CStr::from_ptr((names + symbol.st_name as usize) as _)
                },
                is_call: tag == DT_JMPREL,
                module: self,
                word: (self.base + entry.r_offset as usize) as _,
            }))
        });
        tables.flatten().filter(Reference::is_in_data)
    }
}

impl Reference<'_> {
    fn is_in_data(&self) -> bool {
        let holds = |it: (std::ops::Range<usize>, &libc::Elf64_Phdr)| {
            it.1.p_flags & PF_W != 0 && it.0.contains(&self.word.addr())
        };
        self.word.is_aligned() && self.module.segments(PT_LOAD).any(holds)
    }

    pub fn address(&self) -> usize {
        // SAFETY: the word is in a loaded segment.
        unsafe { self.word.read_volatile() }
    }

    /// # Safety
    /// The module is relocated and stays loaded meanwhile, and may use the address for this name.
    pub unsafe fn lead_to(&self, address: usize) {
        // SAFETY: the word is the module's, and its page gets back the rights that it had.
        unsafe {
            let bytes = host::from_kernel(libc::AT_PAGESZ);
            let page = self.word.addr() / bytes;
            let was_sealed = (self.module.segments(PT_GNU_RELRO))
                .any(|it| (it.0.start / bytes..it.0.end / bytes).contains(&page));
            WRITING.with(|()| {
                // Another tool may have opened it, and count on that.
                let is_sealed = was_sealed && !peek::is_writable(self.word.addr());
                let allow =
                    |rights| !is_sealed || libc::mprotect((page * bytes) as _, bytes, rights) == 0;
                if self.address() != address && allow(libc::PROT_READ | libc::PROT_WRITE) {
                    self.word.write_volatile(address);
                    allow(libc::PROT_READ);
                }
            });
        }
    }
}
