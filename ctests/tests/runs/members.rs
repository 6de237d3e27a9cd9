//! Which processes form one run.

use super::{Shop, traces_in};
use crate::harness::{Link, Mpi, Program};

const THREE: &str = "0.0.0 a=2, 1.0.0 a=2, 2.0.0 a=2";

#[test]
fn processes_that_the_user_numbers_form_one_run_until_they_collide() {
    for number in ["TAU_SET_NODE", "NODE"] {
        for (launcher, joint) in [("", ";"), ("", "&"), ("tau_exec", ";"), ("tau_exec", "&")] {
            let shop = Shop::new();
            let start = |name, nodes| {
                format!(
                    "for n in {nodes}; do {number}=$n {launcher} ./job {name} 2 {joint} done; wait"
                )
            };
            let batch = "export TAU_TRACE=1 TAU_PROFILE=1 SLURM_JOB_ID=7 SLURM_PROCID=0";
            assert_eq!(shop.sh(&format!("{batch}; {}", start("a", "1 0 2"))), "");
            assert_eq!(shop.at_top(), THREE);
            assert_eq!(shop.sh(&format!("{batch}; {}", start("b", "0 1"))), "");
            assert_eq!(shop.results(), [THREE, "0.0.0 b=2, 1.0.0 b=2"]);
            assert_eq!(traces_in(shop.path()), shop.results());
            assert_eq!(shop.column("ranks"), ["2", "3"]);
        }
    }
}

