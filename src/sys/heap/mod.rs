//! The library's own heap.
//!
//! Staying out of `malloc` lets a probe run inside an allocator hook or a signal handler, keeps our
//! memory out of the heap figures we report, and lets a profile be written after the host has
//! damaged or used up its heap.

mod segments;
mod spare;

use std::alloc::{GlobalAlloc, Layout};
use std::ptr::{self, NonNull};

use dlmalloc::Dlmalloc;
use segments::{Segments, Supply};

use super::lock::{HEAP, Shared};
use super::rescue::{self, Role};
use super::{guard, pages};

/// Blocks this large are mapped on their own, so that freeing one gives its pages back at once.
const MAPPED_BYTES: usize = 128 << 10;
const SMALLEST_PAGE: usize = 4096;

struct Heap;

// Miri can check only the blocks of its own.
#[cfg_attr(not(miri), global_allocator)]
#[cfg_attr(miri, expect(dead_code))]
static ALLOCATOR: Heap = Heap;
/// It is found in use when a hook of the host's on `mmap` has called us from inside the allocator.
static SMALL_BLOCKS: Shared<Dlmalloc<Segments<Exact>>> =
    Shared::under(&HEAP, Dlmalloc::new_with_allocator(Segments(Exact)));

struct Exact;

impl Supply for Exact {
    fn take(bytes: usize) -> Option<(NonNull<u8>, usize)> {
        Some((pages::take(bytes)?, bytes))
    }
}

fn is_mapped(size: usize, layout: Layout) -> bool {
    size >= MAPPED_BYTES && layout.align() <= SMALLEST_PAGE
}

// SAFETY: blocks come from `Dlmalloc` or are whole pages, and go back to where they came from.
unsafe impl GlobalAlloc for Heap {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if rescue::role() == Some(Role::Rescuer) {
            // SAFETY: this is the rescuer, and the caller gives a layout of some size.
            return unsafe { spare::allocate(layout) };
        }
        let block = match is_mapped(layout.size(), layout) {
            true => pages::take(layout.size()),
            // SAFETY: the caller gives a layout of some size.
            false => (SMALL_BLOCKS
                .try_with(|heap| unsafe { heap.malloc(layout.size(), layout.align()) }))
            .and_then(NonNull::new),
        };
        if block.is_none() {
            guard::abandon_for_lack_of_memory();
        }
        block.map_or(ptr::null_mut(), NonNull::as_ptr)
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block has this layout, which tells where it came from.
        unsafe {
            match rescue::role() {
                Some(Role::Rescuer) => spare::free(block, layout),
                // The block may be from the spare heap, and the process is about to end.
                Some(Role::Bystander) => {}
                None if spare::holds(block) => {}
                None if is_mapped(layout.size(), layout) => {
                    _ = pages::give_back(block, layout.size())
                }
                None => {
                    _ = SMALL_BLOCKS
                        .try_with(|heap| heap.free(block, layout.size(), layout.align()))
                }
            }
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the block has this layout, and the caller gives a size that makes another.
        unsafe {
            if is_mapped(layout.size().min(size), layout)
                && rescue::role().is_none()
                && !spare::holds(block)
                && let Some(moved) = pages::resize(block, layout.size(), size)
            {
                return moved.as_ptr();
            }
            let new = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !new.is_null() {
                new.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            new
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_keeps_its_bytes_and_alignment_from_small_to_mapped_and_back() {
        let sizes = [
            100,
            MAPPED_BYTES - 1,
            MAPPED_BYTES,
            9 * MAPPED_BYTES,
            MAPPED_BYTES,
            7,
        ];
        for align in [1, 64, 2 * SMALLEST_PAGE] {
            let layout = |size| Layout::from_size_align(size, align).unwrap();
            // SAFETY: each call is given the block's present layout, and only its bytes are used.
            unsafe {
                let (mut block, mut size) = (Heap.alloc(layout(1)), 1);
                for (mark, new_size) in (1..).zip(sizes) {
                    block.write_bytes(mark, size);
                    block = Heap.realloc(block, layout(size), new_size);
                    let kept = std::slice::from_raw_parts(block, size.min(new_size));
                    assert!(block.addr() % align == 0 && kept == vec![mark; kept.len()]);
                    size = new_size;
                }
                Heap.dealloc(block, layout(size));
            }
        }
    }
}
