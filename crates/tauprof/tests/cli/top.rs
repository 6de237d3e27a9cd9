//! `tauprof top`, on the statuses of jobs that would be slow or large to run.

use std::fs;
use std::time::Duration;

use tau_format::names::mpi;
use tau_format::runs::layout;
use tau_format::status::{Call, Communicator, Status, Thread, Wait};
use tempfile::TempDir;

use crate::run::{assert_has, command, outcome, tauprof};

const RUN: &str = "000000000abc";

fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

fn world(rank: u32, size: u32) -> Option<Communicator> {
    Some(Communicator {
        rank,
        size,
        ..Communicator::default()
    })
}

/// A rank that computes in `relax`, a minute into the job.
fn rank(rank: u32, size: u32) -> Status {
    Status {
        rank: Some(rank),
        clock: seconds(60),
        interval: seconds(10),
        window: seconds(10),
        communicators: world(rank, size).into_iter().collect(),
        frames: vec!["[SAMPLE] relax [{/src/a.c} {40}]".into()],
        threads: vec![Thread {
            cpu: seconds(10),
            stack: vec![0],
            ..Thread::default()
        }],
        ..Status::default()
    }
}

enum With {
    From(u32),
    FromAny,
    To(u32),
    All,
}
use With::*;

/// The rank has been in the call for 50 s.
fn waiting(mut status: Status, name: &str, partners: &[With]) -> Status {
    let (within, tag) = (status.communicators.last().copied(), 7);
    let receive = |from| Wait::Receive {
        from,
        tag: Some(tag),
        within,
    };
    let wait = |with: &With| match *with {
        From(from) => receive(Some(from)),
        FromAny => receive(None),
        To(to) => Wait::Send { to, tag, within },
        All => Wait::Collective {
            name: name.into(),
            within,
        },
    };
    let (function, file, line) = ("main", "/src/a.c", 13);
    let frame = mpi::Frame {
        function,
        file,
        line,
    };
    status.threads[0].call = Some(Call {
        name: name.into(),
        site: mpi::site(name, &frame.spelt()),
        lasted: seconds(50),
        bytes: 8,
        is_polling: name == "MPI_Test",
        waits: partners.iter().map(wait).collect(),
    });
    status
}

fn folder_of(statuses: &[Status]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let book = layout::book(folder.path(), RUN.parse().unwrap());
    fs::create_dir_all(book.join(layout::STATUSES)).unwrap();
    fs::write(book.join(layout::RECORD), "command=./solver\n").unwrap();
    fs::write(book.join("process.0.0"), "process=00000000beef:1:1\n").unwrap();
    for (number, status) in statuses.iter().enumerate() {
        let path = book.join(layout::STATUSES).join(number.to_string());
        fs::write(path, status.to_string()).unwrap();
    }
    folder
}

/// Each rank's call, with its partners. An empty name is for one that computes.
type Calls<'a> = &'a [(&'a str, &'a [With])];

fn job(calls: Calls) -> Vec<Status> {
    let status = |(number, &(name, partners)): (u32, &(&str, &[With]))| match name {
        "" => rank(number, calls.len() as u32),
        _ => waiting(rank(number, calls.len() as u32), name, partners),
    };
    (0..).zip(calls).map(status).collect()
}

fn top(statuses: &[Status]) -> String {
    tauprof(&folder_of(statuses), "top")
}

#[track_caller]
fn assert_no_hang(screen: &str) {
    let is_alarming = screen.contains("eadlock") || screen.contains("has made progress");
    assert!(!is_alarming, "{screen}");
}

const RECV: &str = "MPI_Recv";

#[test]
fn a_cycle_is_named_from_its_members_whoever_else_waits_or_works() {
    let screen = top(&job(&[
        (RECV, &[From(2)]),
        ("", &[]),
        ("MPI_Ssend", &[To(3)]),
        (RECV, &[From(4)]),
        (RECV, &[From(3)]),
    ]));
    assert_has(
        &screen,
        "Deadlock: rank 3 waits in MPI_Recv at a.c:13 for rank 4, which waits in MPI_Recv at a.c:13 for rank 3.",
    );
    assert!(!screen.contains("No rank"));
    assert_has(&screen, "still running on another host");
}

#[test]
fn the_odd_rank_of_a_large_job_comes_first() {
    let mut statuses =
        Vec::from_iter((0..1000).map(|it| waiting(rank(it, 1000), "MPI_Allreduce", &[All])));
    statuses[617] = rank(617, 1000);
    let screen = top(&statuses);
    assert_has(
        &screen,
        "Rank 617 has not reached MPI_Allreduce at a.c:13, where ranks 0-616, 618-999 have waited \
         for up to 50 s. Rank 617 is running in relax at a.c:40.",
    );
    assert_has(
        &screen,
        "stand rank 617 relax a.c:40 running ranks 0-616, 618-999 MPI_Allreduce",
    );
    assert_no_hang(&screen);

    statuses[617] = waiting(rank(617, 1000), RECV, &[FromAny]);
    let screen = top(&statuses);
    assert_has(
        &screen,
        "No rank has made progress for 50 s. Deadlock: rank 0 waits in MPI_Allreduce",
    );
    assert_has(&screen, "Rank 617 has not reached MPI_Allreduce");
}

#[test]
fn a_long_ring_is_one_group_and_one_short_sentence() {
    let ring = (0..100).map(|it| waiting(rank(it, 100), "MPI_Send", &[To((it + 1) % 100)]));
    let screen = top(&Vec::from_iter(ring));
    assert_has(
        &screen,
        "for rank 4, and so on around a cycle of 100 ranks.",
    );
    assert_has(
        &screen,
        "ranks 0-99 MPI_Send a.c:13 rank 0 to rank 1, the others otherwise, for 50 s",
    );
}

