//! What the borrowed files import from the runtime's `sys`: its own where they read memory, and
//! otherwise the least that will do. Messages are made, and dropped.

#![allow(dead_code, unused_imports)]

#[path = "../../src/sys/arch/mod.rs"]
pub mod arch;
#[path = "../../src/sys/peek.rs"]
pub mod peek;
#[path = "../../src/sys/weak.rs"]
mod weak;

pub use std::sync::atomic;

#[macro_export]
macro_rules! warn {
    ($($text:tt)*) => {
        drop(format!($($text)*))
    };
}

pub mod files {
    use std::io;
    use std::path::Path;

    pub fn map(path: &Path) -> io::Result<Vec<u8>> {
        std::fs::read(path)
    }

    pub fn read(_: &Path, _: u64, _: usize) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

pub mod guard {
    pub fn probe<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
}

pub mod host {
    pub fn from_kernel(key: libc::c_ulong) -> usize {
        // SAFETY: it has no preconditions.
        unsafe { libc::getauxval(key) as usize }
    }

    pub fn loaders_base() -> usize {
        from_kernel(libc::AT_BASE)
    }

    pub fn thread_id() -> u64 {
        rustix::thread::gettid().as_raw_nonzero().get() as u64
    }
}

pub mod message {
    pub enum Reach {
        Host,
        Job,
    }

    pub fn say_for(_: Reach, text: std::fmt::Arguments) {
        drop(text.to_string());
    }
}

pub mod process {
    pub fn is_first_in(_: super::message::Reach) -> bool {
        true
    }

    pub fn start_folder() -> &'static std::path::Path {
        ".".as_ref()
    }
}