#[test]
fn a_new_number_goes_with_the_processes_that_run_beside_it() {
    let shop = Shop::new();
    shop.sh("NODE=0 ./job old 2; NODE=1 ./job old 2
             hold x env NODE=2 ./job a 2; hold y env NODE=1 ./job a 2; NODE=0 ./job a 2; go x; go y");
    assert_eq!(shop.results(), [THREE, "0.0.0 old=2, 1.0.0 old=2"]);
}

#[test]
fn numbered_processes_that_find_the_folder_in_use_form_one_run_beside() {
    let shop = Shop::new();
    shop.sh(
        "hold x env PALS_APID=1 PALS_RANKID=0 PMI_SIZE=2 ./job long 2
             for n in 0 1 2; do TAU_SET_NODE=$n ./job a 2 & all=\"$all $!\"; done; wait $all
             TAU_SET_NODE=1 ./job b 2; go x",
    );
    assert_eq!(shop.results(), [THREE, "0.0.0 long=2", "1.0.0 b=2"]);
}

#[test]
fn the_helpers_of_a_numbered_process_go_with_it() {
    let shop = Shop::new();
    let program = Program::new("runs/project/ends.c");
    shop.install("ends", &program, Link::Static);
    let said = shop.sh("TAU_SET_NODE=0 ./job a 2; TAU_SET_NODE=1 ./ends system
                        TAU_SET_NODE=2 tau_exec ./ends workers
                        TAU_SET_NODE=3 tau_exec sh -c './job a 2; true'");
    let all = "0.0.0 a=2, 1.0.0 first=5, 2.0.0 first=5, 3.0.0 a=2";
    assert_eq!((said, shop.results()), (String::new(), vec![all.into()]));
    assert_eq!(shop.profiles("child_").len(), 2);
    assert!(shop.sh("tauprof report").contains("2 other processes"));
    assert!(!shop.sh("tauprof report child_*.1.0.0").contains("Partial"));
}

#[test]
fn ranks_of_two_batch_jobs_are_not_one_run() {
    let shop = Shop::new();
    shop.sh(
        "export PMI_SIZE=2; PBS_JOBID=1 PMI_RANK=0 ./job a 2; PBS_JOBID=2 PMI_RANK=1 ./job b 2",
    );
    assert_eq!(shop.results(), ["0.0.0 a=2", "1.0.0 b=2"]);
}

#[test]
fn a_jobs_next_program_takes_the_folder_from_a_rank_that_lags() {
    let shop = Shop::new();
    shop.sh(
        "export PALS_APID=1 PMI_SIZE=2; hold x env PALS_RANKID=1 ./job a 2
             PALS_RANKID=0 ./job a 2; PALS_RANKID=0 ./job b 2; go x; PALS_RANKID=1 ./job b 2",
    );
    assert_eq!(shop.results(), ["0.0.0 a=2, 1.0.0 a=2", &shop.at_top()]);
}

#[test]
fn a_step_that_only_one_rank_takes_does_not_split_the_job() {
    for mpi in Mpi::each() {
        let shop = Shop::new();
        let program = mpi
            .program("runs/project/job.c")
            .flags(&["-DWITH_MPI", "-Wl,--no-as-needed"]);
        shop.install("ranks", &program, Link::Shared);
        let step = "[ $PMI_RANK$OMPI_COMM_WORLD_RANK != 0 ] || ./job step 2";
        let three = mpi.launcher(3).join(" ");
        for launcher in ["", "tau_exec"] {
            shop.sh(&format!(
                "tauprof runs --keep 0; {three} {launcher} sh -c '{step}; ./ranks a 2; {step}'"
            ));
            assert_eq!(shop.results(), [THREE]);
            assert_eq!(shop.profiles("child_").len(), 2);
            assert!(!shop.column("command")[0].starts_with("./job"));
        }
    }
}

#[test]
fn a_process_without_a_number_joins_nobody() {
    let shop = Shop::new();
    shop.sh("NODE=1 ./job a 2; ./job b 2; NODE=2 ./job c 2");
    assert_eq!(shop.results(), ["0.0.0 b=2", "1.0.0 a=2", "2.0.0 c=2"]);
}

#[test]
fn each_launchers_ranks_find_each_other_however_far_apart_they_start() {
    for variables in [
        "OMPI_COMM_WORLD_SIZE=3 PMIX_NAMESPACE=$j OMPI_COMM_WORLD_RANK",
        "SLURM_JOB_ID=5 SLURM_STEP_ID=$j SLURM_STEP_NUM_TASKS=3 SLURM_PROCID",
        "PMIX_NAMESPACE=$j PMIX_RANK",
        "I_MPI_HYDRA_UUID=$j PMI_SIZE=3 PMI_RANK",
        "PALS_APID=$j PALS_RANKID",
        "ALPS_APP_ID=$j ALPS_APP_PE",
        "FLUX_JOB_ID=$j FLUX_TASK_RANK",
        "MPIRUN_ID=$j MV2_COMM_WORLD_RANK",
        "PMIX_NAMESPACE=$j JSM_NAMESPACE_RANK",
    ] {
        let shop = Shop::new();
        shop.sh(&format!(
            "rank() {{ j=$1; env {variables}=$2 ./job $1 2; }}
             rank a 2; rank b 0; rank a 0; rank b 1; rank b 2; rank a 1"
        ));
        assert_eq!(
            shop.results(),
            [THREE, &THREE.replace('a', "b")],
            "{variables}"
        );
        assert_eq!(shop.at_top(), THREE.replace('a', "b"));
    }
}

#[test]
fn ranks_of_a_launcher_that_names_no_job_form_one_run() {
    let shop = Shop::new();
    shop.sh("for n in 2 0 1; do PALS_RANKID=$n ./job a 2; done; PMI_SIZE=4 PMI_RANK=3 ./job b 2");
    assert_eq!(shop.results(), [THREE, "3.0.0 b=2"]);
    assert!(shop.sh("tauprof report").contains("no profile of rank 0-2"));
}

#[test]
fn a_rank_that_left_nothing_is_named() {
    let shop = Shop::new();
    let said = shop.sh("export PALS_APID=1 PMI_SIZE=2
                        hold x env PALS_RANKID=1 ./job a 2; PALS_RANKID=0 ./job a 2; slay x; tauprof report");
    assert!(said.contains("did not finish") && said.contains("no profile of rank 1."));
}

#[test]
fn programs_side_by_side_below_the_launcher_each_keep_their_files() {
    let shop = Shop::new();
    shop.sh("tauprof run --trace -- bash -c 'for n in a b c d; do ./job $n 20000 & done; wait'");
    let calls = "grep -h '^\"[a-d]\" ' profile.0.0.0 child_*.0.0.0 | cut -d' ' -f1,2 | sort";
    assert_eq!(
        shop.sh(calls).replace('"', ""),
        "a 20000\nb 20000\nc 20000\nd 20000\n"
    );
    let traced =
        "for f in *.trc; do tauprof report $f --format csv | grep -c '^[a-d],.*,20000,'; done";
    assert_eq!(shop.sh(traced), "1\n1\n1\n1\n");
    assert_eq!(shop.column("ending"), ["status 0"]);
}

#[test]
fn each_job_of_a_script_is_a_run_and_so_is_each_program_of_its_ranks() {
    for mpi in Mpi::each() {
        let shop = Shop::new();
        let program = mpi
            .program("runs/project/job.c")
            .flags(&["-DWITH_MPI", "-Wl,--no-as-needed"]);
        shop.install("ranks", &program, Link::Shared);
        shop.install("plain", &Program::new("runs/project/job.c"), Link::Shared);
        let [two, three] = [2, 3].map(|ranks| mpi.launcher(ranks).join(" "));
        let said = shop.sh(&format!(
            "tauprof run --label L -- sh -c '{two} ./ranks b 2; {three} ./ranks a 2'"
        ));
        assert_eq!(shop.results(), [THREE, "0.0.0 b=2, 1.0.0 b=2"]);
        assert_eq!((said, shop.at_top()), (String::new(), THREE.into()));
        assert_eq!(
            [shop.column("label"), shop.column("ranks")],
            [["L", "L"], ["3", "2"]]
        );
        shop.sh(&format!(
            "tauprof runs --keep 0; {three} sh -c 'for n in a b c; do ./plain $n 2; done'"
        ));
        assert_eq!(
            shop.results(),
            ["a", "b", "c"].map(|name| THREE.replace('a', name))
        );
    }
}

#[test]
fn a_launcher_below_another_leaves_one_run() {
    let shop = Shop::new();
    shop.sh("tau_exec sh -c 'tau_exec ./job a 2; true'");
    assert_eq!(
        (shop.at_top(), shop.listed(".").len()),
        ("0.0.0 a=2".into(), 1)
    );
}

#[test]
fn no_older_profile_passes_for_a_program_that_has_left_the_launchers_sight() {
    let said = Shop::new().sh("./job a 2; tau_exec env -i /bin/true; tauprof report");
    assert!(said.contains("not the latest run") && said.contains("was not measured"));
}
