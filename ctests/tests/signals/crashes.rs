//! Each way to die leaves the profiles, and the same exit status.

use std::ffi::CStr;

use libc::{
    SIGABRT, SIGBUS, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGKILL, SIGQUIT, SIGSEGV, SIGTERM, SIGXCPU,
};

use super::{BEGUN, FINAL, assert_all_died_of, assert_no_signal, backtrace, blocks};
use crate::backtraces::line_of;
use crate::harness::{Launch, Link, ProfileExt, Program, ROOT, have};

const SEGV: &str = "Segmentation fault";
const TERMINATIONS: [i32; 5] = [SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGXCPU];
const CRASHES: [i32; 5] = [SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL];

fn program() -> Program {
    Program::new("signals/crashes.c")
}

fn segfault(name: &str) -> Launch {
    program().case(name).dies_by(SIGSEGV).any_stderr()
}

fn in_all_links(name: &str) -> Launch {
    let program = program().links(&[Link::Static, Link::Shared, Link::FullyStatic]);
    program.case(name).dies_by(SIGSEGV).any_stderr()
}

fn text_of(signal: i32) -> String {
    // SAFETY: the text of a known signal is a constant.
    unsafe { CStr::from_ptr(libc::strsignal(signal)) }
        .to_string_lossy()
        .into()
}

#[test]
fn every_signal_leaves_every_profile_and_only_crashes_are_announced() {
    for signal in TERMINATIONS.into_iter().chain(CRASHES) {
        let launch = program().case("signalled").args(&[&signal.to_string()]);
        let run = launch.dies_by(signal).any_stderr().run(Link::Shared);
        assert_all_died_of(&run, 2, &text_of(signal));
        run.main().has_timers(&BEGUN);
        run.profile("profile.0.0.1")
            .has_timers(&[(ROOT, 1, 1), ("waiting", 1, 0)]);
        assert_eq!(run.files.len(), 2);
        assert_eq!(run.stderr.is_empty(), TERMINATIONS.contains(&signal));
    }
}

#[test]
fn a_crash_is_recorded_in_taus_form_and_printed() {
    let place = format!("dying.h:{}] [/", line_of("signals/dying.h", "the fault"));
    in_all_links("null_write").check(|run| {
        let first = run
            .main()
            .metadata
            .iter()
            .find(|pair| pair.name == "BACKTRACE(    1)   1");
        let first = &first.unwrap().value;
        assert!(
            first.starts_with("[write_to_null] [/") && first.contains(&place),
            "{first}"
        );
        assert!(backtrace(run.main())[1].starts_with("[case_null_write]"));
        assert_eq!(run.main().attribute("TAU Signal Thread"), "0");
        run.main().has_events(&[
            ("TAU_SIGNAL (Segmentation fault)", &[1.0]),
            ("TAU_SIGNAL (Segmentation fault) : outer => inner", &[1.0]),
        ]);
        let expected = format!(
            "TAU: node 0: caught SIGSEGV (Segmentation fault) at address 0x0 in thread 0\n\
             TAU: node 0: running timers: outer => inner\n\
             TAU: node 0: #1 {first}\n"
        );
        assert!(run.stderr.starts_with(&expected));
    });
}

#[test]
fn settings_turn_it_off_or_ask_for_more() {
    let terminated = || program().case("signalled").args(&["15"]).dies_by(SIGTERM);
    assert!(
        terminated()
            .env("TAU_TRACK_SIGNALS", "0")
            .run(Link::Static)
            .files
            .is_empty()
    );
    assert!(
        terminated()
            .env("TAU_PROFILE_FORMAT", "none")
            .run(Link::Static)
            .files
            .is_empty()
    );
    let run = terminated()
        .env("TAU_ECHO_BACKTRACE", "1")
        .any_stderr()
        .run(Link::Static);
    assert!(run.stderr.contains("caught SIGTERM") && run.stderr.contains("[case_signalled]"));
}

#[test]
fn a_call_through_null_names_its_caller() {
    segfault("null_call").check(|run| {
        let frames = backtrace(run.main());
        assert_eq!(frames[0], "[addr=<0x0>] [(unknown):0] [(unknown)]");
        assert!(frames[1].starts_with("[case_null_call]") && frames[2].starts_with("[main]"));
    });
}

#[test]
fn faults_stay_fatal() {
    segfault("use_after_unmap").check(|run| assert_all_died_of(run, 1, SEGV));
    (segfault("truncated_mapping").dies_by(SIGBUS))
        .check(|run| assert_all_died_of(run, 1, "Bus error"));
    let launch = program().case("unblocked_only_in_wait").dies_by(SIGTERM);
    launch.check(|run| assert_all_died_of(run, 1, "Terminated"));
}

#[test]
fn a_stack_overflow_is_survived_in_any_thread() {
    for (name, threads) in [
        ("overflow_in_main", 1),
        ("overflow_in_thread", 2),
        ("small_signal_stack", 1),
    ] {
        in_all_links(name).check(|run| {
            assert_all_died_of(run, threads, SEGV);
            run.profile(&format!("profile.0.0.{}", threads - 1))
                .has_timers(&BEGUN);
            assert!(backtrace(run.main())[50].starts_with("[recurse]"));
            assert!(run.stderr.lines().count() < 10);
        });
    }
}

#[test]
fn a_crash_inside_a_probe_is_survived() {
    segfault("in_probe").check(|run| run.main().has_timers(&BEGUN));
    segfault("overflow_in_main")
        .args(&["with probes"])
        .check(|run| {
            assert!(run.main().timer("probe at every level").calls > 1000);
        });
}

