//! The hooks that the compiler wrappers put in after inlining.

#[cfg(target_arch = "x86_64")]
use std::fs;

use tau_format::{Profile, TimerRow};

use super::calls;
use crate::harness::{Launch, ProfileExt, Program, Run, have};
#[cfg(target_arch = "x86_64")]
use crate::harness::{Link, can_build, checked_library};

fn program(source: &str, compiler: &str) -> Program {
    Program::wrapped(&format!("function_hooks/{source}"), compiler).flags(&["-O2"])
}

/// With each compiler, optimised and not.
fn check_each(source: &str, arguments: &[&str], assertions: impl Fn(&Run)) {
    let compilers = match source.ends_with(".cpp") {
        true => ["g++", "clang++"],
        false => ["gcc", "clang"],
    };
    for compiler in compilers.into_iter().filter(|compiler| have(compiler)) {
        for level in ["-O0", "-O2"] {
            let launch = program(source, compiler).flags(&[level]).launch();
            launch
                .args(arguments)
                .env("TAU_CALLPATH", "1")
                .check(&assertions);
        }
    }
}

/// A flat row, by its function's name.
#[track_caller]
fn row<'a>(profile: &'a Profile, function: &str) -> &'a TimerRow {
    let is_it = |row: &&TimerRow| {
        !row.name.contains(" => ") && row.name.split([' ', '(']).next() == Some(function)
    };
    (profile.timers.iter().find(is_it))
        .unwrap_or_else(|| panic!("{function}: {:?}", calls(profile)))
}

fn millis(profile: &Profile, function: &str) -> f64 {
    row(profile, function).values[0].exclusive / 1e3
}

/// A sleep may last longer on a busy machine, but time that has gone elsewhere is missed.
#[track_caller]
fn assert_at_least(profile: &Profile, expected: &[(&str, f64)]) {
    for &(function, least) in expected {
        let found = millis(profile, function);
        assert!(found >= least, "{function} has {found} ms, not {least}");
    }
}

fn has_path(profile: &Profile, path: &str, count: u64) -> bool {
    calls(profile).contains(&(path.into(), count))
}

#[test]
fn a_function_lasts_until_its_tail_call_returns() {
    check_each("flow.c", &["tail_calls"], |run| {
        let profile = run.main();
        assert_at_least(profile, &[("sleeper", 100.0), ("case_tail_calls", 200.0)]);
        assert!(row(profile, "forwarder").values[0].inclusive >= 100e3);
        assert!(has_path(profile, "forwarder > sleeper", 1));
    });
}

#[test]
#[cfg(target_arch = "x86_64")]
fn tail_calls_still_take_no_stack() {
    (program("flow.c", "gcc").case("endless_tail_calls")).check(|run| {
        let counts = ["even", "odd"].map(|function| row(run.main(), function).calls);
        assert_eq!(counts, [5_000_001, 5_000_000]);
    });
}

#[test]
fn a_function_that_is_jumped_to_still_knows_its_callers() {
    check_each("flow.c", &["return_address"], |run| {
        assert_eq!(row(run.main(), "frames_of").calls, 1)
    });
}

#[test]
fn a_long_jump_ends_its_functions_at_once() {
    check_each("flow.c", &["long_jump"], |run| {
        assert_at_least(run.main(), &[("fail", 100.0), ("case_long_jump", 200.0)]);
    });
}

#[test]
fn an_exception_ends_its_functions_when_it_is_caught() {
    check_each("catches.cpp", &[], |run| {
        assert_at_least(run.main(), &[("main", 300.0)]);
        for function in ["erase_from", "convert", "scoped", "reserve"] {
            assert_eq!(row(run.main(), function).calls, 1, "{function}");
        }
    });
}

#[test]
fn a_hook_reads_nothing_above_the_top_of_its_stack() {
    check_each("stack_top.c", &[], |run| {
        assert_eq!(row(run.main(), "at_top").calls, 1);
    });
}

