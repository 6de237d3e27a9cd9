//! The runtime that this process uses, once it has made itself known.

use tau_preload_common::Attached;
use tau_preload_table::{Attach, Table, VERSION};

static TABLE: Attached<Table> = Attached::none();

const _: Attach = Tau_preload_attach;

#[unsafe(no_mangle)]
unsafe extern "C" fn Tau_preload_attach(table: *const Table) -> bool {
    // SAFETY: the runtime vouches for its table.
    unsafe { TABLE.offer(table, VERSION) }
}

pub fn get() -> Option<&'static Table> {
    TABLE.get()
}
