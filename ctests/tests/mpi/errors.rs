//! The program gets MPI's own errors, and a fatal one leaves a profile that tells of it.

use std::process::Command;

use tau_format::names::mpi::{ERROR_KEY, ERROR_PLACE_KEY};

use super::{line_of, rank};
use crate::harness::{Launch, Link, Mpi, ProfileExt, scratch_folder};

/// A case, with the status and the output that it has without the library.
fn as_without(mpi: Mpi, arguments: &[&str], ranks: u32) -> (Launch, String) {
    let (program, words) = (mpi.plain("mpi/errors.c"), mpi.launcher(ranks));
    let mut command = Command::new("timeout");
    command
        .arg("60")
        .args(words)
        .arg(program.build(Link::Without))
        .args(arguments);
    let folder = scratch_folder();
    let plain = command.current_dir(&folder).output().unwrap();
    let launch = program.launch().args(arguments).any_stderr();
    (
        launch.exits_with(plain.status.code().unwrap()),
        String::from_utf8(plain.stdout).unwrap(),
    )
}

#[test]
fn a_fatal_error_ends_the_job_as_ever_and_is_in_the_profile_with_its_place() {
    let line = |comment| format!("errors.c:{}", line_of(include_str!("errors.c"), comment));
    for mpi in Mpi::each() {
        for (case, way, error, call, place) in [
            (
                "fatal_among_threads",
                "blocking",
                "truncate",
                "MPI_Recv()",
                "blocking",
            ),
            ("fatal", "again", "truncate", "MPI_Recv()", "blocking"),
            ("fatal", "persistent", "", "MPI_Waitall()", "persistent"),
            ("fatal_among_threads", "local", "datatype", "", "local"),
        ] {
            let (launch, _) = as_without(mpi, &[case, way], 2);
            let launch = mpi.start_preloaded(launch, 2).env("TAU_TRACK_MESSAGE", "1");
            launch.check(|run| {
                let (said, at) = (
                    rank(run, 1).attribute(ERROR_KEY),
                    rank(run, 1).attribute(ERROR_PLACE_KEY),
                );
                assert_eq!(rank(run, 1).attribute("TAU Run Ending"), "MPI error");
                assert!(said.to_lowercase().contains(error), "{said}");
                assert!(at.starts_with(call) && at.contains(&line(place)), "{at}");
                assert!(
                    rank(run, 1)
                        .attribute("BACKTRACE( 1) 1")
                        .contains(&line(place))
                );
                assert_eq!(rank(run, 1).timer("MPI_Comm_dup()").calls, 1);
                rank(run, 1).has_events(&[]);
            });
        }
    }
}

#[test]
fn the_signal_that_follows_an_error_or_an_abort_does_not_take_its_place() {
    let place = format!("errors.c:{}", line_of(include_str!("errors.c"), "lingers"));
    // Only Open MPI can be told to linger.
    for mpi in Mpi::each().filter(|mpi| *mpi == Mpi::OpenMpi) {
        for (way, ending) in [("error", "MPI error"), ("abort", "MPI_Abort")] {
            let launch = mpi
                .plain("mpi/errors.c")
                .launch()
                .args(&["terminated", way]);
            let launch = mpi.start_preloaded(launch.any_stderr().exits_with(143), 2);
            launch.env("OMPI_MCA_opal_abort_delay", "-1").check(|run| {
                let failed = rank(run, 1);
                assert_eq!(failed.attribute("TAU Run Ending"), ending);
                assert!(failed.metadata.iter().all(|pair| pair.name != "SIGNAL"));
                assert!(failed.events.iter().all(|row| !row.name.contains("SIGNAL")));
                if way == "error" {
                    assert!(failed.attribute("BACKTRACE( 1) 1").contains(&place));
                }
            });
        }
    }
}

#[test]
fn errors_that_return_are_the_same_and_count_no_bytes() {
    for mpi in Mpi::each() {
        let (launch, expected) = as_without(mpi, &["returned"], 2);
        assert_eq!(expected.lines().count(), 3);
        mpi.start_preloaded(launch, 2)
            .env("TAU_TRACK_MESSAGE", "1")
            .check(|run| {
                assert_eq!(run.stdout, expected);
                rank(run, 1).has_events(&[]);
            });
    }
}

#[test]
fn the_program_sees_its_own_handlers_and_they_do_what_they_did() {
    for mpi in Mpi::each() {
        for arguments in [
            &["handlers"][..],
            &["handlers", "fatal"],
            &["handlers", "self", "only"],
        ] {
            let (launch, expected) = as_without(mpi, arguments, 1);
            assert!(expected.contains("inherited 1 0\nwindow 1 0"));
            mpi.start_preloaded(launch, 1)
                .check(|run| assert_eq!(run.stdout, expected));
        }
    }
}

#[test]
fn calls_after_a_handlers_jump_count_and_those_of_a_callback_do_not() {
    for mpi in Mpi::each() {
        for sites in ["0", "1"] {
            mpi.case("mpi/errors.c", "jumps", 2)
                .env("TAU_CALLSITE", sites)
                .check(|run| {
                    let send = run.main().timer("MPI_Send()");
                    assert_eq!(
                        (send.calls, send.child_calls, send.values[0].inclusive),
                        (2, 0, 0.0)
                    );
                    assert_eq!(run.main().timer("MPI_Barrier()").calls, 20);
                    assert!(
                        run.main()
                            .timers
                            .iter()
                            .all(|row| !row.name.contains("Reduce_local"))
                    );
                });
        }
    }
}

#[test]
fn a_call_that_its_thread_ends_in_stops_before_the_clean_up() {
    for mpi in Mpi::each() {
        mpi.case("mpi/errors.c", "thread_ends", 1).check(|run| {
            let mut threads = run.profiles_from("profile.0.0.").into_iter();
            let thread = threads.find(|it| it.timers.iter().any(|row| row.name == "after"));
            let send = thread.unwrap().timer("MPI_Send()");
            assert_eq!((send.calls, send.child_calls), (1, 0));
        });
    }
}

#[test]
fn files_may_all_have_the_fatal_handler_and_an_abort_is_no_error() {
    for mpi in Mpi::each() {
        mpi.case("mpi/errors.c", "files", 1)
            .check(|run| assert_eq!(run.main().timer("MPI_File_close()").calls, 5));
        let aborting = mpi.case("mpi/errors.c", "aborts", 1).exits_with(3);
        aborting.any_stderr().check(|run| {
            assert!(
                !run.stderr.contains("TAU:") && run.main().timer("MPI_Init_thread()").calls == 1
            )
        });
    }
}
