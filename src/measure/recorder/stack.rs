//! A thread's running timers, and the mark that guards its recorder.
//!
//! A probe sets the mark before it looks at anything else, so a signal handler's probes come wholly
//! before it or find it busy. One comparison of `top` with `limit` then tells it that there is room
//! for a frame, and that nothing has sent it to the general path by setting `limit` to null.
//!
//! A start takes effect with its last store, to `top`, and a stop with its first. So one that a
//! `siglongjmp` cuts short loses at most its own call.

use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::compiler_fence;

use super::frame::Frame;
use super::graph::Edge;
use super::slot::kind;
use crate::measure::arena::Arena;
use crate::settings::DEEPEST_STACK;
use crate::sys::atomic::{self, AtomicPtr, AtomicUsize, fence};
use crate::sys::cell::Ref;

const FIRST_CAPACITY: usize = 14;
/// Beyond the deepest running call: one frame for `fill` to empty.
const SPARE_FRAMES: usize = 1;

#[repr(C)]
pub struct Stack {
    /// The stack pointer of the probe at work, or zero. It comes first, where a thread with no
    /// recorder has `arch::UNSET`.
    mark: AtomicUsize,
    top: AtomicPtr<Frame>,
    /// The deepest frame that a call may have, or null.
    limit: AtomicPtr<Frame>,
    /// Takes the place of `limit` on a thread that is traced.
    traced_limit: AtomicPtr<Frame>,
    /// The root's frame comes first. An outgrown block stays in the arena, for readers.
    block: Ref<&'static [Frame]>,
}

fn new_block(arena: Arena, capacity: usize, root: &'static Edge) -> &'static &'static [Frame] {
    arena.put(arena.slice(1 + capacity + SPARE_FRAMES, |_| Frame::empty(root)))
}

#[cfg(target_arch = "x86_64")]
impl Stack {
    pub const TOP_AT: usize = std::mem::offset_of!(Self, top);
    pub const LIMIT_AT: usize = std::mem::offset_of!(Self, limit);
}

impl Stack {
    /// The quick path starts out closed.
    pub fn new(arena: Arena, root: &'static Edge, now: u64) -> Self {
        let block = new_block(arena, FIRST_CAPACITY, root);
        block[0].fill(&block[1], root.timer.get(), kind::DETAILED, root);
        block[0].take_place(root);
        block[0].start.set(now);
        Self {
            mark: AtomicUsize::new(0),
            top: AtomicPtr::new(block.as_ptr().cast_mut()),
            limit: AtomicPtr::new(ptr::null_mut()),
            traced_limit: AtomicPtr::new(ptr::null_mut()),
            block: Ref::new(block),
        }
    }

    #[inline(always)]
    fn limit(&self, traced: bool) -> &AtomicPtr<Frame> {
        if traced {
            &self.traced_limit
        } else {
            &self.limit
        }
    }

    /// Whether a probe is at work, or has been left half way.
    #[inline(always)]
    pub fn is_busy(&self) -> bool {
        self.marked_at() != 0
    }

    #[inline(always)]
    pub fn marked_at(&self) -> usize {
        self.mark.load(Acquire)
    }

    /// # Safety
    /// No other thread is using the stack except to read it, and no probe is at work on this one.
    #[inline(always)]
    pub unsafe fn mark(&'static self) -> Mark {
        atomic::store_stack_pointer(&self.mark);
        fence(Release);
        compiler_fence(SeqCst);
        Mark(self)
    }

    /// As `mark`, unless the mark has changed since it was `seen`: a signal handler may have switched
    /// to another coroutine, and back, just then.
    ///
    /// # Safety
    /// No other thread is using the stack except to read it, and the probe that was seen is gone.
    #[inline(always)]
    pub unsafe fn mark_in_place_of(&'static self, seen: usize) -> Option<Mark> {
        let here = (&raw const seen).addr();
        (self.mark.compare_exchange(seen, here, AcqRel, Relaxed)).ok()?;
        // A reader that sees a later store must see the mark. The exchange orders only earlier ones.
        fence(Release);
        Some(Mark(self))
    }

    /// Sends the owner's next probe to the general path. Any thread may call it.
    pub fn close_quick_path(&self) {
        self.limit.store(ptr::null_mut(), Relaxed);
        self.traced_limit.store(ptr::null_mut(), Relaxed);
    }

    #[inline]
    pub fn is_quick_path_open(&self) -> bool {
        !self.limit.load(Relaxed).is_null() || !self.traced_limit.load(Relaxed).is_null()
    }

