//! `libtau_mpi`, under each MPI.

mod binary_interface;
mod collectives;
mod files;
mod job;
mod messages;
mod steady_state;
mod ways_in;

use tau_format::Profile;

use crate::harness::Run;

fn rank(run: &Run, rank: u32) -> &Profile {
    run.profile(&format!("profile.{rank}.0.0"))
}
