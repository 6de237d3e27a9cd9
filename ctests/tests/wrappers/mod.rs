//! `tau_cc.sh` and its kin, in place of the compiler.

mod build_systems;
mod hooks;
mod mpi;
mod other_compilers;
mod selection;

use crate::function_hooks::assert_calls;
use crate::harness::{Workshop, have, stage};

const ALL: &[(&str, u64)] = &[("main", 1), ("work", 2), ("step_twice", 2), ("step", 4)];
/// The calls in `grid.c` that an optimiser leaves.
const GRID: &[(&str, u64)] = &[("main", 1), ("sweep_half", 1), ("touch", 1)];

/// The compilers for C and for C++.
fn each_compiler() -> impl Iterator<Item = (&'static str, &'static str)> {
    [("gcc", "g++"), ("clang", "clang++")]
        .into_iter()
        .filter(|pair| have(pair.1))
}

fn workshop() -> Workshop {
    Workshop::new("wrappers")
}

#[test]
fn every_kind_of_link_keeps_the_hooks() {
    let shop = workshop();
    for build in [
        "tauprof cc -O2 -flto -Wl,--as-needed,--gc-sections main.c work.c",
        "tau_cc.sh -static main.c work.c",
        "TAU_CC='cc -static' tau_cc.sh main.c work.c",
        "tau_cc.sh -c main.c work.c; tau_cc.sh -r main.o work.o -o all.o; taucc all.o",
        "echo 'main.c \"work.c\"' >list; tau_cc.sh @list",
        "cat main.c work.c | tau_cc.sh -x c -",
        "tau_compiler.sh -optCompInst gcc main.c work.c",
    ] {
        assert_calls(&shop.profile_from(&format!("{build}; ./a.out")), ALL);
    }
}

#[test]
fn a_library_is_profiled_in_a_program_that_is_not() {
    let script = "tau_cc.sh -shared -fPIC work.c -o libwork.so; cc host.c -ldl; ./a.out";
    let expected = [("work", 1), ("step_twice", 1), ("step", 2)];
    assert_calls(&workshop().profile_from(script), &expected);
}

#[test]
fn a_static_program_survives_a_profiled_library_and_is_told_the_limit() {
    let shop = workshop();
    shop.sh("cc -static host.c -ldl; tau_cc.sh -shared -fPIC work.c -o libwork.so");
    for setting in ["", "TAU_TRACE=1", "TAU_CHECKPOINT_SECONDS=0.01"] {
        let said = shop.sh(&format!("{setting} ./a.out"));
        assert!(said.contains("linked with -static") && said.lines().count() == 1);
    }
}

#[test]
fn link_only_keeps_just_the_programs_own_timers() {
    if have("c++") {
        let script = "TAU_OPTIONS=-optLinkOnly tau_cxx.sh shapes.cpp; ./a.out";
        assert_calls(&workshop().profile_from(script), &[("by hand", 1)]);
    }
}

#[test]
fn the_shown_flags_build_a_program() {
    let shop = workshop();
    for build in [
        "$(tau_cc.sh -tau:show main.c work.c >shown; test ! -e a.out; cat shown)",
        "cc -finstrument-functions $(taucc -tau:showincludes) main.c work.c $(taucc -tau:showlibs)",
    ] {
        assert_calls(
            &shop.profile_from(&format!("{build}; ./a.out; rm a.out")),
            ALL,
        );
    }
    let include = format!("-I{}/include", stage().display());
    assert!(shop.sh("tau_cc.sh -tau:show").contains(&include));
    assert!(
        shop.sh("tau_cc.sh -optVerbose -c main.c")
            .contains(&include)
    );
}

#[test]
fn questions_and_failures_are_the_compilers_own() {
    let shop = workshop();
    for arguments in [
        "--version",
        "--help",
        "-dumpmachine",
        "-v",
        "-MM main.c",
        "-c none.c",
    ] {
        let answer = |compiler| shop.sh(&format!("{compiler} {arguments} || echo $?"));
        assert_eq!(answer("tau_cc.sh"), answer("cc"));
    }
}

#[test]
fn what_cannot_be_done_gets_a_plain_message() {
    let shop = workshop();
    for (script, message) in [
        (
            "tau_cc.sh -optPDTInst -c main.c; ls main.o",
            "-optPDTInst is not supported",
        ),
        (
            "tau_cc.sh -tau_options=-optRevert^-optTrackIO -c main.c",
            "-optTrackIO is not supported",
        ),
        (
            "! tau_cc.sh -optTauSelectFile=none -c main.c",
            "none: No such file",
        ),
        (
            "! tau_cc.sh -optTauSelectFile=work.h -c main.c",
            "work.h: line 1:",
        ),
        (
            "! TAU_OPTIONS='\"' tau_cc.sh -c main.c",
            "TAU_OPTIONS has an unclosed quote",
        ),
        ("! TAU_CC=no-cc tau_cc.sh -c main.c", "cannot run no-cc"),
    ] {
        assert!(shop.sh(script).contains(message), "{script}");
    }
}
