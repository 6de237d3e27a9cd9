//! The library's own heap.
//!
//! Staying out of `malloc` lets a probe run inside an allocator hook or a signal handler, keeps our
//! memory out of the heap figures we report, and lets a profile be written after the host has
//! damaged or used up its heap.

mod reserve;
mod spare;

use std::alloc::{GlobalAlloc, Layout};
use std::cell::UnsafeCell;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use dlmalloc::Dlmalloc;

use super::guard;
use super::host::keeping_errno;
use super::lock::HEAP;
use super::rescue::{self, Role};
use reserve::RESERVE;

/// Blocks this large are mapped on their own, so that freeing one gives its pages back at once.
const MAPPED_BYTES: usize = 256 << 10;

struct Heap {
    main: UnsafeCell<Dlmalloc>,
    exhausted: AtomicBool,
}

// SAFETY: `main` is used only by the outermost holder of `HEAP`.
unsafe impl Sync for Heap {}

#[global_allocator]
static ALLOCATOR: Heap = Heap {
    main: UnsafeCell::new(Dlmalloc::new()),
    exhausted: AtomicBool::new(false),
};

impl Heap {
    /// `None` when this thread was interrupted inside the allocator.
    fn with_main<R>(&self, work: impl FnOnce(&mut Dlmalloc) -> R) -> Option<R> {
        let held = HEAP.hold();
        // SAFETY: the outermost holder of the lock is the only borrower.
        (!held.is_nested()).then(|| keeping_errno(|| work(unsafe { &mut *self.main.get() })))
    }
}

fn is_mapped(layout: Layout) -> bool {
    const SMALLEST_PAGE: usize = 4096;
    layout.size() >= MAPPED_BYTES && layout.align() <= SMALLEST_PAGE
}

// SAFETY: blocks come from `Dlmalloc` or `mmap`, which keep the contract, or from the reserve,
// whose blocks are aligned, disjoint and never reused.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if rescue::role() == Some(Role::Rescuer) {
            // SAFETY: this is the rescuer, and the caller gives a layout of some size.
            return unsafe { spare::allocate(layout) };
        }
        let block = match is_mapped(layout) {
            true => Some(reserve::map(layout.size())),
            // SAFETY: the caller gives a layout of some size.
            false => self.with_main(|main| unsafe { main.malloc(layout.size(), layout.align()) }),
        };
        match block {
            Some(block) if !block.is_null() => return block,
            Some(_) => self.exhausted.store(true, Relaxed),
            None => {}
        }
        RESERVE.take(layout)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match rescue::role() {
            // SAFETY: this is the rescuer, and the block has this layout.
            Some(Role::Rescuer) => return unsafe { spare::free(block, layout) },
            // The block may be from the spare heap, and the process is about to end.
            Some(Role::Bystander) => return,
            None if RESERVE.holds(block) => return,
            None => {}
        }
        if is_mapped(layout) {
            // SAFETY: the block is a whole mapping, which the caller no longer uses.
            keeping_errno(|| unsafe { libc::munmap(block.cast(), layout.size()) });
        } else {
            // SAFETY: any other block came from `main`, with this layout.
            self.with_main(|main| unsafe { main.free(block, layout.size(), layout.align()) });
        }
    }
}

/// Gives up the call if the system has no memory left, so that the reserve is kept for writing
/// the profile. Call it before making anything that lasts.
pub fn require_room() {
    const ENOUGH: usize = 1 << 20;
    if !ALLOCATOR.exhausted.load(Relaxed) || rescue::role() == Some(Role::Rescuer) {
        return;
    }
    // SAFETY: the block is freed at once, with the size and alignment it was asked for.
    let recovered = ALLOCATOR.with_main(|main| unsafe {
        let block = main.malloc(ENOUGH, 1);
        if !block.is_null() {
            main.free(block, ENOUGH, 1);
        }
        !block.is_null()
    });
    if recovered != Some(true) {
        guard::refuse("the process is out of memory");
    }
    ALLOCATOR.exhausted.store(false, Relaxed);
}
