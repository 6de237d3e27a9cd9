//! Once warm, an MPI call neither allocates nor takes a lock of the runtime's.

use crate::harness::{Link, Mpi, have};

const COSTLY: [&str; 4] = ["GlobalAlloc", "sys::lock", "guard::call", "sigmask"];

/// The costly functions that ran within one function of the program.
fn costly_calls_in(function: &str) -> Vec<String> {
    let toggle = format!("--toggle-collect={function}");
    let callgrind = [
        "valgrind",
        "-q",
        "--tool=callgrind",
        "--callgrind-out-file=calls",
        &toggle,
    ];
    let launch = Mpi::Mpich.program("mpi/steady_state.c").case("steps");
    let launch = launch.env("TAU_COMM_MATRIX", "1").any_stderr();
    let run = Mpi::Mpich
        .start_under(launch, 1, &callgrind)
        .run(Link::Shared);
    let calls = run.text("calls");
    assert!(calls.contains("MPI_Waitany") && calls.contains("complete_tracked"));
    let is_costly = |line: &&str| COSTLY.iter().any(|name| line.contains(name));
    calls.lines().filter(is_costly).map(Into::into).collect()
}

#[test]
fn only_the_first_steps_allocate_or_lock() {
    if Mpi::Mpich.is_installed() && have("valgrind") {
        assert!(!costly_calls_in("first_steps").is_empty());
        assert_eq!(costly_calls_in("later_steps"), [""; 0]);
    }
}
