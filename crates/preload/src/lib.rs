//! `libtau_preload.so`: the functions that stand in for libc's. The launcher preloads it, and the
//! compiler wrappers link it.
//!
//! It is in every process of a job, so it is thin: each family of functions is a module that passes
//! its calls on through `next`, and tells the `runtime` if there is one.

// `make` builds it with the profile `preload`. Cargo's other profiles unwind, which takes `std`.
#![cfg_attr(panic = "abort", no_std)]

mod endings;
mod fork;
mod kokkos;
mod next;
mod openmp;
mod runtime;
mod signals;
mod threads;

use core::ffi::{c_char, c_int};

use tau_preload_common::only_as_glibcs;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: unsafe extern "C" fn(c_int, *const *const c_char) = on_load;

/// glibc gives constructors the arguments of `main`.
unsafe extern "C" fn on_load(count: c_int, arguments: *const *const c_char) {
    next::find_all();
    openmp::note_first_modules();
    // SAFETY: these are the program's arguments.
    unsafe { kokkos::note_arguments(core::slice::from_raw_parts(arguments, count as usize)) };
}
