//! The sizes of point-to-point messages.

use tau_format::Profile;

use super::rank;
use crate::harness::{Launch, Mpi, ProfileExt};

const SENT: &str = "Message size sent to all nodes";
const RECEIVED: &str = "Message size received from all nodes";
const IN_WAIT: &str = "Message size received in wait";

fn case(mpi: Mpi, name: &str, ranks: u32) -> Launch {
    (mpi.case("mpi/messages.c", name, ranks)).env("TAU_TRACK_MESSAGE", "1")
}

/// Leaves out the rows for each stack.
fn flat_case(mpi: Mpi, name: &str, ranks: u32) -> Launch {
    case(mpi, name, ranks).env("TAU_CALLPATH_DEPTH", "0")
}

#[test]
fn blocking_calls_count_what_arrived() {
    for mpi in Mpi::each() {
        flat_case(mpi, "blocking", 2).check(|run| {
            let sizes = [80.0, 0.0, 36.0, 5.0, 6.0, 1.0, 12.0];
            let pairs = ("Fragments per non-contiguous message sent", &[3.0][..]);
            rank(run, 0).has_events(&[(SENT, &sizes), (RECEIVED, &[2.0]), pairs]);
            rank(run, 1).has_events(&[(SENT, &[2.0]), (RECEIVED, &sizes), (IN_WAIT, &[6.0])]);
        });
    }
}

#[test]
fn every_wait_and_test_counts_its_receives() {
    let forms = [
        "Wait", "Test", "Waitall", "Testall", "Waitany", "Testany", "Waitsome", "Testsome",
    ];
    let rows = forms.map(|form| format!("{IN_WAIT} : MPI_{form}()"));
    let sizes: Vec<f64> = (0..32)
        .map(|n| f64::from(10 * (n / 4) + n % 4 + 1))
        .collect();
    let mut expected = vec![(RECEIVED, &sizes[..]), (IN_WAIT, &sizes[..])];
    expected.extend(rows.iter().map(String::as_str).zip(sizes.chunks(4)));
    for mpi in Mpi::each() {
        for name in ["forms", "forms_with_threads_allowed"] {
            case(mpi, name, 2).check(|run| {
                rank(run, 0).has_events(&[(SENT, &sizes)]);
                rank(run, 1).has_events(&expected);
            });
        }
    }
}

#[test]
fn a_persistent_request_counts_once_for_each_start() {
    for mpi in Mpi::each() {
        flat_case(mpi, "persistent", 2).check(|run| {
            let sizes = [24.0, 24.0, 24.0, 5.0, 5.0];
            rank(run, 0).has_events(&[(SENT, &sizes)]);
            rank(run, 1).has_events(&[(RECEIVED, &sizes), (IN_WAIT, &sizes)]);
        });
    }
}

#[test]
fn a_cancelled_receive_is_no_message_but_a_freed_one_is() {
    for mpi in Mpi::each() {
        flat_case(mpi, "abandoned", 2).check(|run| {
            let sizes = [11.0, 12.0, 13.0];
            rank(run, 0).has_events(&[(SENT, &sizes)]);
            rank(run, 1).has_events(&[(RECEIVED, &sizes), (IN_WAIT, &sizes[..2])]);
            assert_eq!(rank(run, 1).timer("MPI_Wait()").calls, 1);
        });
    }
}

#[test]
fn errors_reach_the_program_and_count_nothing() {
    for mpi in Mpi::each() {
        flat_case(mpi, "errors", 2).check(|run| {
            rank(run, 0).has_events(&[(SENT, &[20.0, 21.0, 22.0])]);
            rank(run, 1).has_events(&[(RECEIVED, &[21.0]), (IN_WAIT, &[21.0])]);
            assert_eq!(rank(run, 1).timer("MPI_Send()").calls, 2);
        });
    }
}

#[test]
fn the_matrix_is_in_world_ranks() {
    let to = |node| format!("Message size sent to node {node}");
    for mpi in Mpi::each() {
        let launch = mpi.case("mpi/messages.c", "communicators", 4);
        let launch = launch.env("TAU_CALLPATH_DEPTH", "0");
        launch.env("TAU_COMM_MATRIX", "1").check(|run| {
            rank(run, 0).has_events(&[(RECEIVED, &[12.0, 40.0]), (IN_WAIT, &[40.0])]);
            rank(run, 1).has_events(&[(RECEIVED, &[13.0, 20.0, 40.0]), (IN_WAIT, &[40.0])]);
            rank(run, 2).has_events(&[
                (SENT, &[12.0, 20.0, 30.0, 40.0]),
                (&to(0), &[12.0, 40.0]),
                (&to(1), &[20.0]),
                (&to(3), &[30.0]),
            ]);
            rank(run, 3).has_events(&[
                (SENT, &[13.0, 40.0]),
                (&to(1), &[13.0, 40.0]),
                (RECEIVED, &[30.0]),
            ]);
        });
    }
}

#[test]
fn threads_keep_their_own_messages() {
    let size_of_all = |thread: &Profile| {
        let sizes = [thread.event(SENT).max; 200];
        thread.has_events(&[(SENT, &sizes), (RECEIVED, &sizes), (IN_WAIT, &sizes)]);
        assert_eq!(thread.timer("MPI_Waitany()").calls, 400);
        sizes[0] as u32
    };
    for mpi in Mpi::each() {
        flat_case(mpi, "threads", 1).check(|run| {
            let mut sizes: Vec<u32> = run.profiles.values().skip(1).map(size_of_all).collect();
            sizes.sort();
            assert_eq!(sizes, [1, 2, 3, 4]);
        });
    }
}

#[test]
fn sizes_go_past_four_gibibytes() {
    let size = [4100.0 * 1024.0 * 1024.0];
    for mpi in Mpi::each() {
        case(mpi, "huge", 1).check(|run| {
            let broadcast = "Message size for broadcast";
            (run.main()).has_events(&[(SENT, &size), (RECEIVED, &size), (broadcast, &size)]);
        });
    }
}
