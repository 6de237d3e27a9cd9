//! A place in the program that calls a timed function.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::measure::table;
use crate::sys::cell::Ref;

/// It is of one timer. Its row is named after that, and then its frames.
pub struct CallSite {
    pub hash: u32,
    frames: Ref<String>,
}

impl CallSite {
    pub fn new(frames: String) -> &'static Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        Box::leak(Box::new(Self {
            hash: table::hash_of_serial(COUNT.fetch_add(1, Relaxed)),
            frames: Ref::new(Box::leak(Box::new(frames))),
        }))
    }

    pub fn frames(&self) -> &'static str {
        self.frames.get()
    }

    pub fn rename(&self, frames: String) {
        self.frames.set(Box::leak(Box::new(frames)));
    }
}
