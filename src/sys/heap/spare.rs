//! The heap of the thread that rescues the profile. The main one may be locked or damaged by then.

use std::alloc::Layout;
use std::cell::{Cell, UnsafeCell};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use dlmalloc::Dlmalloc;

use super::segments::{Segments, Supply};
use crate::sys::pages;

const FIRST_SEGMENT_BYTES: usize = 1 << 20;
const MOST_SEGMENTS: usize = 32;

struct Spare {
    heap: UnsafeCell<Dlmalloc<Segments<Doubling>>>,
    in_use: AtomicBool,
    /// The start and end of each segment, by which the heap's own blocks are known.
    segments: [Cell<(usize, usize)>; MOST_SEGMENTS],
    segment_count: Cell<usize>,
}

// SAFETY: only the rescuer uses it.
unsafe impl Sync for Spare {}

static SPARE: Spare = Spare {
    heap: UnsafeCell::new(Dlmalloc::new_with_allocator(Segments(Doubling))),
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

unsafe fn with_heap<R>(work: impl FnOnce(&mut Dlmalloc<Segments<Doubling>>) -> R) -> R {
    // SAFETY: there is one thread, and an earlier borrow that did not end was abandoned for good.
    let heap = unsafe { &mut *SPARE.heap.get() };
    if SPARE.in_use.swap(true, Acquire) {
        // The old blocks stay valid, and are never freed.
        *heap = Dlmalloc::new_with_allocator(Segments(Doubling));
        SPARE.segment_count.set(0);
    }
    let result = work(heap);
    SPARE.in_use.store(false, Release);
    result
}

/// Each segment is as large as all before it, so that there are few.
struct Doubling;

impl Supply for Doubling {
    fn take(least: usize) -> Option<(NonNull<u8>, usize)> {
        let count = Some(SPARE.segment_count.get()).filter(|&count| count < MOST_SEGMENTS)?;
        let modest = least.max(FIRST_SEGMENT_BYTES);
        let doubling = modest.max(segments().map(|segment| segment.len()).sum());
        let (start, bytes) = [doubling, modest]
            .into_iter()
            .find_map(|bytes| Some((pages::take(bytes)?, bytes)))?;
        SPARE.segments[count].set((start.addr().get(), start.addr().get() + bytes));
        SPARE.segment_count.set(count + 1);
        Some((start, bytes))
    }
}
