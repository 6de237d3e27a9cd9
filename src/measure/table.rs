//! The hash table that a probe finds its counters in: a mask, a load and a comparison.

use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU32};

use hashbrown::HashTable;
use smallvec::SmallVec;

use crate::sys::cell::Link;

pub trait Chained: Sized + 'static {
    fn hash(&self) -> u32;
    fn next_in_bucket(&self) -> &Link<Self>;
}

/// Increasing, and nearly the serial number itself, so that names made one after another never
/// collide. The higher bits are folded in for threads that use every 64th or 4,096th name.
pub fn hash_of_serial(serial: usize) -> u32 {
    (serial + (serial >> 6) + (serial >> 12)) as u32
}

/// Only the holder of a recorder uses its tables.
pub struct Table<T: Chained> {
    /// At least `mask + 1` links.
    buckets: AtomicPtr<Link<T>>,
    mask: AtomicU32,
    length: AtomicU32,
    entries: PhantomData<&'static T>,
}

static NO_BUCKETS: Link<()> = Link::none();

#[cfg(target_arch = "x86_64")]
impl<T: Chained> Table<T> {
    pub const BUCKETS_AT: usize = std::mem::offset_of!(Self, buckets);
    pub const MASK_AT: usize = std::mem::offset_of!(Self, mask);
}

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
    fn bucket(&self, hash: u32) -> &Link<T> {
        let index = (hash & self.mask.load(Relaxed)) as usize;
        // SAFETY: `grow` changes the buckets and their mask together.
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

    /// Call it from `inside`.
    pub fn insert(&self, entry: &'static T) {
        let length = self.length.load(Relaxed);
        if length == 0 || length > self.mask.load(Relaxed) {
            self.grow((length as usize * 2).max(2));
        }
        self.length.store(length + 1, Relaxed);
        link(self.bucket(entry.hash()), entry);
    }

    fn grow(&self, size: usize) {
        let buckets: &mut [Link<T>] = Vec::leak((0..size).map(|_| Link::none()).collect());
        let old = ptr::slice_from_raw_parts_mut(
            self.buckets.load(Relaxed),
            self.mask.load(Relaxed) as usize + 1,
        );
        for index in 0..=self.mask.load(Relaxed) {
            let mut next = self.bucket(index).get();
            while let Some(entry) = next {
                next = entry.next_in_bucket().get();
                link(&buckets[entry.hash() as usize & (size - 1)], entry);
            }
        }
        self.buckets.store(buckets.as_mut_ptr(), Relaxed);
        self.mask.store(size as u32 - 1, Relaxed);
        if old.len() > 1 {
            // SAFETY: an earlier call leaked it, and no look-up is in progress.
            drop(unsafe { Box::from_raw(old) });
        }
    }
}

fn link<T: Chained>(bucket: &Link<T>, entry: &'static T) {
    entry.next_in_bucket().set(bucket.get());
    bucket.set(Some(entry));
}

/// Adds to a table of references whose hashes must be fetched from far apart. When it grows, they
/// are fetched in batches, so that the cache misses overlap.
pub fn insert_new<T: Copy>(table: &mut HashTable<T>, item: T, hash: impl Fn(&T) -> u64) {
    const BATCH: usize = 32;
    if table.len() == table.capacity() && table.len() > BATCH {
        let mut old =
            std::mem::replace(table, HashTable::with_capacity(table.len() * 2)).into_iter();
        while old.len() > 0 {
            let items: SmallVec<[T; BATCH]> = old.by_ref().take(BATCH).collect();
            let hashes: SmallVec<[u64; BATCH]> = items.iter().map(&hash).collect();
            for (item, known) in items.into_iter().zip(hashes) {
                table.insert_unique(known, item, &hash);
            }
        }
    }
    table.insert_unique(hash(&item), item, hash);
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Item(u32, Link<Item>);

    impl Chained for Item {
        fn hash(&self) -> u32 {
            self.0 / 3
        }

        fn next_in_bucket(&self) -> &Link<Self> {
            &self.1
        }
    }

    #[test]
    fn every_entry_is_found_after_each_growth_and_chains_stay_short() {
        let table = Table::<Item>::new();
        let has = |key: u32| table.find(key / 3, |item| item.0 == key).is_some();
        let hashes = if cfg!(miri) { 12 } else { 100 };
        for key in 0..3 * hashes {
            assert!(!has(key));
            table.insert(Box::leak(Box::new(Item(key, Link::none()))));
            assert!((0..=key).all(has));
        }
        let chain = |hash| std::iter::successors(table.bucket(hash).get(), |item| item.1.get());
        assert!((0..hashes).all(|hash| chain(hash).count() == 3));
    }

    #[test]
    fn a_table_that_grows_in_batches_keeps_every_item() {
        let (mut table, hash) = (HashTable::new(), |item: &u64| {
            item.wrapping_mul(0x9e37_79b9)
        });
        (0..1000).for_each(|item| insert_new(&mut table, item, hash));
        assert!((0..1000).all(|item| table.find(hash(&item), |it| *it == item).is_some()));
        assert_eq!(table.len(), 1000);
    }
}
