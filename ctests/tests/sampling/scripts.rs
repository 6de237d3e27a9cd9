//! Programs that a script or `mpirun` starts, and the report on them.

use serde_json::Value;

use super::{plain, spends};
use crate::harness::{Link, Mpi, Program, Workshop, assert_close, suite_file};

fn shop() -> Workshop {
    let (shop, program) = (
        Workshop::new("sampling"),
        plain(Program::new("sampling/shares.c")),
    );
    let (program, header) = (program.build(Link::Without), suite_file("sampling/burn.h"));
    shop.sh(&format!(
        "cp {} shares; cp {} .",
        program.display(),
        header.display()
    ));
    shop
}

#[test]
fn the_busiest_step_of_a_script_has_the_usual_names_and_its_tools_write_nothing() {
    let shop = shop();
    let steps = "./shares coroutine; ls >/dev/null; ./shares split; ./shares in_handler; true";
    let profile = shop.profile_from(&format!("tauprof run sh -c '{steps}'"));
    spends(&profile, &["heavy"], 600.0);
    assert_eq!(shop.profiles("child_").len(), 2);
    let report = shop.sh("tauprof report");
    let hottest = report
        .lines()
        .skip_while(|line| !line.starts_with("Share"))
        .nth(1);
    assert!(
        hottest.is_some_and(|line| line.contains("burn")),
        "{report}"
    );
    assert!(
        shop.sh("tauprof report --source burn")
            .contains("/* the hot line */")
    );
}

#[test]
fn the_report_adds_up_the_processes_of_a_run_without_timers() {
    let shop = shop();
    shop.sh("tauprof run ./shares workers");
    let report: Value =
        serde_json::from_str(&shop.sh("tauprof report --format json 2>/dev/null")).unwrap();
    let mut functions = report["functions"].as_array().unwrap().iter();
    let work = functions
        .find(|function| function["name"] == "burn")
        .unwrap();
    assert_close(work["total"].as_f64().unwrap(), 400e3, 0.2);
    shop.sh("tauprof run true");
    assert!(
        shop.sh("tauprof report @2")
            .contains("other processes (2) are added in")
    );
}

#[test]
fn a_waiting_script_leaves_the_names_to_its_program_in_every_format() {
    let shop = shop();
    let steps = "sh -c 'sleep 0.3; ./shares split; ./shares coroutine; true'";
    let profile = shop.profile_from(&format!("TAU_CHECKPOINT_SECONDS=0.1 tauprof run {steps}"));
    spends(&profile, &["heavy"], 600.0);
    let report = shop.sh(&format!(
        "tauprof run --format merged {steps}; tauprof report --view tree"
    ));
    let (_, other) = report.split_once("to read it, name ").unwrap();
    let other = shop.sh(&format!(
        "tauprof report {} --view tree",
        other.lines().next().unwrap()
    ));
    assert!(report.contains("heavy") && other.contains("light") && !other.contains("heavy"));
}

#[test]
fn a_scripts_tools_say_nothing_about_the_settings() {
    let said = shop().sh("TAU_CALPATH=1 tauprof run sh -c 'ls; ls; ls; true' >/dev/null");
    assert_eq!(said.lines().count(), 1, "{said}");
}

#[test]
fn each_rank_has_its_samples_and_later_steps_leave_them_at_the_top() {
    for mpi in Mpi::each() {
        let shop = shop().with_mpi(mpi);
        shop.sh("mpicc -O1 -g ranks.c -o ranks");
        for command in [
            "$MPIRUN tauprof run ./ranks",
            "tauprof run sh -c './shares coroutine; $MPIRUN ./ranks; ./shares split; true'",
        ] {
            spends(&shop.profile_from(command), &["main", "solve"], 200.0);
            spends(&shop.profile("profile.1.0.0"), &["main", "solve"], 600.0);
            assert!(shop.sh("tauprof report").contains("2 ranks"));
        }
    }
}
