//! Each header alone, under each compiler and language standard, with profiling on and off.

use std::collections::BTreeSet;
use std::process::Command;

use crate::harness::{Link, ProfileExt, Program, ROOT, have, output_of, stage, suite_file};

const HEADERS: [&str; 5] = [
    "TAU.h",
    "TauCAPI.h",
    "Profile/TauCAPI.h",
    "Profile/TauAPI.h",
    "Profile/Profiler.h",
];
const SWITCHES: [&str; 2] = ["-DPROFILING_ON", "-UPROFILING_ON"];

fn compiles_cleanly(compiler: &str, language: &str, standards: &[&str]) {
    if !have(compiler) {
        return;
    }
    for header in HEADERS {
        for standard in standards {
            for switch in SWITCHES {
                output_of(
                    Command::new(compiler)
                        .args([
                            "-fsyntax-only",
                            "-Wall",
                            "-Wextra",
                            "-Werror",
                            switch,
                            "-x",
                            language,
                        ])
                        .args([format!("-std={standard}"), format!("-DHEADER=<{header}>")])
                        .arg("-I")
                        .arg(stage().join("include"))
                        .arg(suite_file("headers/every_macro.c")),
                );
            }
        }
    }
}

#[test]
fn gcc_takes_every_macro_in_c() {
    compiles_cleanly("gcc", "c", &["c89", "c99", "c11", "c17"]);
}

#[test]
fn clang_takes_every_macro_in_c() {
    compiles_cleanly("clang", "c", &["c89", "c99", "c11", "c17"]);
}

#[test]
fn gcc_takes_every_macro_in_cpp() {
    compiles_cleanly("g++", "c++", &["c++98", "c++17"]);
}

#[test]
fn clang_takes_every_macro_in_cpp() {
    compiles_cleanly("clang++", "c++", &["c++98", "c++17"]);
}

fn every_macro(switch: &str) -> Program {
    Program::new("headers/every_macro.c").flags(&["-DHEADER=<TAU.h>", "-UPROFILING_ON", switch])
}

#[test]
fn with_profiling_off_no_library_is_needed_and_nothing_happens() {
    let program = every_macro("-O0").links(&[Link::Without]);
    program
        .launch()
        .check(|run| assert!(run.files.is_empty() && run.stdout.is_empty()));
}

#[test]
fn any_of_three_switches_turns_every_macro_on() {
    for switch in ["-DPROFILING_ON", "-DTAU_ENABLED", "-DTRACING_ON"] {
        // The exit status counts the uses of TAU_PROFILE_STMT.
        let traces = switch == "-DTRACING_ON";
        let launch = every_macro(switch).launch().exits_with(1).says(&["MUSE"]);
        (launch.env("TAU_PROFILE", "1")).check(|run| {
            assert_eq!(run.path("tautrace.0.0.0.trc").exists(), traces);
            assert_eq!(run.main().timer(ROOT).child_calls, 15);
            assert_eq!(run.main().event("renamed").count, 1);
        });
    }
}

#[test]
fn the_same_macros_exist_with_profiling_on_and_off() {
    let [on, off] = SWITCHES.map(|switch| {
        let header = stage().join("include/TAU.h");
        let mut command = Command::new("cc");
        command
            .args(["-dM", "-E", switch, "-I"])
            .arg(stage().join("include"))
            .arg(header);
        let definitions = output_of(&mut command);
        // The name with its parameters, of each macro that takes some. Private ones end in `_`.
        let heads = definitions
            .lines()
            .filter_map(|line| line.split(' ').nth(1));
        let public = heads
            .filter(|head| head.starts_with("TAU_") && head.contains('(') && !head.contains("_("));
        public.map(str::to_owned).collect::<BTreeSet<_>>()
    });
    assert!(on.len() > 100);
    assert_eq!(on.symmetric_difference(&off).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn macros_keep_the_originals_punctuation() {
    Program::new("headers/punctuation.c").launch().check(|run| {
        run.main().has_timers(&[
            (ROOT, 1, 4),
            ("timer", 1, 0),
            ("counted[0]", 1, 0),
            ("declared", 1, 0),
            ("named", 1, 0),
        ]);
    });
}
