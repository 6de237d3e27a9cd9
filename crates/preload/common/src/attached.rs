//! The table of the runtime that this process uses, once that has made itself known.

use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

pub struct Attached<T>(AtomicPtr<T>);

impl<T> Attached<T> {
    pub const fn none() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    /// Of several copies of the runtime, the first to offer a table of this version is served.
    ///
    /// # Safety
    /// The table starts with its version, is as long as that says, and is never changed or unloaded.
    pub unsafe fn offer(&self, table: *const T, version: u32) -> bool {
        // SAFETY: the caller vouches for it.
        (unsafe { table.cast::<u32>().read() }) == version
            && (self
                .0
                .compare_exchange(ptr::null_mut(), table.cast_mut(), Release, Relaxed))
            .is_ok()
    }

    #[inline]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: it is null, or a whole table that stays.
        unsafe { self.0.load(Acquire).as_ref() }
    }
}
