//! The host program runs as it would without us, and may call us at any moment.

mod forks;
mod interruptions;
mod resources;

use std::process::Command;

use crate::harness::{Launch, Link, ProfileExt, Program, available, have, scratch_folder};
use crate::tracing::Thread;

fn case(name: &str) -> Launch {
    crate::harness::case("host/host.c", name)
}

/// The case makes mistakes on purpose, and does its own checking.
fn passes(launch: Launch) {
    let throttled = launch
        .clone()
        .env("TAU_THROTTLE", "1")
        .env("TAU_THROTTLE_NUMCALLS", "100");
    for launch in [launch, throttled.env("TAU_CALLPATH", "1")] {
        launch
            .any_stderr()
            .check(|run| assert_eq!(run.main().timer("named").calls, 5));
    }
}

#[test]
fn errno_is_left_as_found() {
    passes(case("errno_value"));
}

#[test]
fn floating_point_flags_are_left_as_found() {
    passes(case("float_flags"));
}

#[test]
fn floating_point_traps_are_not_set_off() {
    passes(case("float_traps"));
}

#[test]
fn no_thread_or_open_file_is_left_behind() {
    passes(case("no_residue"));
}

#[test]
fn libm_gives_the_same_results() {
    let program = Program::new("host/arithmetic.c").flags(&["-fno-builtin"]);
    let alone = program
        .clone()
        .flags(&["-UPROFILING_ON"])
        .launch()
        .run(Link::Without);
    program
        .launch()
        .check(|run| assert_eq!(run.stdout, alone.stdout));
}

#[test]
fn a_thread_with_a_small_stack_can_probe_and_dump() {
    case("smallest_stack")
        .check(|run| assert_eq!(run.profile("dump.0.0.0").timer("on a small stack").calls, 1));
}

#[test]
fn numbers_ignore_the_locale() {
    let locales = scratch_folder();
    let mut localedef = Command::new("localedef");
    localedef
        .args(["-i", "de_DE", "-f", "ISO-8859-1"])
        .arg(locales.path().join("de_DE"));
    if !available(
        "the sources of the de_DE locale",
        localedef
            .output()
            .is_ok_and(|output| output.status.success()),
    ) {
        return;
    }
    case("german")
        .env("LOCPATH", locales.path())
        .env("LC_ALL", "de_DE")
        .check(|run| {
            assert!(
                run.text("profile.0.0.0")
                    .contains("\"ratio\" 1 1234.5 1234.5 1234.5 1523990.25")
            );
        });
}

#[test]
fn probes_in_the_allocator_count_each_call_once() {
    Program::new("host/allocator.c")
        .flags(&["-fno-builtin"])
        .launch()
        .check(|run| {
            assert_eq!(run.profiles_from("profile").len(), 2);
            for profile in run.profiles.values() {
                assert_eq!(profile.timer("work").child_calls, 20);
            }
        });
}

#[test]
fn valgrind_finds_no_error_and_no_leak() {
    if !have("valgrind") {
        return;
    }
    let valgrind = ["valgrind", "-q", "--error-exitcode=97", "--leak-check=full"];
    case("everything")
        .under(&valgrind)
        .env("TAU_CALLPATH", "1")
        .any_stderr()
        .check(|run| {
            assert!(run.stderr.lines().all(|line| line.starts_with("TAU: ")));
            assert_eq!(run.main().timer("last").calls, 1);
        });
}

#[test]
fn a_fork_handler_runs_with_the_programs_mask_and_may_probe() {
    case("fork_handler").check(|run| assert_eq!(run.main().timer("in a fork handler").calls, 1));
}

#[test]
fn thread_sanitizer_finds_no_race() {
    if have("clang") {
        let program = Program::new("host/host.c").compiler("clang");
        let launch = program.flags(&["-fsanitize=thread"]).case("racing_names");
        // Its older releases need a fixed layout of the address space.
        launch.under(&["setarch", "-R"]).any_stderr().check(|run| {
            assert!(run.stderr.lines().all(|line| line.starts_with("TAU: ")));
            assert_eq!(run.profiles_from("profile").len(), 3);
        });
    }
}

#[test]
fn a_sanitizer_that_stands_in_for_libc_spoils_neither_the_mask_nor_the_status() {
    if have("clang") {
        for sanitizer in ["-fsanitize=thread", "-fsanitize=address"] {
            let program = Program::new("host/host.c").compiler("clang");
            (program.flags(&[sanitizer]).case("cold_calls_in_a_handler"))
                .under(&["setarch", "-R"])
                .exits_with(3)
                .check(|run| assert_eq!(run.main().attribute("TAU Run Ending"), "status 3"));
        }
    }
}

#[test]
fn a_sanitizers_report_leaves_the_profile() {
    if have("clang") {
        let program = Program::new("host/host.c").compiler("clang");
        let program = program.flags(&["-fsanitize=address"]);
        for (name, report) in [
            ("leaks", "LeakSanitizer"),
            ("overruns", "heap-buffer-overflow"),
        ] {
            let launch = program.clone().case(name).under(&["setarch", "-R"]);
            launch.exits_with(1).any_stderr().check(|run| {
                assert!(run.stderr.contains(report));
                assert_eq!(run.main().timer("work").calls, 1);
                assert_eq!(run.main().attribute("TAU Run Ending"), "sanitizer report");
            });
        }
    }
}

#[test]
fn a_librarys_own_death_callback_stays() {
    if !have("clang") {
        return;
    }
    for binding in ["-DWEAK", "-UWEAK"] {
        let library = Program::new("host/death_callback.c").compiler("clang");
        let library = library
            .flags(&["-shared", "-fPIC", binding])
            .build(Link::Without);
        let program = Program::new("host/host.c").compiler("clang");
        let flags = [
            "-fsanitize=address",
            "-Wl,--no-as-needed",
            library.to_str().unwrap(),
        ];
        (program
            .flags(&flags)
            .links(&[Link::Static])
            .case("overruns"))
        .under(&["setarch", "-R"])
        .exits_with(7)
        .any_stderr()
        .check(|run| assert!(run.stderr.contains("heap-buffer-overflow")));
    }
}

#[test]
fn a_program_that_survives_a_sanitizers_abort_is_written_again() {
    if !have("clang") {
        return;
    }
    for thread in ["0.0.0", "0.0.1"] {
        let program = Program::new("host/host.c").compiler("clang");
        (program
            .flags(&["-fsanitize=address"])
            .case("survives_an_overrun"))
        .args(&[thread])
        .env("ASAN_OPTIONS", "abort_on_error=1:detect_leaks=0")
        .env("TAU_TRACE", "1")
        .env("TAU_PROFILE", "1")
        .env("TAU_THROTTLE", "0")
        .under(&["setarch", "-R"])
        .any_stderr()
        .check(|run| {
            let profile = run.profile(&format!("profile.{thread}"));
            assert_eq!(profile.timer("later").calls, 300_000);
            assert_eq!(Thread::whole(run, thread).calls("later"), 300_000);
            assert_eq!(run.main().attribute("TAU Run Ending"), "status 0");
        });
    }
}