#[test]
fn a_crash_inside_malloc_is_survived() {
    in_all_links("in_malloc").check(|run| {
        assert_all_died_of(run, 2, SEGV);
        assert!(
            backtrace(run.main())
                .iter()
                .any(|frame| frame.starts_with("[case_in_malloc]"))
        );
    });
}

#[test]
fn a_smashed_stack_keeps_the_frames_before_the_damage() {
    segfault("smashed_stack").check(|run| {
        run.main().has_timers(&BEGUN);
        assert!(backtrace(run.main())[1].starts_with("[smash]"));
    });
}

#[test]
fn threads_that_crash_together_are_reported_once() {
    segfault("together").check(|run| {
        assert_all_died_of(run, 8, SEGV);
        run.profiles
            .values()
            .for_each(|profile| profile.has_timers(&BEGUN));
        assert_eq!(run.stderr.matches("caught SIGSEGV").count(), 1);
    });
}

#[test]
fn a_thread_without_probes_gets_no_profile_by_crashing() {
    segfault("thread_without_probes").check(|run| {
        assert_all_died_of(run, 1, SEGV);
        assert_eq!(run.main().attribute("TAU Signal Thread"), "none");
        run.main()
            .has_events(&[("TAU_SIGNAL (Segmentation fault)", &[1.0])]);
    });
}

#[test]
fn no_memory_is_needed() {
    (segfault("out_of_memory").dies_by(SIGABRT)).check(|run| run.main().has_timers(&BEGUN));
}

#[test]
fn damage_to_one_threads_data_loses_only_that_profile() {
    program()
        .case("damaged_recorder")
        .dies_by(SIGTERM)
        .check(|run| {
            assert_eq!(run.files, ["profile.0.0.0", "profile.0.0.2"]);
        });
}

#[test]
fn a_step_that_hangs_is_given_up() {
    let run = segfault("full_stderr").run(Link::Static);
    assert!(backtrace(run.main())[0].starts_with("[write_to_null]"));
}

#[test]
fn a_child_writes_only_what_it_measured_itself() {
    program().case("children").check(|run| {
        assert_eq!(run.files.len(), 2);
        assert_no_signal(run.main());
        let child = run.profiles_from("child_")[0];
        assert_eq!(
            (child.timer("in child").calls, child.attribute("SIGNAL")),
            (1, "Terminated")
        );
    });
}

#[test]
fn snapshots_and_merged_files_end_with_the_crash() {
    let launch = || {
        program()
            .case("snapshot_then_abort")
            .dies_by(SIGABRT)
            .any_stderr()
    };
    for format in ["profile", "snapshot", "merged"] {
        let run = launch().env("TAU_PROFILE_FORMAT", format).run(Link::Static);
        let series = blocks(&run, "snapshot.0.0.0");
        assert_eq!(
            series.iter().map(|block| &block.label).collect::<Vec<_>>(),
            ["early", "final"]
        );
        let other = match format {
            "profile" => run.profile("profile.0.0.1").clone(),
            "snapshot" => blocks(&run, "snapshot.0.0.1").remove(0).profile,
            _ => blocks(&run, "tauprofile.xml").remove(1).profile,
        };
        for profile in [&series[1].profile, &other] {
            assert_eq!(
                (profile.attribute("SIGNAL"), profile.attribute(FINAL)),
                ("Aborted", "yes")
            );
            assert!(
                backtrace(profile)
                    .iter()
                    .any(|frame| frame.starts_with("[main]"))
            );
        }
    }
}

#[test]
fn a_debugger_sees_the_original_fault_again() {
    if !have("gdb") {
        return;
    }
    let script =
        ["run", "continue", "frame", "print $_siginfo.si_code"].map(|line| format!("-ex={line}"));
    let mut gdb = vec!["gdb", "-batch", "-nx", "-iex=set startup-with-shell off"];
    gdb.extend(script.iter().map(String::as_str).chain(["--args"]));
    let run = program()
        .case("null_write")
        .under(&gdb)
        .any_stderr()
        .run(Link::Static);
    assert_eq!(run.stdout.matches("received signal SIGSEGV").count(), 2);
    let innermost = run
        .stdout
        .lines()
        .find(|line| line.starts_with("#0"))
        .unwrap();
    assert!(
        innermost.contains("write_to_null") && run.stdout.contains("$1 = 1"),
        "{}",
        run.stdout
    );
}

#[test]
fn a_workload_killed_at_200_random_moments_always_leaves_profiles() {
    let signals = [SIGTERM, SIGSEGV, SIGINT, SIGKILL, SIGABRT];
    for (seed, signal) in (0..200).zip(signals.into_iter().cycle()) {
        let checkpoints = if signal == SIGKILL || seed % 3 == 0 {
            "0.002"
        } else {
            "0"
        };
        let run = (Program::new("signals/workload.c").flags(&["-lrt"]).launch())
            .args(&[&signal.to_string(), &seed.to_string()])
            .env("TAU_CHECKPOINT_SECONDS", checkpoints)
            .dies_by(signal)
            .any_stderr()
            .run(Link::Static);
        // The folder's books are then half changed, and the files go to a temporary one.
        if run.stderr.contains("was stopped while it chose the folder") {
            assert_eq!(run.profiles_from("tmp/tau-profile-").len(), 4);
            continue;
        }
        if signal != SIGKILL {
            assert_all_died_of(&run, 4, &text_of(signal));
        }
        assert_eq!(
            run.main().attribute(FINAL),
            if signal == SIGKILL { "no" } else { "yes" }
        );
        assert_eq!(run.profiles_from("profile.").len(), 4);
    }
}
