//! Trees that were installed and then moved, and each way to build against them.

mod old_glibc;
mod share;
mod trees;

use crate::function_hooks::assert_calls;
use crate::harness::{Mpi, ProfileExt, Workshop, can_build, have};
use trees::tree;

fn workshop(name: &str) -> Workshop {
    Workshop::with_prefix("install", &tree(name))
}

fn assert_timed(shop: &Workshop, script: &str) {
    assert_eq!(
        shop.profile_from(script).timer("solve").calls,
        1,
        "{script}"
    );
}

#[test]
fn the_tarball_holds_the_installed_tree() {
    if !can_build() {
        return;
    }
    let listing =
        |name| workshop(name).sh("cd $TAU; find . -mindepth 1 -printf '%m %p %l\\n' | sort");
    let installed = listing("installed");
    assert_eq!(installed, listing("unpacked"));
    let is_for_all = |line: &str| ["644", "755", "777"].contains(&&line[..3]);
    assert!(installed.lines().all(is_for_all) && installed.contains("./lib/libtau_mpi.a"));
    assert_eq!(workshop("installed").sh("find $TAU -xtype l"), "");
}

#[test]
fn each_route_builds_a_profiled_program() {
    if !can_build() || !have("pkg-config") {
        return;
    }
    for shop in ["installed", "unpacked"].map(workshop) {
        for build in [
            "cc -DPROFILING_ON -I$TAU/include timed.c $TAU/lib/libtau.a -lpthread -ldl -lm",
            "cc -DPROFILING_ON -I$TAU/include timed.c -L$TAU/lib -lTAU; export LD_LIBRARY_PATH=$TAU/lib",
            "cc timed.c $(pkg-config --cflags --libs TAU)",
            "cc -static timed.c $(pkg-config --static --cflags --libs tau)",
            "make -s static TAU_MAKEFILE=$TAU/lib/Makefile.tau",
            "make -s shared TAU_MAKEFILE=$(echo $TAU/*/lib/Makefile.tau-pthread-pdt)",
            "make -s instrumented TAU_MAKEFILE=$TAU/lib/Makefile.tau",
            "make -s static TAU_MAKEFILE=$TAU/include/Makefile",
            "tau_cc.sh timed.c",
        ] {
            let script = format!("export PKG_CONFIG_PATH=$TAU/lib/pkgconfig; {build}; ./a.out");
            assert_timed(&shop, &script);
        }
        let launched =
            shop.profile_from("cc -I$TAU/include -finstrument-functions timed.c; tau_exec ./a.out");
        assert_calls(&launched, &[("main", 1)]);
    }
}

#[test]
fn cmake_finds_the_package() {
    if !can_build() || !have("cmake") {
        return;
    }
    for shop in ["installed", "unpacked"].map(workshop) {
        shop.sh("cmake -B build -DCMAKE_PREFIX_PATH=$TAU .; cmake --build build");
        for program in ["build/shared", "build/static", "build/found"] {
            assert_timed(&shop, program);
        }
    }
}

#[test]
fn each_route_builds_a_profiled_mpi_program() {
    if !can_build() || !have("pkg-config") || !have("cmake") {
        return;
    }
    for (mpi, name) in Mpi::each().zip(["installed", "unpacked"]) {
        let shop = workshop(name).with_mpi(mpi);
        for build in [
            "mpicc -DWITH_MPI -Wl,--as-needed timed.c $(pkg-config --cflags --libs tau-mpi)",
            "make -s static CFLAGS=-DWITH_MPI TAU_MAKEFILE=$TAU/lib/Makefile.tau-mpi-pdt",
            "make -s shared CFLAGS=-DWITH_MPI TAU_MAKEFILE=$TAU/lib/Makefile.tau-mpi",
            "make -s in_cxx CFLAGS=-DWITH_MPI TAU_MAKEFILE=$TAU/lib/Makefile.tau-mpi",
            "tau_cc.sh -DWITH_MPI timed.c",
            "cmake -B build -DWITH_MPI=1 -DMPI_C_COMPILER=$PWD/.bin/mpicc -DCMAKE_PREFIX_PATH=$TAU . >log
             cmake --build build --target parallel >log; cp build/parallel a.out",
        ] {
            let script =
                format!("export PKG_CONFIG_PATH=$TAU/lib/pkgconfig; {build}; $MPIRUN ./a.out");
            assert_timed(&shop, &script);
            let second = shop.profile("profile.1.0.0");
            let counts = ["solve", "MPI_Barrier()"].map(|name| second.timer(name).calls);
            assert_eq!(counts, [1, 1], "{build}");
        }
    }
}

#[test]
fn cargo_installs_a_reader_that_says_how_to_get_the_rest() {
    if !can_build() {
        return;
    }
    let shop = workshop("reader");
    for command in ["run -- true", "cc timed.c"] {
        assert!(
            shop.sh(&format!("! tauprof {command}"))
                .contains("make install PREFIX=")
        );
    }
    assert_timed(
        &shop,
        "TAUPROF_PREFIX=$TAU/../installed tauprof cc timed.c; ./a.out",
    );
    assert!(shop.sh("tauprof report").contains("solve"));
}
