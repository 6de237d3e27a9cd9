//! Everything that differs between processors: the tick counter, the thread's word of
//! thread-local storage, system calls, and the floating-point environment.

use std::sync::atomic::AtomicBool;

#[cfg_attr(miri, path = "miri.rs")]
#[cfg_attr(all(not(miri), target_arch = "x86_64"), path = "x86_64.rs")]
#[cfg_attr(all(not(miri), target_arch = "aarch64"), path = "aarch64.rs")]
mod imp;
#[cfg(any(miri, target_arch = "aarch64"))]
mod plain_word;

pub use imp::*;
#[cfg(any(miri, target_arch = "aarch64"))]
pub use plain_word::*;

/// What a thread's word points to until it is set. A probe that looks at the first word there needs
/// no test for null.
pub static UNSET: usize = 1;

/// Set by our first constructor.
pub static IS_CONSTRUCTED: AtomicBool = AtomicBool::new(false);

#[inline(always)]
pub fn has_thread_word() -> bool {
    !std::ptr::addr_eq(thread_word(), &UNSET)
}
