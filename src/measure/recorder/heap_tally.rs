//! The sizes of the blocks that a thread has allocated and freed under one stack of timers.
//!
//! An event's series would cost several times as much as `malloc` itself.

use super::paths::Path;
use crate::measure::values::Moments;
use crate::sys::cell::{Link, Listed};

pub struct HeapTally {
    pub allocated: Moments,
    pub freed: Moments,
    pub context: &'static Path,
    pub previous: Link<HeapTally>,
}

impl Listed for HeapTally {
    fn previous(&self) -> &Link<Self> {
        &self.previous
    }
}
