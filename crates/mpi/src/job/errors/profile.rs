//! The failing rank's profile.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use tau::facade::profiles;

use crate::call::current::Slot;
use crate::library;

static IS_ABORTING: AtomicBool = AtomicBool::new(false);

/// `MPI_Abort` takes the same path.
pub fn note_abort() {
    IS_ABORTING.store(true, Relaxed);
}

pub fn write(error: &str) {
    if IS_ABORTING.load(Relaxed) {
        return;
    }
    let call = Slot::own().running(None);
    let site = call.and_then(|it| {
        // SAFETY: the call is running.
        Some((it.function.name(), unsafe {
            it.function.site(it.arguments.caller())
        }?))
    });
    let is_in_mpi = |address| {
        library::library().is_some_and(|mpi| mpi.holds(address))
            || call.is_some_and(|it| {
                tau::facade::unwind::function_at(address) == Some(it.function.entry_point())
            })
    };
    profiles::write_before_error(error, site, &is_in_mpi);
}
