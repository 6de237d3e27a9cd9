//! Running out of memory, as under a login node's `ulimit`, is an error like any other: Rust would abort.

use std::alloc::{GlobalAlloc, Layout, System};

use crate::error::FAILURE;

struct OrExit;

#[global_allocator]
static ALLOCATOR: OrExit = OrExit;

#[inline]
fn or_exit(block: *mut u8) -> *mut u8 {
    const MESSAGE: &str = "tauprof: out of memory: the input needs more than this process may have \
        (see `ulimit -v`). --rank reads a part of a run.\n";
    if block.is_null() {
        // SAFETY: the text is static, and neither call allocates.
        unsafe {
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(FAILURE.into());
        }
    }
    block
}

// SAFETY: the system's allocator does all the work.
unsafe impl GlobalAlloc for OrExit {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        or_exit(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        or_exit(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        or_exit(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}
