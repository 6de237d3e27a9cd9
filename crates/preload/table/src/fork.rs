//! What the runtime does around a fork.

use core::ffi::{c_int, c_void};

/// Goes up whenever the table changes.
pub const VERSION: u32 = 2;

/// What `dl_iterate_phdr` calls for each module.
pub type Visit = unsafe extern "C" fn(*mut libc::dl_phdr_info, usize, *mut c_void) -> c_int;

/// The runtime may offer it in the midst of a fork, and then hears only of that fork's end.
#[repr(C)]
pub struct Table {
    pub version: u32,
    pub before: extern "C" fn(),
    pub in_parent: extern "C" fn(),
    pub in_child: extern "C" fn(),
    /// As `dl_iterate_phdr`, whose lock may stay held in a child. The counts of loaded and unloaded
    /// modules tell only that the list has changed.
    pub each_module: unsafe extern "C" fn(Visit, *mut c_void) -> c_int,
}

/// The type of `Tau_fork_attach`, which tells whether it will use the table.
pub type Attach = crate::Attach<Table>;
