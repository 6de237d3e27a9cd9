//! Asks the dynamic loader for symbols. The runtime cannot: naming `dlopen` would make a fully
//! static program's link print a warning.

use std::ffi::{CStr, c_void};

use tau::facade::Module;

/// The module's own definition of a symbol, even if it was loaded with `RTLD_LOCAL`.
pub fn definition_in(module: &Module, name: &CStr) -> Option<usize> {
    // SAFETY: the name ends in NUL, and nothing new is loaded or run.
    let handle = unsafe { libc::dlopen(module.name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    if handle.is_null() {
        return forget_error();
    }
    let address = find(handle, name);
    // SAFETY: this gives back the reference that was just taken.
    unsafe { libc::dlclose(handle) };
    address.filter(|address| module.addresses().contains(address))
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
