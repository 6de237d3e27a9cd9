//! Being loaded by `dlmopen`. We then have a libc of our own, which hears nothing of what the program
//! does through its libc: neither a fork nor the exit, nor the end of a thread that was started there.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, ptr};

static IS_OWN: AtomicBool = AtomicBool::new(false);

/// Call it first thing at load time.
pub fn detect() {
    unsafe extern "C" fn stop(first: *mut libc::dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
        // SAFETY: the loader describes a module.
        let is_program = unsafe { (*first).dlpi_name.as_ref() }.is_none_or(|&letter| letter == 0);
        IS_OWN.store(!is_program, Relaxed);
        1
    }

    // The loader lists the caller's namespace.
    // SAFETY: `stop` does not use the pointer.
    unsafe { libc::dl_iterate_phdr(Some(stop), ptr::null_mut()) };
}

pub fn is_own() -> bool {
    IS_OWN.load(Relaxed)
}

/// The one in the program's libc, whoever stands in for it. `None` if that is not loaded yet, as when we
/// are part of an auditor. It takes the loader's lock, so call it at load time.
///
/// # Safety
/// `F` is a pointer to a function, with the type of the one of that name.
pub unsafe fn hosts_function<F: Copy>(name: &CStr) -> Option<F> {
    type Open = unsafe extern "C" fn(libc::Lmid_t, *const c_char, c_int) -> *mut c_void;
    // SAFETY: `dlmopen` has that type. It is looked up, since to name it makes a static link warn.
    unsafe {
        let open = libc::dlsym(libc::RTLD_DEFAULT, c"dlmopen".as_ptr());
        let open = mem::transmute::<*mut c_void, Option<Open>>(open)?;
        let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD;
        // Before glibc 2.34, the functions for threads are apart.
        let address = [c"libc.so.6", c"libpthread.so.0"]
            .into_iter()
            .map(|file| open(libc::LM_ID_BASE, file.as_ptr(), flags))
            .take_while(|library| !library.is_null())
            .map(|library| libc::dlsym(library, name.as_ptr()))
            .find(|address| !address.is_null())?;
        Some(mem::transmute_copy(&address))
    }
}
