//! Storage that never moves and is never freed, so that other threads can read it at any time.

use std::cell::Cell;

use bumpalo::Bump;

use crate::sys::{inside, pages};

/// What is kept here takes up to this many times its size on its way to a file.
const WRITING_FACTOR: usize = 3;
/// Larger steps would take much of the reserve at once, when the system has no more.
const LARGEST_STEP: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Arena(&'static Cell<&'static Bump>);

impl Arena {
    pub fn new(first_bytes: usize) -> Self {
        let bump = Self::bump(first_bytes);
        Self(bump.alloc(Cell::new(bump)))
    }

    fn bump(bytes: usize) -> &'static Bump {
        Box::leak(Box::new(Bump::with_capacity(bytes)))
    }

    fn with_room<R>(self, bytes: usize, allocate: impl FnOnce(&'static Bump) -> R) -> R {
        let (_inside, bump) = (inside::enter(), self.0.get());
        pages::claim(bytes * WRITING_FACTOR);
        if bump.chunk_capacity() < bytes + 64 && bump.allocated_bytes() >= LARGEST_STEP / 2 {
            self.0.set(Self::bump(LARGEST_STEP.max(bytes + 64)));
        }
        allocate(self.0.get())
    }

    pub fn put<T>(self, value: T) -> &'static T {
        self.with_room(size_of::<T>(), |bump| bump.alloc(value))
    }

    pub fn slice<T>(self, length: usize, item: impl FnMut(usize) -> T) -> &'static [T] {
        self.with_room(length * size_of::<T>(), |bump| {
            bump.alloc_slice_fill_with(length, item)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_moves_and_each_step_is_bounded() {
        let arena = Arena::new(0);
        let lengths = [1, 0, 700, 50_000].repeat(12).into_iter().chain([300_000]);
        let all = Vec::from_iter(lengths.map(|length| arena.slice(length, |at| at + length)));
        let is_whole = |it: &&[usize]| {
            (it.len()..)
                .zip(*it)
                .all(|(wanted, &found)| wanted == found)
        };
        assert!(all.iter().all(is_whole));
        (0..100_000).for_each(|_| _ = arena.put([0u8; 64]));
        assert_eq!(arena.0.get().allocated_bytes() >> 20, 1);
    }
}
