//! The ways in which a program comes by its OpenMP library, and by ours.

use tau_format::Profile;
use tau_format::names::openmp::{REGION, WORK};

use super::{each_runtime, flat_rows};
use crate::function_hooks::calls;
use crate::harness::{Workshop, have};

fn count(profiles: &[Profile], start: &str) -> u64 {
    let rows = profiles
        .iter()
        .flat_map(|profile| flat_rows(profile, start));
    rows.map(|row| row.calls).sum()
}

/// The first two have a library each, and the third comes to be everyone's.
#[test]
fn each_package_of_an_interpreter_keeps_the_library_that_it_has_brought() {
    let shop = Workshop::new("openmp");
    let script = "cc interpreter.c -ldl
        for name in 1 2 3; do
            sed s/libgomp.so.1/libgomp.s$name.1/ $(gcc -print-file-name=libgomp.so) >libgomp.s$name.1
            gcc -O2 -g -fopenmp -fPIC -fno-semantic-interposition -c package.c
            gcc -shared package.o ./libgomp.s$name.1 -Wl,-rpath,$PWD -o $name.so
        done
        ./a.out ./1.so ./2.so ./3.so
        # With an old glibc, one of them often lands in the gap between the loader's segments.
        for layout in $(seq 8); do tauprof run ./a.out ./1.so ./2.so ./3.so || exit; done";
    assert_eq!(shop.sh(script), "");
    let profiles = shop.profiles("profile.");
    let counts = [REGION, WORK, "OpenMP_Sync_Region_Barrier "].map(|kind| count(&profiles, kind));
    assert_eq!(counts, [6, 12, 12]);
}

#[test]
fn a_child_opens_a_region_though_the_loaders_lock_is_held() {
    let shop = Workshop::new("openmp");
    shop.sh(
        "gcc -O2 -g -fopenmp -shared -fPIC package.c -o package.so; cc forking.c -ldl -pthread",
    );
    for place in ["", "sandboxed"] {
        let program = format!("./a.out {place} ./package.so");
        shop.sh(&format!("{program}; tauprof run {program}"));
        assert_eq!(count(&shop.profiles("child_"), REGION), 1);
    }
}

#[test]
fn a_sanitized_child_reads_the_loaders_list_without_a_report() {
    let shop = Workshop::new("openmp");
    shop.sh("gcc -O2 -g -fopenmp -shared -fPIC package.c -o package.so
         gcc -fsanitize=address forking.c -ldl -pthread
         export ASAN_OPTIONS=detect_leaks=0
         tauprof run ./a.out ./package.so; tauprof run ./a.out sandboxed ./package.so");
    assert_eq!(count(&shop.profiles("child_"), REGION), 1);
}

#[test]
fn code_from_gcc_is_counted_once_on_llvms_library() {
    let shop = Workshop::new("openmp");
    if have("clang") {
        shop.profile_from(
            "gcc -O2 -g -fopenmp -shared -fPIC package.c -o package.so; cc interpreter.c -ldl
             ln -s $(clang -print-file-name=libomp.so.5) libgomp.so.1
             LD_LIBRARY_PATH=$PWD tauprof run ./a.out ./package.so",
        );
        assert_eq!(
            [REGION, WORK].map(|kind| count(&shop.profiles("profile."), kind)),
            [2, 4]
        );
    }
}

#[test]
fn the_calls_of_old_compilers_are_measured() {
    let shop = Workshop::new("openmp");
    shop.profile_from("cc -g old_gcc.c -lgomp; tauprof run ./a.out");
    assert_eq!(
        [REGION, WORK].map(|kind| count(&shop.profiles("profile."), kind)),
        [1, 3]
    );
}

#[test]
fn another_tool_is_not_displaced() {
    let shop = Workshop::new("openmp");
    if have("clang") {
        shop.sh("cc -shared -fPIC other_tool.c -o tool.so; clang -fopenmp -I$TAU/include by_hand.c -o plain
                 clang -fopenmp -I$TAU/include by_hand.c -Wl,--no-as-needed ./tool.so -o linked");
        for command in [
            "OMP_TOOL_LIBRARIES=./tool.so tauprof run ./plain",
            "tauprof run ./linked",
        ] {
            assert_eq!(shop.sh(command), "the other tool\n");
        }
    }
}

#[test]
fn a_wrapped_program_is_measured_wherever_its_link_names_the_library() {
    let shop = Workshop::new("openmp");
    for link in ["-fopenmp", "-lgomp"]
        .into_iter()
        .filter(|_| have("gfortran"))
    {
        shop.profile_from(&format!(
            "tau_f90.sh -O2 -fopenmp -c heat.f90; tau_f90.sh -Wl,--as-needed heat.o {link}; ./a.out"
        ));
        let helper = shop.profile("profile.0.0.1");
        let row = flat_rows(&helper, WORK).next().unwrap();
        assert!(
            row.name.contains(" plate::relax:6 [") && row.name.contains("heat.f90} {6,0}]"),
            "{row:?}"
        );
        assert_eq!(
            count(&[helper], "OpenMP_Sync_Region_Barrier plate::relax:6 "),
            1
        );
    }
}

#[test]
fn a_helpers_timers_are_on_the_path_that_opened_the_region_and_may_outlast_it() {
    let shop = Workshop::new("openmp");
    for compiler in each_runtime() {
        shop.profile_from(&format!(
            "TAU_CC={compiler} tau_cc.sh -optLinkOnly -g -fopenmp by_hand.c
             TAU_CALLPATH=1 TAU_CALLPATH_DEPTH=4 ./a.out"
        ));
        for thread in ["profile.0.0.0", "profile.0.0.1"] {
            let found = calls(&shop.profile(thread));
            let path = format!("solve > {REGION} main:5 > {WORK} main:5 > cell");
            assert!(
                found.contains(&(path, 1)) && found.contains(&("across".into(), 1)),
                "{found:#?}"
            );
        }
    }
}

#[test]
fn a_call_that_is_a_jump_goes_to_the_library_of_the_code_that_jumped() {
    if have("clang") {
        Workshop::new("openmp").profile_from(
            "clang -O2 -fopenmp -shared -fPIC package.c -o llvm.so; cc interpreter.c -ldl
             gcc -O2 -fopenmp -shared -fPIC locking.c -o gnu.so; tauprof run ./a.out ./llvm.so ./gnu.so",
        );
    }
}
