//! Dumps, purges, snapshots and the XML formats.

use crate::harness::{Launch, ProfileExt, ROOT, assert_close};

fn case(name: &str) -> Launch {
    crate::harness::case("dumps/dumps.c", name)
}

#[test]
fn dumps_count_running_timers_and_leave_them_running() {
    case("dump").check(|run| {
        assert_eq!(
            run.files,
            [
                "dump.0.0.0",
                "profile.0.0.0",
                "profile.0.0.1",
                "stage.0.0.0",
                "stage.0.0.1"
            ]
        );
        run.profile("dump.0.0.0")
            .has_timers(&[(ROOT, 1, 1), ("running", 1, 0)]);
        run.profile("stage.0.0.1")
            .has_timers(&[(ROOT, 1, 1), ("helper", 1, 0)]);
        run.main()
            .has_timers(&[(ROOT, 1, 1), ("running", 1, 1), ("late", 1, 0)]);
        let time = |file| run.profile(file).timer("running").values[0].inclusive;
        assert!(time("dump.0.0.0") > 1980.0);
        assert!(time("profile.0.0.0") > time("stage.0.0.0") + 1900.0);
    });
}

#[test]
fn an_incremental_dump_has_a_dated_name() {
    case("incremental").check(|run| {
        // As in dump__Fri-Dec-25-16:13:09-2026__.0.0.0
        let date = run.files[0]
            .strip_prefix("dump__")
            .unwrap()
            .strip_suffix("__.0.0.0")
            .unwrap();
        assert_eq!(date.matches(':').count(), 2, "{date}");
        run.profile(&run.files[0])
            .has_timers(&[(ROOT, 1, 1), ("work", 1, 0)]);
    });
}

#[test]
fn selective_dumps_match_names_without_their_types() {
    case("selective").check(|run| {
        let dated = run.profiles_from("sel_dump__");
        for profile in [run.profile("sel_dump.0.0.0"), dated[0]] {
            profile.has_timers(&[(ROOT, 1, 2), ("typed int (void)", 1, 0)]);
            profile.has_events(&[("level", &[3.0])]);
        }
        let names = run.text("dump_functionnames_n,c,t.0.0.0");
        let mut lines: Vec<&str> = names.lines().collect();
        lines[1..].sort();
        assert_eq!(lines, ["number of functions 3", ROOT, "other", "typed"]);
    });
}

#[test]
fn a_purge_forgets_finished_calls() {
    case("purge").check(|run| {
        run.main()
            .has_timers(&[(ROOT, 1, 1), ("running", 1, 1), ("again", 1, 0)]);
        run.main().has_events(&[("level", &[1.0])]);
        let again = run.main().timer("again");
        assert_close(
            again.distribution(Some(0)).unwrap().max(),
            again.values[0].inclusive,
            0.04,
        );
    });
}

#[test]
fn profile_exit_writes_at_once() {
    case("profile_exit").exits_with(3).check(|run| {
        run.main().has_timers(&[(ROOT, 1, 1), ("running", 1, 0)]);
        assert_eq!(run.profile("profile.0.0.1").timer("helper").calls, 1);
    });
}

#[test]
fn snapshots_hold_totals_since_the_start() {
    case("snapshots").check(|run| {
        assert_eq!(run.files, ["profile.0.0.0", "snapshot.0.0.0"]);
        let series = run.xml("snapshot.0.0.0");
        assert_eq!(series[0].0, "first <&>");
        series[0]
            .1
            .has_timers(&[(ROOT, 1, 1), ("running", 1, 1), ("step", 1, 0)]);
        assert_eq!(series[1].0, "iteration 42");
        series[1].1.has_timers(&[
            (ROOT, 1, 1),
            ("running", 1, 3),
            ("step", 2, 0),
            ("new", 1, 0),
        ]);
        series[1].1.has_events(&[("level", &[3.0])]);
    });
}

#[test]
fn the_snapshot_format_ends_with_a_final_one() {
    case("snapshots")
        .env("TAU_PROFILE_FORMAT", "snapshot")
        .check(|run| {
            assert_eq!(run.files, ["snapshot.0.0.0"]);
            let series = run.xml("snapshot.0.0.0");
            let (name, last) = &series[2];
            assert_eq!(
                (series.len(), name.as_str(), last.timer("step").calls),
                (3, "final", 3)
            );
        });
}

#[test]
fn the_merged_format_holds_every_thread() {
    case("threads")
        .env("TAU_PROFILE_FORMAT", "merged")
        .check(|run| {
            assert_eq!(run.files, ["tauprofile.xml"]);
            let threads = run.xml("tauprofile.xml");
            assert_eq!(
                threads
                    .iter()
                    .map(|(_, profile)| profile.id.thread)
                    .collect::<Vec<_>>(),
                [0, 1]
            );
            threads[0].1.has_timers(&[(ROOT, 1, 1), ("running", 1, 0)]);
            threads[1].1.has_timers(&[(ROOT, 1, 1), ("helper", 1, 0)]);
        });
}

#[test]
fn dumping_while_threads_record_loses_and_invents_nothing() {
    case("while_recording")
        .env("TAU_CALLPATH", "1")
        .check(|run| {
            let mut total = 0;
            for thread in 1..=3 {
                let suffix = format!(".0.0.{thread}");
                let mut rounds = 0;
                // By name, the dumps come in the order they were made, and the profile last.
                for (file, profile) in run
                    .profiles
                    .iter()
                    .filter(|(file, _)| file.ends_with(&suffix))
                {
                    let calls = |prefix| -> u64 {
                        let rows = profile
                            .timers
                            .iter()
                            .filter(|row| row.name.starts_with(prefix));
                        rows.map(|row| row.calls).sum()
                    };
                    let now = calls(".TAU application => branch");
                    assert!(now >= rounds, "{file}: {now} rounds after {rounds}");
                    rounds = now;
                    for event in &profile.events {
                        assert_eq!((event.min, event.max), (1.0, 1.0), "{file}");
                        assert_eq!(
                            (event.mean, event.sum_of_squares),
                            (1.0, event.count as f64),
                            "{file}"
                        );
                    }
                    if file.starts_with("profile") {
                        assert_eq!(
                            [
                                calls("leaf"),
                                calls("branch => leaf"),
                                profile.event("one").count
                            ],
                            [rounds; 3]
                        );
                    }
                }
                total += rounds;
            }
            assert_eq!(total.to_string(), run.stdout);
        });
}
