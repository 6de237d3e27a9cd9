//! Other tools, stubs, and modules that ask what MPI has: all get what they would without us.

use super::rank;
use super::ways_in::{is_ring, library};
use crate::harness::{Link, Mpi, ProfileExt, Program, ROOT};

fn shared(program: Program, flags: &[&str]) -> String {
    let program = program.flags(&["-shared", "-fPIC"]).flags(flags);
    program.build(Link::Without).to_str().unwrap().into()
}

#[test]
fn another_tool_and_ours_both_see_every_call_in_either_order() {
    let ours = library("libtau_mpi.so");
    for mpi in Mpi::each() {
        // Optimized, it jumps to MPI.
        for flags in [&["-O0"][..], &["-O2"], &["-DBOTH_NAMES"]] {
            let tool = shared(mpi.program("mpi/other_tool.c"), flags);
            for order in [[&*ours, &tool], [&tool, &ours]] {
                let preload = format!("LD_PRELOAD={}", order.join(":"));
                let bare = mpi.program("mpi/ring.c").links(&[Link::Without]);
                mpi.start_under(bare.launch(), 2, &["env", &preload])
                    .check(|run| {
                        is_ring(run);
                        assert_eq!(run.stdout.matches("the other tool").count(), 4);
                    });
            }
        }
    }
}

#[test]
fn a_site_is_the_programs_behind_another_tool() {
    for mpi in Mpi::each() {
        let tool = shared(mpi.program("mpi/other_tool.c"), &["-O0"]);
        let preload = format!("LD_PRELOAD={tool}:{}", library("libtau_mpi.so"));
        let bare = mpi.program("mpi/ring.c").links(&[Link::Without]);
        let launch = mpi.start_under(bare.launch(), 2, &["env", &preload]);
        launch.env("TAU_CALLSITE", "1").check(|run| {
            let sites = rank(run, 1)
                .timers
                .iter()
                .filter(|row| row.name.starts_with("[CALLSITE]"));
            assert_eq!(
                Vec::from_iter(sites.map(|row| row.name.contains("/ring.c}"))),
                [true; 4]
            );
        });
    }
}

#[test]
fn a_fortran_call_counts_though_another_tool_takes_it_past_the_binding() {
    for mpi in Mpi::each() {
        let tool = shared(mpi.program("mpi/other_tool.c"), &["-O2"]);
        let preload = format!("LD_PRELOAD={}:{tool}", library("libtau_mpi.so"));
        let program = mpi.plain("mpi/barrier.f90").compiler(&mpi.tool("mpifort"));
        let launch = mpi.start_under(program.launch(), 1, &["env", &preload]);
        launch.env("TAU_CALLSITE", "1").check(|run| {
            let rows = run
                .main()
                .timers
                .iter()
                .filter(|row| row.name.contains("MPI_Barrier"));
            let rows =
                Vec::from_iter(rows.map(|row| (row.calls, row.name.contains("barrier.f90} {6}"))));
            assert_eq!(rows, [(1, false), (1, true)]);
        });
    }
}

#[test]
fn each_serial_library_gets_its_own_stubs() {
    let program = Program::new("mpi/stubs.c").links(&[Link::Without]);
    let [one, two] = ["-DFACTOR=1", "-DFACTOR=2"].map(|flag| shared(program.clone(), &[flag]));
    let launch = program.clone().launch().args(&[&one, &two]);
    (launch.env("LD_PRELOAD", library("libtau_mpi.so"))).check(|run| {
        assert_eq!((&*run.stdout, &run.files[..]), ("42 84 42 84 ", &[][..]));
    });
    for mpi in Mpi::each() {
        let real = shared(mpi.program("mpi/stubs.c"), &["-DREAL"]);
        mpi.start_preloaded(program.clone().launch().args(&[&one, &two, &real]), 1)
            .check(|run| {
                assert_eq!(run.stdout, "42 84 42 42 84 ");
                let calls =
                    ["MPI_Init()", "MPI_Allreduce()", "MPI_Finalize()"].map(|name| (name, 1, 0));
                run.main()
                    .has_timers(&[&[(ROOT, 1, 3)], &calls[..]].concat());
            });
    }
}

#[test]
fn a_jump_reaches_its_own_library_where_stubs_and_a_real_mpi_meet() {
    let program = Program::new("mpi/stubs.c").links(&[Link::Without]);
    let serial = shared(program.clone(), &["-O2", "-DFACTOR=2"]);
    for mpi in Mpi::each() {
        let real = shared(mpi.program("mpi/stubs.c"), &["-O2", "-DREAL"]);
        for (order, sums) in [([&*real, &serial], "42 84 "), ([&serial, &real], "84 42 ")] {
            let launch = program.clone().flags(&["-DJUMPS"]).launch().args(&order);
            mpi.start_preloaded(launch, 1).check(|run| {
                assert_eq!(run.stdout, sums.repeat(3));
                assert_eq!(run.main().timer("MPI_Allreduce()").calls, 3);
            });
        }
    }
}

#[test]
fn a_module_finds_only_the_functions_that_its_mpi_has() {
    let program = Program::new("mpi/asking.c")
        .flags(&["-fPIC"])
        .links(&[Link::Without]);
    let serial = program
        .clone()
        .launch()
        .env("LD_PRELOAD", library("libtau_mpi.so"));
    serial.check(|run| assert_eq!(run.stdout, "0 0 0\n"));
    for mpi in Mpi::each() {
        let late = shared(
            mpi.program("mpi/asking.c"),
            &["-DLIBRARY", "-Wl,--no-as-needed,-z,now"],
        );
        let launch = || program.clone().launch().args(&[&late]);
        let expected = mpi.start(launch(), 1).run(Link::Without).stdout;
        assert!(expected.starts_with('1'));
        mpi.start_preloaded(launch(), 1)
            .check(|run| assert_eq!(run.stdout, expected));
    }
}
