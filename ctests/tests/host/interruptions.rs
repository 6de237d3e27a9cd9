//! Signal handlers that call the library, or leave it by `siglongjmp`, at any moment.

use crate::harness::{Launch, Link, ProfileExt, Program, ROOT, Run};

const LINKS: [Link; 3] = [Link::Static, Link::Shared, Link::Checked];

fn case(name: &str) -> Launch {
    let program = Program::new("host/interruptions.c").links(&LINKS);
    program.case(name).any_stderr()
}

/// Each takes the probes along another path.
fn in_each_mode(launch: Launch) -> [Launch; 4] {
    let traced = launch.clone().env("TAU_TRACE", "1").env("TAU_PROFILE", "1");
    [
        launch.clone().env("TAU_CALLPATH", "1"),
        launch.clone().env("TAU_METRICS", "TIME:LOGICAL_CLOCK"),
        traced,
        launch,
    ]
}

fn main_profile(run: &Run) -> &tau_format::Profile {
    assert!(!run.stderr.contains("internal error"));
    (run.profiles.get("MULTI__TIME/profile.0.0.0")).unwrap_or_else(|| run.main())
}

#[test]
fn probes_in_a_handler_spoil_nothing() {
    case("probes").check(|run| {
        let (rounds, signals) = run.stdout.split_once(' ').unwrap();
        assert_eq!(run.main().timer("loop").calls.to_string(), rounds);
        // A start or stop that interrupts another is skipped, and one message says how many were.
        assert!(run.stderr.lines().count() <= 1);
        let count = run.stderr.split(' ').nth(3);
        let skipped: u64 = count.map_or(0, |count| count.parse().unwrap());
        let calls = run.main().timer("handler").calls;
        assert_eq!((calls + skipped / 2).to_string(), signals);
    });
}

#[test]
fn dumps_in_a_handler_do_not_hang_against_checkpoints() {
    (case("dumps").env("TAU_CHECKPOINT_SECONDS", "0.01")).check(|run| {
        assert_eq!(run.stderr, "");
        assert_eq!(run.main().timers.len(), 201);
        assert_eq!(run.profile("dump.0.0.0").timers.len(), 201);
    });
}

#[test]
fn a_handler_may_outgrow_the_stack_of_timers() {
    case("handler_grows_the_stack").check(|run| {
        assert!(run.stderr.lines().all(|line| line.contains("interrupted")));
        assert_eq!(run.stdout.lines().count(), 100);
        for (thread, rounds) in (1..).zip(run.stdout.lines()) {
            let profile = run.profile(&format!("profile.0.0.{thread}"));
            assert_eq!(profile.timer("loop").calls.to_string(), rounds);
            assert_eq!(profile.timer("outer").calls, 1);
        }
    });
}

#[test]
fn a_jump_out_of_the_library_loses_no_later_call() {
    for what in ["probes", "events", "cold_calls"] {
        for launch in in_each_mode(case(&format!("jump_out_of_{what}"))) {
            launch.check(assert_no_later_call_is_lost);
        }
    }
}

fn assert_no_later_call_is_lost(run: &Run) {
    let profile = main_profile(run);
    assert_eq!(profile.timer("attempt").calls, 300);
    assert_eq!(profile.timer("after").calls, 300);
    assert_eq!(profile.timers[0].child_calls, 600);
}

#[test]
fn a_thread_may_be_ended_anywhere_in_the_library() {
    for what in ["probes", "events", "cold_calls"] {
        for how in ["asynchronously", "in_a_handler", "by_exit"] {
            case("thread_ends").args(&[what, how]).check(|run| {
                assert!(!run.stderr.contains("internal error"));
                for thread in 1..=50 {
                    let profile = run.profile(&format!("profile.0.0.{thread}"));
                    let calls = ["attempt", "after"].map(|name| profile.timer(name).calls);
                    assert_eq!((calls, profile.timers[0].child_calls), ([1, 1], 2));
                }
            });
        }
    }
}

#[test]
fn a_jump_out_of_the_library_leaves_the_thread_open_to_cancellation() {
    case("cancellable_after_a_jump").check(|run| assert!(!run.profiles.is_empty()));
}

#[test]
fn a_thread_that_is_cancelled_as_it_ends_is_seen_to_end() {
    (case("cancelled_while_ending").env("TAU_SAMPLING", "1")).check(|run| {
        let before_later = run.main().timer(ROOT).values[0].exclusive;
        let lives = (1..=200).map(|thread| run.profile(&format!("profile.0.0.{thread}")));
        let too_long = lives.filter(|it| it.timer(ROOT).values[0].inclusive > before_later);
        // One in a hundred is hit after libc has cleared our key, and before our destructor can object.
        assert!(too_long.count() <= 12);
    });
}

#[test]
fn a_destructor_of_the_programs_may_be_cancelled_after_ours() {
    case("cancelled_in_a_later_destructor")
        .check(|run| assert_eq!(run.profile("profile.0.0.1").timer("short").calls, 1));
}

#[test]
fn a_cancellation_waits_until_the_profile_is_written() {
    case("cancelled_while_exiting").check(|run| assert_eq!(run.main().timers.len(), 3001));
}

#[test]
fn a_jump_is_noticed_where_the_unwinder_cannot_reach_the_threads_start() {
    let program = Program::new("host/interruptions.c");
    let without_tables = ["-g0", "-fno-asynchronous-unwind-tables"];
    for program in [
        program.clone().links(&[Link::FullyStatic]),
        program.flags(&without_tables),
    ] {
        for name in [
            "jump_out_of_probes",
            "jump_from_far_below",
            "jump_within_a_coroutine",
        ] {
            (program.clone().case(name).any_stderr()).check(assert_no_later_call_is_lost);
        }
    }
}

#[test]
fn a_probe_of_a_suspended_coroutine_is_not_taken_for_one_that_was_left() {
    case("preempted_coroutines").check(|run| {
        let (profile, values) = (run.main(), run.stdout.parse::<u64>().unwrap());
        let dropped: u64 = profile.attribute("TAU Dropped Probes").parse().unwrap();
        let own = profile.event("own");
        // Both lose what they record while the other is suspended in a probe, as it mostly is.
        assert!((1000..=dropped).contains(&(values - own.count)));
        assert_eq!((own.mean, profile.event("other").mean), (1.0, 2.0));
    });
}

#[test]
fn a_jump_out_of_a_hook_loses_no_later_call() {
    let program = Program::new("host/time_out.c").flags(&["-O0", "-finstrument-functions"]);
    for launch in in_each_mode(program.links(&LINKS).launch().any_stderr()) {
        launch.check(|run| {
            assert!(run.stderr.lines().all(|line| line.contains("interrupted")));
            for function in ["attempt ", "tidy "] {
                let mut timers = main_profile(run).timers.iter();
                let row = timers.find(|row| row.name.starts_with(function)).unwrap();
                assert_eq!(row.calls, 300, "{function}");
            }
        });
    }
}

#[test]
fn a_handler_that_interrupts_a_fork_leaves_no_lock_held() {
    for name in ["fork_within_a_fork", "jump_out_of_a_fork"] {
        case(name).check(|run| assert_eq!(run.profile("profile.0.0.1").timer("late").calls, 1));
    }
}
