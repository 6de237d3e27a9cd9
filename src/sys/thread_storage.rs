//! Thread-local storage for a `BareThread`, so that it can run the code that writes profiles.
//!
//! libc still does not know of the thread, and so keeps its quick paths for a program with one. That
//! is safe because this code is written for signal handlers too: it uses neither `malloc` nor stdio.
//! Only our variables and libc's are set up, so no other library may stand in for what we call.

use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::sync::OnceLock;
use std::{ptr, slice};

use libc::{PT_LOAD, PT_TLS, dl_phdr_info};

use super::{cancellation, host, pages};

/// Holds libc's record of a thread, which is next to the thread pointer on one side or the other.
const RECORD_BYTES: usize = 4096;
/// The start of that record on x86-64: pointers to itself, and the secrets that guard the stack and
/// libc's function pointers.
const HEADER_WORDS: usize = if cfg!(target_arch = "x86_64") { 10 } else { 0 };

/// One module's variables, at the same distance from every thread's pointer.
#[derive(Clone, Copy, Default)]
struct Block {
    offset: isize,
    bytes: usize,
    /// The address and the length of their first values. The rest are zeros.
    image: (usize, usize),
}

struct Layout {
    /// Ours and libc's.
    blocks: [Block; 2],
    header: [usize; HEADER_WORDS],
    /// Of the kernel's number for the thread, by which libc's locks know their holders.
    id_offset: isize,
    /// Where in a page the pointer is, which keeps every block aligned.
    within_page: usize,
}

static LAYOUT: OnceLock<Layout> = OnceLock::new();

#[derive(Default)]
struct Search {
    ours: Option<Block>,
    libcs: Option<Block>,
    /// How many of `called_functions` are glibc's own.
    of_glibc: usize,
    /// Of all modules' blocks, with their padding.
    bytes: usize,
}

/// Call it at load time, with no lock of ours held.
pub fn prepare() {
    let mut search = Search::default();
    // SAFETY: `visit` takes the pointer for what it is.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    // A module that was loaded late has its block on the heap.
    let is_fixed = |block: &Block| block.offset.unsigned_abs() <= search.bytes + 64;
    let blocks = (search.ours.filter(is_fixed)).zip(search.libcs.filter(is_fixed));
    let is_alone = search.of_glibc == called_functions().count();
    let (Some(blocks), true) = (blocks, is_alone && host::has_loader()) else {
        return;
    };
    let (pointer, record) = (thread_pointer(), host::thread_identity());
    // SAFETY: libc's record is longer than this, and starts at the thread's identity.
    let (header, words) = unsafe {
        let words = slice::from_raw_parts(ptr::with_exposed_provenance::<u32>(record), 256);
        (*ptr::with_exposed_provenance(record), words)
    };
    let own = host::thread_id() as u32;
    // A count or a flag in the header may have the same value.
    let id_place = (2 * HEADER_WORDS..words.len()).find(|&place| words[place] == own);
    if let Some(place) = id_place {
        _ = LAYOUT.set(Layout {
            blocks: blocks.into(),
            header,
            id_offset: (record + 4 * place).wrapping_sub(pointer) as isize,
            within_page: pointer % RECORD_BYTES,
        });
    }
}

unsafe extern "C" fn visit(info: *mut dl_phdr_info, _: usize, search: *mut c_void) -> c_int {
    // SAFETY: the loader describes a module, and passes on the pointer that `prepare` gave it.
    let (info, search, segments, name) = unsafe {
        let info = &*info;
        let segments = slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
        let name = CStr::from_ptr(info.dlpi_name).to_bytes();
        (info, &mut *search.cast::<Search>(), segments, name)
    };
    let holds = |function: *const ()| {
        let address = (function.addr() as u64).wrapping_sub(info.dlpi_addr);
        (segments.iter().filter(|segment| segment.p_type == PT_LOAD))
            .any(|segment| address.wrapping_sub(segment.p_vaddr) < segment.p_memsz)
    };
    let file = name.rsplit(|&byte| byte == b'/').next().unwrap_or(name);
    let is_libc = holds(libc::gnu_get_libc_version as _);
    // Before glibc 2.34 a few are in a library apart, which has no variables of its own.
    if is_libc || file == b"libpthread.so.0" {
        search.of_glibc += called_functions().filter(|&it| holds(it)).count();
    }
    let Some(variables) = segments.iter().find(|segment| segment.p_type == PT_TLS) else {
        return 0;
    };
    search.bytes += (variables.p_memsz + variables.p_align) as usize;
    let block = Block {
        offset: info.dlpi_tls_data.addr().wrapping_sub(thread_pointer()) as isize,
        bytes: variables.p_memsz as usize,
        image: (
            info.dlpi_addr.wrapping_add(variables.p_vaddr) as usize,
            variables.p_filesz as usize,
        ),
    };
    // A user's library with our archive inside it asks the loader for each variable.
    if holds(prepare as _) && (file.is_empty() || file.starts_with(b"libtau")) {
        search.ours = Some(block);
    }
    if is_libc {
        search.libcs = Some(block);
    }
    0
}

