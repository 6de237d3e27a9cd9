//! Puts the runtime's fork handlers nearest to the fork, and keeps a child from the loader's locks.
//!
//! The runtime keeps other threads from its locks meanwhile, and another library's handler may wait for such a
//! thread. Libraries register theirs in constructors, which run before the runtime's.

use core::ffi::{c_int, c_void};
use core::ptr;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use tau_preload_common::Attached;
use tau_preload_table::fork::{Attach, Table, VERSION, Visit};

use crate::next::{self, ForkHandler};

static TABLE: Attached<Table> = Attached::none();

const _: Attach = Tau_fork_attach;

/// # Safety
/// As for `Attached::offer`.
#[unsafe(no_mangle)]
unsafe extern "C" fn Tau_fork_attach(table: *const Table) -> bool {
    register_own();
    // SAFETY: the runtime vouches for its table.
    unsafe { TABLE.offer(table, VERSION) }
}

/// Each module has its own `pthread_atfork`, which calls this.
#[unsafe(no_mangle)]
unsafe extern "C" fn __register_atfork(
    before: ForkHandler,
    in_parent: ForkHandler,
    in_child: ForkHandler,
    module: *mut c_void,
) -> c_int {
    register_own();
    // SAFETY: the call is the program's own.
    unsafe { next::REGISTER_ATFORK.get()(before, in_parent, in_child, module) }
}

fn register_own() {
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    extern "C" fn before() {
        TABLE.get().inspect(|table| (table.before)());
    }
    extern "C" fn in_parent() {
        TABLE.get().inspect(|table| (table.in_parent)());
    }
    extern "C" fn in_child() {
        TABLE.get().inspect(|table| (table.in_child)());
    }

    if !IS_DONE.swap(true, Relaxed) {
        let register = next::REGISTER_ATFORK.get();
        // SAFETY: this library is never unloaded.
        unsafe {
            register(
                Some(before),
                Some(in_parent),
                Some(in_child),
                ptr::null_mut(),
            )
        };
    }
}

/// # Safety
/// As for `dl_iterate_phdr`.
pub unsafe fn each_module(visit: Visit, data: *mut c_void) -> c_int {
    // SAFETY: the caller vouches for both.
    unsafe {
        match TABLE.get() {
            Some(table) => (table.each_module)(visit, data),
            None => libc::dl_iterate_phdr(Some(visit), data),
        }
    }
}
