//! Offers the runtime to each release of Kokkos under the one name that it takes.
//!
//! Before 3.7 Kokkos reads only `KOKKOS_PROFILE_LIBRARY`. Since then it reads `KOKKOS_TOOLS_LIBS`
//! too, warns of the older variable, and aborts if the two differ. The launcher cannot know which
//! release will run, or what a script will set. So it sets the newer, and `getenv` does the rest.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use crate::{fork, next};

const OLDER: &CStr = c"KOKKOS_PROFILE_LIBRARY";
const NEWER: &CStr = c"KOKKOS_TOOLS_LIBS";

/// Older releases abort if the command line and the environment name different tools.
static TOOL_ON_COMMAND_LINE: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    fn secure_getenv(name: *const c_char) -> *mut c_char;
}

/// # Safety
/// Each is null or a string.
pub unsafe fn note_arguments(arguments: &[*const c_char]) {
    let names_tool = arguments.iter().any(|&argument| {
        // SAFETY: the caller vouches for it.
        unsafe { text(argument) }.is_some_and(|text| text.starts_with(b"--kokkos-tools-lib"))
    });
    TOOL_ON_COMMAND_LINE.store(names_tool, Relaxed);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getenv(name: *const c_char) -> *mut c_char {
    // An allocator reads its settings before any constructor, and looking for a function may
    // allocate.
    let read = next::GETENV.if_found().unwrap_or(secure_getenv);
    // SAFETY: the names are strings, and the values null or strings.
    unsafe {
        let value = read(name);
        if name.cast::<u8>().read() != b'K' {
            return value;
        }
        if libc::strcmp(name, NEWER.as_ptr()) == 0 {
            let other = read(OLDER.as_ptr());
            if !other.is_null() && is_runtime(value) {
                return ptr::null_mut();
            }
        } else if value.is_null() && libc::strcmp(name, OLDER.as_ptr()) == 0 {
            let offer = read(NEWER.as_ptr());
            if is_runtime(offer) && !TOOL_ON_COMMAND_LINE.load(Relaxed) && knows_only(name) {
                return offer;
            }
        }
        value
    }
}

unsafe fn text<'a>(string: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the caller gives null or a string.
    (!string.is_null()).then(|| unsafe { CStr::from_ptr(string) }.to_bytes())
}

/// Whether the value, null or a string, is what the launcher sets.
unsafe fn is_runtime(value: *const c_char) -> bool {
    // SAFETY: the caller vouches for it.
    unsafe { text(value) }
        .is_some_and(|path| path.ends_with(b"/libtau.so.0") || path.ends_with(b"/libtau_mpi.so.0"))
}

/// Whether the older name is a constant of a module that does not have the newer one. Kokkos is
/// mostly linked statically and has no symbol to ask, but its two names lie in one segment.
fn knows_only(older: *const c_char) -> bool {
    const LACKS_NEWER: c_int = 1;
    const HAS_NEWER: c_int = 2;

    unsafe extern "C" fn search(
        module: *mut libc::dl_phdr_info,
        _: usize,
        older: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes a module whose headers and segments are mapped.
        unsafe {
            let module = &*module;
            let segments = core::slice::from_raw_parts(module.dlpi_phdr, module.dlpi_phnum.into());
            for segment in segments.iter().filter(|one| one.p_type == libc::PT_LOAD) {
                let start = module.dlpi_addr.wrapping_add(segment.p_vaddr) as usize;
                let length = segment.p_filesz as usize;
                if older.addr().wrapping_sub(start) < length {
                    let (newer, bytes) = (NEWER.as_ptr().cast(), NEWER.count_bytes());
                    let found = libc::memmem(older.with_addr(start), length, newer, bytes);
                    return if found.is_null() {
                        LACKS_NEWER
                    } else {
                        HAS_NEWER
                    };
                }
            }
        }
        0
    }

    // SAFETY: `search` only compares the address.
    unsafe { fork::each_module(search, older.cast_mut().cast()) == LACKS_NEWER }
}
