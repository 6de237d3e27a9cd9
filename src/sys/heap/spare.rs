//! The heap of the thread that rescues the profile. The main one may be locked or damaged by then.

use std::alloc::Layout;
use std::cell::UnsafeCell;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use dlmalloc::Dlmalloc;

use super::segments::{Segments, Supply};
use crate::sys::pages;

const FIRST_SEGMENT_BYTES: usize = 1 << 20;
const MOST_SEGMENTS: usize = 32;

struct Spare {
    heap: UnsafeCell<Dlmalloc<Segments<Doubling>>>,
    in_use: AtomicBool,
    /// The start and end of each segment, by which the heap's own blocks are known.
    segments: [[AtomicUsize; 2]; MOST_SEGMENTS],
    segment_count: AtomicUsize,
}

// SAFETY: only the rescuer uses the heap.
unsafe impl Sync for Spare {}

static SPARE: Spare = Spare {
    heap: UnsafeCell::new(Dlmalloc::new_with_allocator(Segments(Doubling))),
    in_use: AtomicBool::new(false),
    segments: [const { [AtomicUsize::new(0), AtomicUsize::new(0)] }; MOST_SEGMENTS],
    segment_count: AtomicUsize::new(0),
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
            if holds(block) {
                heap.free(block, layout.size(), layout.align());
            }
        });
    }
}

/// The child of a dying process may have such a block, and no rescuer.
pub fn holds(block: *mut u8) -> bool {
    segments().any(|segment| segment.contains(&block.addr()))
}

fn segments() -> impl Iterator<Item = Range<usize>> {
    let used = (SPARE.segments.iter()).take(SPARE.segment_count.load(Acquire));
    used.map(|[start, end]| start.load(Relaxed)..end.load(Relaxed))
}

unsafe fn with_heap<R>(work: impl FnOnce(&mut Dlmalloc<Segments<Doubling>>) -> R) -> R {
    // SAFETY: there is one thread, and an earlier borrow that did not end was abandoned for good.
    let heap = unsafe { &mut *SPARE.heap.get() };
    if SPARE.in_use.swap(true, Acquire) {
        // The old blocks stay valid, and are never freed.
        *heap = Dlmalloc::new_with_allocator(Segments(Doubling));
        SPARE.segment_count.store(0, Release);
    }
    let result = work(heap);
    SPARE.in_use.store(false, Release);
    result
}

/// Each segment is as large as all before it, so that there are few.
struct Doubling;

impl Supply for Doubling {
    fn take(least: usize) -> Option<(NonNull<u8>, usize)> {
        let count = Some(segments().count()).filter(|&count| count < MOST_SEGMENTS)?;
        let modest = least.max(FIRST_SEGMENT_BYTES);
        let doubling = modest.max(segments().map(|segment| segment.len()).sum());
        let (start, bytes) = [doubling, modest]
            .into_iter()
            .find_map(|bytes| Some((pages::take(bytes)?, bytes)))?;
        SPARE.segments[count][0].store(start.addr().get(), Relaxed);
        SPARE.segments[count][1].store(start.addr().get() + bytes, Relaxed);
        SPARE.segment_count.store(count + 1, Release);
        Some((start, bytes))
    }
}
