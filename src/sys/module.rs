//! Keeps this code loaded for as long as threads and the exit path may call it.

use std::ffi::{c_char, c_int, c_void};

use super::host::from_kernel;
use super::static_host;

unsafe extern "C" {
    /// The ELF header of the executable or shared object that this code was linked into.
    static __ehdr_start: libc::Elf64_Ehdr;
}

/// Makes `dlclose` leave this module in place. `libtau.so` is linked that way already, but a
/// user's plugin with `libtau.a` inside it is not.
pub fn pin() {
    type Open = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;
    type Locate = unsafe extern "C" fn(*const c_void, *mut libc::Dl_info) -> c_int;

    let header = &raw const __ehdr_start;
    // SAFETY: the linker defines the header, and it is mapped. The two functions have the types
    // above; they are looked up because naming `dlopen` makes a fully static link print a warning.
    unsafe {
        let own_segments = header.addr() as u64 + (*header).e_phoff;
        if own_segments == from_kernel(libc::AT_PHDR) as u64 || static_host::has_no_dlsym_yet() {
            return;
        }
        let find = |name: &std::ffi::CStr| libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        let open = std::mem::transmute::<*mut c_void, Option<Open>>(find(c"dlopen"));
        let locate = std::mem::transmute::<*mut c_void, Option<Locate>>(find(c"dladdr"));
        let mut info: libc::Dl_info = std::mem::zeroed();
        if let (Some(open), Some(locate)) = (open, locate)
            && locate(header.cast(), &mut info) != 0
        {
            let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
            open(info.dli_fname, flags);
        }
    }
}

/// Whether the address is in a read-only part of the executable, as its string literals are. Unlike
/// a library, that is never replaced by another.
pub fn is_constant(address: usize) -> bool {
    // SAFETY: the kernel, or the loader, says where the executable's segment headers are mapped.
    let segments: &[libc::Elf64_Phdr] = unsafe {
        let start = std::ptr::with_exposed_provenance(from_kernel(libc::AT_PHDR));
        std::slice::from_raw_parts(start, from_kernel(libc::AT_PHNUM))
    };
    let headers = segments
        .iter()
        .find(|segment| segment.p_type == libc::PT_PHDR);
    let bias = headers.map_or(0, |headers| {
        (segments.as_ptr().addr() as u64).wrapping_sub(headers.p_vaddr)
    });
    let holds = |segment: &&libc::Elf64_Phdr| {
        (address as u64)
            .wrapping_sub(bias)
            .wrapping_sub(segment.p_vaddr)
            < segment.p_memsz
    };
    (segments.iter().filter(holds))
        .any(|segment| segment.p_type == libc::PT_LOAD && segment.p_flags & libc::PF_W == 0)
}
