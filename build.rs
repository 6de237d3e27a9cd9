//! Generates the C header into `OUT_DIR`, and says how the shared library is linked.

#[path = "header/generate.rs"]
mod generate;

use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=header");
    println!("cargo:rerun-if-changed=src/capi");
    // Not `rustc-cdylib-link-arg`, which would give this soname to libraries that depend on us.
    println!("cargo:rustc-link-arg=-Wl,-soname,libtau.so.0");
    // Threads and the exit path call into the library after a `dlclose`.
    println!("cargo:rustc-link-arg=-Wl,-z,nodelete");
    // See `runtime::forced_unwinding`. Cargo passes this kind on to `libtau_mpi.so`, which needs it too.
    println!("cargo:rustc-cdylib-link-arg=-Wl,--defsym=DW.ref.rust_eh_personality=tau_personality");
    // See `sys::static_host`.
    if std::env::var("CARGO_CFG_TARGET_ARCH")? == "x86_64" {
        println!("cargo:rustc-cdylib-link-arg=-Wl,--wrap=__tls_get_addr");
    }
    let folder = PathBuf::from(std::env::var("OUT_DIR")?);
    Ok(std::fs::write(
        folder.join("TauCAPI.h"),
        generate::header()?,
    )?)
}
