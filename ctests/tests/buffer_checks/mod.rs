//! Buggy MPI programs and their correct twins, under the real checkers and both MPIs.

use std::collections::BTreeMap;

use crate::harness::{Launch, Link, Mpi, Program, Run, have, suite_file};

fn twins(mpi: Mpi) -> Program {
    let scenarios = ["point_to_point", "pending", "datatypes", "collectives"];
    let paths = scenarios.map(|name| suite_file(&format!("buffer_checks/{name}.c")));
    mpi.program("buffer_checks/twins.c")
        .flags(&paths.each_ref().map(|path| path.to_str().unwrap()))
}

fn under_memcheck(mpi: Mpi, launch: Launch, ranks: u32) -> Launch {
    let valgrind = [
        "valgrind",
        "-q",
        "--read-inline-info=no",
        "--fair-sched=yes",
    ];
    mpi.start_under(launch, ranks, &valgrind).any_stderr()
}

/// The errors of both ranks together, for each scenario's `correct` or `buggy` twin.
fn errors<'a>(run: &'a Run, twin: &str) -> BTreeMap<&'a str, u32> {
    let mut errors = BTreeMap::new();
    for line in run.stdout.lines() {
        if let [kind, name, count] = line.split(' ').collect::<Vec<_>>()[..]
            && kind == twin
        {
            *errors.entry(name).or_default() += count.parse::<u32>().unwrap();
        }
    }
    errors
}

fn reports(run: &Run) -> Vec<&str> {
    run.stderr
        .lines()
        .filter(|line| line.contains("TAU: "))
        .collect()
}

/// Exactly one line of standard error has all these fragments.
#[track_caller]
fn assert_said(run: &Run, fragments: &[&str]) {
    let matches = |line: &&str| fragments.iter().all(|fragment| line.contains(fragment));
    assert_eq!(
        run.stderr.lines().filter(matches).count(),
        1,
        "{fragments:?}"
    );
}

fn assert_twins_are_clean(run: &Run) {
    let correct = errors(run, "correct");
    assert!(correct.len() > 100, "{correct:?}");
    assert_eq!(correct.into_iter().find(|&(_, count)| count > 0), None);
    assert!(!run.stderr.contains("(in correct"));
}

const CHANGED_SEND: [&str; 5] = [
    "buffer_checks/pending.c:",
    "byte at offset 5000 of the send buffer",
    "was changed while MPI_Isend was pending",
    "fragment 2501 of 3000 (offset 5000, 1 bytes)",
    "MPI_Wait on rank 0 (in buggy => write_scattered_pending_send)",
];

fn memcheck_finds_every_bug_and_nothing_else(mpi: Mpi) {
    if !have("valgrind") || !mpi.is_installed() {
        return;
    }
    let run = under_memcheck(mpi, twins(mpi).launch(), 2).run(Link::Shared);
    assert_twins_are_clean(&run);
    let buggy = errors(&run, "buggy");
    assert!(buggy.len() > 100, "{buggy:?}");
    for (name, count) in buggy {
        let bugs = if name.starts_with("touched") { 2 } else { 1 };
        // MPI may trip over the same bad bytes again.
        let may_recur = ["uninitialised", "in_place", "short_gather"]
            .iter()
            .any(|start| name.starts_with(start));
        assert!(
            count == bugs || (may_recur && count > bugs),
            "{name}: {count}"
        );
    }
    assert_said(&run, &CHANGED_SEND);
    assert_said(
        &run,
        &[
            "offset 10 of the send",
            "uninitialised",
            "fragment 2 of 2 (offset 9, 2 bytes)",
            "MPI_Send on rank 0 (in buggy => subarray)",
        ],
    );
    assert_said(
        &run,
        &[
            "offset 40 of the receive",
            "not addressable",
            "MPI_Recv on rank 1 (in buggy => short_receive_buffer)",
        ],
    );
    assert_said(
        &run,
        &[
            "offset 4 of the send buffer's block 1",
            "MPI_Alltoallv on rank 0 (in buggy => uninitialised_Alltoallv)",
        ],
    );
    assert_said(
        &run,
        &[
            "9 bytes inside a pending receive buffer",
            "MPI_Irecv on rank 1 (in buggy => read_pending_receive)",
            "fragment 1 of 1",
        ],
    );
    for name in errors(&run, "buggy")
        .keys()
        .filter(|name| name.starts_with("uninit") || name.starts_with("in_place"))
    {
        assert_said(
            &run,
            &["is uninitialised", &format!("rank 0 (in buggy => {name})")],
        );
    }
}

