//! Timers by handle and by name, their identity and their names.

use crate::harness::{Launch, ProfileExt, ROOT, assert_same_time};

fn case(name: &str) -> Launch {
    crate::harness::case("timers/timers.c", name)
}

#[test]
fn nested_timers_split_their_time() {
    case("nested").check(|run| {
        assert_eq!(run.files, ["profile.0.0.0"]);
        assert_eq!(run.stdout, "");
        let profile = run.main();
        profile.has_timers(&[
            (ROOT, 1, 1),
            ("assemble void (int)", 1, 4),
            ("element", 4, 0),
        ]);
        let (outer, inner) = (
            profile.timer("assemble void (int)"),
            profile.timer("element"),
        );
        assert_eq!(&*profile.timer(ROOT).groups, "TAU_UTILITY");
        assert_eq!(&*outer.groups, "TAU_USER");
        assert_eq!(&*inner.groups, "TAU_FIELD|TAU_IO");
        let (outer, inner) = (outer.values[0], inner.values[0]);
        assert!(
            outer.exclusive > 2970.0 && inner.inclusive > 1980.0,
            "{outer:?} {inner:?}"
        );
        assert_same_time(outer.inclusive, outer.exclusive + inner.inclusive);
    });
}

#[test]
fn times_agree_with_the_system_clock() {
    case("wall_clock").check(|run| {
        let bounds: Vec<f64> = run
            .stdout
            .split(' ')
            .map(|word| word.parse().unwrap())
            .collect();
        let measured = run.main().timer("sleep").values[0].inclusive;
        assert!(
            (bounds[0] * 0.999..bounds[1] * 1.001).contains(&measured),
            "{measured} {bounds:?}"
        );
    });
}

#[test]
fn a_timer_is_its_name_and_type() {
    case("identity").check(|run| {
        run.main()
            .has_timers(&[(ROOT, 1, 7), ("kernel", 6, 0), ("kernel double", 1, 0)]);
    });
}

#[test]
fn names_are_read_afresh_from_a_reused_buffer() {
    case("reused_buffer").check(|run| {
        let rows = &run.main().timers[1..];
        assert_eq!(rows.len(), 1000);
        for (index, row) in rows.iter().enumerate() {
            assert_eq!(
                row.name,
                format!("a long name that differs only at its end {index}")
            );
            assert_eq!((row.calls, &*row.groups), (3, "TAU_USER"));
        }
    });
}

#[test]
fn recursion_counts_every_call_and_its_time_once() {
    case("recursion").check(|run| {
        run.main().has_timers(&[(ROOT, 1, 1), ("descend", 5, 4)]);
        let time = run.main().timer("descend").values[0];
        assert_same_time(time.inclusive, time.exclusive);
    });
    case("recursion").env("TAU_CALLPATH", "1").check(|run| {
        let path = run.main().timer("descend => descend");
        assert_eq!((path.calls, path.child_calls), (4, 3));
        assert_same_time(path.values[0].inclusive, path.values[0].exclusive);
    });
}

#[test]
fn dynamic_timers_count_by_name_and_thread() {
    case("dynamic").check(|run| {
        run.main().has_timers(&[
            (ROOT, 1, 3),
            ("step[0]", 1, 0),
            ("step[1]", 1, 0),
            ("step[2]", 1, 2),
            ("sweep[1]", 1, 0),
            ("sweep[2]", 1, 0),
        ]);
        run.profile("profile.0.0.1").has_timers(&[
            (ROOT, 1, 2),
            ("step[0]", 1, 0),
            ("step[1]", 1, 0),
        ]);
    });
}

#[test]
fn a_parameter_adds_a_row_for_each_value() {
    case("parameters").check(|run| {
        run.main().has_timers(&[
            (ROOT, 1, 4),
            ("transform", 4, 3),
            ("twiddle", 3, 0),
            ("transform [ <n> = <8> ]", 2, 2),
            ("transform [ <n> = <-1> ]", 1, 1),
        ]);
        assert!(
            run.main()
                .timer("transform [ <n> = <8> ]")
                .groups
                .contains("TAU_PARAM")
        );
    });
}

#[test]
fn exit_closes_running_timers_and_keeps_its_status() {
    case("left_running").exits_with(7).check(|run| {
        run.main()
            .has_timers(&[(ROOT, 1, 1), ("outer", 1, 1), ("inner", 1, 0)]);
        assert!(run.main().timer("inner").values[0].inclusive > 1980.0);
    });
}

#[test]
fn there_is_one_root_however_it_is_asked_for() {
    case("top_level").check(|run| run.main().has_timers(&[(ROOT, 1, 1), ("work", 1, 0)]));
}

#[test]
fn names_that_would_break_a_reader_are_made_safe() {
    case("awkward_names").check(|run| {
        run.main().has_timers(&[
            (ROOT, 1, 7),
            ("line break return", 1, 0),
            ("operator<= >", 1, 0),
            ("café \u{fffd}", 1, 0),
            ("say \"hi\" <&>", 1, 0),
            ("(unnamed)", 1, 0),
            ("twice spaced", 2, 0),
        ]);
    });
}

#[test]
fn overlong_names_are_shortened_and_stay_distinct() {
    case("long_names").check(|run| {
        assert_eq!(run.main().timers.len(), 3);
        let text = run.text("profile.0.0.0");
        assert!(text.lines().skip(2).all(|row| row.len() < 65_535));
    });
}
