//! Fatal errors. MPI ends the job so abruptly that no profile could be written afterwards.
//!
//! An error handler of ours would be inherited, counted and returned from in other ways than MPI's
//! own, and so change what the program sees. Instead we listen, in each family's way, on the path that
//! only a dying process takes. With an MPI that takes another, only the profile is lost.

mod mpich;
mod open_mpi;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use tau::facade::profiles;

use crate::call::current::Slot;
use crate::library::{self, Mpi};

static IS_ABORTING: AtomicBool = AtomicBool::new(false);

/// Whenever the world or a session has started.
pub fn watch(mpi: &Mpi) {
    match mpi.is_open_mpi {
        true => open_mpi::watch(),
        false => mpich::watch(),
    }
}

/// `MPI_Abort` takes the same path.
pub fn note_abort() {
    IS_ABORTING.store(true, Relaxed);
}

fn write_profile(error: &str) {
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
