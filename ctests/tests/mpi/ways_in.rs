//! Linking, preloading, and the languages that MPI is called from.

use std::process::Command;

use super::rank;
use crate::harness::{Launch, Link, Mpi, ProfileExt, Program, ROOT, Run, available, have, stage};

const RING: [(&str, u64, u64); 5] = [
    (ROOT, 1, 4),
    ("MPI_Init()", 1, 0),
    ("MPI_Sendrecv()", 1, 0),
    ("MPI_Allreduce()", 1, 0),
    ("MPI_Finalize()", 1, 0),
];

pub fn is_ring(run: &Run) {
    assert_eq!(run.files, ["profile.0.0.0", "profile.1.0.0"]);
    for profile in run.profiles.values() {
        profile.has_timers(&RING);
        profile.has_events(&[("Message size for all-reduce", &[4.0])]);
    }
}

#[test]
fn linked_or_preloaded() {
    for mpi in Mpi::each() {
        let program = mpi.program("mpi/ring.c");
        let linked = program.clone().links(&[Link::Static, Link::Shared]);
        mpi.start(linked.launch(), 2).check(is_ring);
        let bare = program.links(&[Link::Without]);
        mpi.start_preloaded(bare.launch(), 2).check(|run| {
            is_ring(run);
            let send = rank(run, 1).timer("MPI_Sendrecv()");
            assert_eq!((&*send.name, &*send.groups), ("MPI_Sendrecv()  ", "MPI"));
            assert_ne!(rank(run, 1).attribute("MPI Processor Name"), "");
        });
    }
}

pub fn library(name: &str) -> String {
    format!("{}/lib/{name}", stage().display())
}

/// The ring with a timer of its own, linked with the plain library.
fn instrumented(mpi: Mpi, link: Link) -> Launch {
    let program = mpi.program("mpi/ring.c").flags(&["-DOWN_TIMER"]);
    program.library("tau").links(&[link]).launch()
}

#[test]
fn preloading_over_a_shared_or_a_complete_copy_gives_one_profile() {
    for mpi in Mpi::each() {
        mpi.start_preloaded(instrumented(mpi, Link::Shared), 2)
            .check(|run| {
                assert_eq!(run.files, ["profile.0.0.0", "profile.1.0.0"]);
                assert_eq!(rank(run, 1).timer("own").child_calls, 2);
            });
        let complete = mpi.program("mpi/ring.c").links(&[Link::Static]);
        mpi.start_preloaded(complete.launch(), 2).check(is_ring);
    }
}

#[test]
fn preloading_over_the_plain_archive_says_so_and_keeps_both_profiles() {
    for mpi in Mpi::each() {
        let launch = mpi.start_preloaded(instrumented(mpi, Link::Static), 1);
        launch
            .says(&["more than one copy", "tau-copy-2"])
            .check(|run| {
                run.main().has_timers(&RING);
                let second = run.profile("tau-copy-2/profile.0.0.0");
                second.has_timers(&[(ROOT, 1, 1), ("own", 1, 0)]);
            });
    }
}

#[test]
fn an_unknown_mpi_is_only_timed() {
    let program = Program::new("mpi/unknown_mpi.c").links(&[Link::Without]);
    let mpi = program.clone().flags(&["-DLIBRARY", "-shared", "-fPIC"]);
    (program
        .launch()
        .args(&[mpi.build(Link::Without).to_str().unwrap()]))
    .env("LD_PRELOAD", library("libtau_mpi.so"))
    .says(&["Homemade 1.0", "timed"])
    .check(|run| {
        run.main()
            .has_timers(&[(ROOT, 1, 2), ("MPI_Bcast()", 2, 0)]);
        run.main().has_events(&[]);
    });
}

#[test]
fn each_fortran_call_counts_once_in_every_binding() {
    let is_right = |run: &Run| {
        let names = [
            "Init",
            "Allreduce",
            "Irecv",
            "Isend",
            "Waitall",
            "Alltoallv",
            "Finalize",
        ];
        let names = names.map(|name| format!("MPI_{name}()"));
        let mut timers = vec![(ROOT, 1, 7)];
        timers.extend(names.iter().map(|name| (&**name, 1, 0)));
        rank(run, 1).has_timers(&timers);
        rank(run, 1).has_events(&[
            ("Message size for all-reduce", &[8.0]),
            ("Message size for all-to-all", &[16.0]),
            ("Message size sent to all nodes", &[8.0]),
            ("Message size sent to node 0", &[8.0]),
            ("Message size received from all nodes", &[8.0]),
            ("Message size received in wait", &[8.0]),
            ("Message size received in wait : MPI_Waitall()", &[8.0]),
        ]);
    };
    for mpi in Mpi::each().filter(|_| have("gfortran")) {
        // The warnings are about MPI's own `mpif.h`.
        for (flags, link) in [
            (&["-DBINDING=77", "-w"][..], Link::Without),
            (&["-DBINDING=90", "-Wl,--no-as-needed"], Link::Shared),
            (
                &["-DBINDING=8", "-rdynamic", "-Wl,-u,MPI_Init"],
                Link::Static,
            ),
        ] {
            let program = mpi
                .program("mpi/languages.F90")
                .compiler(&mpi.tool("mpifort"));
            let launch = (program.flags(flags).links(&[link]).launch()).env("TAU_COMM_MATRIX", "1");
            match link {
                Link::Without => mpi.start_preloaded(launch, 2).check(is_right),
                _ => mpi.start(launch, 2).check(is_right),
            }
        }
    }
}

#[test]
fn an_exception_from_an_error_handler_passes_through() {
    for mpi in Mpi::each().filter(|_| have("c++")) {
        let program = mpi
            .program("mpi/throwing.cpp")
            .compiler(&mpi.tool("mpicxx"));
        mpi.start(program.launch(), 1).check(|run| {
            assert_eq!(run.main().timer("MPI_Send()").child_calls, 0);
            assert_eq!(run.main().timer(ROOT).child_calls, 4);
        });
    }
}

/// Debian builds it for Open MPI, and for its own Python.
#[test]
fn mpi4py() {
    const PYTHON: &str = "/usr/bin/python3";
    const SCRIPT: &str = "from mpi4py.MPI import COMM_WORLD as world
world.Sendrecv(bytes(7), 1 - world.rank, recvbuf=bytearray(99))";
    let import = Command::new(PYTHON).args(["-c", "import mpi4py"]).output();
    if Mpi::OpenMpi.is_installed()
        && available("mpi4py", import.is_ok_and(|it| it.status.success()))
    {
        let launch = Program::installed(PYTHON)
            .launch()
            .args(&["-c", SCRIPT])
            .env("TAU_TRACK_MESSAGE", "1");
        Mpi::OpenMpi.start_preloaded(launch, 2).check(|run| {
            assert_eq!(rank(run, 1).timer("MPI_Finalize()").calls, 1);
            rank(run, 1).has_events(&[
                ("Message size sent to all nodes", &[7.0]),
                ("Message size received from all nodes", &[7.0]),
            ]);
        });
    }
}

#[test]
fn the_libraries_add_only_the_wrappers() {
    let symbols = crate::linking::defined_symbols;
    let mut expected = symbols("libtau.so", "--dynamic");
    for (name, _) in super::binary_interface::wrapped() {
        expected.extend([format!("P{name}"), name]);
    }
    let mut exported = symbols("libtau_mpi.so", "--dynamic");
    assert_eq!(symbols("libtau_mpi.a", "--extern-only"), exported);
    exported.retain(|name| expected.contains(name) || !name.starts_with("Tau_"));
    assert_eq!(exported, expected);
}
