//! The hash table that a probe finds its counters in: a mask, a load and a comparison.

use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32};

use super::Arena;
use crate::sys::cell::Link;

pub(super) trait Chained: Sized + 'static {
    fn hash(&self) -> u32;
    fn next_in_bucket(&self) -> &Link<Self>;
}

/// Increasing, and nearly the serial number itself, so that names made one after another never
/// collide. The higher bits are folded in for threads that use every 64th or 4,096th name.
pub(super) fn hash_of_serial(serial: usize) -> u32 {
    (serial + (serial >> 6) + (serial >> 12)) as u32
}

/// Only the recorder's own thread uses its tables.
pub(super) struct Table<T: Chained> {
    /// At least `mask + 1` links.
    buckets: AtomicPtr<Link<T>>,
    mask: AtomicU32,
    length: AtomicU32,
    entries: PhantomData<&'static T>,
}

static NO_BUCKETS: Link<()> = Link::none();

impl<T: Chained> Table<T> {
    pub fn new() -> Self {
        Self {
            buckets: AtomicPtr::new(ptr::from_ref(&NO_BUCKETS).cast_mut().cast()),
            mask: AtomicU32::new(0),
            length: AtomicU32::new(0),
            entries: PhantomData,
        }
    }

    #[inline(always)]
    fn bucket(&self, hash: u32) -> &'static Link<T> {
        let index = (hash & self.mask.load(Acquire)) as usize;
        // SAFETY: `grow` publishes larger buckets before their mask, and never frees any.
        // `NO_BUCKETS` is laid out like any empty link, and is never written.
        unsafe { &*self.buckets.load(Relaxed).add(index) }
    }

    #[inline(always)]
    pub fn find(&self, hash: u32, wanted: impl Fn(&T) -> bool) -> Option<&'static T> {
        let mut entry = self.bucket(hash).get()?;
        while !wanted(entry) {
            entry = entry.next_in_bucket().get()?;
        }
        Some(entry)
    }

    pub fn insert(&self, arena: Arena, entry: &'static T) {
        let length = self.length.load(Relaxed);
        if length == 0 || length > self.mask.load(Relaxed) {
            self.grow(arena, (length as usize * 2).max(2));
        }
        self.length.store(length + 1, Relaxed);
        link(self.bucket(entry.hash()), entry);
    }

    fn grow(&self, arena: Arena, size: usize) {
        let buckets: &[Link<T>] = arena.alloc_slice_fill_default(size);
        for index in 0..=self.mask.load(Relaxed) {
            let mut next = self.bucket(index).get();
            while let Some(entry) = next {
                next = entry.next_in_bucket().get();
                link(&buckets[entry.hash() as usize & (size - 1)], entry);
            }
        }
        self.buckets.store(buckets.as_ptr().cast_mut(), Relaxed);
        self.mask.store(size as u32 - 1, Release);
    }
}

fn link<T: Chained>(bucket: &Link<T>, entry: &'static T) {
    entry.next_in_bucket().set(bucket.get());
    bucket.set(Some(entry));
}
