//! Every kind of finding is found in a program that has it, and not in its healthy twin.

#[allow(dead_code, unused_imports)]
#[path = "../harness/mod.rs"]
mod harness;

use harness::{Mpi, Workshop, machine_has};
use serde_json::Value;

const SOURCE: &str = include_str!("project/patterns.c");

/// The kind, how it is started, and a function that its text must name.
const CASES: [(&str, &str, &str); 15] = [
    ("slow_rank", "$MPIRUN tauprof run", "assemble"),
    ("lone_work", "$MPIRUN tauprof run", "summarise"),
    ("moving_imbalance", "$MPIRUN tauprof run", ""),
    ("late_sender", "$MPIRUN tauprof run", "MPI_Send"),
    ("late_receiver", "$MPIRUN tauprof run", ""),
    ("small_messages", "$MPIRUN tauprof run", ""),
    ("large_transfers", "$MPIRUN tauprof run", ""),
    ("shared_cores", "$MPIRUN $CROWDED tauprof run", ""),
    ("shared_cores", "$CROWDED tauprof run", "Threads"),
    ("uneven_region", "tauprof run", "thread 1"),
    ("serial_part", "tauprof run", "summarise"),
    ("openmp_waits", "tauprof run", "critical"),
    ("rare_long_call", "tauprof run", "1 of 100"),
    ("small_io", "tauprof run --io", "save"),
    ("slow_io", "tauprof run --io", "out.dat"),
];

/// Its diagnosis; and by rank, the program's own seconds in all and outside MPI.
fn diagnose(shop: &Workshop, kind: &str, start: &str, twin: &str) -> (Value, Vec<[f64; 2]>) {
    let one_core =
        "taskset -c $(sed -n 's/^Cpus_allowed_list:[^0-9]*\\([0-9]*\\).*/\\1/p' /proc/self/status)";
    let crowded = if twin == "sick" { one_core } else { "" };
    let said = shop.sh(&format!(
        "CROWDED=\"{crowded}\"; {start} -o run -- ./patterns {kind} {twin} | sort"
    ));
    let account =
        |line: &str| [1, 2].map(|place| line.split(' ').nth(place).unwrap().parse().unwrap());
    shop.sh("tauprof report run --format json >report.json");
    let report: Value =
        serde_json::from_slice(&std::fs::read(shop.path().join("report.json")).unwrap()).unwrap();
    (
        report["diagnosis"].clone(),
        said.lines().map(account).collect(),
    )
}

fn check(
    kind: &str,
    named: &str,
    sick: &(Value, Vec<[f64; 2]>),
    healthy: &Value,
) -> Result<(), String> {
    let ((diagnosis, accounts), first) = (sick, &sick.0["findings"][0]);
    let expect = |is_so: bool, what: &str| {
        is_so
            .then_some(())
            .ok_or(format!("{kind}: {what}\n{diagnosis:#}\n{healthy:#}"))
    };
    expect(
        healthy["findings"] == serde_json::json!([]),
        "the twin has a finding",
    )?;
    expect(first["kind"] == kind, "it is not found")?;
    let text = first["text"].as_str().unwrap();
    expect(text.contains(named), "the cause is not named")?;
    let is_marked = |line: &str| {
        line.split_once("/* ")
            .is_some_and(|it| it.1.split(' ').any(|it| it == kind))
    };
    if let Some(line) = SOURCE.lines().position(is_marked) {
        expect(
            text.contains(&format!("at patterns.c:{}", line + 1)),
            "the line is not named",
        )?;
    }
    let (&[[elapsed, first_work], [_, second_work]], Some(wait)) =
        (&accounts[..], first["wait"].as_f64())
    else {
        return Ok(());
    };
    let (most, mean) = (
        first_work.max(second_work),
        (first_work + second_work) / 2.0,
    );
    for (name, truth) in [
        ("load_balance", mean / most),
        ("communication", most / elapsed),
    ] {
        let found = diagnosis["efficiency"][name].as_f64().unwrap();
        expect((found - truth).abs() <= 0.02, &format!("{name} is {truth}"))?;
    }
    let waiting = first["waiting_ranks"].as_array().unwrap();
    let waits = waiting
        .iter()
        .map(|rank| elapsed - accounts[rank.as_u64().unwrap() as usize][1]);
    let truth = 1e6 * waits.sum::<f64>() / waiting.len() as f64;
    expect(
        (wait - truth).abs() <= 0.1 * truth,
        &format!("the wait is {truth}"),
    )
}

#[test]
fn each_flaw_is_found_with_its_figures_and_its_twin_is_healthy() {
    /// Other work on the machine is a true finding, and hides the one that is looked for.
    const TRIES: usize = 5;
    let has_cores = std::thread::available_parallelism().is_ok_and(|cores| cores.get() >= 2);
    if !(Mpi::OpenMpi.is_installed() && machine_has("two cores", has_cores)) {
        return;
    }
    let shop = Workshop::new("diagnosis").with_mpi(Mpi::OpenMpi);
    shop.sh("mpicc -O2 -g -fopenmp -fno-ipa-icf -fno-optimize-sibling-calls -Wall -Wextra -Werror patterns.c -o patterns");
    for (kind, start, named) in CASES {
        let attempt = || {
            let [sick, healthy] =
                ["sick", "healthy"].map(|twin| diagnose(&shop, kind, start, twin));
            let is_disturbed = |it: &Value| {
                it["verdict"].as_str().unwrap().contains("shared cores")
                    || it["withheld"][0].is_string()
            };
            let was_busy =
                is_disturbed(&healthy.0) || kind != "shared_cores" && is_disturbed(&sick.0);
            check(kind, named, &sick, &healthy.0).map_err(|fault| (was_busy, fault))
        };
        let faults = Vec::from_iter(
            std::iter::repeat_with(attempt)
                .take(TRIES)
                .map_while(Result::err),
        );
        if faults.len() == TRIES && machine_has("an idle machine", !faults.iter().any(|it| it.0)) {
            panic!("{}", faults[0].1);
        }
    }
}
