//! How a `Dlmalloc` gets its memory, which it never gives back.

use std::ptr::{self, NonNull};

use dlmalloc::Allocator;

pub trait Supply: Send {
    /// Gives at least so many bytes of fresh pages, and says how many.
    fn take(least: usize) -> Option<(NonNull<u8>, usize)>;
}

pub struct Segments<S: Supply>(pub S);

// SAFETY: each segment is fresh memory of the size that is reported.
unsafe impl<S: Supply> Allocator for Segments<S> {
    fn alloc(&self, least: usize) -> (*mut u8, usize, u32) {
        S::take(least).map_or((ptr::null_mut(), 0, 0), |(start, bytes)| {
            (start.as_ptr(), bytes, 0)
        })
    }

    fn remap(&self, _: *mut u8, _: usize, _: usize, _: bool) -> *mut u8 {
        ptr::null_mut()
    }

    fn free_part(&self, _: *mut u8, _: usize, _: usize) -> bool {
        false
    }

    fn free(&self, _: *mut u8, _: usize) -> bool {
        false
    }

    fn can_release_part(&self, _: u32) -> bool {
        false
    }

    fn allocates_zeros(&self) -> bool {
        true
    }

    fn page_size(&self) -> usize {
        4096
    }
}
