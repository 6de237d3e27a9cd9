//! What the dynamic loader knows of a module, and how to hear of its unloading.

use crate::sys::host;
use std::ffi::{CStr, CString, c_int, c_void};
use std::ops::Range;
use std::{ptr, slice};

use libc::{Elf64_Phdr, PF_W, PT_GNU_RELRO, PT_LOAD, PT_NOTE, dl_phdr_info};

/// Valid while the module stays loaded, as it does while its code is calling a hook.
pub(super) struct Loaded {
    /// Empty for the program.
    pub name: CString,
    base: usize,
    segments: Vec<Elf64_Phdr>,
}

impl Loaded {
    pub fn containing(address: usize) -> Option<Self> {
        type Search = (usize, Option<Loaded>);

        unsafe extern "C" fn visit(
            info: *mut dl_phdr_info,
            _: usize,
            search: *mut c_void,
        ) -> c_int {
            // SAFETY: the loader describes a module, and passes on the `Search` below.
            unsafe {
                let (info, (address, found)) = (&*info, &mut *search.cast::<Search>());
                let segments = slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
                let offset = (*address as u64).wrapping_sub(info.dlpi_addr);
                let holds = |segment: &Elf64_Phdr| {
                    segment.p_type == PT_LOAD
                        && offset.wrapping_sub(segment.p_vaddr) < segment.p_memsz
                };
                *found = segments.iter().any(holds).then(|| Loaded {
                    name: CStr::from_ptr(info.dlpi_name).into(),
                    base: info.dlpi_addr as usize,
                    segments: segments.into(),
                });
                found.is_some().into()
            }
        }

        let mut search: Search = (address, None);
        // SAFETY: `visit` is given `search`, which outlives the walk.
        unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
        search.1
    }

    fn segments(&self, kind: u32) -> impl Iterator<Item = (Range<usize>, &Elf64_Phdr)> {
        let of_kind = (self.segments.iter()).filter(move |segment| segment.p_type == kind);
        of_kind.map(|segment| {
            let start = self.base.wrapping_add(segment.p_vaddr as usize);
            (start..start + segment.p_filesz as usize, segment)
        })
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
            let mut rest: &[u8] = unsafe { slice::from_raw_parts(start, addresses.len()) };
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
        })
    }

    /// Has `dlclose`, or else `exit`, call `handler` with the module's first address, as it calls
    /// the destructors of C++ objects. This needs no wrapper around `dlclose`, which a library
    /// that was itself loaded late could not impose.
    pub fn on_unload(&self, handler: extern "C" fn(*mut c_void)) {
        if let Some(handle) = (!self.name.is_empty()).then(|| self.dso_handle()).flatten() {
            let start = ptr::without_provenance_mut(self.addresses().start);
            // SAFETY: the handler's code is never unloaded, and the handle is only compared.
            unsafe { host::__cxa_atexit(handler, start, ptr::without_provenance_mut(handle)) };
        }
    }

    /// The C runtime's start file defines `__dso_handle`, a hidden word that points to itself.
    /// Being linked first, it comes before any other such word in the writable data.
    fn dso_handle(&self) -> Option<usize> {
        const WORD: usize = size_of::<usize>();
        let read_only = (self.segments(PT_GNU_RELRO).next()).map_or(0..0, |segment| segment.0);
        (self.segments(PT_LOAD))
            .filter(|(_, segment)| segment.p_flags & PF_W != 0)
            .flat_map(|(data, _)| (data.start.next_multiple_of(WORD)..data.end).step_by(WORD))
            .filter(|address| !read_only.contains(address))
            // SAFETY: the word is aligned, and in a loaded segment.
            .find(|&at| unsafe { ptr::with_exposed_provenance::<usize>(at).read_volatile() } == at)
    }
}
