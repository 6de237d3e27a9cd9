//! The lock of the tables that all threads use.
//!
//! MPI must never be called with one locked, not even by dropping a value: another thread may hold
//! MPI's own lock while it runs a callback that calls us.

use std::cell::UnsafeCell;
use std::hash::Hash;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Duration;

use rustc_hash::{FxBuildHasher, FxHashMap};
use tau::facade::sync::Backoff;

/// A `Mutex` would take a second locked instruction to unlock, on every message.
pub struct SpinLock<T> {
    is_locked: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: the value is reached only through `Locked`, of which there is one at a time.
unsafe impl<T: Send> Sync for SpinLock<T> {}

pub struct Locked<'a, T>(&'a SpinLock<T>);

pub type SharedMap<K, V> = SpinLock<FxHashMap<K, V>>;

impl<T> SpinLock<T> {
    pub const fn new(value: T) -> Self {
        Self {
            is_locked: AtomicBool::new(false),
            value: UnsafeCell::new(value),
        }
    }

    #[inline(always)]
    pub fn lock(&self) -> Locked<'_, T> {
        if self.is_locked.swap(true, Acquire) {
            self.wait();
        }
        Locked(self)
    }

    /// For a signal handler, whose own thread may hold it.
    pub fn lock_soon(&self) -> Option<Locked<'_, T>> {
        let mut backoff = Backoff::at_most(Duration::from_millis(10));
        while self.is_locked.swap(true, Acquire) {
            backoff.wait().then_some(())?;
        }
        Some(Locked(self))
    }

    #[cold]
    fn wait(&self) {
        let mut backoff = Backoff::default();
        while self.is_locked.swap(true, Acquire) {
            backoff.wait();
        }
    }
}

impl<K: Hash + Eq, V> SharedMap<K, V> {
    pub const fn empty() -> Self {
        Self::new(FxHashMap::with_hasher(FxBuildHasher))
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

impl<T> Deref for Locked<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this holds the lock.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for Locked<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this holds the lock.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for Locked<'_, T> {
    fn drop(&mut self) {
        self.0.is_locked.store(false, Release);
    }
}
