//! Whole jobs: their ends, merged output, and a real application.

use std::fs;
use std::process::Command;

use tau_format::Profile;

use super::rank;
use crate::harness::{Launch, Link, Mpi, ProfileExt, Program, Run, available, have, stage};

fn merged(mpi: Mpi, name: &str, ranks: u32) -> Launch {
    (mpi.case("mpi/job.c", name, ranks)).env("TAU_PROFILE_FORMAT", "merged")
}

fn is_varied(run: &Run, file: &str, ranks: i32) {
    let threads: Vec<Profile> = run.xml(file).into_iter().map(|block| block.1).collect();
    let ids = threads.iter().map(|one| (one.id.node, one.id.thread));
    let mut expected: Vec<(i32, u32)> = (0..ranks).map(|node| (node, 0)).collect();
    expected.insert(2, (1, 1));
    assert_eq!(ids.collect::<Vec<_>>(), expected);
    assert_eq!(threads[2].timer("helper").calls, 1);
    for main in threads.iter().filter(|one| one.id.thread == 0) {
        let node = main.id.node;
        assert_eq!(
            main.timer(&format!("only on <{node}>")).calls,
            node as u64 + 1
        );
        assert_eq!(main.timers.len(), if node == 2 { 20005 } else { 5 });
    }
}

#[test]
fn merged_output_is_one_file_with_every_thread() {
    for mpi in Mpi::each() {
        merged(mpi, "varied", 5).check(|run| {
            assert_eq!(run.files, ["tauprofile.xml"]);
            is_varied(run, "tauprofile.xml", 5);
        });
    }
}

#[test]
fn merged_output_is_rescued_from_a_bad_folder() {
    for mpi in Mpi::each() {
        let launch = merged(mpi, "varied", 2).file("tauprofile.xml/in the way", "");
        launch.says(&["cannot write", "instead"]).check(|run| {
            let [file] = &run.files[..] else {
                panic!("{:?}", run.files)
            };
            is_varied(run, file, 2);
        });
    }
}

#[test]
fn ranks_write_their_own_files_if_the_merged_one_cannot_be_written() {
    for mpi in Mpi::each() {
        let launch = mpi.program("mpi/job.c").case("varied");
        // No folder can be made below a device, so there is no rescue either.
        let launch = mpi.start_under(launch, 2, &["env", "TMPDIR=/dev/null"]);
        (launch
            .env("TAU_PROFILE_FORMAT", "merged")
            .file("tauprofile.xml/in the way", ""))
        .says(&["cannot write", "tauprofile.xml"])
        .says(&["node 0", "writing profile.0.*"])
        .says(&["node 1", "writing profile.1.*"])
        .check(|run| {
            assert_eq!(
                run.files,
                ["profile.0.0.0", "profile.1.0.0", "profile.1.0.1"]
            )
        });
    }
}

#[test]
fn ranks_with_different_metrics_write_their_own_files_which_are_read_as_one_run() {
    const ONLY_RANK_0_HAS_TWO: &str = r#"[ "$OMPI_COMM_WORLD_RANK$PMI_RANK" = 0 ] &&
        export TAU_METRICS=TIME,CPU_TIME; exec "$0" "$@""#;
    for mpi in Mpi::each() {
        let launch = mpi.program("mpi/job.c").case("varied");
        let launch = mpi.start_under(launch, 2, &["sh", "-c", ONLY_RANK_0_HAS_TWO]);
        let launch = launch.env("TAU_PROFILE_FORMAT", "merged").any_stderr();
        launch.check(|run| {
            assert!(run.stderr.contains("the ranks have different metrics"));
            assert!(!run.stderr.contains("it is lost"), "{}", run.stderr);
            let mut report = Command::new(stage().join("bin/tauprof"));
            let report = report.arg("report").arg(run.path("")).output().unwrap();
            let text = [report.stdout, report.stderr].concat();
            let text = String::from_utf8(text).unwrap();
            for part in ["2 ranks", "only on <1>", "MULTI__CPU_TIME is left out"] {
                assert!(text.contains(part), "{text}");
            }
        });
    }
}

#[test]
fn a_rank_that_aborts_or_exits_leaves_its_profile() {
    for mpi in Mpi::each() {
        let failing = |name| mpi.case("mpi/job.c", name, 1).exits_with(7).any_stderr();
        failing("aborts").check(|run| assert_eq!(run.main().timer("running").child_calls, 1));
        failing("exits_early").check(|run| assert_eq!(run.main().timer("MPI_Barrier()").calls, 1));
    }
}

