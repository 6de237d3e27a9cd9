//! The counters' descriptors, in a table that the program does with as it likes.

use super::counters::{counter_case, have_rdpmc, mocked};
use super::{assert_faults, have_perf, of, values};
use crate::harness::{ROOT, Run};

const PAIR: &str = "PAPI_TOT_INS:PAPI_TOT_CYC";
/// Each checks that the program's file under a counter's number is neither read nor closed.
const REPLACING: [&str; 2] = ["replaced_before_thread_end", "replaced_before_fork"];

fn assert_pair_is_whole(run: &Run) {
    for metric in PAIR.split(':') {
        assert_faults(of(run, metric, "profile.0.0.0"), "work", 2000.0, 2000.0);
    }
}

#[test]
fn a_hardware_group_is_read_through_any_descriptor_that_is_left() {
    if have_perf() {
        for case in REPLACING {
            for place in ["0", "1"] {
                mocked(case, PAIR)
                    .args(&[place])
                    .check(assert_pair_is_whole);
            }
        }
    }
}

#[test]
fn reading_in_user_space_needs_no_descriptor() {
    if have_rdpmc() {
        for case in REPLACING {
            (mocked(case, PAIR).args(&["0", "1"]).env("MOCK_RDPMC", "1"))
                .check(assert_pair_is_whole);
        }
    }
}

#[test]
fn a_counter_whose_descriptor_is_gone_is_left_out_and_the_others_go_on() {
    if !have_perf() {
        return;
    }
    for case in REPLACING {
        for (place, lost, kept) in [
            ("0", "task-clock", "cpu-clock"),
            ("1", "cpu-clock", "task-clock"),
        ] {
            (counter_case(case, "CPU_TIME:task-clock:cpu-clock").args(&[place]))
                .says(&[lost, "closed"])
                .check(|run| {
                    let value = |metric| values(of(run, metric, "profile.0.0.0"), "work").inclusive;
                    assert!(value(kept) / 1e3 > 0.8 * value("CPU_TIME"));
                    assert_eq!(run.files.len(), 2, "{:?}", run.files);
                });
        }
    }
}

#[test]
fn a_group_with_no_descriptor_left_is_left_out() {
    if have_perf() {
        for case in REPLACING {
            (mocked(case, PAIR).args(&["0", "1"]))
                .says(&["PAPI_TOT_INS", "closed"])
                .says(&["PAPI_TOT_CYC", "closed"])
                .check(|run| assert_eq!(run.main().metrics, ["TIME"]));
        }
    }
}

#[test]
fn a_failed_read_from_outside_does_not_count_as_zero() {
    if have_perf() {
        (mocked("closed_under_a_waiting_thread", "TIME:PAPI_TOT_INS"))
            .says(&["PAPI_TOT_INS", "closed"])
            .check(|run| assert_eq!(run.files, ["profile.0.0.0", "profile.0.0.1"]));
    }
}

#[test]
fn the_child_of_a_fork_keeps_no_counter_of_its_parents() {
    if have_perf() {
        mocked("fork_beside_a_thread", "PAPI_TOT_INS")
            .check(|run| assert_faults(run.profile("profile.0.0.1"), "worker", 4000.0, 4000.0));
    }
}

#[test]
fn counters_leave_the_program_the_numbers_that_it_expects() {
    if have_perf() {
        mocked("low_numbers", "PAPI_TOT_INS:PAPI_TOT_CYC:task-clock").check(|run| {
            assert_faults(
                of(run, "PAPI_TOT_CYC", "profile.0.0.0"),
                "work",
                1000.0,
                1000.0,
            );
        });
    }
}

#[test]
fn a_thread_that_ends_gives_its_descriptors_back() {
    if have_perf() {
        mocked("many_threads", "PAPI_TOT_INS")
            .check(|run| assert_faults(run.profile("profile.0.0.60"), ROOT, 0.0, 2000.0));
    }
}

#[test]
fn a_counter_that_one_thread_cannot_open_is_left_out_for_all() {
    if have_perf() {
        for arguments in [&[][..], &["but standard input"]] {
            (counter_case("no_descriptors_left", "TIME:task-clock").args(arguments))
                .says(&["task-clock", "ulimit -n"])
                .check(|run| assert_eq!(run.files, ["profile.0.0.0", "profile.0.0.1"]));
        }
    }
}

#[test]
fn a_jump_out_of_a_read_leaves_nothing_held() {
    if have_perf() {
        (counter_case("jumps_out_of_reads", "task-clock").any_stderr())
            .check(|run| assert_eq!(run.main().metrics, ["task-clock"]));
    }
}
