//! The runtime that this process uses, once it has made itself known.

use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use tau_preload_table::{Attach, Table, VERSION};

static TABLE: AtomicPtr<Table> = AtomicPtr::new(ptr::null_mut());

const _: Attach = Tau_preload_attach;

/// Of several copies of the runtime, the first to call is served.
///
/// # Safety
/// The table is as long as its version says, and is never changed or unloaded.
#[unsafe(no_mangle)]
unsafe extern "C" fn Tau_preload_attach(table: *const Table) -> bool {
    // SAFETY: every version starts with this field.
    let version = unsafe { (*table).version };
    version == VERSION
        && (TABLE.compare_exchange(ptr::null_mut(), table.cast_mut(), Release, Relaxed)).is_ok()
}

pub fn get() -> Option<&'static Table> {
    // SAFETY: it is null, or a whole table that stays.
    unsafe { TABLE.load(Acquire).as_ref() }
}
