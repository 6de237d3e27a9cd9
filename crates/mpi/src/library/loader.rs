//! Asks the dynamic loader for symbols. The runtime cannot: naming `dlopen` would make a fully
//! static program's link print a warning.

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use tau::facade::Module;

/// Lends `work` a handle of the module. No other thread is then loading it, or can close it.
pub fn holding<R>(module: &Module, work: impl FnOnce(*mut c_void) -> Option<R>) -> Option<R> {
    // SAFETY: the name ends in NUL, and nothing new is loaded or run.
    let handle = unsafe { libc::dlopen(module.name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    if handle.is_null() {
        return forget_error();
    }
    let result = work(handle);
    // SAFETY: this gives back the reference that was just taken.
    unsafe { libc::dlclose(handle) };
    result
}

/// The first definition in the module or in those that it needs, even with `RTLD_LOCAL`.
pub fn definition_for(module: &Module, name: &CStr) -> Option<usize> {
    holding(module, |handle| find(handle, name))
}

/// The module's own.
pub fn definition_in(module: &Module, name: &CStr) -> Option<usize> {
    definition_for(module, name).filter(|address| module.addresses().contains(address))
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
fn forget_error<R>() -> Option<R> {
    // SAFETY: it has no preconditions.
    unsafe { libc::dlerror() };
    None
}

/// The bytes of the variable that starts there.
pub fn symbol_size(address: usize) -> Option<usize> {
    const RTLD_DL_SYMENT: i32 = 1;
    let (mut info, mut symbol) = (MaybeUninit::uninit(), ptr::null_mut());
    // SAFETY: the results go to locals, and the second is null or an entry of a loaded module's table.
    unsafe {
        libc::dladdr1(
            address as _,
            info.as_mut_ptr(),
            &raw mut symbol,
            RTLD_DL_SYMENT,
        );
        Some(symbol.cast::<libc::Elf64_Sym>().as_ref()?.st_size as usize)
    }
}
