//! MPI-IO and one-sided communication.

use crate::harness::{Mpi, ProfileExt, ROOT};

#[test]
fn files_count_the_bytes_that_moved() {
    for mpi in Mpi::each() {
        let launch = mpi.case("mpi/files.c", "input_and_output", 1);
        launch.env("TAU_TRACK_MESSAGE", "1").check(|run| {
            let mut profile = run.main().clone();
            // What MPI-IO does inside is not the program's.
            assert!(
                profile
                    .timers
                    .iter()
                    .all(|row| row.name == ROOT || row.child_calls == 0)
            );
            assert_eq!(profile.timer(ROOT).child_calls, 18);
            for name in [
                "MPI-IO Write Bandwidth (MB/s)",
                "MPI-IO Read Bandwidth (MB/s)",
            ] {
                assert_eq!(profile.event(name).count, 2);
                assert!(profile.event(name).min > 0.0);
            }
            profile.events.retain(|row| !row.name.contains("Bandwidth"));
            profile.has_events(&[
                ("MPI-IO Bytes Written", &[4.0, 8.0, 12.0, 16.0]),
                ("MPI-IO Bytes Written : MPI_File_write()", &[4.0]),
                ("MPI-IO Bytes Written : MPI_File_write_at_all()", &[8.0]),
                ("MPI-IO Bytes Written : MPI_File_iwrite_at()", &[12.0]),
                ("MPI-IO Bytes Written : MPI_File_write_all_begin()", &[16.0]),
                ("MPI-IO Bytes Read", &[12.0, 20.0, 24.0, 28.0]),
                ("MPI-IO Bytes Read : MPI_File_read_at()", &[12.0]),
                ("MPI-IO Bytes Read : MPI_File_read_all()", &[20.0]),
                ("MPI-IO Bytes Read : MPI_Wait()", &[24.0]),
                ("MPI-IO Bytes Read : MPI_File_read_at_all_end()", &[28.0]),
            ]);
        });
    }
}

#[test]
fn the_longest_argument_list_arrives_whole() {
    for mpi in Mpi::each() {
        mpi.case("mpi/files.c", "window", 1).check(|run| {
            assert_eq!(run.main().timer("MPI_Rget_accumulate()").calls, 1);
            assert_eq!(run.main().timer(ROOT).child_calls, 8);
        });
    }
}
