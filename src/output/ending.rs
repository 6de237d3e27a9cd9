//! What is written when the run ends.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{profile, trace};
use crate::measure::{clock, threads};
use crate::sys::{descriptors, guard};

static HAS_WRITTEN: AtomicBool = AtomicBool::new(false);

pub fn has_written_final() -> bool {
    HAS_WRITTEN.load(Relaxed)
}

/// Writes every thread, with running timers counted up to now. A later call writes them again.
pub fn write_final() {
    let recorders = threads::all();
    if recorders.iter().all(|recorder| recorder.is_inherited()) {
        return;
    }
    HAS_WRITTEN.store(true, Relaxed);
    let end = clock::now();
    descriptors::together(|| {
        guard::call(|| profile::write_all(&recorders));
        trace::complete(end);
    });
}
