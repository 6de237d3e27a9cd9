//! Going in front of the handlers of Open MPI, and of UCX under MPICH.

use super::{FINAL, backtrace, blocks};
use crate::harness::{Launch, Link, Mpi, ProfileExt, stage};

const SOURCE: &str = "signals/ranks.c";

/// The launcher's status only has to tell of a failure: it depends on which rank is reaped first.
fn failing(mpi: Mpi, name: &str, ranks: u32) -> Launch {
    let launcher = mpi.launcher(ranks);
    let mut words = vec!["sh", "-c", r#"! "$@""#, "sh"];
    words.extend(launcher.iter().map(String::as_str));
    mpi.program(SOURCE).case(name).under(&words).any_stderr()
}

#[test]
fn a_crashing_rank_writes_before_the_runtime_reports() {
    for mpi in Mpi::each() {
        let report = match mpi {
            Mpi::OpenMpi => "Signal code: Address not mapped",
            Mpi::Mpich => "Caught signal 11 (Segmentation fault: address not mapped",
        };
        for early_probe in [&[][..], &["yes"]] {
            let run = failing(mpi, "one_crashes", 2)
                .args(early_probe)
                .run(Link::Shared);
            let crashed = run.profile("profile.1.0.0");
            assert_eq!(crashed.attribute("SIGNAL"), "Segmentation fault");
            assert!(backtrace(crashed)[0].starts_with("[write_to_null]"));
            let (before, _) = run.stderr.split_once(report).unwrap();
            assert!(before.contains("TAU: node 1: running timers: outer => inner"));
        }
    }
}

#[test]
fn the_handlers_outlast_mpi() {
    for mpi in Mpi::each() {
        let run = failing(mpi, "crash_after_finalize", 1).run(Link::Shared);
        assert!(backtrace(run.main())[0].starts_with("[write_to_null]"));
    }
}

#[test]
fn behind_the_preload_library_mpi_keeps_its_report_and_ranks_their_checkpoints() {
    let tauprof = stage().join("bin/tauprof");
    for mpi in Mpi::each() {
        let launched = |name| {
            let program = mpi.program(SOURCE).case(name).args(&["early"]);
            program.under(&[tauprof.to_str().unwrap(), "run"])
        };
        let run = launched("checkpoint").run(Link::Shared);
        assert_eq!(run.main().attribute(FINAL), "yes");
        let run = launched("crash_in_job").dies_by(libc::SIGSEGV);
        let run = run.any_stderr().run(Link::Shared);
        assert!(backtrace(run.main())[0].starts_with("[write_to_null]"));
        let (_, theirs) = run.stderr.split_once("running timers").unwrap();
        assert!(theirs.contains("ddress not mapped"));
    }
}

#[test]
fn the_merged_file_replaces_the_ranks_checkpoints() {
    for mpi in Mpi::each() {
        let run = mpi
            .case(SOURCE, "checkpoint", 2)
            .env("TAU_PROFILE_FORMAT", "merged")
            .run(Link::Shared);
        assert!(run.profiles.is_empty(), "{:?}", run.files);
        let ranks = blocks(&run, "tauprofile.xml");
        assert_eq!(
            ranks
                .iter()
                .map(|rank| rank.profile.attribute(FINAL))
                .collect::<Vec<_>>(),
            ["yes"; 2]
        );
    }
}
