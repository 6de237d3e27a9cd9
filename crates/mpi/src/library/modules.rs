//! The executable and the shared objects of this process.

use std::ffi::{CStr, CString, c_int, c_void};
use std::ops::Range;

pub struct Module {
    /// Empty for the executable.
    path: CString,
    pub addresses: Range<usize>,
}

/// In the order in which they were loaded.
pub fn all() -> Vec<Module> {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, all: *mut c_void) -> c_int {
        // SAFETY: the loader describes a module, and passes on the pointer given below.
        let (info, path, segments, all) = unsafe {
            let info = &*info;
            let segments = std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
            let all = &mut *all.cast::<Vec<Module>>();
            (info, CStr::from_ptr(info.dlpi_name), segments, all)
        };
        let loaded = (segments.iter().filter(|one| one.p_type == libc::PT_LOAD)).map(|one| {
            let start = info.dlpi_addr.wrapping_add(one.p_vaddr) as usize;
            start..start + one.p_memsz as usize
        });
        let span = loaded.reduce(|all, one| all.start.min(one.start)..all.end.max(one.end));
        all.extend(span.map(|addresses| Module {
            path: path.into(),
            addresses,
        }));
        0
    }

    let mut all = Vec::new();
    // SAFETY: `add` takes the pointer for what it is.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut all).cast()) };
    all
}

pub fn containing(address: usize) -> Option<Module> {
    (all().into_iter()).find(|module| module.addresses.contains(&address))
}

impl Module {
    /// The module's own definition of a symbol, even if it was loaded with `RTLD_LOCAL`.
    pub fn definition(&self, name: &CStr) -> Option<usize> {
        // SAFETY: the path ends in NUL, and nothing new is loaded or run.
        let handle =
            unsafe { libc::dlopen(self.path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
        if handle.is_null() {
            return forget_error();
        }
        let address = find(handle, name);
        // SAFETY: this gives back the reference that was just taken.
        unsafe { libc::dlclose(handle) };
        address.filter(|address| self.addresses.contains(address))
    }
}

/// The definition that the program's own references are bound to.
pub fn first_definition(name: &CStr) -> Option<usize> {
    find(libc::RTLD_DEFAULT, name)
}

/// The definition that ours hides.
pub fn next_definition(name: &CStr) -> Option<usize> {
    find(libc::RTLD_NEXT, name)
}

fn find(scope: *mut c_void, name: &CStr) -> Option<usize> {
    // SAFETY: the scope is an open handle or a predefined one, and the name ends in NUL.
    match unsafe { libc::dlsym(scope, name.as_ptr()) } as usize {
        0 => forget_error(),
        address => Some(address),
    }
}

/// The program's next `dlerror` must not report our failure.
fn forget_error() -> Option<usize> {
    // SAFETY: it has no preconditions.
    unsafe { libc::dlerror() };
    None
}
