//! Reads through the kernel what another thread may be changing, or may have unmapped.

use std::mem::MaybeUninit;
use std::ptr;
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

/// The bytes from an address on, as far as they can be read. Unlike `fill`, it works in any sandbox.
/// They are read one by one, since a sanitizer would object to a copy past the end of a block.
///
/// # Safety
/// No thread changes or unmaps those that are taken.
pub unsafe fn still_bytes(from: usize) -> impl Iterator<Item = u8> {
    const LEAST_PAGE: usize = 4096;
    let is_there =
        move |&at: &usize| at != from && at % LEAST_PAGE != 0 || is_readable(at - at % 4);
    // SAFETY: the page is readable, and the caller vouches that it stays so.
    let read = |at| unsafe { ptr::with_exposed_provenance::<u8>(at).read_volatile() };
    (from..usize::MAX).take_while(is_there).map(read)
}

/// Has the kernel add zero to an aligned word.
pub fn is_writable(word: usize) -> bool {
    let (nobodys, add) = (0_u32, libc::FUTEX_OP(libc::FUTEX_OP_ADD, 0, 0, 0) as usize);
    let wake = (libc::FUTEX_WAKE_OP | libc::FUTEX_PRIVATE_FLAG) as usize;
    let arguments = [(&raw const nobodys).addr(), wake, 0, 0, word, add];
    // SAFETY: the addition is atomic, so it changes nothing.
    unsafe { arch::system_call(libc::SYS_futex, arguments) >= 0 }
}

/// No sandbox forbids a wait on a futex, for which the kernel has to read the word.
fn is_readable(word: usize) -> bool {
    let no_time = [0_i64; 2];
    let wait = (libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG) as usize;
    let arguments = [word, wait, 1, no_time.as_ptr().expose_provenance(), 0, 0];
    // SAFETY: the kernel only reads.
    let result = unsafe { arch::system_call(libc::SYS_futex, arguments) };
    matches!(
        -result as i32,
        0 | libc::EAGAIN | libc::ETIMEDOUT | libc::EINTR
    )
}

/// The bytes at an address. Only the caller can know whether they are a `T`.
pub fn value<T>(from: usize) -> Option<MaybeUninit<T>> {
    let (mut value, thread) = (MaybeUninit::<T>::uninit(), host::thread_id() as usize);
    // SAFETY: as above.
    unsafe { copy(thread, from, value.as_mut_ptr().cast(), size_of::<T>()) }.then_some(value)
}

#[cfg(all(test, not(miri)))]
mod tests {
    use super::*;

    #[test]
    fn the_kernel_tells_what_can_be_read_and_written() {
        let (page, kind) = (1 << 16, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the pages are this test's own.
        unsafe {
            let start = libc::mmap(ptr::null_mut(), 2 * page, libc::PROT_WRITE, kind, -1, 0);
            start.write_bytes(7, 2 * page);
            let seam = start.expose_provenance() + page;
            libc::mprotect(start.byte_add(page), page, libc::PROT_READ);
            assert!(is_writable(seam - 4) && !is_writable(seam));
            assert!(still_bytes(seam - 5).take(8).eq([7; 8]));
            libc::mprotect(start.byte_add(page), page, libc::PROT_NONE);
            assert!(still_bytes(seam - 5).eq([7; 5]));
            assert_eq!(still_bytes(seam + 1).chain(still_bytes(0)).count(), 0);
            libc::munmap(start, 2 * page);
        }
    }
}
