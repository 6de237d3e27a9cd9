//! Groups, and switching them or all instrumentation on and off.

use crate::harness::{Launch, ProfileExt, ROOT};

fn case(name: &str) -> Launch {
    crate::harness::case("groups/groups.c", name)
}

#[test]
fn a_timer_runs_if_its_mask_meets_the_enabled_one() {
    // Each stage of the program makes ten times the calls of the one before.
    case("masks").check(|run| {
        run.main().has_timers(&[
            (ROOT, 1, 43_213),
            ("read", 11_100, 0),
            ("send", 11_001, 0),
            ("stream", 11_101, 0),
            ("refine", 10_011, 0),
        ]);
        assert_eq!(&*run.main().timer("read").groups, "TAU_IO");
        assert_eq!(&*run.main().timer("send").groups, "MPI");
    });
}

#[test]
fn a_stop_pairs_with_its_own_start_across_switches() {
    case("switched_while_running").check(|run| {
        run.main().has_timers(&[
            (ROOT, 1, 2),
            ("counted", 2, 2),
            ("inside", 1, 0),
            ("outside", 1, 0),
        ]);
    });
}

#[test]
fn named_groups_take_the_upper_32_bits() {
    case("named_bits").says(&["one too many"]).check(|run| {
        run.main()
            .has_timers(&[(ROOT, 1, 1), ("still measured", 1, 0)]);
    });
}

#[test]
fn init_takes_the_profile_option_out_of_the_arguments() {
    case("command_line")
        .args(&["-n", "--profile", "io+mesh", "input.dat"])
        .check(|run| {
            assert_eq!(run.stdout, "-n;input.dat;");
            run.main().has_timers(&[
                (ROOT, 1, 3),
                ("read", 1, 0),
                ("stream", 1, 0),
                ("refine", 1, 0),
            ]);
        });
    case("command_line").args(&["-n", "4"]).check(|run| {
        assert_eq!(run.stdout, "-n;4;");
        assert_eq!(run.main().timer(ROOT).child_calls, 4);
    });
    case("command_line_by_value")
        .args(&["--profile", "mesh"])
        .check(|run| {
            run.main().has_timers(&[(ROOT, 1, 1), ("refine", 1, 0)]);
        });
}

#[test]
fn threads_that_switch_their_own_groups_do_not_disturb_each_other() {
    case("switched_by_two_threads").check(|run| {
        assert_eq!(run.main().timer("ours").calls, 1_500_000);
        assert_eq!(
            run.profile("profile.0.0.1").timer("theirs").calls,
            1_500_000
        );
    });
}
