//! What is written when the run ends.

use super::{profile, trace};
use crate::measure::{clock, threads};
use crate::sys::{descriptors, guard};

/// Writes every thread, with running timers counted up to now. A later call writes them again.
pub fn write_final() {
    let recorders = threads::all();
    if recorders.iter().all(|recorder| recorder.is_inherited()) {
        return;
    }
    let end = clock::now();
    descriptors::together(|| {
        guard::call(|| profile::write_all(&recorders));
        trace::complete(end);
    });
}
