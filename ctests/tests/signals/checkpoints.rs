//! Profiles written while the job goes on.

use libc::{SIGKILL, SIGTERM};

use super::{BEGUN, FINAL, assert_all_died_of, assert_no_signal, blocks};
use crate::harness::{Launch, Link, ProfileExt};

const SECONDS: &str = "TAU_CHECKPOINT_SECONDS";

fn case(name: &str) -> Launch {
    crate::harness::case("signals/checkpoints.c", name)
}

#[test]
fn sigusr1_writes_the_profile_and_the_program_goes_on() {
    case("on_request").check(|run| {
        let requested = run.profile("requested.0.0.0");
        requested.has_timers(&BEGUN);
        assert_no_signal(requested);
        assert_eq!(
            (requested.attribute(FINAL), run.main().attribute(FINAL)),
            ("no", "yes")
        );
        assert_eq!(run.main().timer("step").calls, 4);
    });
    case("request_during_read").check(|run| run.main().has_timers(&BEGUN));
}

#[test]
fn a_killed_job_keeps_its_last_checkpoint_in_every_format() {
    for (format, file) in [
        ("profile", "profile.0.0.0"),
        ("snapshot", "snapshot.0.0.0"),
        ("merged", "tauprofile.xml"),
    ] {
        let launch = case("periodic")
            .env(SECONDS, "0.01")
            .env("TAU_PROFILE_FORMAT", format)
            .args(&[file]);
        for (launch, finality) in [
            (launch.clone().args(&["kill"]).dies_by(SIGKILL), "no"),
            (launch, "yes"),
        ] {
            let run = launch.run(Link::Shared);
            let profiles: Vec<_> = match format {
                "profile" => run.profiles.values().cloned().collect(),
                "snapshot" => [file, "snapshot.0.0.1"]
                    .iter()
                    .flat_map(|name| blocks(&run, name))
                    .map(|block| block.profile)
                    .collect(),
                _ => blocks(&run, file)
                    .into_iter()
                    .map(|block| block.profile)
                    .collect(),
            };
            assert_eq!(profiles.len(), 2);
            profiles[0].has_timers(&BEGUN);
            assert_eq!(profiles[1].timer("task").calls, 1);
            assert!(
                profiles
                    .iter()
                    .all(|profile| profile.attribute(FINAL) == finality)
            );
        }
    }
}

#[test]
fn a_series_of_snapshots_holds_only_the_latest_checkpoint() {
    for format in ["profile", "snapshot"] {
        let launch = case("among_snapshots").env("TAU_PROFILE_FORMAT", format);
        let series = blocks(&launch.dies_by(SIGKILL).run(Link::Static), "snapshot.0.0.0");
        let summary = series
            .iter()
            .map(|block| (block.label.as_str(), block.profile.timers.len()));
        assert_eq!(
            summary.collect::<Vec<_>>(),
            [("first", 4), ("second", 5), ("checkpoint", 6)]
        );
        assert!(
            series
                .iter()
                .all(|block| block.profile.attribute(FINAL) == "no")
        );
    }
}

#[test]
fn checkpoints_do_not_keep_a_process_alive() {
    let run = case("main_leaves_early")
        .env(SECONDS, "0.01")
        .run(Link::Shared);
    assert_eq!(run.main().attribute(FINAL), "yes");
}

#[test]
fn a_child_takes_checkpoints_of_its_own() {
    let run = case("in_child").env(SECONDS, "0.01").run(Link::Static);
    assert_eq!(run.profile("profile.1.0.0").timer("in child").calls, 1);
}

#[test]
fn a_dump_is_not_final() {
    assert_eq!(
        case("dump")
            .run(Link::Static)
            .profile("dump.0.0.0")
            .attribute(FINAL),
        "no"
    );
}

#[test]
fn an_interval_that_makes_no_sense_is_reported() {
    for value in ["-1", "5m", "0,5", "nan"] {
        let run = case("dump")
            .env(SECONDS, value)
            .says(&[SECONDS, value])
            .run(Link::Static);
        assert_eq!(run.main().attribute(SECONDS), "0");
    }
}

#[test]
fn sigterm_during_the_write_at_exit_loses_nothing() {
    for on_the_exiting_thread in [&["yes"][..], &[]] {
        let run = case("terminated_during_exit")
            .args(on_the_exiting_thread)
            .dies_by(SIGTERM)
            .run(Link::Static);
        assert_all_died_of(&run, 101, "Terminated");
    }
}
