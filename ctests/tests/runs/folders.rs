//! Runs that share a folder, one after the other and side by side.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use tau_format::runs;

use super::{Shop, traces_in};
use crate::harness::{have, machine_has, repository};

/// Makes the books look as if their runs were on another host, and had started in 1970 if `is_old`.
fn from_afar(is_old: bool) -> String {
    let age = if is_old {
        "s/^started=.*/started=1/"
    } else {
        ""
    };
    format!(
        "sed -i 's/^process=[0-9a-f]*/process=000000000000/; {age}' .tau-runs/*/process.* .tau-runs/*/record"
    )
}

#[test]
fn an_earlier_run_is_moved_aside_whole_and_the_latest_has_the_names() {
    let shop = Shop::new();
    let said = shop.sh(
        "DUMPS=1 TAU_TRACE=1 TAU_PROFILE=1 TAU_METRICS=TIME:CPU_TIME ./job first 20 3
         chmod 600 dump.* MULTI__TIME/profile.0.0.0 2>/dev/null || true
         ./job second 6 2; ls",
    );
    let left = "ends.c intel.c job job.c profile.0.0.0 profile.0.0.1 tau-runs";
    assert_eq!(Vec::from_iter(said.lines()).join(" "), left);
    assert_eq!(shop.at_top(), "0.0.0 second=6, 0.0.1 second=6");
    let first = "0.0.0 first=20, 0.0.1 first=20, 0.0.2 first=20";
    assert_eq!(shop.results(), [first, &shop.at_top()]);
    assert_eq!(traces_in(shop.path()), [first]);
    let kept = shop.path().join(&shop.column("path")[1]);
    let file = fs::metadata(kept.join("MULTI__TIME/tauprofile.0.0.0")).unwrap();
    assert_eq!(file.permissions().mode() & 0o777, 0o600);
    for name in [
        "snapshot.0.0.0",
        "MULTI__TIME/mine.0.0.0",
        "dump_functionnames_n,c,t.0.0.0",
    ] {
        assert!(kept.join(name).exists(), "{name}");
    }
    // Hatchet would take one at any depth for a part of the latest run.
    assert_eq!(shop.sh("find tau-runs -name 'profile.*'"), "");
}

#[test]
fn files_that_no_run_wrote_under_their_names_stay() {
    let shop = Shop::new();
    let names = "baseline.0.0.0 libz.so.1.2.3 pipe.1.1.1 tau.trc MULTI__notes/read.me \
                 dump.0.0.100 profile.1.2.3 events.1.edf";
    shop.sh(&format!(
        "./job a 2; cp profile.0.0.0 baseline.0.0.0; mkfifo pipe.1.1.1; mkdir MULTI__notes
         touch libz.so.1.2.3 tau.trc MULTI__notes/read.me
         echo atoms | tee dump.0.0.100 profile.1.2.3 events.1.edf; ./job b 2; ls {names}"
    ));
}

#[test]
fn files_without_an_id_open_and_are_kept_as_one_run() {
    let shop = Shop::new();
    let fixtures = repository().join("ctests/tests/tracing/v1");
    let copy = format!("cp '{}'/*.edf '{0}'/*.trc .", fixtures.display());
    let report = |run| shop.sh(&format!("tauprof report {run} --format csv"));
    shop.sh(&copy);
    let before = report(".");
    shop.sh("TAU_TRACE=1 ./job b 2");
    assert_eq!(shop.listed(".").len(), 2);
    assert_eq!(report("@2"), before);
}

#[test]
fn a_dump_does_not_replace_a_file_that_it_finds_under_its_name() {
    let shop = Shop::new();
    let found = shop.sh("echo precious >mine.0.0.0; DUMPS=1 ./job a 2; cat tau-runs/*/mine.0.0.0");
    assert_eq!(found, "precious\n");
}

#[test]
fn a_job_that_finds_the_folder_in_use_writes_beside_and_says_where() {
    for setup in ["", &from_afar(false)] {
        let shop = Shop::new();
        let said = shop.sh(&format!(
            "export TAU_TRACE=1 TAU_PROFILE=1 SLURM_PROCID=0
             hold x ./job long 100000
             {setup}
             ./job short 30000; go x"
        ));
        let place = shop.column("path")[0].replace("./", "/");
        assert!(said.contains(&place) && said.contains("job long") && said.lines().count() == 1);
        assert_eq!(shop.at_top(), "0.0.0 long=100000");
        assert_eq!(shop.results(), ["0.0.0 long=100000", "0.0.0 short=30000"]);
        assert_eq!(traces_in(shop.path()), shop.results());
        assert!(shop.sh("tauprof report").contains("not the latest run"));
    }
}

