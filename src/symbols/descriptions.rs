//! A search of the modules in the form of `dl_iterate_phdr`, for code that must not wait for its lock.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::mem::offset_of;
use std::ptr;

use libc::dl_phdr_info;

use super::modules::{self, Module};
use super::{loader_list, loader_lock};
use crate::sys::guard;

type Visit = unsafe extern "C" fn(*mut dl_phdr_info, usize, *mut c_void) -> c_int;

/// # Safety
/// As for `dl_iterate_phdr`.
pub unsafe extern "C" fn describe_each(visit: Visit, data: *mut c_void) -> c_int {
    let answer = Cell::new(0);
    // SAFETY: the caller vouches for both.
    let ask_loader = || answer.set(unsafe { libc::dl_iterate_phdr(Some(visit), data) });
    if !loader_lock::with_lock(ask_loader) {
        let changes = guard::probe(|| Some(loader_list::fingerprint())).unwrap_or(0);
        let show = &mut |module: Module| {
            let mut info = description(&module, changes);
            // SAFETY: likewise, and the description lasts for the call.
            answer.set(unsafe { visit(&mut info, size_of_val(&info), data) });
            answer.get() != 0
        };
        modules::search_without_lock(show, ask_loader);
    }
    answer.get()
}

/// It never asks the loader. It gives no counts of changes, since an unwinder that has those keeps
/// pointers into the descriptions.
///
/// # Safety
/// As for `dl_iterate_phdr`.
pub(super) unsafe extern "C" fn describe_to_unwinder(visit: Visit, data: *mut c_void) -> c_int {
    const UP_TO_COUNTS: usize = offset_of!(dl_phdr_info, dlpi_adds);
    let mut answer = 0;
    let show = &mut |module: Module| {
        // SAFETY: the caller vouches for both, and the description lasts for the call.
        answer = unsafe { visit(&mut description(&module, 0), UP_TO_COUNTS, data) };
        answer != 0
    };
    modules::search_without_lock(show, || {});
    answer
}

fn description(module: &Module, changes: u32) -> dl_phdr_info {
    dl_phdr_info {
        dlpi_addr: module.base as u64,
        dlpi_name: module.name.as_ptr(),
        dlpi_phdr: module.segments.as_ptr(),
        dlpi_phnum: module.segments.len() as u16,
        dlpi_adds: changes.into(),
        dlpi_subs: changes.into(),
        dlpi_tls_modid: 0,
        dlpi_tls_data: ptr::null_mut(),
    }
}
