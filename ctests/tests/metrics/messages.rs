//! Which ranks of a job speak of a setting that cannot be followed.

use super::counters::{counter_case, mocked};
use super::have_perf;
use crate::harness::{Launch, Link, Mpi};

fn as_rank(launch: Launch, rank: u32, on_host: Option<u32>) -> Launch {
    let launch = launch.env("SLURM_PROCID", rank.to_string());
    (on_host.into_iter()).fold(launch, |launch, rank| {
        launch.env("SLURM_LOCALID", rank.to_string())
    })
}

#[test]
fn a_job_hears_of_each_wrong_setting_once() {
    for mpi in Mpi::each() {
        let launch = counter_case("work", "PAPI_NO_SUCH:PAPI_FP_OPS:PAPI_L1_STM:PAPI_L1_LDM")
            .env("TAU_CALLPATH", "perhaps")
            .env("TAU_COMPENSATE", "1")
            .env("TAU_METADATA", "loose")
            .env("TAU_TRACE", "1")
            .env("TAU_PROFILE", "1")
            .env("TAU_TRACE_FORMAT", "otf2")
            .env("TAU_SELECT_FILE", "missing")
            .file("tau.conf", "no equals sign\n");
        let run = mpi.start(launch, 3).any_stderr().run(Link::Shared);
        let subjects = "PAPI_NO_SUCH PAPI_FP_OPS TAU_CALLPATH TAU_COMPENSATE TAU_METADATA \
                        TAU_TRACE_FORMAT TAU_SELECT_FILE tau.conf:1";
        for subject in subjects.split(' ') {
            assert_eq!(run.stderr.matches(subject).count(), 1, "{subject}");
        }
        // No processor has both of the last two presets.
        assert!(run.stderr.contains("PAPI_L1_"));
        assert!(
            run.stderr
                .lines()
                .all(|line| line.starts_with("TAU: node 0: "))
        );
        assert_eq!(run.profiles.len(), 3);
    }
}

#[test]
fn a_preset_that_nothing_counts_is_known_by_name() {
    (counter_case("work", "papi_fp_ops").says(&["papi_fp_ops", "PAPI preset", "event code"]))
        .check(|run| assert_eq!(run.main().metrics, ["TIME"]));
}

#[test]
fn the_first_rank_of_another_host_says_only_what_may_differ_there() {
    if !have_perf() {
        return;
    }
    let launch = (mocked("work", "PAPI_NO_SUCH:PAPI_TOT_INS").env("MOCK_COUNTERS", "0"))
        .env("TAU_CALLPATH", "perhaps")
        .env("TAU_SELECT_FILE", "missing");
    as_rank(launch.clone(), 5, Some(1)).run(Link::Shared);
    // A rank that is not told its place on the host may be the only one there.
    for on_host in [Some(0), None] {
        (as_rank(launch.clone(), 4, on_host).says(&["PAPI_TOT_INS", "no PMU"]))
            .says(&["TAU_SELECT_FILE", "everything is measured"])
            .run(Link::Shared);
    }
}

#[test]
fn any_rank_says_what_has_happened_to_it_alone() {
    if have_perf() {
        as_rank(
            counter_case("no_descriptors_left", "TIME:task-clock"),
            5,
            Some(1),
        )
        .says(&["node 5", "task-clock", "ulimit -n"])
        .run(Link::Shared);
    }
}
