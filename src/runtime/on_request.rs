//! The libraries that are preloaded only on request. Each is switched on by being there.

use tau_preload_table::{Attach, io};

use super::preload::weak_entry;
use crate::sources;

weak_entry!(io_entry: Attach<io::Table> = Tau_io_attach);

pub fn is_any_present() -> bool {
    io_entry().is_some()
}

pub fn attach() {
    if let Some(attach) = io_entry()
        && let Some(table) = sources::io::table()
    {
        // SAFETY: the table is a constant, and is never unloaded.
        unsafe { attach(table) };
    }
}
