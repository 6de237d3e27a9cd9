//! Memory from the system, and address space set aside for when it has no more.

use std::alloc::Layout;
use std::cell::UnsafeCell;
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::sys::host::keeping_errno;

/// Address space set aside for when the system has no more, or a signal interrupts the allocator.
const RESERVE_BYTES: usize = 16 << 20;

pub struct Reserve {
    bytes: UnsafeCell<[u8; RESERVE_BYTES]>,
    used: AtomicUsize,
}

pub static RESERVE: Reserve = Reserve {
    bytes: UnsafeCell::new([0; RESERVE_BYTES]),
    used: AtomicUsize::new(0),
};

impl Reserve {
    fn start(&self) -> *mut u8 {
        self.bytes.get().cast()
    }

    pub fn take(&self, layout: Layout) -> *mut u8 {
        let padded = layout.size().saturating_add(layout.align());
        let claim = |used: usize| used.checked_add(padded).filter(|&end| end <= RESERVE_BYTES);
        match self.used.fetch_update(Relaxed, Relaxed, claim) {
            Ok(offset) => (self.start().wrapping_add(offset))
                .map_addr(|address| address.next_multiple_of(layout.align())),
            Err(_) => ptr::null_mut(),
        }
    }

    pub fn holds(&self, block: *mut u8) -> bool {
        block.addr().wrapping_sub(self.start().addr()) < RESERVE_BYTES
    }
}

pub fn map(size: usize) -> *mut u8 {
    let (access, kind) = (
        libc::PROT_READ | libc::PROT_WRITE,
        libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
    );
    // SAFETY: a new anonymous mapping touches no memory that is in use.
    match keeping_errno(|| unsafe { libc::mmap(ptr::null_mut(), size, access, kind, -1, 0) }) {
        libc::MAP_FAILED => ptr::null_mut(),
        block => block.cast(),
    }
}

// SAFETY: `take` hands each byte out once.
unsafe impl Sync for Reserve {}
