//! The program runs as it would without us.

use super::{has_samples, launched, milliseconds_in, spends};
use crate::harness::{Launch, Link, Program, Run, have};

fn program() -> Program {
    Program::new("sampling/unnoticed.cpp").compiler("c++")
}

/// At every tick.
fn sampled_hard(case: &str) -> Launch {
    launched(program(), case, &["--sample-rate", "10000"])
}

fn all_milliseconds(run: &Run) -> f64 {
    (run.profiles.values().map(|one| milliseconds_in(one, &[]))).sum()
}

#[test]
fn no_call_is_cut_short() {
    sampled_hard("calls").check(|run| assert!(all_milliseconds(run) > 900.0));
}

#[test]
fn the_signal_can_neither_be_seen_nor_taken_away() {
    for case in ["every_signal", "own_profiler", "jump_from_handler"] {
        sampled_hard(case).check(|run| spends(run.main(), &["burn"], 200.0));
    }
}

#[test]
fn a_program_that_sends_that_signal_gets_it() {
    let launch = sampled_hard("sends_every_signal");
    (launch.says(&["sampling ends here", "TAU_EBS_SIGNAL"]))
        .check(|run| spends(run.main(), &["burn"], 50.0));
}

#[test]
fn a_loop_of_dlopen_exceptions_and_malloc_ends() {
    sampled_hard("loader_loop").check(|run| assert!(all_milliseconds(run) > 900.0));
}

#[test]
fn no_signal_outlives_an_exec() {
    sampled_hard("execs").check(|run| assert_eq!(run.files, ["profile.0.0.0"]));
}

#[test]
fn small_stacks_odd_endings_namespaces_and_cancellation_are_safe() {
    for case in [
        "small_stack",
        "small_stack_in_thread",
        "last_thread_exits",
        "one_thread",
        "two_unshare",
        "libcs_signals",
        "full_handler_mask",
        "full_signal_stack",
    ] {
        sampled_hard(case).check(|run| assert!(all_milliseconds(run) > 150.0, "{case}"));
    }
}

#[test]
fn where_it_cannot_work_it_turns_off_with_one_message() {
    let linked = program().links(&[Link::Shared]);
    let under = |words: &[&str]| have(words[0]).then(|| linked.clone().case("timed").under(words));
    let sanitized = linked.clone().flags(&["-fsanitize=address"]).case("timed");
    for (launch, cause) in [
        (under(&["valgrind", "-q"]), "Valgrind"),
        (under(&["strace", "-o", "/dev/null"]), "debugger"),
        (Some(sanitized), "sanitizer"),
    ] {
        let launch = launch.map(|launch| {
            launch
                .env("TAU_SAMPLING", "1")
                .says(&["sampling is off", cause])
        });
        launch.inspect(|launch| launch.check(|run| assert!(!has_samples(run.main()))));
    }
}

#[test]
fn it_gives_way_to_sandboxes_and_to_what_the_program_does_with_signals() {
    let sandbox = sampled_hard("sandbox");
    for launch in [sandbox, sampled_hard("bare_exit")] {
        launch.exits_with(7).run(Link::Without);
    }
    (sampled_hard("no_new_rights").says(&["restricted its system calls"])).run(Link::Without);
    (sampled_hard("small_signal_stack").says(&["6000 bytes"]))
        .check(|run| spends(run.main(), &["burn"], 200.0));
    let linked = program().case("takes_sigurg").env("TAU_SAMPLING", "1");
    linked.says(&["sampling ended early"]).run(Link::Static);
}

#[test]
fn a_signal_that_comes_while_the_profile_is_written_does_not_change_the_status() {
    (sampled_hard("terminated_in_exit").exits_with(3))
        .check(|run| assert!(has_samples(run.main())));
}
