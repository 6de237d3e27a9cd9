//! Living with the others that handle signals.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use libc::{SIGSEGV, SIGTERM};

use super::{BEGUN, FINAL, assert_all_died_of, assert_no_signal, backtrace};
use crate::harness::{Link, ProfileExt, Program, have, scratch_folder, stage, suite_file};

fn program() -> Program {
    Program::new("signals/neighbours.c")
}

#[test]
fn a_programs_own_handlers_keep_working() {
    for name in ["earlier_handlers", "later_handlers"] {
        program()
            .case(name)
            .check(|run| assert_no_signal(run.main()));
    }
    program()
        .case("untouched_before_first_probe")
        .check(|run| assert!(run.files.is_empty()));
}

#[test]
fn a_handler_that_calls_ours_decides_whether_the_program_ends() {
    program().case("chaining_handler").check(|run| {
        run.main().has_timers(&BEGUN);
        assert_eq!(run.main().attribute(FINAL), "no");
    });
}

#[test]
fn our_handler_works_when_a_program_calls_it_or_puts_it_back() {
    for name in ["chaining_crash_handler", "saved_and_restored"] {
        program()
            .case(name)
            .dies_by(SIGSEGV)
            .any_stderr()
            .check(|run| {
                assert!(backtrace(run.main())[0].starts_with("[write_to_null]"));
            });
    }
}

#[test]
fn signal_stacks_stay_untouched_and_are_released() {
    let run = program().case("short_threads").run(Link::Shared);
    assert_eq!(run.files.len(), 301);
}

#[test]
fn a_sanitizer_keeps_its_report() {
    let launch = program().flags(&["-fsanitize=address"]).case("null_write");
    let run = launch.exits_with(1).any_stderr().run(Link::Shared);
    assert!(run.stderr.contains("AddressSanitizer: SEGV") && !run.stderr.contains("TAU:"));
}

#[test]
fn valgrind_sees_only_the_programs_error() {
    if !have("valgrind") {
        return;
    }
    let launch = program().case("null_write").under(&["valgrind"]);
    let run = launch.dies_by(SIGSEGV).any_stderr().run(Link::Shared);
    assert_all_died_of(&run, 1, "Segmentation fault");
    assert!(run.stderr.contains("ERROR SUMMARY: 1 errors"));
}

#[test]
fn gfortrans_handler_runs_after_ours() {
    if !have("gfortran") {
        return;
    }
    for flags in [&[][..], &["-static-libgfortran"]] {
        let program = Program::new("signals/crash.f90")
            .compiler("gfortran")
            .flags(flags);
        let run = program
            .launch()
            .dies_by(SIGSEGV)
            .any_stderr()
            .run(Link::Shared);
        assert!(backtrace(run.main())[0].contains("crash.f90:14]"));
        let (ours, theirs) = run
            .stderr
            .split_once("Program received signal SIGSEGV")
            .unwrap();
        assert!(ours.contains("running timers: solve") && theirs.contains("crash.f90:14"));
    }
}

#[test]
fn python_keeps_its_keyboard_interrupt() {
    if !have("python3") {
        return;
    }
    let folder = scratch_folder();
    let mut python = Command::new("python3");
    python
        .arg(suite_file("signals/interrupt.py"))
        .arg(stage().join("lib/libtau.so"));
    let output = python.env("PROFILEDIR", folder.path()).output().unwrap();
    assert_eq!(
        (output.status.signal(), &output.stdout[..]),
        (Some(SIGTERM), &b"interrupted\n"[..])
    );
    let profile = tau_format::text::read_file(&folder.path().join("profile.0.0.0")).unwrap();
    assert_eq!(
        (profile.timer("script").calls, profile.attribute("SIGNAL")),
        (1, "Terminated")
    );
}

#[test]
fn gfortrans_handler_is_noticed_after_a_compilers_probe_in_main() {
    if !have("gfortran") {
        return;
    }
    let program = Program::new("signals/crash.f90")
        .compiler("gfortran")
        .flags(&["-finstrument-functions"]);
    let run = program
        .launch()
        .dies_by(SIGSEGV)
        .any_stderr()
        .run(Link::Shared);
    assert!(run.main().timers[1].name.starts_with("main [{"));
    assert!(run.stderr.contains("running timers: main [{"));
    assert!(run.stderr.contains("Program received signal SIGSEGV"));
}

#[test]
fn the_launcher_too_leaves_the_signals_until_the_first_probe() {
    let tauprof = stage().join("bin/tauprof");
    let launched = |name| {
        program()
            .case(name)
            .under(&[tauprof.to_str().unwrap(), "run"])
            .any_stderr()
    };
    assert_no_signal(
        launched("untouched_before_first_probe")
            .run(Link::Shared)
            .main(),
    );
    assert_all_died_of(
        &launched("null_write").dies_by(SIGSEGV).run(Link::Shared),
        1,
        "Segmentation fault",
    );
}
