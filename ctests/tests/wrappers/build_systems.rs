//! The wrappers under the tools that run compilers.

use super::{ALL, each_compiler, workshop};
use crate::function_hooks::{assert_calls, calls};
use crate::harness::have;

#[test]
fn make_takes_the_wrapper_for_each_compiler() {
    for (compiler, _) in each_compiler() {
        let script = format!("TAU_CC={compiler} make -s CC=tau_cc.sh && ./program");
        assert_calls(&workshop().profile_from(&script), ALL);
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
        (in_fortran.iter()).any(|row| row.0.ends_with("add") && row.1 == 2),
        "{in_fortran:?}"
    );
}

#[test]
fn meson_takes_the_wrapper() {
    if have("meson") && have("ninja") {
        let shop = workshop();
        shop.sh("CC=tau_cc.sh meson setup --buildtype=release build; ninja -C build");
        assert_eq!(shop.sh("find . -name 'profile.*'"), "");
        assert_calls(&shop.profile_from("build/program"), ALL);
    }
}

#[test]
fn libtool_builds_libraries_in_each_language_and_learns_none_of_our_flags() {
    if !["automake", "libtoolize", "gfortran", "c++"]
        .into_iter()
        .all(have)
    {
        return;
    }
    let shop = workshop();
    shop.sh("cd autotools; autoreconf -i; ./configure -q CC=tau_cc.sh CXX=tau_cxx.sh FC=tau_f90.sh; make -s");
    let learnt = shop.sh("cd autotools; grep -hE '^(FCLIBS|DEFS|postdep)' Makefile libtool");
    assert!(learnt.contains("-lgfortran") && !learnt.contains("HAVE_MPI_INIT"));
    assert!(!learnt.contains("-ltau") && !learnt.contains("module.o"));
    let profile = shop.profile_from("LD_LIBRARY_PATH=autotools/.libs autotools/.libs/mixed");
    assert_calls(&profile, &[("main", 1), ("advance", 1), ("catching", 1)]);
}

#[test]
fn ccache_in_front_of_the_wrapper_follows_its_settings() {
    if !have("ccache") || !have("clang") {
        return;
    }
    let shop = workshop();
    shop.sh("touch -d yesterday work.*; printf 'BEGIN_FILE_EXCLUDE_LIST\\nwork.c\\nEND_FILE_EXCLUDE_LIST' >out; : >choice");
    for (settings, is_instrumented, is_by_clang) in [
        ("", true, false),
        ("TAU_OPTIONS=-optLinkOnly", false, false),
        ("TAU_CC=clang", true, true),
        ("TAU_OPTIONS=-optTauSelectFile=choice", true, false),
        (
            "cp out choice; TAU_OPTIONS=-optTauSelectFile=choice",
            false,
            false,
        ),
        ("", true, false),
    ] {
        let object = shop.sh(&format!(
            "{settings} ccache tau_cc.sh -Werror -c work.c; readelf -sW -p .comment work.o"
        ));
        let found = (object.contains("__cyg_profile"), object.contains("clang"));
        assert_eq!(found, (is_instrumented, is_by_clang), "{settings}");
    }
    assert!(
        shop.sh("ccache --print-stats")
            .contains("preprocessed_cache_hit\t1\n")
    );
}

#[test]
fn ccache_behind_the_wrapper_keeps_instrumented_objects() {
    for (compiler, _) in each_compiler().filter(|_| have("ccache")) {
        let shop = workshop();
        for _ in 0..2 {
            let script = format!("TAU_CC='ccache {compiler}' make -sB CC=tau_cc.sh; ./program");
            assert_calls(&shop.profile_from(&script), ALL);
        }
        assert!(
            shop.sh("ccache --print-stats")
                .contains("\ncache_miss\t2\n")
        );
        assert!(shop.sh("ccache --print-stats").contains("_cache_hit\t2\n"));
    }
}
