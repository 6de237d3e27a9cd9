//! `libtau_preload.so`: the functions that stand in for libc's. The launcher preloads it, and the
//! compiler wrappers link it.
//!
//! It is in every process of a job, so it is thin: each family of functions is a module that passes
//! its calls on through `next`, and tells the `runtime` if there is one.

// `make` builds it with the profile `preload`. Cargo's other profiles unwind, which takes `std`.
#![cfg_attr(panic = "abort", no_std)]

mod endings;
mod kokkos;
mod next;
mod runtime;
mod signals;
mod threads;

use core::ffi::{c_char, c_int};

/// A library may have a variable or a function of its own with one of these names. So ours, which
/// start with `tau_`, get glibc's version, and not as their default: only a reference to glibc's
/// finds them.
macro_rules! only_as_glibcs {
    ($names:literal) => {
        #[cfg(target_arch = "x86_64")]
        crate::only_as_glibcs!($names, "GLIBC_2.2.5");
        #[cfg(target_arch = "aarch64")]
        crate::only_as_glibcs!($names, "GLIBC_2.17");
    };
    ($names:literal, $version:literal) => {
        core::arch::global_asm!(
            concat!(".irp name, ", $names),
            concat!(".symver tau_\\name, \\name@", $version),
            ".endr",
        );
    };
}
pub(crate) use only_as_glibcs;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: unsafe extern "C" fn(c_int, *const *const c_char) = on_load;

/// glibc gives constructors the arguments of `main`.
unsafe extern "C" fn on_load(count: c_int, arguments: *const *const c_char) {
    next::find_all();
    // SAFETY: these are the program's arguments.
    unsafe { kokkos::note_arguments(core::slice::from_raw_parts(arguments, count as usize)) };
}

#[cfg(panic = "abort")]
#[panic_handler]
fn on_panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: it has no preconditions.
    unsafe { libc::abort() }
}

// Without `std`, nothing else asks for it.
#[link(name = "c")]
unsafe extern "C" {}
// `dlsym` was here before glibc 2.34.
#[link(name = "dl")]
unsafe extern "C" {}
