//! The libraries that are preloaded only on request. Each is switched on by being there.

use tau_preload_table::{Attach, heap, io};

use super::preload::weak_entry;
use crate::sys::message::{self, Reach};
use crate::{settings, sources};

weak_entry!(io_entry: Attach<io::Table> = Tau_io_attach);
weak_entry!(heap_entry: Attach<heap::Table> = Tau_heap_attach);

pub fn is_any_present() -> bool {
    io_entry().is_some() || heap_entry().is_some()
}

/// Before the runtime's own start, whose blocks would otherwise pass for the program's.
pub fn attach_heap() {
    // SAFETY: the table is a constant, and is never unloaded.
    heap_entry().inspect(|attach| _ = unsafe { attach(&sources::heap::TABLE) });
}

/// On a thread with a recorder.
pub fn start() {
    sources::heap::start();
    if let Some(attach) = io_entry()
        && let Some(table) = sources::io::table()
    {
        // SAFETY: the table is a constant, and is never unloaded.
        unsafe { attach(table) };
    }
}

pub fn say_if_missing() {
    if settings::get().heap.wants_leaks && heap_entry().is_none() {
        let cure = "start the program with `tauprof run --memory`";
        message::say_for(
            Reach::Job,
            format_args!("TAU_TRACK_MEMORY_LEAKS has no effect by itself; {cure}"),
        );
    }
}
