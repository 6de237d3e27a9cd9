//! What `libtau_mpi.so` adds to an MPI call, in floors.

use std::path::PathBuf;
use std::process::Command;

use crate::library::{Library, Link, finish, source};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

type Settings = &'static [(&'static str, &'static str)];

const TURNS: usize = 5;

/// Each MPI's name, and Debian's name for its compiler.
const MPIS: [(&str, &str); 2] = [("Open MPI", "mpicc.openmpi"), ("MPICH", "mpicc.mpich")];

/// In the order in which the program prints them.
const CASES: [&str; 4] = ["Allreduce", "messages", "Testsome", "Waitany"];

/// Each mode's label, what it turns off or on under `tauprof run`, and its target in floors.
const MODES: [(&str, Settings, f64); 3] = [
    (
        "timer",
        &[("TAU_CALLSITE", "0"), ("TAU_TRACK_MESSAGE", "0")],
        1.5,
    ),
    ("defaults", &[], 2.5),
    ("matrix", &[("TAU_COMM_MATRIX", "1")], 3.0),
];
/// For a call over 1,000 requests, as a multiple of its plain time.
const ARRAY_TARGET: f64 = 1.1;

/// A single rank that starts without a launcher, and uses no network.
const ALONE: [(&str, &str); 5] = [
    ("PATH", "/usr/bin"),
    ("OMPI_MCA_ess_singleton_isolated", "1"),
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_btl", "self"),
    ("UCX_TLS", "self,sm"),
];

pub fn run(libraries: &[Library]) -> Result<()> {
    let heading =
        "Nanoseconds added to an MPI call (and in floors, or for 1,000 requests as a ratio)";
    table::heading(heading, &libraries[..1]);
    let (tool, probes) = (
        libraries[0].program("tauprof"),
        libraries[0].build("probes", Link::Shared)?,
    );
    let mut contenders = vec![Some(None)];
    contenders.extend(MODES.map(|mode| Some(Some(mode.1))));
    for (name, compiler) in MPIS {
        if Command::new(compiler).arg("-show").output().is_err() {
            table::row(name, [None], "not installed");
            continue;
        }
        let program = build(compiler)?;
        let launched = [
            "run",
            "--",
            program.to_str().ok_or("the path is not UTF-8")?,
        ];
        let best = best_in_turns(TURNS, &contenders, |settings| {
            let run = match settings {
                Some(settings) => measure(&tool, &launched, &[&ALONE[..], settings].concat())?,
                None => measure(&program, &[], &ALONE)?,
            };
            let output = run.stdout + &measure(&probes, &["floor"], &[])?.stdout;
            let figures: Vec<f64> = output
                .lines()
                .map(str::parse)
                .collect::<std::result::Result<_, _>>()?;
            Ok(<[f64; CASES.len() + 1]>::try_from(figures).map_err(|_| "no figures")?)
        })?;
        let best = Vec::from_iter(best.into_iter().flatten());
        let floor = (best.iter().map(|one| one[CASES.len()])).fold(f64::INFINITY, f64::min);
        for ((mode, _, target), profiled) in MODES.into_iter().zip(&best[1..]) {
            for (index, case) in CASES.into_iter().enumerate() {
                let added = profiled[index] - best[0][index];
                let (figure, target) = match index {
                    0 | 1 => (added / floor, target),
                    _ => (profiled[index] / best[0][index], ARRAY_TARGET),
                };
                table::row(
                    &format!("{name} {case}, {mode}"),
                    [Some(format!("{added:.1} ({figure:.2})"))],
                    &table::verdict(figure, target, ""),
                );
            }
        }
    }
    Ok(())
}

fn build(compiler: &str) -> Result<PathBuf> {
    let mut command = Command::new(compiler);
    command
        .args(["-O2", "-Wall", "-Wextra", "-Werror"])
        .arg(source("mpi_calls.c"));
    finish(command, &format!("mpi_calls-{compiler}"))
}