fn assert_coroutines(run: &Run) {
    let profile = run.main();
    assert_at_least(profile, &[("heavy", 200.0), ("case_coroutines", 300.0)]);
    for (function, count) in [("heavy", 1), ("light", 1), ("give_way", 10), ("by", 1)] {
        assert_eq!(row(profile, function).calls, count, "{function}");
    }
    let [heavy, light] = ["heavy", "light"].map(|function| row(profile, function).values[0]);
    assert!(light.inclusive < heavy.exclusive, "{light:?}");
    assert!(has_path(profile, "heavy > give_way", 5) && has_path(profile, "by hand > give_way", 5));
}

#[test]
fn a_coroutine_has_its_own_calls_and_takes_no_time_while_it_waits() {
    for layout in ["heap", "frame", "heap ring", "frame ring"] {
        check_each("flow.c", &["coroutines", layout], assert_coroutines);
    }
}

#[test]
fn a_change_of_stack_that_nobody_tells_of_is_found() {
    for layout in ["heap", "heap ring"] {
        let launch = super::instrumented("flow.c")
            .case("coroutines")
            .args(&[layout]);
        launch.env("TAU_CALLPATH", "1").check(assert_coroutines);
    }
}

#[test]
fn a_handlers_calls_count_even_if_it_interrupts_a_hook() {
    check_each("flow.c", &["handlers"], |run| {
        let [leaf, handler, inside] =
            ["leaf", "on_alarm", "in_handler"].map(|it| row(run.main(), it).calls);
        assert_eq!(
            (format!("{leaf} {handler}\n"), inside),
            (run.stdout.clone(), handler)
        );
    });
}

