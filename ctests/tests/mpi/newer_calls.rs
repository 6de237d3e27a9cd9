//! One-sided calls, what MPI 4 has added, and what a trace keeps of collective operations.

use std::sync::Arc;

use tau_format::Profile;
use tau_format::trace::definitions::Definitions;
use tau_format::trace::{self, Collective, Reader, What};

use super::rank;
use crate::harness::{Launch, Mpi, ProfileExt, Run};

fn case(mpi: Mpi, name: &str) -> Launch {
    mpi.case("mpi/newer_calls.c", name, 2)
        .env("TAU_COMM_MATRIX", "1")
}

fn with_mpi_4() -> impl Iterator<Item = Mpi> {
    Mpi::each().filter(|mpi| {
        mpi.defines("MPI_VERSION") >= Some(4) || mpi.defines("OMPI_MAJOR_VERSION") >= Some(5)
    })
}

/// The count and the sum of the event `Message size ...`.
fn total(profile: &Profile, name: &str) -> (u64, u64) {
    let row = profile.event(&format!("Message size {name}"));
    (row.count, (row.mean * row.count as f64).round() as u64)
}

#[test]
fn one_sided_calls_have_bytes_and_cells_by_world_rank() {
    const SENT: [f64; 6] = [4.0, 8.0, 16.0, 2.0, 8.0, 24.0];
    const FETCHED: [f64; 6] = [12.0, 16.0, 20.0, 2.0, 4.0, 28.0];
    for mpi in Mpi::each() {
        case(mpi, "one_sided").check(|run| {
            rank(run, 1).has_events(&[
                ("Message size sent to all nodes", &SENT),
                ("Message size sent to node 0", &SENT),
                ("Message size received from all nodes", &FETCHED),
                ("Message size fetched from node 0", &FETCHED),
            ]);
        });
    }
}

#[test]
fn threads_that_share_handles_count_each_receive_once() {
    for mpi in Mpi::each() {
        let launch = mpi.case("mpi/newer_calls.c", "concurrent", 1);
        launch.env("TAU_TRACK_MESSAGE", "1").check(|run| {
            let received = run
                .profiles
                .values()
                .map(|it| total(it, "received from all nodes"));
            assert_eq!(Vec::from_iter(received), [(5000, 20_000); 2]);
        });
    }
}

#[test]
fn nonblocking_exchanges_and_partitions() {
    for mpi in with_mpi_4() {
        case(mpi, "exchanges").check(|run| {
            for name in ["sent to node 1", "received from all nodes"] {
                assert_eq!(total(run.main(), name), (4, 12 + 20 + 2 * 160), "{name}");
            }
            assert_eq!(run.main().timer("MPI_Pready_range()").calls, 2);
        });
    }
}

#[test]
fn a_session_needs_no_world() {
    for mpi in with_mpi_4() {
        case(mpi, "only_a_session").check(|run| {
            for node in 0..2 {
                assert_eq!(
                    total(rank(run, node), &format!("sent to node {}", 1 - node)),
                    (1, 40)
                );
                assert_eq!(rank(run, node).timer("MPI_Session_finalize()").calls, 1);
            }
        });
    }
}

#[test]
fn a_large_count_is_whole_and_has_the_usual_timer() {
    for mpi in Mpi::each().filter(|mpi| mpi.defines("MPI_VERSION") >= Some(4)) {
        case(mpi, "large_counts").check(|run| {
            assert_eq!(total(run.main(), "for broadcast"), (1, (1 << 33) + 6));
            assert_eq!(total(run.main(), "received in wait"), (1, 28));
            assert_eq!(run.main().timer("MPI_Isend()").calls, 1);
        });
    }
}

fn collectives(run: &Run, node: u32) -> Vec<Collective> {
    let source = trace::discover(&run.path(&format!("tautrace.{node}.0.0.trc")))
        .unwrap()
        .remove(0);
    let mut reader = Reader::new(
        &source,
        Arc::new(Definitions::read(&source.definitions).unwrap()),
    );
    let steps = std::iter::from_fn(|| reader.next_step().unwrap());
    Vec::from_iter(steps.filter_map(|step| match step.what {
        What::Collective(collective) => Some(collective),
        _ => None,
    }))
}

#[test]
fn a_trace_has_the_communicator_and_the_root_of_each_collective() {
    for mpi in Mpi::each() {
        case(mpi, "collectives").env("TAU_TRACE", "1").check(|run| {
            let [first, second] = [0, 1].map(|node| collectives(run, node));
            let facts = |all: &[Collective]| {
                Vec::from_iter(all.iter().map(|it| (it.leader, it.ranks, it.root)))
            };
            assert_eq!(facts(&first), [(0, 2, None), (0, 1, None), (1, 2, Some(1))]);
            assert_eq!(facts(&second)[1], (1, 1, None));
            assert_eq!([first[0], first[2]], [second[0], second[2]]);
            assert!(
                first[0].communicator == 0
                    && ![0, first[1].communicator].contains(&first[2].communicator)
            );
        });
    }
}
