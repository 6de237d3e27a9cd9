//! Living with the others that handle signals.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use libc::{SIGINT, SIGSEGV, SIGTERM, SIGUSR1};

use super::{BEGUN, FINAL, assert_all_died_of, assert_no_signal, backtrace};
use crate::harness::{
    Launch, Link, ProfileExt, Program, available, have, scratch_folder, stage, suite_file,
};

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

/// Each has the calls of libc in another form.
fn builds() -> [Program; 4] {
    [
        program(),
        program().flags(&["-O2", "-fno-plt", "-s"]),
        program().flags(&["-O0", "-fno-pie", "-no-pie"]),
        program().links(&[Link::FullyStatic]),
    ]
}

fn launched(launch: Launch) -> Launch {
    launch.under(&[stage().join("bin/tauprof").to_str().unwrap(), "run"])
}

/// A case in each way of getting the preload library.
fn with_preload(name: &str) -> [Launch; 3] {
    let wrapper = stage().join("bin/tau_cc.sh");
    let wrapped = program().compiler(wrapper.to_str().unwrap());
    [
        (wrapped.flags(&["-optLinkOnly"]).links(&[Link::Without])).case(name),
        launched(program().case(name)),
        launched(program().flags(&["-fno-pie", "-no-pie"]).case(name)),
    ]
}

#[test]
fn a_handler_that_only_calls_ours_lets_the_program_wind_down() {
    for build in builds() {
        build.case("chaining_handler").check(|run| {
            run.main().has_timers(&BEGUN);
            assert_eq!(run.main().attribute(FINAL), "no");
        });
    }
    for build in builds() {
        (build.case("exits_at_the_second_signal"))
            .check(|run| assert_eq!(run.stdout, "wound down\n"));
    }
    for launch in with_preload("chaining_handler") {
        launch.check(|run| assert_eq!(run.main().attribute("TAU Run Ending"), "status 0"));
    }
}

#[test]
fn a_handler_that_passes_the_signal_on_ends_the_program() {
    for name in ["passing_on", "passing_on_twice"] {
        let plain = builds().map(|build| build.case(name));
        for launch in plain.into_iter().chain(with_preload(name)) {
            for (signal, text) in [
                (SIGTERM, "Terminated"),
                (SIGINT, "Interrupt"),
                (SIGUSR1, "User defined signal 1"),
            ] {
                let launch = launch.clone().args(&[&signal.to_string()]);
                launch.dies_by(signal).check(|run| {
                    assert_all_died_of(run, 1, text);
                    assert_eq!(run.stdout, "tidied\n");
                });
            }
        }
    }
}

#[test]
fn the_preload_library_hides_our_handlers_and_they_come_back() {
    for launch in with_preload("unseen") {
        for (signal, text) in [(SIGTERM, "Terminated"), (SIGSEGV, "Segmentation fault")] {
            let launch = launch.clone().args(&[&signal.to_string()]).any_stderr();
            (launch.dies_by(signal)).check(|run| assert_all_died_of(run, 1, text));
        }
    }
    for launch in with_preload("asks_to_die_of_sigusr1") {
        (launch.dies_by(SIGUSR1)).check(|run| assert_all_died_of(run, 1, "User defined signal 1"));
    }
}

#[test]
fn a_handler_that_runs_once_is_followed_by_ours() {
    for launch in with_preload("one_shot_handler") {
        for (signal, text) in [(SIGTERM, "Terminated"), (SIGSEGV, "Segmentation fault")] {
            let launch = launch.clone().args(&[&signal.to_string()]).any_stderr();
            launch.dies_by(signal).check(|run| {
                assert_all_died_of(run, 1, text);
                assert_eq!(run.stdout, "reported\n");
            });
        }
    }
}

#[test]
fn a_handler_that_cannot_see_ours_and_leaves_at_once_still_leaves_a_profile() {
    for launch in with_preload("handler_leaves_at_once") {
        (launch.exits_with(SIGSEGV)).check(|run| run.main().has_timers(&BEGUN));
    }
    for launch in with_preload("handler_writes_and_leaves") {
        (launch.exits_with(SIGTERM).any_stderr())
            .check(|run| assert_eq!(run.main().attribute(FINAL), "yes"));
    }
}

#[test]
fn a_library_keeps_its_own_symbols_of_the_names_that_we_stand_in_for() {
    let library = Program::new("signals/own_names.c").flags(&["-shared", "-fPIC"]);
    let library = library.build(Link::Without);
    let user = Program::new("signals/own_names_user.c").flags(&[library.to_str().unwrap()]);
    launched(user.launch()).run(Link::Without);
}

#[test]
fn a_program_that_waits_to_print_our_tables_can_be_ended() {
    (program().case("prints_to_a_full_pipe").dies_by(SIGTERM))
        .check(|run| assert_all_died_of(run, 1, "Terminated"));
}

#[test]
fn an_embedded_python_keeps_its_keyboard_interrupt() {
    let ask = ["--cflags", "--libs", "python3-embed"];
    let answer = Command::new("pkg-config").args(ask).output();
    let flags = answer.map_or(String::new(), |it| String::from_utf8(it.stdout).unwrap());
    if !available("libpython3-dev", flags.contains("-lpython")) {
        return;
    }
    let flags: Vec<&str> = flags.split_whitespace().collect();
    let program = Program::new("signals/embedding.c").flags(&flags);
    let wrapper = stage().join("bin/tau_cc.sh");
    let wrapped = program.clone().compiler(wrapper.to_str().unwrap());
    let wrapped = wrapped.links(&[Link::Without]);
    for launch in [program.launch(), wrapped.clone().launch()] {
        launch.check(|run| {
            assert_eq!(run.stdout, "interrupted\n");
            assert_no_signal(run.main());
        });
    }
    // Where our handler is hidden, it need not wait for a Python that never starts.
    (wrapped.case("unused").dies_by(SIGINT)).check(|run| assert_all_died_of(run, 1, "Interrupt"));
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
    let launched = |name| launched(program().case(name)).any_stderr();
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
