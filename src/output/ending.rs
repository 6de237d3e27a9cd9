//! What is written when the run ends.

use super::{profile, trace};
use crate::measure::{clock, threads};
use crate::sys::{ballast, guard};

/// Writes every thread, with running timers counted up to now. A later call writes them again.
pub fn write_final() {
    ballast::release();
    let recorders = threads::all();
    if recorders.iter().all(|recorder| recorder.is_inherited()) {
        return;
    }
    let end = clock::now();
    guard::probe(|| profile::write_all(&recorders));
    trace::complete(end);
}