#[test]
fn memcheck_finds_every_bug_and_nothing_else_with_open_mpi() {
    memcheck_finds_every_bug_and_nothing_else(Mpi::OpenMpi);
}

#[test]
fn memcheck_finds_every_bug_and_nothing_else_with_mpich() {
    memcheck_finds_every_bug_and_nothing_else(Mpi::Mpich);
}

#[test]
fn threads_may_deliver_each_others_messages() {
    for mpi in Mpi::each().filter(|_| have("valgrind")) {
        let program = mpi.program("buffer_checks/threads.c");
        let launch = program.flags(&["-Wl,--no-as-needed"]).launch();
        let run = under_memcheck(mpi, launch, 1).run(Link::Shared);
        assert_eq!(run.stdout, "0 2\n");
        assert_said(
            &run,
            &[
                "threads.c:40: ",
                "was changed",
                "MPI_Wait on rank 0 (no timer running)",
            ],
        );
    }
}

#[test]
fn a_report_names_the_fortran_line() {
    for mpi in Mpi::each().filter(|mpi| have("valgrind") && have(&mpi.tool("mpifort"))) {
        let program = mpi
            .program("buffer_checks/bindings.f90")
            .compiler(&mpi.tool("mpifort"));
        let launch = program.flags(&["-Wl,--no-as-needed"]).launch();
        let run = under_memcheck(mpi, launch, 1).run(Link::Shared);
        assert_eq!(reports(&run).len(), 1);
        assert_said(
            &run,
            &[
                "bindings.f90:10: the byte at offset 28",
                "MPI_Allgather on rank 0",
            ],
        );
    }
}

fn sanitized(mpi: Mpi, bugs: &[&str]) -> Launch {
    let launch = twins(mpi)
        .flags(&["-fsanitize=address"])
        .launch()
        .args(bugs);
    mpi.start(launch, 2)
        .env("ASAN_OPTIONS", "detect_leaks=0")
        .any_stderr()
}

#[test]
fn the_sanitizer_finds_short_buffers_and_changed_sends() {
    for mpi in Mpi::each() {
        let bugs = [
            "short_receive_buffer",
            "free_pending_send",
            "write_scattered_pending_send",
        ];
        let run = sanitized(mpi, &bugs).run(Link::Shared);
        assert_twins_are_clean(&run);
        assert_eq!(reports(&run).len(), bugs.len());
        assert_said(
            &run,
            &["offset 40 of the receive buffer", "not addressable"],
        );
        assert_said(
            &run,
            &["was freed or received into while MPI_Isend was pending"],
        );
        assert_said(&run, &CHANGED_SEND);
    }
}

#[test]
fn the_setting_turns_checks_off_or_makes_them_fatal() {
    if !Mpi::OpenMpi.is_installed() {
        return;
    }
    let with = |value| {
        sanitized(Mpi::OpenMpi, &["write_pending_send"])
            .env("TWINS_ONLY", "1")
            .env("TAU_MPI_CHECK", value)
    };
    let run = with("0").run(Link::Shared);
    assert_eq!((reports(&run).len(), errors(&run, "buggy").len()), (0, 1));
    let run = with("Strict")
        .exits_with(128 + libc::SIGABRT)
        .run(Link::Shared);
    assert_said(&run, &["was changed while MPI_Isend was pending"]);
    assert_said(&run, &["aborting, because TAU_MPI_CHECK=strict"]);
}
