//! Fatal errors. MPI ends the job so abruptly that no profile could be written afterwards.
//!
//! An error handler of ours would be inherited, counted and returned from in other ways than MPI's
//! own, and so change what the program sees. Instead we listen, in each family's way, on the path that
//! only a dying process takes. With an MPI that takes another, only the profile is lost.

mod mpich;
mod open_mpi;
mod profile;

pub use profile::note_abort;

use crate::library::Mpi;

/// Whenever the world or a session has started.
pub fn watch(mpi: &Mpi) {
    match mpi.is_open_mpi {
        true => open_mpi::watch(),
        false => mpich::watch(),
    }
}
