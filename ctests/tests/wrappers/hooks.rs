//! Which functions get hooks, with GCC and Clang.

use super::{ALL, GRID, each_compiler, workshop};
use crate::function_hooks::{assert_calls, calls};
use crate::harness::{have, machine_has};

fn is_x86_64() -> bool {
    machine_has("x86-64", cfg!(target_arch = "x86_64"))
}

#[test]
fn inlined_functions_get_no_hooks() {
    for (c, cxx) in each_compiler().filter(|_| is_x86_64()) {
        let shop = workshop();
        let script = format!("TAU_CC={c} tau_cc.sh -O2 grid.c; ./a.out");
        assert_calls(&shop.profile_from(&script), GRID);
        let script = format!("TAU_CXX={cxx} tau_cxx.sh -O2 -std=c++17 particles.cpp; ./a.out");
        let timed = calls(&shop.profile_from(&script));
        assert!(timed.contains(&("main".into(), 1)), "{timed:?}");
        assert!(
            !timed
                .iter()
                .any(|row| row.0.contains("flux") || row.0.contains("::x("))
        );
    }
}

#[test]
fn gcc_instruments_what_link_time_inlining_leaves() {
    if is_x86_64() {
        let script = "echo 'int one(void) { return 1; }' >one.c
            echo 'int one(void); int main(void) { return one() - 1; }' >zero.c
            tau_cc.sh -O2 -flto -pipe -c one.c zero.c; tau_cc.sh one.o zero.o; ./a.out";
        assert_calls(&workshop().profile_from(script), &[("main", 1)]);
    }
}

#[test]
fn gcc_keeps_its_hooks_and_its_code_under_any_flags() {
    if !is_x86_64() {
        return;
    }
    let shop = workshop();
    for build in [
        "tau_cc.sh -O2 -pipe $SOURCES",
        "TAU_CC='gcc -pipe' tau_cc.sh -O2 $SOURCES",
        "echo -pipe >flags; tau_cc.sh -O2 -flto @flags $SOURCES",
        "printf '#!/bin/sh\\nexec gcc -pipe \"$@\"' >site; chmod +x site; TAU_CC=./site taucc $SOURCES",
        "tau_cc.sh -pipe -save-temps $SOURCES 2>warning",
        "tau_cc.sh -S $SOURCES; tau_cc.sh -g -pipe -c main.s work.s; tau_cc.sh main.o work.o",
        "tau_cc.sh -c $SOURCES; cc main.o work.o $(tau_cc.sh -tau:showlibs)",
        "echo '.section .note.GNU-stack' >empty.S; tau_cc.sh -pipe empty.S $SOURCES",
        "tau_cc.sh -O2 -mcmodel=medium -gsplit-dwarf -fopenmp -Wall -Werror $SOURCES",
        "tau_cc.sh -O2 -fPIC -fno-plt -fcf-protection -fomit-frame-pointer $SOURCES",
        "tau_cc.sh -optQuiet -O2 -masm=intel $SOURCES",
        "tau_cc.sh -optQuiet -O2 -mcmodel=large $SOURCES",
        "tau_cc.sh -O2 work.h; tau_cc.sh -O2 -Werror=invalid-pch $SOURCES; rm work.h.gch",
        "printf 'main.c\\r\\nwork.c\\r\\n' >list; tau_cc.sh @list",
    ] {
        let script = format!("SOURCES='main.c work.c'; rm -f a.out; {build}; ./a.out");
        assert_calls(&shop.profile_from(&script), ALL);
    }
}

#[test]
fn objects_link_and_run_without_the_wrapper() {
    for (c, _) in each_compiler() {
        let script = format!("TAU_CC={c} tau_cc.sh -O2 -c grid.c; {c} grid.o; ./a.out; ls");
        assert!(!workshop().sh(&script).contains("profile."));
    }
}

#[test]
fn the_users_own_hooks_are_not_doubled() {
    let inlined = [("blend", 10), ("half", 10), ("cell", 20)];
    for (c, _) in each_compiler() {
        let script = format!("TAU_CC='{c} -finstrument-functions' tau_cc.sh -O2 grid.c; ./a.out");
        assert_calls(
            &workshop().profile_from(&script),
            &[GRID, &inlined].concat(),
        );
        let symbols = workshop().sh(&format!("TAU_CC={c} tau_cc.sh -pg -c work.c; nm work.o"));
        assert!(
            symbols.contains("mcount") && !symbols.contains("_enter") && !symbols.contains("__tau")
        );
    }
}

