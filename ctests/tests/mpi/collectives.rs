//! The sizes of collective operations.

use tau_format::Profile;

use super::rank;
use crate::harness::{Launch, Mpi, ProfileExt, Run};

/// The end of an event's name, and its value on each of the three ranks; zero for no event.
type Row = (&'static str, [u32; 3]);

/// Those whose nonblocking form only puts an `i` in front.
const COMMON: [Row; 17] = [
    ("broadcast", [20; 3]),
    ("reduce", [24; 3]),
    ("all-reduce", [28; 3]),
    ("scan", [32; 3]),
    ("reduce-scatter", [4, 8, 12]),
    ("reduce-scatter-block", [16; 3]),
    ("gather", [0, 8, 0]),
    ("gatherv", [0, 24, 0]),
    ("scatter", [12; 3]),
    ("scatterv", [0, 12, 0]),
    ("all-gather", [40; 3]),
    ("all-to-all", [88; 3]),
    ("neighbor-all-gather", [0, 8, 8]),
    ("neighbor-all-gatherv", [0, 4, 4]),
    ("neighbor-all-to-all", [12; 3]),
    ("neighbor-all-to-allv", [12, 4, 8]),
    ("neighbor-all-to-allw", [6, 2, 4]),
];
const ALLGATHERV: [u32; 3] = [6; 3];
const ALLTOALLV: [u32; 3] = [24 + 12, 24 + 24, 24 + 36];

fn case(mpi: Mpi, name: &str) -> Launch {
    mpi.case("mpi/collectives.c", name, 3)
}

fn has_sizes(run: &Run, prefix: &str, rows: &[Row]) {
    for node in 0..3 {
        let mut events = std::collections::BTreeMap::<String, Vec<f64>>::new();
        for (name, sizes) in rows.iter().filter(|row| row.1[node] > 0) {
            let name = format!("Message size for {prefix}{name}");
            events.entry(name).or_default().push(sizes[node].into());
        }
        let events = events.iter().map(|(name, sizes)| (&**name, &**sizes));
        rank(run, node as u32).has_events(&events.collect::<Vec<_>>());
    }
}

fn syncs(profile: &Profile) -> Option<u64> {
    let mut timers = profile.timers.iter();
    Some(
        timers
            .find(|row| row.name == "MPI Collective Sync  ")?
            .calls,
    )
}

#[test]
fn blocking_operations_sync_only_on_request() {
    let more = [("all-gather", ALLGATHERV), ("all-to-all", ALLTOALLV)];
    for mpi in Mpi::each() {
        for (setting, expected) in [("0", None), ("1", Some(16))] {
            let launch = case(mpi, "every_operation").env("TAU_COLLECTIVE_SYNC", setting);
            launch.check(|run| {
                has_sizes(run, "", &[&COMMON[..], &more].concat());
                assert_eq!(syncs(run.main()), expected);
                let children = run.main().timer("MPI_Bcast()").child_calls;
                assert_eq!(children, u64::from(expected.is_some()));
            });
        }
    }
}

/// Those that have an event of their own only where they do not block.
const LATER: [Row; 4] = [
    ("exscan", [36; 3]),
    ("all-gatherv", ALLGATHERV),
    ("all-to-allv", ALLTOALLV),
    ("all-to-allw", [17 + 3, 17 + 12, 17 + 36]),
];

#[test]
fn nonblocking_and_persistent_operations() {
    for mpi in Mpi::each() {
        let launch = case(mpi, "every_operation").args(&["nonblocking"]);
        launch.check(|run| {
            has_sizes(run, "i", &[&COMMON[..], &LATER].concat());
            assert_eq!(run.main().timer("MPI_Ibcast()").name, "MPI_Ibcast()");
        });
        case(mpi, "every_operation")
            .args(&["persistent"])
            .check(|run| {
                has_sizes(run, "persistent ", &[&COMMON[..], &LATER].concat());
                assert_eq!(run.main().timer("MPI_Bcast_init()").calls, 1);
            });
    }
}

#[test]
fn large_counts_give_the_same_rows() {
    let blocking = [("all-gather", ALLGATHERV), ("all-to-all", ALLTOALLV)];
    for mpi in Mpi::each().filter(|mpi| mpi.defines("MPI_VERSION") >= Some(4)) {
        let program = mpi.program("mpi/collectives.c").flags(&["-DLARGE"]);
        for (form, prefix, more, timer) in [
            (&[][..], "", &blocking[..], "MPI_Bcast()"),
            (&["nonblocking"], "i", &LATER, "MPI_Ibcast()"),
            (&["persistent"], "persistent ", &LATER, "MPI_Bcast_init()"),
        ] {
            mpi.start(program.clone().case("every_operation").args(form), 3)
                .check(|run| {
                    has_sizes(run, prefix, &[&COMMON[..], more].concat());
                    assert_eq!(run.main().timer(timer).calls, 1);
                });
        }
    }
}

#[test]
fn nothing_goes_to_a_neighbour_that_is_not_there() {
    let rows = [
        ("neighbor-all-gatherv", [20, 40, 20]),
        ("neighbor-all-to-allv", [12, 24, 12]),
    ];
    for mpi in Mpi::each() {
        case(mpi, "on_a_grid").check(|run| has_sizes(run, "", &rows));
    }
}

#[test]
fn an_inter_communicator_counts_the_remote_group() {
    let rows = [
        ("broadcast", [20, 0, 20]),
        ("reduce", [24, 0, 24]),
        ("gatherv", [4, 0, 0]),
        ("scatter", [12, 0, 12]),
        ("all-gather", [4, 4, 12]),
    ];
    for mpi in Mpi::each() {
        case(mpi, "across_groups").check(|run| has_sizes(run, "", &rows));
    }
}
