//! Reads through the kernel what another thread may be changing, or may have unmapped.

use std::mem::MaybeUninit;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::{arch, host};

/// By a sandbox.
static IS_FORBIDDEN: AtomicBool = AtomicBool::new(false);

/// Tells whether all of it could be read. It makes system calls only.
///
/// # Safety
/// `to` may be written, for that many bytes. `thread` is the kernel's number for a living thread of
/// this process: the process's own id will not do once its first thread has ended.
pub unsafe fn copy(thread: usize, from: usize, to: *mut u8, bytes: usize) -> bool {
    if IS_FORBIDDEN.load(Relaxed) {
        return false;
    }
    let vectors = [[to.expose_provenance(), bytes], [from, bytes]];
    let [to, from] = vectors.each_ref().map(|it| it.as_ptr().expose_provenance());
    // SAFETY: the caller vouches for all that the kernel writes.
    let result =
        unsafe { arch::system_call(libc::SYS_process_vm_readv, [thread, to, 1, from, 1, 0]) };
    if matches!(-result as i32, libc::EPERM | libc::EACCES | libc::ENOSYS) {
        IS_FORBIDDEN.store(true, Relaxed);
    }
    result == bytes as isize
}

/// Tells whether all of it could be read.
pub fn fill(from: usize, to: &mut [u8]) -> bool {
    // SAFETY: the slice and the thread are the caller's.
    unsafe { copy(host::thread_id() as usize, from, to.as_mut_ptr(), to.len()) }
}

/// The bytes at an address. Only the caller can know whether they are a `T`.
pub fn value<T>(from: usize) -> Option<MaybeUninit<T>> {
    let (mut value, thread) = (MaybeUninit::<T>::uninit(), host::thread_id() as usize);
    // SAFETY: as above.
    unsafe { copy(thread, from, value.as_mut_ptr().cast(), size_of::<T>()) }.then_some(value)
}