#[test]
fn odd_definitions_build_as_with_the_plain_compiler() {
    for (c, _) in each_compiler().filter(|_| is_x86_64()) {
        for level in ["-O0", "-O2"] {
            let script =
                format!("TAU_CC={c} tau_cc.sh {level} -fno-builtin inline_only.c; ./a.out");
            assert_calls(&workshop().profile_from(&script), &[("main", 1), ("y1", 1)]);
        }
    }
}

#[test]
fn clangs_modules_are_instrumented() {
    if !have("clang++") {
        return;
    }
    let script = "export TAU_CXX='clang++ -std=c++20 -Werror -fprebuilt-module-path=.'
        tau_cxx.sh --precompile area.cppm -o area.pcm
        TAU_CXX='clang++ -std=c++20 -Werror' tau_cxx.sh -c area.pcm
        tau_cxx.sh -c use_area.cpp; tau_cxx.sh use_area.o area.o; ./a.out";
    let timed = calls(&workshop().profile_from(script));
    assert!(
        timed.iter().any(|row| row.0.contains("square")),
        "{timed:?}"
    );
}

#[test]
fn a_program_with_no_c_library_is_left_alone() {
    let script = "echo 'void _start(void) { for (;;); }' >bare.c
        tau_cc.sh -nostdlib -static bare.c; nm a.out";
    let symbols = workshop().sh(script);
    assert!(symbols.contains("T _start") && !symbols.to_lowercase().contains("tau"));
}

#[test]
fn code_for_another_processor_is_built_without_the_runtime() {
    if is_x86_64() {
        let shop = workshop();
        let shown = shop.sh("tau_cc.sh -m32 -tau:show main.c");
        assert!(
            shown.contains("-finstrument-functions-exclude-file-list") && !shown.contains("-ltau")
        );
        assert!(
            shop.sh("tau_cc.sh -m32 -c work.c; nm work.o")
                .contains("__cyg_profile_func_enter")
        );
        assert!(
            shop.sh("tau_cc.sh -m32 -shared -nostdlib -fPIC work.c")
                .contains("leaves no profile")
        );
    }
}

#[test]
fn gcc_leaves_headers_out_where_it_has_no_late_hooks() {
    if is_x86_64() {
        let shop = workshop();
        assert_eq!(shop.sh("tau_cc.sh -O2 -masm=intel -c grid.c"), "");
        let said = shop.sh("tau_cc.sh -masm=intel grid.o");
        assert!(said.contains("functions that headers define are not timed"));
        let expected = [("main", 1), ("sweep_half", 1), ("blend", 10), ("half", 10)];
        assert_calls(&shop.profile_from("./a.out"), &expected);
    }
}

#[test]
fn code_for_a_device_gets_no_hooks() {
    if !have("clang") || !is_x86_64() {
        return;
    }
    let shop = workshop();
    for (device, flags) in [
        ("amdgcn", "-x hip --offload-arch=gfx90a -nogpuinc"),
        (
            "nvptx64",
            "-fopenmp -fopenmp-targets=nvptx64 -Xopenmp-target -march=sm_70",
        ),
    ] {
        let jobs = shop.sh(&format!(
            "TAU_CC=clang tau_cc.sh {flags} -nogpulib -c work.c -###"
        ));
        let job = jobs
            .lines()
            .find(|job| job.contains(&format!("\"-triple\" \"{device}")));
        assert!(!job.unwrap().contains("-finstrument"));
        assert!(device != "amdgcn" || jobs.contains("-finstrument"));
    }
    let shown = shop.sh("tau_cxx.sh -tau:show -fopenmp -foffload=default -c particles.cpp");
    assert!(shown.contains("-mfentry") && !shown.contains("-finstrument"));
}

#[test]
fn a_static_program_keeps_its_own_malloc_and_its_fortran_runtime() {
    let shop = workshop();
    let profile = shop.profile_from("tau_cc.sh -O2 -static own_malloc.c; ./a.out");
    assert!(calls(&profile).contains(&("main".into(), 1)));
    if have("gfortran") {
        let script = "echo 'print *, 7; end' >seven.f90; tau_f90.sh -static seven.f90; ./a.out";
        assert_eq!(shop.sh(script).trim(), "7");
    }
}