#[test]
fn waits_that_can_end_are_no_hang() {
    let cases: [(Calls, &str); 9] = [
        (
            &[(RECV, &[From(1)]), ("MPI_Send", &[To(0)])],
            "may be a large transfer",
        ),
        (
            &[("MPI_Alltoall", &[All]), ("MPI_Alltoall", &[All])],
            "may be a large transfer",
        ),
        (
            &[(RECV, &[From(1)]), (RECV, &[From(2)]), ("", &[])],
            "for rank 2, which is running in relax",
        ),
        (
            &[(RECV, &[From(1)]), ("MPI_Test", &[])],
            "Those that poll may be computing",
        ),
        (
            &[(RECV, &[FromAny]), (RECV, &[From(0)]), ("", &[])],
            "from any rank",
        ),
        (
            &[
                ("MPI_Waitall", &[From(1), From(2)]),
                (RECV, &[From(0)]),
                ("", &[]),
            ],
            "from ranks 1-2",
        ),
        (
            &[("MPI_Bcast", &[All]), (RECV, &[From(0)]), ("", &[])],
            "Ranks 1-2 are not in MPI_Bcast",
        ),
        // Rank 0 had nothing to exchange, and has left.
        (
            &[(RECV, &[From(1)]), ("MPI_Alltoallv", &[All]), ("", &[])],
            "Ranks 0, 2 are not in MPI_Alltoallv at a.c:13, where rank 1 has waited for up to 50 s. \
             Rank 2 is running",
        ),
        (
            &[("MPI_Init", &[]), ("MPI_Init", &[])],
            "No rank has finished an MPI call for 50 s. Where",
        ),
    ];
    for (calls, expected) in cases {
        let screen = top(&job(calls));
        assert_has(&screen, expected);
        assert_no_hang(&screen);
    }
}

#[test]
fn a_cycle_must_have_been_there_at_one_moment_and_with_no_thread_at_work() {
    let changed = |change: fn(&mut Status)| {
        let mut statuses = job(&[(RECV, &[From(1)]), (RECV, &[From(0)])]);
        change(&mut statuses[1]);
        top(&statuses)
    };
    assert_has(
        &changed(|it| it.clock = seconds(70)),
        "No rank has made progress for 40 s. Deadlock",
    );
    // Its call began after rank 0's status was taken.
    assert_no_hang(&changed(|it| {
        it.clock = seconds(70);
        it.threads[0].call.as_mut().unwrap().lasted = seconds(9);
    }));
    let large = changed(|it| it.threads[0].call.as_mut().unwrap().bytes = 1 << 30);
    assert_has(
        &large,
        "unless a large message is still on its way: rank 0 waits",
    );
    assert_no_hang(&large);
    let stopped = changed(|it| it.clock = seconds(20));
    assert_has(
        &stopped,
        "for rank 1, which has been silent for 40 s, after MPI_Recv at a.c:13.",
    );
    assert_no_hang(&stopped);
    assert_no_hang(&changed(|it| {
        it.is_concurrent = true;
        it.threads.extend(rank(1, 2).threads);
    }));
    assert_has(&changed(|it| it.is_concurrent = true), "Likely deadlock");
}

#[test]
fn the_parts_of_a_split_are_told_apart() {
    let status = |number: u32| {
        let (mut status, leader) = (rank(number, 4), number % 2);
        status.communicators.push(Communicator {
            id: 9 << 16,
            leader,
            peers_leader: leader,
            rank: number / 2,
            size: 2,
        });
        match leader {
            0 => status,
            _ => waiting(status, RECV, &[From(1 - number / 2)]),
        }
    };
    let screen = top(&[0, 1, 2, 3].map(status));
    assert_has(
        &screen,
        "Deadlock: rank 1 waits in MPI_Recv at a.c:13 for rank 3,",
    );
    assert_has(
        &screen,
        "from rank 1, for 50 s (tag 7, communicator 0009 of 2 from rank 1)",
    );
}

#[test]
fn a_helper_that_was_killed_is_not_taken_for_the_run_that_has_ended() {
    let mut helper = rank(0, 1);
    helper.rank = None;
    let folder = folder_of(&[helper]);
    let book = layout::book(folder.path(), RUN.parse().unwrap());
    fs::write(book.join("process.0.0"), "ending=status 0\n").unwrap();
    assert_has(
        &tauprof(&folder, "top"),
        "The run ended with status 0. Its processes that were killed, or have outlived it,",
    );
}

#[test]
fn damaged_missing_and_hostile_statuses_cost_only_themselves() {
    let mut statuses = job(&[("MPI_Barrier", &[All]), ("", &[]), ("", &[]), ("", &[])]);
    statuses[1].frames[0] = "[SAMPLE] evil\u{202e}name [{a.c} {1}]".into();
    let folder = folder_of(&statuses[..3]);
    let book = layout::book(folder.path(), RUN.parse().unwrap());
    fs::write(book.join("status/2"), &statuses[2].to_string()[..90]).unwrap();
    fs::write(book.join("process.3.0"), "ending=status 0\n").unwrap();
    let screen = tauprof(&folder, "top --once --stacks");
    assert_has(
        &screen,
        "rank 2 has written no status rank 3 has ended with status 0 rank 1 evil name",
    );
    assert_has(&screen, "Ranks 1, 3 have not reached MPI_Barrier");

    let (status, _, said) = outcome(&mut command(&tempfile::tempdir().unwrap(), "top --once"));
    assert_eq!(status, 2);
    assert_has(&said, "no run has written here");
}