// Only their addresses are taken.
#[allow(clashing_extern_declarations)]
unsafe extern "C" {
    fn __xpg_strerror_r();
    fn bcmp();
}

// glibc has it since 2.28. It is never called by this name.
crate::weak! {
    fn statx();
}

/// What the thread calls of libc, apart from its own record. Sanitizers, I/O tracers and false clocks
/// each stand in for some, and would crash at the first use of a thread-local variable of theirs.
fn called_functions() -> impl Iterator<Item = *const ()> {
    let always: [*const (); 29] = [
        __xpg_strerror_r as _,
        bcmp as _,
        libc::__errno_location as _,
        libc::clock_gettime as _,
        libc::getauxval as _,
        libc::geteuid as _,
        libc::getpid as _,
        libc::getrusage as _,
        libc::lchown as _,
        libc::linkat as _,
        libc::memcmp as _,
        libc::memcpy as _,
        libc::memmove as _,
        libc::memset as _,
        libc::mkdtemp as _,
        libc::newlocale as _,
        libc::pthread_self as _,
        cancellation::pthread_setcancelstate as _,
        cancellation::pthread_setcanceltype as _,
        cancellation::_pthread_cleanup_pop as _,
        cancellation::_pthread_cleanup_push as _,
        libc::readlink as _,
        libc::rename as _,
        libc::rmdir as _,
        libc::sched_yield as _,
        libc::strlen as _,
        libc::syscall as _,
        libc::unlink as _,
        libc::uselocale as _,
    ];
    always.into_iter().chain(statx.map(|it| it as _))
}

fn thread_pointer() -> usize {
    let pointer;
    // SAFETY: it only reads the pointer.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("mov {}, fs:[0]", out(reg) pointer, options(nostack, readonly));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("mrs {}, tpidr_el0", out(reg) pointer, options(nostack, nomem));
    }
    pointer
}

pub fn is_possible() -> bool {
    LAYOUT.get().is_some()
}

/// A thread pointer with fresh variables around it, which lasts. It makes system calls only.
pub fn make() -> Option<usize> {
    let layout = LAYOUT.get()?;
    let slack = RECORD_BYTES as isize;
    let span = (layout.blocks.iter()).fold(-slack..slack, |span: Range<isize>, block| {
        span.start.min(block.offset)..span.end.max(block.offset + block.bytes as isize)
    });
    let below = span.start.unsigned_abs().next_multiple_of(RECORD_BYTES) + layout.within_page;
    // SAFETY: the pages are new, and reach as far on each side as any block and the record do. The
    // images are in modules that are never unloaded.
    unsafe {
        let pointer = pages::map(below + span.end as usize)?.as_ptr().add(below);
        for Block { offset, image, .. } in layout.blocks {
            let first_values = ptr::with_exposed_provenance(image.0);
            ptr::copy_nonoverlapping(first_values, pointer.offset(offset), image.1);
        }
        let mut header = layout.header;
        if let [own, loaders_table, own_again, ..] = &mut header[..] {
            (*own, *loaders_table, *own_again) = (pointer.addr(), 0, pointer.addr());
        }
        pointer.cast::<[usize; HEADER_WORDS]>().write(header);
        Some(pointer.expose_provenance())
    }
}

/// The thread's first call.
///
/// # Safety
/// The calling thread's pointer is from `make`.
pub unsafe fn settle_in() {
    let Some(layout) = LAYOUT.get() else {
        return;
    };
    let id = thread_pointer().wrapping_add_signed(layout.id_offset);
    // SAFETY: the record is this thread's. The C locale is a constant, in which libc looks up no
    // translation of an error's text.
    unsafe {
        ptr::with_exposed_provenance_mut::<u32>(id).write(host::thread_id() as u32);
        libc::uselocale(libc::newlocale(
            libc::LC_ALL_MASK,
            c"C".as_ptr(),
            ptr::null_mut(),
        ));
    }
}