#[test]
fn a_living_run_that_is_taken_for_dead_loses_only_its_place() {
    let shop = Shop::new();
    let said = shop.sh(&format!(
        "export TAU_TRACE=1 TAU_PROFILE=1 DUMPS=1
         hold x ./job long 100000 2
         until [ -e tautrace.0.0.0.trc ]; do sleep 0.01; done
         {}
         ./job short 30000; go x",
        from_afar(true)
    ));
    assert!(said.contains("taken over by a later run") && said.lines().count() == 1);
    assert_eq!(shop.at_top(), "0.0.0 short=30000");
    assert_eq!(
        shop.results(),
        ["0.0.0 long=100000, 0.0.1 long=100000", &shop.at_top()]
    );
    assert_eq!(traces_in(shop.path()), shop.results());
    let labels = shop.sh("cat tau-runs/*/snapshot.0.0.0 | grep -c '<name>long</name><timestamp>'");
    assert_eq!(labels, "2\n");
    assert_eq!(shop.sh("grep -l '>long<' snapshot.* || true"), "");
}

#[test]
fn a_killed_run_frees_the_folder_and_no_older_profile_passes_for_its_own() {
    let shop = Shop::new();
    let said = shop.sh("./job a 2; hold x ./job b 2; slay x; ls; tauprof report || echo $?");
    assert!(
        said.contains("did not finish") && said.ends_with("\n2\n") && !said.contains("profile.0")
    );
    assert_eq!(shop.sh("./job c 2"), "");
    assert_eq!(
        shop.column("ending"),
        ["status 0", "did not finish", "status 0"]
    );
    assert_eq!(shop.at_top(), "0.0.0 c=2");
}

#[test]
fn a_claimant_can_be_killed_at_any_step() {
    if !have("strace") {
        return;
    }
    let shop = Shop::new();
    shop.sh("mkdir empty used; (cd used; TAU_METRICS=TIME:CPU_TIME ../job old 2 2)");
    let mut outcomes = BTreeSet::new();
    // The second is as on NFS and Lustre, which lack that call's flags.
    for (start, lack) in [
        ("empty", ""),
        ("used", ""),
        ("used", "-e inject=renameat2:error=EINVAL"),
    ] {
        for call in [
            "?mkdir,?mkdirat",
            "?rename,?renameat",
            "renameat2",
            "?rmdir,unlinkat",
            "pwrite64",
        ] {
            for step in (1..).take_while(|_| lack.is_empty() || call != "renameat2") {
                let said = shop.sh(&format!(
                    "rm -rf out; cp -R {start} out; export PROFILEDIR=out
                     (strace -o /dev/null {lack} -e inject={call}:signal=KILL:when={step} ./job new 2 && echo whole) 2>/dev/null || true
                     [ {start} = empty ] || tauprof runs --format csv | grep old | cut -d, -f1 | xargs tauprof report --format csv | grep -c '^old'
                     ./job next 2; ls out | grep -v tau-runs"
                ));
                let rest = said.trim_start_matches("whole\n");
                let old = if start == "used" { "2\n" } else { "" };
                assert_eq!(rest, format!("{old}profile.0.0.0\n"), "{call} {step}");
                let results = (runs::list(&shop.path().join("out")).into_iter())
                    .filter_map(|run| Some(super::contents(&super::profiles_of(&run)?)));
                let mut results = Vec::from_iter(results);
                results.sort();
                assert!(rest == said || results[0] == "0.0.0 new=2");
                outcomes.insert(results.join(" | "));
                if rest != said {
                    break;
                }
            }
        }
    }
    let old = " | 0.0.0 old=2, 0.0.1 old=2";
    let expected = ["0.0.0 new=2 | 0.0.0 next=2", "0.0.0 next=2"]
        .map(|new| [new.into(), format!("{new}{old}")]);
    assert_eq!(outcomes, expected.concat().into_iter().collect());
}

#[test]
fn the_work_at_start_does_not_grow_with_the_ranks_or_the_old_runs() {
    if !have("strace") {
        return;
    }
    let shop = Shop::new();
    let count = |rank: &str| {
        shop.sh(&format!(
            "{rank} strace -o calls -e trace=%file,getdents64 ./job a 2; wc -l <calls"
        ))
    };
    let rank = |rank| {
        format!("SLURM_JOB_ID=1 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=99 SLURM_PROCID={rank}")
    };
    shop.sh("./job a 2; ./job a 2");
    let early = count("");
    shop.sh("for run in $(seq 100); do ./job a 2; done");
    assert_eq!(count(""), early);
    count(&rank(0));
    let early = count(&rank(1));
    (2..98).for_each(|one| _ = shop.sh(&format!("{} ./job a 2", rank(one))));
    assert_eq!(count(&rank(98)), early);
}

