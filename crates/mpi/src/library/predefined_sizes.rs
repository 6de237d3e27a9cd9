//! Remembers the sizes of predefined datatypes, which never change and whose handles are never
//! given to another type.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::Handle;

const SLOTS: usize = 32;

/// Each slot has a handle above a byte for its size. That is zero for a derived type.
#[derive(Default)]
pub struct Sizes([AtomicU64; SLOTS]);

impl Sizes {
    #[inline(always)]
    fn slot(&self, datatype: Handle) -> &AtomicU64 {
        let hash = (datatype.0 as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        &self.0[(hash >> (u64::BITS - SLOTS.ilog2())) as usize]
    }

    #[inline(always)]
    fn entry(&self, datatype: Handle) -> Option<u8> {
        let entry = self.slot(datatype).load(Relaxed);
        (entry >> 8 == datatype.0 as u64).then_some(entry as u8)
    }

    #[inline(always)]
    pub fn get(&self, datatype: Handle) -> Option<i64> {
        self.entry(datatype).filter(|&size| size > 0).map(i64::from)
    }

    pub fn is_new(&self, datatype: Handle) -> bool {
        self.entry(datatype).is_none()
    }

    /// A derived type has no size to keep.
    pub fn put(&self, datatype: Handle, size: Option<i64>) {
        let size = size.and_then(|size| u8::try_from(size).ok()).unwrap_or(0);
        let entry = (datatype.0 as u64) << 8 | u64::from(size);
        self.slot(datatype).store(entry, Relaxed);
    }
}
