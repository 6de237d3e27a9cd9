//! The words through which a module reaches functions by name, and how to lead one elsewhere.

use std::ffi::CStr;

use libc::{Elf64_Sym, PF_W, PT_GNU_RELRO, PT_LOAD};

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
        let tables = self.table(SYMBOLS).zip(self.table(NAMES));
        let whole = self.relocations().filter(|it| it.0.r_addend == 0);
        let references = whole.filter_map(move |(entry, is_call)| {
            let (symbols, names) = tables?;
            Some(Reference {
                // SAFETY: the loader has read the same symbol and name.
                name: unsafe {
                    let symbol = &*(symbols as *const Elf64_Sym).add((entry.r_info >> 32) as usize);
                    CStr::from_ptr((names + symbol.st_name as usize) as _)
                },
                is_call,
                module: self,
                word: (self.base + entry.r_offset as usize) as _,
            })
        });
        references.filter(Reference::is_in_data)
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
