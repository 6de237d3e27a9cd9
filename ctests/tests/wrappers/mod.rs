//! `tau_cc.sh` and its kin, in place of the compiler.

use crate::function_hooks::{assert_calls, calls};
use crate::harness::{Mpi, ProfileExt, Workshop, have, stage};

const ALL: &[(&str, u64)] = &[("main", 1), ("work", 2), ("step_twice", 2), ("step", 4)];

fn workshop() -> Workshop {
    Workshop::new("wrappers")
}

#[test]
fn make_takes_the_wrapper_for_each_compiler() {
    for compiler in ["gcc", "clang"].into_iter().filter(|name| have(name)) {
        let script = format!("TAU_CC={compiler} make -s CC=tau_cc.sh && ./program");
        assert_calls(&workshop().profile_from(&script), ALL);
    }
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
fn configure_gets_true_answers_and_leaves_no_profile() {
    if !have("autoconf") {
        return;
    }
    let shop = workshop();
    let found = shop.sh("autoconf; ./configure -q CC=tau_cc.sh; cat settings.mk");
    assert!(
        found.contains("-DSIZEOF_INT=4") && found.contains("HAVE_MALLOC=1"),
        "{found}"
    );
    assert!(
        !found.contains("NO_SUCH") && shop.profiles("profile.").is_empty(),
        "{found}"
    );
    assert_calls(
        &shop.profile_from("make -s -f Makefile -f settings.mk; ./program"),
        ALL,
    );
}

#[test]
fn cmake_takes_all_three_wrappers() {
    if !have("cmake") || !have("gfortran") || !have("c++") {
        return;
    }
    let shop = workshop();
    shop.sh("CC=tau_cc.sh CXX=tau_cxx.sh FC=tau_f90.sh cmake -B build .; cmake --build build");
    assert_calls(&shop.profile_from("build/program"), ALL);
    let area = "shapes::area(std::vector<double, std::allocator<double> > const&)";
    assert_calls(
        &shop.profile_from("build/shapes"),
        &[("main", 1), (area, 1), ("by hand", 1)],
    );
    let in_fortran = calls(&shop.profile_from("build/sums"));
    assert!(
        in_fortran.contains(&("__series_MOD_add".into(), 2)),
        "{in_fortran:?}"
    );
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
fn a_select_file_is_built_into_the_program() {
    let shop = workshop();
    let built_with = |list: &str, entry: &str| {
        shop.profile_from(&format!(
            "printf 'BEGIN_{list}_LIST\\n{entry}\\nEND_{list}_LIST\\n' >'my choice'
             TAU_OPTIONS='-optTauSelectFile=\"my choice\"' make -sB CC=tau_cc.sh
             rm 'my choice'; ./program"
        ))
    };
    assert_calls(&built_with("EXCLUDE", "step"), &ALL[..3]);
    assert_calls(&built_with("INCLUDE", "step#"), &ALL[2..]);
    assert_calls(&built_with("FILE_INCLUDE", "w*.c"), &ALL[1..]);
    assert_calls(&built_with("FILE_EXCLUDE", "work.c"), &ALL[..1]);
    assert!(!shop.sh("nm work.o").contains("__cyg_profile"));
    assert!(
        !shop
            .sh("readelf -lW program | grep GNU_STACK")
            .contains("RWE")
    );
}

#[test]
fn mpi_is_used_when_the_code_needs_it() {
    for mpi in Mpi::each() {
        let shop = workshop().with_mpi(mpi);
        for build in [
            "tau_cc.sh -DWITH_MPI -c parallel.c; ar cr libp.a parallel.o; tau_cc.sh -L. -lp",
            "tau_f90.sh parallel.f90",
        ] {
            shop.profile_from(&format!("{build}; $MPIRUN ./a.out"));
            let second = shop.profile("profile.1.0.0");
            assert_eq!(second.timer("MPI_Barrier()").calls, 1);
            assert!(calls(&second).contains(&("main".into(), 1)));
        }
        assert!(
            !shop
                .sh("tau_cc.sh parallel.c; readelf -d a.out")
                .contains("mpi")
        );
    }
}

#[test]
fn a_stub_makefiles_name_asks_for_mpi() {
    for mpi in Mpi::each().take(1) {
        let shown = workshop().with_mpi(mpi).sh(
            "export TAU_MAKEFILE=/old/tau/lib/Makefile.tau-papi-mpi-pdt; tau_cc.sh -tau:showcompiler
             tau_cxx.sh -tau_makefile=Makefile.tau-pthread -tau:showcompiler",
        );
        assert_eq!(shown, "mpicc\nc++\n");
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
