//! `libtau_io.so`: stands in for libc's input and output, under `tauprof run --io`.
//!
//! Nothing here has anything to clean up, so a cancellation or a jump may pass through any call.

#![cfg_attr(panic = "abort", no_std)]

#[macro_use]
mod declare;
mod buffers;
mod descriptors;
mod formatted;
mod measured;
mod streams;
mod transfers;

use tau_preload_common::Attached;
use tau_preload_table::Attach;
use tau_preload_table::io::{Table, VERSION};

static RUNTIME: Attached<Table> = Attached::none();

const _: Attach<Table> = Tau_io_attach;

#[unsafe(no_mangle)]
unsafe extern "C" fn Tau_io_attach(table: *const Table) -> bool {
    // SAFETY: the runtime vouches for its table.
    unsafe { RUNTIME.offer(table, VERSION) }
}

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    descriptors::find_all();
    formatted::find_all();
    streams::find_all();
    transfers::find_all();
}

#[used]
#[unsafe(link_section = ".fini_array")]
static ON_UNLOAD: extern "C" fn() = buffers::settle_all;
