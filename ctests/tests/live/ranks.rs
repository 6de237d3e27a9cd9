//! Jobs that hang, on each real MPI.

use super::assert_has;
use crate::harness::{Mpi, Workshop, repository};

#[test]
fn a_deadlocked_job_that_is_killed_shows_each_ranks_call_and_line() {
    for mpi in Mpi::each() {
        let shop = Workshop::new("live").with_mpi(mpi);
        let example = repository().join("examples/deadlock.c");
        shop.sh(&format!("mpicc -g -O1 {} -o deadlock", example.display()));
        let job = "TAU_CHECKPOINT_SECONDS=2 $MPIRUN tauprof run --live ./deadlock";
        shop.stop_at(job, &["No rank has made progress"], "KILL");
        let cycle = "Deadlock: rank 0 waits in MPI_Recv at deadlock.c:13 for rank 1, \
                     which waits in MPI_Recv at deadlock.c:13 for rank 0.";
        let lines = [
            "rank 0 MPI_Recv deadlock.c:13 from rank 1, for ",
            "rank 1 MPI_Recv deadlock.c:13 from rank 0, for ",
            " s (tag 7, MPI_COMM_WORLD)",
            cycle,
        ];
        let screen = shop.top("--rank 1");
        assert_has(&screen, &lines);
        assert_has(
            &screen,
            &["timers: MPI_Recv()", " main deadlock.c:13", "MPI 100.0%"],
        );
        let report = shop.sh("tauprof report | tr -s ' '");
        assert_has(&report, &lines);
        assert_has(&report, &["Partial: the run did not finish", "2 ranks"]);
        assert_has(&shop.sh("pprof -s"), &["MPI_Recv()"]);
    }
}

#[test]
fn requests_communicators_and_polling_are_told_in_world_ranks_also_at_a_time_limit() {
    for mpi in Mpi::each() {
        let shop = Workshop::new("live").with_mpi(mpi);
        shop.sh("mpicc -g -O1 waits.c -o waits");
        let launcher = mpi.launcher(3).join(" ");
        let job = format!("TAU_STATUS_SECONDS=0.2 {launcher} tauprof run ./waits");
        let awaited = ["Waitall.* for ", "Allreduce.* for ", "polling"];
        shop.stop_at(&job, &awaited, "TERM");
        assert_has(
            &shop.top(""),
            &[
                "rank 0 MPI_Waitall waits.c:19 from rank 2 and to rank 1, for ",
                "(tag 5, communicator ",
                "rank 1 MPI_Allreduce waits.c:21 for ",
                " of 3 from rank 2)",
                "rank 2 MPI_Test waits.c:24 polling, with no other MPI call",
            ],
        );
    }
}