    /// The innermost frame, which a signal handler may change at any moment.
    #[inline(always)]
    pub fn top(&self) -> &'static Frame {
        // SAFETY: it is in a block, which is never freed.
        unsafe { &*self.top.load(Acquire) }
    }

    /// How many calls are running. Another thread may get any number while the block is replaced.
    #[inline(always)]
    pub fn depth(&self) -> u64 {
        let bottom = self.block.get().as_ptr().addr() as u64;
        self.top().address().wrapping_sub(bottom) / size_of::<Frame>() as u64
    }

    /// The root's first. Another thread may find them changing.
    #[inline]
    pub fn running(&self) -> &'static [Frame] {
        let (top, block) = (self.top().address() as usize, *self.block.get());
        let depth = top.wrapping_sub(block.as_ptr().addr()) / size_of::<Frame>();
        // The two disagree only while a full block is being replaced by one up to four times its size.
        (block.get(..=depth)).unwrap_or_else(|| &block[..=(block.len() - 1 - SPARE_FRAMES) / 4])
    }
}

/// The right to change the stack, and the rest of its recorder. Dropping it lets go.
#[repr(transparent)]
pub struct Mark(&'static Stack);

impl Drop for Mark {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.mark.store(0, Release);
    }
}

impl Mark {
    /// The top of the stack, if the quick path is open.
    #[inline(always)]
    pub fn quickly(&self, traced: bool) -> Option<Quick<'_>> {
        let top = self.0.top.load(Relaxed);
        (top < self.0.limit(traced).load(Relaxed)).then_some(Quick { stack: self.0, top })
    }

    #[inline]
    pub fn running(&self) -> &'static [Frame] {
        &self.0.block.get()[..=self.depth()]
    }

    #[inline]
    pub fn top(&self) -> &'static Frame {
        self.0.top()
    }

    #[inline]
    pub fn depth(&self) -> usize {
        self.0.depth() as usize
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.depth() + 1 + SPARE_FRAMES == self.0.block.get().len()
    }

    /// The frame that the next `push` puts on top, and the one above it. The stack is not full.
    #[inline]
    pub fn above(&self) -> [&'static Frame; 2] {
        let (block, depth) = (*self.0.block.get(), self.depth());
        [&block[depth + 1], &block[depth + 2]]
    }

    #[inline]
    pub fn push(&self) {
        self.set_top(self.0.block.get(), self.depth() + 1);
    }

    #[inline]
    pub fn pop(&self) {
        self.set_top(self.0.block.get(), self.depth().saturating_sub(1));
    }

    /// Has the next start look its timer up, whatever was started there before.
    pub fn clear_above(&self) {
        self.0.block.get()[self.depth() + 1].clear();
    }

    /// The pointer comes from the block, since one from a frame gives no right to its neighbours.
    #[inline]
    fn set_top(&self, block: &'static [Frame], depth: usize) {
        assert!(depth + SPARE_FRAMES < block.len());
        (self.0.top).store(block.as_ptr().wrapping_add(depth).cast_mut(), Release);
    }

    /// Call it from `inside`.
    #[cold]
    pub fn grow(&self, arena: Arena) {
        let (old, depth) = (self.running(), self.depth());
        let block = new_block(arena, (depth * 4).min(DEEPEST_STACK - 1), old[0].edge.get());
        block
            .iter()
            .zip(old)
            .for_each(|(new, old)| new.move_from(old));
        self.0.close_quick_path();
        self.0.block.set(block);
        self.set_top(block, depth);
    }

    pub fn open_quick_path(&self, traced: bool) {
        let block = *self.0.block.get();
        let deepest = &block[block.len() - 1 - SPARE_FRAMES];
        (self.0.limit(traced)).store(ptr::from_ref(deepest).cast_mut(), Relaxed);
    }
}

/// The top of the stack, for one step of a probe on the quick path.
pub struct Quick<'a> {
    stack: &'a Stack,
    /// In the block, with two frames above it.
    top: *mut Frame,
}

impl Quick<'_> {
    #[inline(always)]
    pub fn top(&self) -> &'static Frame {
        // SAFETY: it is in the block, which is never freed.
        unsafe { &*self.top }
    }

    /// The frame that `push` puts on top, and the one above it.
    #[inline(always)]
    pub fn above(&self) -> [&'static Frame; 2] {
        // SAFETY: `top` is below the limit, above which there is a spare frame.
        unsafe { [&*self.top.add(1), &*self.top.add(2)] }
    }

    #[inline(always)]
    pub fn running(&self) -> &'static [Frame] {
        let start = self.stack.block.get().as_ptr();
        // SAFETY: only the holder of the mark replaces the block, and `top` with it.
        unsafe { std::slice::from_raw_parts(start, self.top.offset_from_unsigned(start) + 1) }
    }

    #[inline(always)]
    pub fn push(self) {
        self.stack.top.store(self.top.wrapping_add(1), Release);
    }

    /// Pops the top frame, and returns the one below.
    ///
    /// # Safety
    /// The top frame is not the root's. That one is always `DETAILED`.
    #[inline(always)]
    pub unsafe fn pop(self) -> &'static Frame {
        self.stack.top.store(self.top.wrapping_sub(1), Release);
        compiler_fence(SeqCst);
        // SAFETY: the caller vouches that there is one.
        unsafe { &*self.top.sub(1) }
    }
}
