//! What the libraries that stand in for libc's functions share. Each holds a copy of it.

// `make` builds them with the profile `preload`. Cargo's other profiles unwind, which takes `std`.
#![cfg_attr(panic = "abort", no_std)]

mod attached;
mod next;

pub use attached::Attached;
pub use next::{Next, module_of};

/// A library may have a variable or a function of its own with one of these names. So ours, which
/// start with `tau_`, get glibc's version, and not as their default: only a reference to glibc's
/// finds them.
#[macro_export]
macro_rules! only_as_glibcs {
    ($names:literal) => {
        #[cfg(target_arch = "x86_64")]
        $crate::only_as_glibcs!($names, "GLIBC_2.2.5");
        #[cfg(target_arch = "aarch64")]
        $crate::only_as_glibcs!($names, "GLIBC_2.17");
    };
    ($names:literal, $version:literal) => {
        core::arch::global_asm!(
            concat!(".irp name, ", $names),
            concat!(".symver tau_\\name, \\name@", $version),
            ".endr",
        );
    };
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
