//! A thread's running timers, and the word that guards its recorder.
//!
//! `top` points to the innermost frame, and is inverted for as long as a probe is at work. One
//! comparison with `limit` thus tells a probe that it has not interrupted another, that there is
//! room for a frame, and that nothing has sent it to the general path by setting `limit` to null.

use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, fence};

use super::graph::Edge;
use super::parameter_rows::ParameterRow;
use crate::measure::arena::Arena;
use crate::measure::{Path, Timer};
use crate::sys::cell::{Counter, Link, Ref, Tagged};
use crate::sys::heap;

const FIRST_CAPACITY: usize = 16;

#[repr(align(64))]
pub struct Frame {
    /// The timer, tagged with how its stop differs from the usual one.
    pub key: Tagged<Timer>,
    /// For a skipped start, that of the frame below.
    pub edge: Ref<Edge>,
    pub start: Counter,
    /// The finished calls that this call has made, and their ticks.
    pub child_calls: Counter,
    pub child_ticks: Counter,
    /// The stack up to here, once a context event has needed it.
    pub context: Link<Path>,
    /// Meaningful only with `DETAILED`.
    pub parameter: Link<ParameterRow>,
}

impl Frame {
    /// Its group was off. The frame is only there to pair with its stop.
    pub const SKIPPED: usize = 1;
    /// Its timer is throttled, and this call is not a sample: it has no `start`.
    pub const UNTIMED: usize = 2;
    /// Its stop takes the general path.
    pub const DETAILED: usize = 4;

    fn new(edge: &'static Edge) -> Self {
        Self {
            key: Tagged::empty(),
            edge: Ref::new(edge),
            start: Counter::new(0),
            child_calls: Counter::new(0),
            child_ticks: Counter::new(0),
            context: Link::none(),
            parameter: Link::none(),
        }
    }

    /// Fills in all but `start`.
    #[inline(always)]
    pub fn open(&self, timer: &'static Timer, tags: usize, edge: &'static Edge) {
        self.key.set(Some(timer), tags);
        self.edge.set(edge);
        self.child_calls.set(0);
        self.child_ticks.set(0);
        self.context.set(None);
    }

    #[inline(always)]
    pub fn add_children(&self, calls: u64, ticks: u64) {
        self.child_calls.add(calls);
        self.child_ticks.add(ticks);
    }

    #[inline(always)]
    pub fn has(&self, tag: usize) -> bool {
        self.key.get().1 & tag != 0
    }

    pub fn copy_from(&self, other: &Self) {
        let (timer, tags) = other.key.get();
        self.key.set(timer, tags);
        self.edge.set(other.edge.get());
        self.start.set(other.start.get());
        self.child_calls.set(other.child_calls.get());
        self.child_ticks.set(other.child_ticks.get());
        self.context.set(other.context.get());
        self.parameter.set(other.parameter.get());
    }
}

#[repr(C)]
pub struct Stack {
    top: AtomicPtr<Frame>,
    /// The last frame of the block, or null.
    limit: AtomicPtr<Frame>,
    /// Takes the place of `limit` on a thread that is traced.
    traced_limit: AtomicPtr<Frame>,
    /// The root's frame comes first. An outgrown block stays in the arena, for readers.
    block: Ref<&'static [Frame]>,
}

#[inline(always)]
fn inverted(top: *mut Frame) -> *mut Frame {
    top.map_addr(|address| !address)
}

fn is_inverted(top: *mut Frame) -> bool {
    top.addr().cast_signed() < 0
}

fn index_in(block: &[Frame], frame: *mut Frame) -> Option<usize> {
    let index = frame.addr().wrapping_sub(block.as_ptr().addr()) / size_of::<Frame>();
    (index < block.len()).then_some(index)
}

fn new_block(arena: Arena, capacity: usize, root: &'static Edge) -> &'static &'static [Frame] {
    let frames: &[Frame] = arena.alloc_slice_fill_with(capacity + 1, |_| Frame::new(root));
    arena.alloc(frames)
}