#[test]
fn a_handler_can_unwind_from_inside_any_hook() {
    check_each("flow.c", &["unwinding_handler"], |run| {
        let [outer, inner] = ["jumps_on", "leaf"].map(|it| row(run.main(), it).calls);
        assert_eq!(inner, 2 * outer);
    });
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_first_call_fits_on_a_small_signal_stack() {
    check_each("flow.c", &["small_signal_stack"], |run| {
        assert_eq!(row(run.main(), "in_handler").calls, 1);
    });
}

#[test]
fn valgrind_finds_nothing_in_the_hooks() {
    for case in ["return_address", "tail_calls"]
        .into_iter()
        .filter(|_| have("valgrind"))
    {
        let launch = program("flow.c", "gcc").case(case);
        let launch = launch.under(&["valgrind", "-q", "--error-exitcode=9"]);
        launch.check(|run| assert_eq!(row(run.main(), "main").calls, 1));
    }
}

#[test]
fn a_timer_outlives_the_function_that_started_it() {
    check_each("flow.c", &["helpers"], |run| {
        let profile = run.main();
        assert_at_least(profile, &[("region", 200.0), ("end_region", 100.0)]);
        let region = row(profile, "region");
        assert_eq!((region.calls, row(profile, "end_region").calls), (2, 2));
        assert!(region.durations.as_ref().unwrap().min() >= 100e3);
        assert!(has_path(profile, "case_helpers > region", 2));
    });
}

#[test]
fn an_ifunc_resolver_runs_before_the_hooks_can() {
    let check = |run: &Run| assert_eq!(row(run.main(), "plain").calls, 2);
    check_each("resolver.c", &[], check);
    for flag in ["-static", "-no-pie", "-Wl,-z,now"] {
        (program("resolver.c", "gcc").flags(&["-O0", flag]).launch()).check(check);
    }
}

#[test]
fn a_wrapped_program_is_sampled_unless_the_user_says_no() {
    let launch = program("hot.c", "gcc").case("rare_work");
    for (launch, is_sampled) in [
        (launch.clone(), true),
        (launch.env("TAU_SAMPLING", "0"), false),
    ] {
        launch.check(|run| {
            assert_eq!(
                run.main().timers.iter().any(TimerRow::is_sample),
                is_sampled
            );
            let getter = row(run.main(), "getter");
            assert_eq!(getter.calls, 1_000_000);
            assert_eq!(getter.groups.contains("TAU_UNTIMED"), !is_sampled);
        });
    }
}

/// However slow the machine.
fn throttled(launch: Launch) -> Launch {
    launch.env("TAU_THROTTLE_PERCALL", "1000")
}

#[test]
fn a_rare_sleep_in_a_throttled_function_is_its_own() {
    let plain = super::instrumented("hot.c");
    for program in [program("hot.c", "gcc"), plain] {
        throttled(program.case("rare_sleep")).check(|run| {
            assert!(row(run.main(), "put").is_throttled());
            assert_at_least(run.main(), &[("put", 350.0), ("case_rare_sleep", 200.0)]);
        });
    }
}

#[test]
fn throttled_functions_share_the_time_as_they_used_it() {
    for compiler in ["gcc", "clang"]
        .into_iter()
        .filter(|compiler| have(compiler))
    {
        throttled(program("hot.c", compiler).case("rare_work")).check(|run| {
            let profile = run.main();
            assert_at_least(profile, &[("inner", 300.0), ("outer", 120.0)]);
            assert!(millis(profile, "getter") < millis(profile, "outer") / 2.0);
            let [outer, inner] =
                ["outer", "inner"].map(|function| row(profile, function).values[0]);
            assert!((outer.exclusive + inner.inclusive - outer.inclusive).abs() < 1.0);
        });
    }
}

#[test]
fn a_recursion_is_throttled_while_it_runs_and_keeps_its_time() {
    throttled(program("hot.c", "gcc").case("recursion")).check(|run| {
        let (leaves, main) = (row(run.main(), "leaves"), row(run.main(), "main"));
        assert!(
            leaves.is_throttled() && leaves.calls == (1 << 25) - 1,
            "{leaves:?}"
        );
        assert!(leaves.values[0].exclusive > main.values[0].inclusive / 2.0);
    });
}

#[test]
fn throttling_alone_adds_no_samples_to_the_profile() {
    throttled(super::instrumented("hot.c").case("rare_work")).check(|run| {
        assert!(!run.main().timers.iter().any(TimerRow::is_sample));
        assert_eq!(run.main().attribute("Throttled Time"), "sampled");
        assert_at_least(run.main(), &[("inner", 300.0)]);
    });
}

/// Each takes the hooks another way.
#[cfg(target_arch = "x86_64")]
fn every_path(launch: &Launch) -> Vec<Launch> {
    let counted = throttled(launch.clone()).env("TAU_THROTTLE_NUMCALLS", "10");
    let mut paths = vec![
        launch.clone(),
        counted.clone(),
        counted.clone().env("TAU_CLOCK", "monotonic"),
        launch.clone().env("TAU_TRACE", "1").env("TAU_PROFILE", "1"),
        launch.clone().env("TAU_METRICS", "TIME,CPU_TIME"),
        launch.clone().env("TAU_TRACK_HEAP", "1"),
    ];
    paths.extend(can_build().then(|| counted.env("LD_LIBRARY_PATH", checked_library())));
    paths
}

#[test]
#[cfg(target_arch = "x86_64")]
fn every_register_survives_gccs_hooks() {
    let source = program("registers.c", "gcc");
    let library = source
        .clone()
        .flags(&["-shared", "-fPIC"])
        .build(Link::Without);
    let host = Program::new("function_hooks/host.c").links(&[Link::Without]);
    let loaded = (host.launch().args(&["./check.so"])).file("check.so", fs::read(library).unwrap());
    for launch in [source.launch(), loaded].iter().flat_map(every_path) {
        launch.check(|run| {
            assert_eq!(
                run.profiles
                    .values()
                    .filter(|it| it.metrics[0] == "TIME")
                    .count(),
                2
            );
            for profile in run.profiles.values() {
                let counts = ["jumping", "integers", "variadic"].map(|it| row(profile, it).calls);
                assert_eq!(counts, [300; 3]);
            }
        });
    }
}
