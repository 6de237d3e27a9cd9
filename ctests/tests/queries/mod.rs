//! A program reading its own measurements. Most checks are in the C file.

use crate::harness::{Launch, ProfileExt, assert_close};

fn case(name: &str) -> Launch {
    crate::harness::case("queries/queries.c", name)
}

#[test]
fn queries_give_what_the_profile_holds() {
    for name in ["by_handle", "by_name"] {
        case(name).check(|run| {
            let (inclusive, exclusive) = run.stdout.split_once(' ').unwrap();
            let written = run.main().timer("factor").values[0];
            // The clock's calibration goes on improving until the profile is written.
            assert_close(inclusive.parse().unwrap(), written.inclusive, 0.01);
            assert_close(exclusive.parse().unwrap(), written.exclusive, 0.01);
        });
    }
}

#[test]
fn another_thread_can_be_queried_after_its_end() {
    case("by_thread").check(|run| assert_eq!(run.profile("profile.0.0.1").timer("pivot").calls, 5));
}

#[test]
fn counter_names_fill_no_more_than_was_asked() {
    case("counters").check(|run| assert_eq!(run.stdout, "TIME untouched"));
}

#[test]
fn event_values_take_six_arguments_or_seven() {
    case("events").check(|run| assert_eq!(run.stdout, "1 -1 -1 -1\n2 6 2 4\n2 6 2 4 40\n"));
}

#[test]
fn reports_print_the_statistics() {
    for name in ["report", "thread_report"] {
        case(name).check(|run| {
            let row = |name| {
                let line = run.stdout.lines().find(|line| line.contains(name));
                let words = line
                    .unwrap_or_else(|| panic!("{}", run.stdout))
                    .split_whitespace();
                words
                    .filter_map(|word| word.parse().ok())
                    .collect::<Vec<f64>>()
            };
            assert!(
                [2.0, 4.0, 6.0]
                    .iter()
                    .all(|value| row("fill").contains(value)),
                "{}",
                run.stdout
            );
            assert!(row("pivot").contains(&3.0), "{}", run.stdout);
        });
    }
}

#[test]
fn the_call_stack_lists_running_timers() {
    case("call_stack").check(|run| {
        let mentions =
            ["driver", "stencil", "finished"].map(|name| run.stdout.matches(name).count());
        assert_eq!(mentions, [2, 2, 0], "{}", run.stdout);
    });
}
