//! The heap of the thread that rescues the profile. The main one may be locked or damaged by then.

use std::alloc::Layout;
use std::cell::{Cell, UnsafeCell};
use std::ops::Range;
use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use dlmalloc::{Allocator, Dlmalloc};

use super::reserve::{self, RESERVE};

const FIRST_SEGMENT_BYTES: usize = 1 << 20;
const MOST_SEGMENTS: usize = 32;
const PAGE_BYTES: usize = 4096;

struct Spare {
    heap: UnsafeCell<Dlmalloc<Segments>>,
    in_use: AtomicBool,
    /// The start and end of each segment, by which the heap's own blocks are known.
    segments: [Cell<(usize, usize)>; MOST_SEGMENTS],
    segment_count: Cell<usize>,
}

// SAFETY: only the rescuer uses it.
unsafe impl Sync for Spare {}

static SPARE: Spare = Spare {
    heap: UnsafeCell::new(Dlmalloc::new_with_allocator(Segments)),
    in_use: AtomicBool::new(false),
    segments: [const { Cell::new((0, 0)) }; MOST_SEGMENTS],
    segment_count: Cell::new(0),
};

/// # Safety
/// The caller is the rescuer, and the layout has a size.
pub unsafe fn allocate(layout: Layout) -> *mut u8 {
    // SAFETY: the caller vouches for both.
    unsafe { with_heap(|heap| heap.malloc(layout.size(), layout.align())) }
}

/// A block of another heap is left alone.
///
/// # Safety
/// The caller is the rescuer, and the block has this layout.
pub unsafe fn free(block: *mut u8, layout: Layout) {
    // SAFETY: the caller vouches for both, and a block within a segment is this heap's.
    unsafe {
        with_heap(|heap| {
            if segments().any(|segment| segment.contains(&block.addr())) {
                heap.free(block, layout.size(), layout.align());
            }
        });
    }
}

fn segments() -> impl Iterator<Item = Range<usize>> {
    let used = &SPARE.segments[..SPARE.segment_count.get()];
    used.iter().map(Cell::get).map(|(start, end)| start..end)
}

unsafe fn with_heap<R>(work: impl FnOnce(&mut Dlmalloc<Segments>) -> R) -> R {
    // SAFETY: there is one thread, and an earlier borrow that did not end was abandoned for good.
    let heap = unsafe { &mut *SPARE.heap.get() };
    if SPARE.in_use.swap(true, Acquire) {
        // The old blocks stay valid, and are never freed.
        *heap = Dlmalloc::new_with_allocator(Segments);
        SPARE.segment_count.set(0);
    }
    let result = work(heap);
    SPARE.in_use.store(false, Release);
    result
}

/// Memory that is never given back: from the system or, when that has none, from the reserve.
struct Segments;

// SAFETY: each segment is fresh memory of the size that is reported.
unsafe impl Allocator for Segments {
    fn alloc(&self, least: usize) -> (*mut u8, usize, u32) {
        let map = |bytes| Some((reserve::map(bytes), bytes)).filter(|made| !made.0.is_null());
        let modest = least.max(FIRST_SEGMENT_BYTES);
        let reserved = || {
            let start = RESERVE.take(Layout::from_size_align(modest, PAGE_BYTES).ok()?);
            (!start.is_null()).then_some((start, modest))
        };
        let count = SPARE.segment_count.get();
        let doubling = modest.max(segments().map(|segment| segment.len()).sum());
        let found = || map(doubling).or_else(|| map(modest)).or_else(reserved);
        let Some((start, bytes)) = (count < MOST_SEGMENTS).then(found).flatten() else {
            return (ptr::null_mut(), 0, 0);
        };
        SPARE.segments[count].set((start.addr(), start.addr() + bytes));
        SPARE.segment_count.set(count + 1);
        (start, bytes, 0)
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
        PAGE_BYTES
    }
}
