//! Which compiler and which MPI a program gets, and whether its calls are measured.

use super::workshop;
use crate::function_hooks::calls;
use crate::harness::{Mpi, ProfileExt, Workshop, have};

/// Runs two ranks, which must make one job with one profile for each.
#[track_caller]
fn assert_barriers(shop: &Workshop, build: &str, barriers: u64) {
    shop.profile_from(&format!("rm -f a.out; {build}\n$MPIRUN ./a.out"));
    let second = shop.profile("profile.1.0.0");
    assert_eq!(second.timer("MPI_Barrier()").calls, barriers, "{build}");
    assert!(calls(&second).iter().any(|row| row.0 == "main"), "{build}");
}

const CALLER: &str = "echo 'void exchange(void); int main(void) { exchange(); }' >caller.c";

#[test]
fn mpi_is_supplied_when_the_compiler_misses_it() {
    for mpi in Mpi::each() {
        let shop = workshop().with_mpi(mpi);
        for build in [
            "tau_cc.sh -DWITH_MPI -c parallel.c; ar cr libp.a parallel.o; tau_cc.sh -L. -lp",
            "tau_cc.sh -DWITH_MPI -Wl,--as-needed -I. -x c - <parallel.c",
            "tau_cc.sh -DWITH_MPI -E parallel.c >parallel.i; tau_cc.sh -c parallel.i; taucc parallel.o",
            "tau_cxx.sh -DWITH_MPI -x c++ parallel.c",
            "tau_f90.sh parallel.f90",
            "TAU_F90=gfortran tau_f90.sh through_include.f90",
        ] {
            assert_barriers(&shop, build, 1);
        }
        assert!(
            !shop
                .sh("tau_cc.sh parallel.c; readelf -d a.out")
                .contains("mpi")
        );
    }
}

#[test]
fn the_named_compiler_compiles_code_that_needs_mpi() {
    for mpi in Mpi::each().filter(|_| have("clang")) {
        let shop = workshop().with_mpi(mpi);
        let build = "export TAU_CC=clang; tau_cc.sh -Werror -DWITH_MPI -c parallel.c; taucc -Werror parallel.o";
        assert_barriers(&shop, build, 1);
        assert!(shop.sh("readelf -p .comment parallel.o").contains("clang"));
    }
}

/// Each MPI, with the other's compilers on the `PATH`.
fn against_the_default() -> impl Iterator<Item = (Mpi, Workshop, String)> {
    let both = Mpi::each().count() == 2;
    let pairs = [(Mpi::Mpich, Mpi::OpenMpi), (Mpi::OpenMpi, Mpi::Mpich)].into_iter();
    pairs.filter(move |_| both).map(|(named, default)| {
        let launcher = format!("MPIRUN='{}'", named.launcher(2).join(" "));
        (named, workshop().with_mpi(default), launcher)
    })
}

#[test]
fn the_named_mpi_is_the_one_that_is_linked() {
    for (mpi, shop, launcher) in against_the_default() {
        let mpicc = mpi.tool("mpicc");
        for build in [
            format!(
                "export TAU_CC={mpicc}; tau_cc.sh -DWITH_MPI -c parallel.c; tau_cc.sh parallel.o"
            ),
            format!("TAU_MAKEFILE=Makefile.tau-mpi TAU_CC={mpicc} tau_cc.sh -DWITH_MPI parallel.c"),
            format!("TAU_MPICC={mpicc} tau_cc.sh -DWITH_MPI parallel.c"),
            format!("TAU_CC={mpicc} tau_f90.sh parallel.f90"),
        ] {
            assert_barriers(&shop, &format!("{launcher}; {build}"), 1);
        }
    }
}

#[test]
fn objects_of_an_mpi_that_the_link_does_not_name_get_a_message() {
    for (mpi, shop, _) in against_the_default() {
        let mpicc = mpi.tool("mpicc");
        let said = shop.sh(&format!(
            "{mpicc} -DWITH_MPI -c parallel.c; tau_cc.sh parallel.o || :"
        ));
        assert!(said.contains("compiled with another MPI") || said.contains("undefined reference"));
    }
}

#[test]
fn cmake_chooses_the_mpi() {
    for (mpi, shop, launcher) in against_the_default().filter(|_| have("cmake")) {
        let build = format!(
            "{launcher}; CC=tau_cc.sh cmake -B build -DMPI_EXECUTABLE_SUFFIX={} cmake_mpi >log
             cmake --build build >log; cp build/parallel a.out",
            mpi.tool("")
        );
        assert_barriers(&shop, &build, 1);
    }
}