#[test]
fn a_large_earlier_run_is_moved_while_the_program_runs() {
    let shop = Shop::new();
    shop.sh("./job old 2 400; hold x ./job new 2
             until [ $(ls | grep -c ^profile) = 0 ]; do sleep 0.01; done; go x
             ./job old 2 400; ./job quick 2");
    assert_eq!(shop.at_top(), "0.0.0 quick=2");
    let threads = Vec::from_iter(shop.results().iter().map(|run| run.split(',').count()));
    assert_eq!(threads, [1, 400, 400, 1]);
}

#[test]
fn a_folder_that_is_removed_during_the_run_is_made_again() {
    let shop = Shop::new();
    let said = shop.sh("export PROFILEDIR=out; hold x ./job a 2; rm -r out; go x; ls out");
    assert_eq!(said, "profile.0.0.0\n");
    assert_eq!(shop.listed("out")[0]["ending"], "status 0");
}

#[test]
fn ranks_agree_again_after_the_program_has_removed_the_folder() {
    let shop = Shop::new();
    let said = shop.sh("export PROFILEDIR=out PALS_APID=1 PMI_SIZE=3
                        for n in 0 1 2; do hold x$n env PALS_RANKID=$n ./job a 2; done
                        rm -r out; go x1; go x0; go x2; ls out");
    assert_eq!(said, "profile.0.0.0\nprofile.1.0.0\nprofile.2.0.0\n");
    assert_eq!(shop.listed("out")[0]["ending"], "status 0");
}

#[test]
fn merged_files_with_prefixes_of_their_own_share_the_folder() {
    let shop = Shop::new();
    shop.sh("export TAU_PROFILE_FORMAT=merged
             TAU_PROFILE_PREFIX=a ./job a 2
             hold x env TAU_PROFILE_PREFIX=b ./job b 2; TAU_PROFILE_PREFIX=c ./job c 2; go x
             TAU_PROFILE_PREFIX=a ./job d 2");
    let found = shop.sh("grep -o '<name>[a-d]</name>' *.xml");
    let expected = [("a", "d"), ("b", "b"), ("c", "c")];
    let expected =
        expected.map(|(prefix, job)| format!("{prefix}-tauprofile.xml:<name>{job}</name>\n"));
    assert_eq!((found, shop.results().len()), (expected.concat(), 4));
}

#[test]
fn profiles_and_traces_in_two_folders_have_one_id_and_are_both_kept() {
    let shop = Shop::new();
    shop.sh("export TAU_TRACE=1 TAU_PROFILE=1 TRACEDIR=traces; ./job a 4 2; ./job b 2");
    assert_eq!(traces_in(&shop.path().join("traces")), shop.results());
    let ids = Vec::from_iter(
        shop.listed("traces")
            .iter()
            .map(|run| run["id"].as_str().unwrap().to_owned()),
    );
    assert_eq!((ids.len(), ids), (2, shop.column("id")));
}

#[test]
fn no_time_of_a_file_decides_anything() {
    let shop = Shop::new();
    shop.sh("TAU_TRACE=1 TAU_PROFILE=1 ./job a 4; touch -d 2001-01-01 profile.*");
    assert!(
        shop.sh("tauprof report --view metadata")
            .contains("TAU Run ID")
    );
    let said =
        shop.sh("touch -d 2101-01-01 *.trc; ./job b 2; tauprof export --format chrome || true");
    assert!(said.contains("no trace here"));
}

#[test]
fn a_folder_that_a_group_shares_stays_open_to_all_of_it() {
    let modes = Shop::new().sh(
        "umask 022; mkdir -m 2775 out; export PROFILEDIR=out; ./job a 2; ./job b 2
         find out -type d ! -perm 2775",
    );
    assert_eq!(modes, "");
}

#[test]
fn the_book_says_where_files_went_that_could_not_be_written() {
    let said = Shop::new()
        .sh("mkdir profile.0.0.0; TMPDIR=$PWD ./job a 2 2>/dev/null; tauprof report @1 || true");
    assert!(said.contains("and wrote to ") && said.contains("/tau-profile-"));
}

#[test]
fn a_trace_leaves_room_on_the_disk_and_a_profile_in_its_stead() {
    let shop = Shop::new();
    shop.install(
        "ends",
        &crate::harness::Program::new("runs/project/ends.c"),
        crate::harness::Link::Static,
    );
    let small = "unshare -Urm sh -ec 'mkdir -p small; mount -t tmpfs -o size=20m none small; cd small; eval \"$0\"'";
    if !machine_has(
        "mounts of its own",
        shop.sh(&format!("{small} true 2>/dev/null || echo no"))
            .is_empty(),
    ) {
        return;
    }
    let said = shop.sh(&format!(
        "TAU_TRACE=1 {small} '../ends saves; tauprof report --format csv | grep ^step; tauprof report tautrace.0.0.0.trc'"
    ));
    for expected in [
        "the trace ends here",
        "left to the program",
        ",1000000,",
        "ends early",
    ] {
        assert!(said.contains(expected), "{expected}");
    }
    for spoil in [
        "cat /dev/zero >filler 2>/dev/null || true",
        "mount -o remount,ro .",
    ] {
        let script = format!("{spoil}; ../job a 4");
        let said = shop.sh(&format!(
            "rm -rf tau-pro*; TMPDIR=$PWD TAU_TRACE=1 TAU_PROFILE=1 {small} '{script}'"
        ));
        let rescued = shop.path().join(shop.sh("echo tau-profile-*").trim());
        assert_eq!(said.matches(rescued.to_str().unwrap()).count(), 2);
        assert_eq!(traces_in(&rescued), ["0.0.0 a=4"]);
        assert!(rescued.join("profile.0.0.0").exists());
    }
}