#[test]
fn a_job_finishes_with_only_some_ranks_profiled() {
    let preload = format!("LD_PRELOAD={}/lib/libtau_mpi.so", stage().display());
    for mpi in Mpi::each() {
        let program = mpi.program("mpi/ring.c").links(&[Link::Without]);
        let bare = program.build(Link::Without);
        let others = [bare.to_str().unwrap(), ":", "-n", "1", "env", &preload];
        let launch = mpi.start_under(program.launch(), 2, &others);
        launch.env("TAU_COMM_MATRIX", "1").check(|run| {
            assert_eq!(run.files, ["profile.2.0.0"]);
            assert_eq!(rank(run, 2).event("Message size sent to node 0").max, 12.0);
        });
    }
}

/// MPICH cannot spawn over UCX, which Debian builds it with.
#[test]
fn each_spawned_job_is_a_run_in_a_folder_of_its_own() {
    let mpi = Mpi::OpenMpi;
    if !mpi.is_installed() {
        return;
    }
    // Shared memory does not reach from one job to another.
    let launcher = Mpi::launcher_over_tcp(1).join(" ");
    let start = |program: Program, tool: &str| {
        let line = format!("{launcher}{tool}");
        (program.case("spawns")).under(&Vec::from_iter(line.split(' ')))
    };
    let tool = format!(
        " {}/bin/tauprof run --no-sampling --comm-matrix -o out --",
        stage().display()
    );
    start(mpi.plain("mpi/job.c"), &tool).check(|run| {
        let names =
            ["", "spawned-0-1/", "spawned-0-2/"].map(|job| format!("out/{job}profile.0.0.0"));
        assert_eq!(run.files[..3], names);
        assert_eq!(run.files[3..], ["out/spawned-0-2/profile.1.0.0"]);
        let parent = run.profile(&names[0]);
        assert_eq!(parent.event("Message size sent to all nodes").count, 2);
        assert!(
            parent
                .events
                .iter()
                .all(|row| !row.name.contains("to node"))
        );
        assert!(
            names[1..]
                .iter()
                .all(|name| run.profile(name).timer("MPI_Recv()").calls == 1)
        );
    });
    let merged = start(mpi.program("mpi/job.c"), "").env("TAU_PROFILE_FORMAT", "merged");
    merged.check(|run| {
        assert_eq!(
            run.files,
            ["spawned-0-1/", "spawned-0-2/", ""].map(|job| format!("{job}tauprofile.xml"))
        );
        assert_eq!(
            Vec::from_iter(run.files.iter().map(|file| run.xml(file).len())),
            [1, 2, 1]
        );
    });
}

/// Debian builds it for Open MPI.
#[test]
fn hpcc_passes_its_own_checks_and_receives_what_it_sends() {
    let example = fs::read_to_string("/usr/share/doc/hpcc/examples/_hpccinf.txt");
    if !(Mpi::OpenMpi.is_installed() && have("hpcc") && available("its input", example.is_ok())) {
        return;
    }
    let input = example.unwrap().replace("1000         Ns", "200 Ns");
    let launch = Program::installed("hpcc")
        .launch()
        .file("hpccinf.txt", input);
    let launch = Mpi::OpenMpi.start_preloaded(launch, 4);
    launch.env("TAU_COMM_MATRIX", "1").check(|run| {
        let report = run.text("hpccoutf.txt");
        assert!(
            report.contains("Success=1") && !report.contains("FAILED"),
            "{report}"
        );
        let total = |is_wanted: &dyn Fn(&str) -> bool| {
            let rows = (0..4).flat_map(|node| &rank(run, node).events);
            rows.filter(|row| is_wanted(&row.name))
                .fold((0, 0), |(count, bytes), row| {
                    (
                        count + row.count,
                        bytes + (row.mean * row.count as f64).round() as u64,
                    )
                })
        };
        let sent = total(&|name| name == "Message size sent to all nodes");
        assert!(sent.0 > 1000);
        assert_eq!(
            total(&|name| name == "Message size received from all nodes"),
            sent
        );
        assert_eq!(
            total(&|name| name.contains("sent to node") && !name.contains(':')),
            sent
        );
    });
}
