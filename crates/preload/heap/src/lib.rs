//! `libtau_heap.so`: stands in for the allocator, under `tauprof run --memory`. Each call goes on
//! unchanged to the one that the program would have used.

#![cfg_attr(panic = "abort", no_std)]

mod malloc;
mod operators;
mod runtime;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    malloc::find_all();
    operators::find_all();
}