#[test]
fn mpi_is_measured_through_libraries() {
    for mpi in Mpi::each() {
        let shop = workshop().with_mpi(mpi);
        shop.sh(&format!(
            "{CALLER}; mkdir far; mpicc -shared -fPIC exchange.c -o far/libexchange.so
             echo 'void exchange(void); void relay(void) {{ exchange(); }}' >relay.c
             cc -shared -fPIC relay.c -Lfar -lexchange -Wl,-rpath,$PWD/far -o librelay.so"
        ));
        for build in [
            "LIBRARY_PATH=far tau_cc.sh caller.c -lexchange; export LD_LIBRARY_PATH=far",
            "tau_cc.sh -Dexchange=relay caller.c ./librelay.so",
            "tau_cc.sh -c caller.c; tau_cc.sh -shared -fPIC exchange.c -o own.so; taucc caller.o ./own.so -ltau",
        ] {
            assert_barriers(&shop, build, 3);
        }
    }
}

#[test]
fn an_mpi_that_is_loaded_later_is_told_of_and_the_advice_works() {
    for mpi in Mpi::each() {
        let shop = workshop().with_mpi(mpi);
        shop.sh(
            "mpicc -shared -fPIC -Dexchange=work exchange.c -o libwork.so
                 sed 's/dlclose(library)/0/' host.c >keeping.c",
        );
        let said = shop.sh("tau_cc.sh keeping.c -ldl; $MPIRUN ./a.out");
        assert_eq!(
            said.matches("an MPI whose calls were not measured").count(),
            1
        );
        assert_barriers(
            &shop,
            "tau_cc.sh -tau_makefile=Makefile.tau-mpi keeping.c -ldl",
            3,
        );
        assert_barriers(
            &shop,
            "tau_cc.sh keeping.c -ldl; MPIRUN=\"$MPIRUN tauprof run\"",
            3,
        );
    }
}

#[test]
fn a_programs_own_stand_ins_for_mpi_are_the_ones_it_calls() {
    let shop = workshop();
    shop.sh("echo 'int MPI_Init(int *, char ***); int main(void) { return MPI_Init(0, 0); }' >user.c
             cc -fPIC -c serial_mpi.c; ar cr libmpi_serial.a serial_mpi.o; cc -shared serial_mpi.o -o libmpi.so");
    for libraries in [
        "serial_mpi.o",
        "-L. -lmpi_serial",
        "-static -L. -lmpi_serial",
        "-L. -lmpi",
    ] {
        let said = shop.sh(&format!(
            "tau_cc.sh user.c {libraries}; LD_LIBRARY_PATH=. ./a.out"
        ));
        assert_eq!(said, "serial\n");
        assert_eq!(calls(&shop.profile("profile.0.0.0")), [("main".into(), 1)]);
    }
    assert!(
        shop.sh("! tau_cc.sh user.c")
            .contains("undefined reference")
    );
}

#[test]
fn a_static_mpi_is_told_of_at_the_link() {
    let script = "echo 'int PMPI_Comm_rank(void) { return 0; }' >static_mpi.c
                  tau_cc.sh main.c work.c static_mpi.c";
    assert!(workshop().sh(script).contains("MPI is linked statically"));
}

#[test]
fn an_error_in_code_that_needs_mpi_is_the_only_one_shown() {
    for mpi in Mpi::each().take(1) {
        let said = (workshop().with_mpi(mpi)).sh("! tau_cc.sh -DWITH_MPI -Dargv=1 -c parallel.c");
        assert!(said.contains("error") && !said.contains("No such file"));
    }
}

#[test]
fn a_stub_makefiles_name_asks_for_mpi() {
    for mpi in Mpi::each().take(1) {
        let shown = workshop().with_mpi(mpi).sh(
            "export TAU_MAKEFILE=/old/tau/lib/Makefile.tau-papi-mpi-pdt; tau_cc.sh -tau:showcompiler
             tau_cxx.sh -tau_makefile=Makefile.tau-pthread -tau:showcompiler
             TAU_CC=clang tau_cc.sh -tau:showcompiler",
        );
        assert_eq!(shown, "mpicc\nc++\nclang\n");
    }
}
