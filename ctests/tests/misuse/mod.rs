//! Misuse gets a message; the program goes on and keeps its profile.

use crate::harness::{Launch, ProfileExt, ROOT};

fn case(name: &str) -> Launch {
    crate::harness::case("misuse/misuse.c", name)
}

#[test]
fn stopping_an_outer_timer_closes_those_above_it() {
    case("overlap").says(&["first", "second"]).check(|run| {
        run.main().has_timers(&[
            (ROOT, 1, 2),
            ("first", 1, 1),
            ("second", 1, 0),
            ("later", 1, 0),
        ]);
    });
}

#[test]
fn stopping_a_timer_that_is_not_running_changes_nothing() {
    case("not_running")
        .says(&["closed"])
        .says(&["unheard of"])
        .check(|run| {
            run.main().has_timers(&[
                (ROOT, 1, 1),
                ("open", 1, 2),
                ("closed", 1, 0),
                ("child", 1, 0),
            ]);
        });
}

#[test]
fn messages_are_capped_for_each_kind_and_name_the_node() {
    case("flood")
        .env("PMI_RANK", "12")
        .any_stderr()
        .check(|run| {
            assert!((2..30).contains(&run.stderr.lines().count()));
            assert!(
                run.stderr
                    .lines()
                    .all(|line| line.starts_with("TAU: node 12: "))
            );
            assert!(run.stderr.lines().last().unwrap().contains("second"));
        });
}

#[test]
fn null_pointers_are_reported_and_ignored() {
    case("nulls").any_stderr().check(|run| {
        assert!(run.stderr.to_lowercase().contains("null"));
        assert!(
            run.stderr
                .lines()
                .all(|line| line.starts_with("TAU: node 0: "))
        );
        run.main().has_timers(&[(ROOT, 1, 1), ("survivor", 1, 0)]);
        run.main().has_events(&[]);
    });
}

#[test]
fn starts_past_the_depth_limit_are_skipped_with_their_stops() {
    case("too_deep").any_stderr().check(|run| {
        assert!(!run.stderr.is_empty());
        assert!(
            run.stderr
                .lines()
                .next()
                .unwrap()
                .replace(',', "")
                .contains("1048576")
        );
        assert!(!run.stderr.contains("not running"));
        // The root and "base" are running too.
        let levels = run.main().timer("level").calls;
        assert!((1_048_574..1_048_576).contains(&levels), "{levels}");
        run.main().has_timers(&[
            (ROOT, 1, 1),
            ("base", 1, 2),
            ("level", levels, levels - 1),
            ("back at the base", 1, 0),
        ]);
    });
}

#[test]
fn a_wrong_stop_in_a_loop_does_not_bring_the_program_to_a_halt() {
    case("wrong_stop_in_a_loop").any_stderr().check(|run| {
        run.main().has_timers(&[
            (ROOT, 1, 3),
            ("other", 2, 0),
            ("outer", 1, 1),
            ("leaked", 500_000, 499_999),
        ]);
    });
}
