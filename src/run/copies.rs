//! Tells apart several copies of the runtime in one process, as when a program holds `libtau.a`
//! and `libtau_mpi.so` is preloaded. They would write files of the same names.
//!
//! They may share no symbol, so each has an ELF note that points to a counter. All use the counter
//! of the first copy that was loaded. A copy whose functions are all hidden by another's is never
//! called, and takes no number.

use std::arch::global_asm;
use std::ffi::{c_int, c_void};

use std::sync::atomic::AtomicU32;

use crate::sys::cell::Link;

static OWN_COUNTER: AtomicU32 = AtomicU32::new(0);

/// The note's first four words. The fifth is the distance from itself to the counter.
const NOTE: [u32; 4] = [4, 4, 1, u32::from_ne_bytes(*b"TAU\0")];

global_asm!(
    ".pushsection .note.tau,\"aR\",%note",
    ".balign 4",
    ".long {}, {}, {}, {}",
    ".long {counter} - .",
    ".popsection",
    const NOTE[0], const NOTE[1], const NOTE[2], const NOTE[3],
    counter = sym OWN_COUNTER,
);

/// Whether this is the copy that the loader lists first, and so the one whose functions are found.
pub fn is_first() -> bool {
    std::ptr::eq(shared_counter(), &OWN_COUNTER)
}

/// First called at load time, since the search takes a lock that a fork can leave held.
pub fn shared_counter() -> &'static AtomicU32 {
    static FOUND: Link<AtomicU32> = Link::none();

    unsafe extern "C" fn search(info: *mut libc::dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
        // SAFETY: the loader describes a module that is mapped.
        FOUND.set(unsafe { counter_in(&*info) });
        FOUND.get().is_some().into()
    }

    if FOUND.get().is_none() {
        // SAFETY: `search` needs no argument.
        unsafe { libc::dl_iterate_phdr(Some(search), std::ptr::null_mut()) };
    }
    FOUND.get().unwrap_or(&OWN_COUNTER)
}

/// # Safety
/// The module is mapped.
unsafe fn counter_in(module: &libc::dl_phdr_info) -> Option<&'static AtomicU32> {
    // SAFETY: its segment headers and notes are mapped with it, and notes are aligned to words. A
    // module with our note is never unloaded.
    unsafe {
        let segments = std::slice::from_raw_parts(module.dlpi_phdr, module.dlpi_phnum.into());
        let notes = segments.iter().filter(|one| one.p_type == libc::PT_NOTE);
        let mut windows = notes.flat_map(|segment| {
            let start = module.dlpi_addr.wrapping_add(segment.p_vaddr) as *const u32;
            std::slice::from_raw_parts(start, segment.p_memsz as usize / 4).windows(5)
        });
        let distance = &windows.find(|words| words[..4] == NOTE)?[4];
        let address =
            (&raw const *distance as usize).wrapping_add_signed(*distance as i32 as isize);
        Some(&*(address as *const AtomicU32))
    }
}
