//! Linking, preloading, and the languages that MPI is called from.

use super::rank;
use crate::harness::{Link, Mpi, ProfileExt, ROOT, Run};

const RING: [(&str, u64, u64); 5] = [
    (ROOT, 1, 4),
    ("MPI_Init()", 1, 0),
    ("MPI_Sendrecv()", 1, 0),
    ("MPI_Allreduce()", 1, 0),
    ("MPI_Finalize()", 1, 0),
];

fn is_ring(run: &Run) {
    assert_eq!(run.files, ["profile.0.0.0", "profile.1.0.0"]);
    for profile in run.profiles.values() {
        profile.has_timers(&RING);
        profile.has_events(&[("Message size for all-reduce", &[4.0])]);
    }
}

#[test]
fn linked_or_preloaded() {
    for mpi in Mpi::each() {
        let program = mpi.program("mpi/ring.c");
        let linked = program.clone().links(&[Link::Static, Link::Shared]);
        mpi.start(linked.launch(), 2).check(is_ring);
        let bare = program.links(&[Link::Without]);
        mpi.start_preloaded(bare.launch(), 2).check(|run| {
            is_ring(run);
            let send = rank(run, 1).timer("MPI_Sendrecv()");
            assert_eq!((&*send.name, &*send.groups), ("MPI_Sendrecv()  ", "MPI"));
            assert_ne!(rank(run, 1).attribute("MPI Processor Name"), "");
        });
    }
}
