//! Everything that differs between processors: the tick counter, the thread's word of
//! thread-local storage, system calls, and the floating-point environment.

#[cfg(all(not(miri), target_arch = "aarch64"))]
mod aarch64;
mod marks;
#[cfg(miri)]
mod miri;
#[cfg(any(miri, target_arch = "aarch64"))]
mod plain_word;
#[cfg(all(not(miri), target_arch = "x86_64"))]
mod x86_64;

#[cfg(all(not(miri), target_arch = "aarch64"))]
pub use aarch64::*;
pub use marks::*;
#[cfg(miri)]
pub use miri::*;
#[cfg(any(miri, target_arch = "aarch64"))]
pub use plain_word::*;
#[cfg(all(not(miri), target_arch = "x86_64"))]
pub use x86_64::*;

#[inline(always)]
pub fn has_thread_word() -> bool {
    !std::ptr::addr_eq(thread_word(), &UNSET)
}
