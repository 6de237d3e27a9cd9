//! A map that all threads use.
//!
//! MPI must never be called with one locked, not even by dropping a value: another thread may hold
//! MPI's own lock while it runs a callback that calls us.

use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};

pub struct SharedMap<K, V>(Mutex<FxHashMap<K, V>>);

impl<K: Hash + Eq, V> SharedMap<K, V> {
    pub const fn new() -> Self {
        Self(Mutex::new(FxHashMap::with_hasher(FxBuildHasher)))
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, FxHashMap<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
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