impl Stack {
    /// The quick path starts out closed.
    pub fn new(arena: Arena, root: &'static Edge, now: u64) -> Self {
        let block = new_block(arena, FIRST_CAPACITY, root);
        block[0].open(root.timer, Frame::DETAILED, root);
        block[0].start.set(now);
        Self {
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

    #[inline(always)]
    fn mark_busy(&self, top: *mut Frame) {
        self.top.store(inverted(top), Relaxed);
        fence(Release);
    }

    /// Enters by the quick path, if that is open.
    ///
    /// # Safety
    /// No other thread is using the stack, except to read it.
    #[inline(always)]
    pub unsafe fn enter_quickly(&self, traced: bool) -> Option<Quick<'_>> {
        let top = self.top.load(Relaxed);
        (top < self.limit(traced).load(Relaxed)).then(|| {
            self.mark_busy(top);
            Quick { stack: self, top }
        })
    }

    /// `None` if a probe on this thread was interrupted.
    #[inline]
    pub fn enter(&self) -> Option<Frames<'_>> {
        let top = self.top.load(Relaxed);
        if is_inverted(top) {
            return None;
        }
        self.mark_busy(top);
        let block = *self.block.get();
        Some(Frames {
            stack: self,
            block,
            depth: index_in(block, top).unwrap_or(0),
        })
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

    /// The running frames as another thread sees them, and whether a probe is changing them.
    pub fn observe(&self) -> (&'static [Frame], bool) {
        let word = self.top.load(Acquire);
        let top = if is_inverted(word) {
            inverted(word)
        } else {
            word
        };
        let block = *self.block.get();
        // The two disagree only while a full block is being replaced by one four times its size.
        let depth = index_in(block, top);
        let frames = &block[..=depth.unwrap_or(block.len() / 4)];
        (frames, is_inverted(word) || depth.is_none())
    }
}

/// The top of the stack, held by a probe on the quick path. Dropping it lets go.
pub struct Quick<'a> {
    stack: &'a Stack,
    /// In the block, and not its last frame.
    top: *mut Frame,
}

impl Quick<'_> {
    #[inline(always)]
    pub fn top(&self) -> &'static Frame {
        // SAFETY: it is in the block, which is never freed.
        unsafe { &*self.top }
    }

    /// The frame below the top one, if that is of the usual kind.
    #[inline(always)]
    pub fn below_usual_top(&self) -> Option<&'static Frame> {
        // SAFETY: the root's frame is always `DETAILED`, so there is one below.
        (self.top().key.get().1 == 0).then(|| unsafe { &*self.top.sub(1) })
    }

    /// Pushes the frame that `fill` sets up, and lets go.
    #[inline(always)]
    pub fn push(mut self, fill: impl FnOnce(&Frame)) {
        self.top = self.top.wrapping_add(1);
        fill(self.top());
    }

    /// Pops the top frame, adds to the children of the one below, and lets go.
    ///
    /// # Safety
    /// The top frame is not the root's. That one is always `DETAILED`.
    #[inline(always)]
    pub unsafe fn pop(mut self, calls: u64, ticks: u64) {
        self.top = self.top.wrapping_sub(1);
        if calls > 0 {
            self.top().add_children(calls, ticks);
        }
    }
}

impl Drop for Quick<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.stack.top.store(self.top, Release);
    }
}

/// The whole stack, held by a probe on the general path. Dropping it lets go.
pub struct Frames<'a> {
    stack: &'a Stack,
    block: &'static [Frame],
    depth: usize,
}

impl Frames<'_> {
    /// The root's first.
    #[inline]
    pub fn running(&self) -> &'static [Frame] {
        &self.block[..=self.depth]
    }

    #[inline]
    pub fn top(&self) -> &'static Frame {
        &self.block[self.depth]
    }

    #[inline]
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The frame that the next `push` puts on top.
    #[inline]
    pub fn prepare(&mut self, arena: Arena) -> &'static Frame {
        if self.depth + 1 == self.block.len() {
            self.grow(arena);
        }
        &self.block[self.depth + 1]
    }

    #[inline]
    pub fn push(&mut self) {
        self.depth = (self.depth + 1).min(self.block.len() - 1);
    }

    #[inline]
    pub fn pop(&mut self) {
        self.depth = self.depth.saturating_sub(1);
    }

    #[cold]
    fn grow(&mut self, arena: Arena) {
        heap::require_room();
        let block = new_block(arena, self.depth * 4, self.block[0].edge.get());
        for (new, old) in block.iter().zip(self.block) {
            new.copy_from(old);
        }
        self.stack.close_quick_path();
        self.stack.block.set(block);
        self.block = block;
    }

    pub fn open_quick_path(&self, traced: bool) {
        let last = &self.block[self.block.len() - 1];
        (self.stack.limit(traced)).store(ptr::from_ref(last).cast_mut(), Relaxed);
    }
}

impl Drop for Frames<'_> {
    #[inline]
    fn drop(&mut self) {
        let top = self.block.as_ptr().wrapping_add(self.depth);
        self.stack.top.store(top.cast_mut(), Release);
    }
}
