//! The module that the kernel maps into every process. It has no file.

use std::path::Path;
use std::{ptr, slice};

pub(super) fn is_named(module: &Path) -> bool {
    module == Path::new("[vdso]") || module == Path::new("linux-vdso.so.1")
}

/// All of it, as a file would have it.
pub(super) fn image() -> Option<&'static [u8]> {
    // SAFETY: the kernel maps the whole image for good. It ends with its section headers.
    unsafe {
        let start: *const libc::Elf64_Ehdr =
            ptr::with_exposed_provenance(crate::sys::host::from_kernel(libc::AT_SYSINFO_EHDR));
        let header = start.as_ref()?;
        let headers = usize::from(header.e_shnum) * usize::from(header.e_shentsize);
        Some(slice::from_raw_parts(
            start.cast(),
            header.e_shoff as usize + headers,
        ))
    }
}
