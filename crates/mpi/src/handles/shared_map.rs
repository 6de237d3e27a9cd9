//! A map that all threads use.
//!
//! MPI must never be called with one locked, not even by dropping a value: another thread may hold
//! MPI's own lock while it runs a callback that calls us.

use std::cell::UnsafeCell;
use std::hash::Hash;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use rustc_hash::{FxBuildHasher, FxHashMap};
use tau::facade::sync::Backoff;

/// A `Mutex` would take a second locked instruction to unlock, on every message.
pub struct SharedMap<K, V> {
    is_locked: AtomicBool,
    map: UnsafeCell<FxHashMap<K, V>>,
}

// SAFETY: the map is reached only through `Locked`, of which there is one at a time.
unsafe impl<K: Send, V: Send> Sync for SharedMap<K, V> {}

pub struct Locked<'a, K, V> {
    is_locked: &'a AtomicBool,
    map: &'a UnsafeCell<FxHashMap<K, V>>,
}

impl<K: Hash + Eq, V> SharedMap<K, V> {
    pub const fn new() -> Self {
        Self {
            is_locked: AtomicBool::new(false),
            map: UnsafeCell::new(FxHashMap::with_hasher(FxBuildHasher)),
        }
    }

    #[inline(always)]
    pub fn lock(&self) -> Locked<'_, K, V> {
        let mut backoff = Backoff::default();
        while self.is_locked.swap(true, Acquire) {
            backoff.wait();
        }
        Locked {
            is_locked: &self.is_locked,
            map: &self.map,
        }
    }

    #[inline]
    pub fn replace(&self, key: K, value: V) -> Option<V> {
        self.lock().insert(key, value)
    }

    #[inline]
    pub fn take(&self, key: K) -> Option<V> {
        self.lock().remove(&key)
    }
}

impl<K, V> Deref for Locked<'_, K, V> {
    type Target = FxHashMap<K, V>;

    fn deref(&self) -> &Self::Target {
        // SAFETY: this holds the lock.
        unsafe { &*self.map.get() }
    }
}

impl<K, V> DerefMut for Locked<'_, K, V> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        // SAFETY: this holds the lock.
        unsafe { &mut *self.map.get() }
    }
}

impl<K, V> Drop for Locked<'_, K, V> {
    fn drop(&mut self) {
        self.is_locked.store(false, Release);
    }
}
