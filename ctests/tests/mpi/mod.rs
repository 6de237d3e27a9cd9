//! `libtau_mpi`, under each MPI.

mod binary_interface;
mod call_sites;
mod collectives;
mod errors;
mod files;
mod hosts;
mod job;
mod messages;
mod newer_calls;
mod other_libraries;
mod steady_state;
mod ways_in;

use tau_format::Profile;

use crate::harness::Run;

fn rank(run: &Run, rank: u32) -> &Profile {
    run.profile(&format!("profile.{rank}.0.0"))
}

/// The number of the line that ends in a comment with this text.
fn line_of(source: &str, comment: &str) -> usize {
    let is_it = |line: &str| {
        line.trim_end_matches(" */")
            .ends_with(&format!(" @{comment}"))
    };
    1 + source.lines().position(is_it).unwrap()
}
