//! What preloading `libtau_mpi.so` adds to an MPI call.

use std::path::PathBuf;
use std::process::Command;

use crate::library::{Library, finish, repository, source};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

const TURNS: usize = 5;

/// Each MPI's name, and Debian's name for its compiler.
const MPIS: [(&str, &str); 2] = [("Open MPI", "mpicc.openmpi"), ("MPICH", "mpicc.mpich")];

/// Each setting of `TAU_COMM_MATRIX`, its label and its target in nanoseconds.
const MODES: [(&str, &str, f64); 2] = [("0", "", 50.0), ("1", ", matrix", 90.0)];

/// A single rank that starts without a launcher, and uses no network.
const ALONE: [(&str, &str); 5] = [
    ("PATH", "/usr/bin"),
    ("OMPI_MCA_ess_singleton_isolated", "1"),
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_btl", "self"),
    ("UCX_TLS", "self,sm"),
];

pub fn run(libraries: &[Library]) -> Result<()> {
    table::heading("Nanoseconds added to an MPI call", &libraries[..1]);
    let library = repository().join("target/stage/lib/libtau_mpi.so");
    let library = library.to_str().ok_or("the path is not UTF-8")?;
    let mut settings = vec![Some(ALONE.to_vec())];
    for (matrix, ..) in MODES {
        let profiled = [("LD_PRELOAD", library), ("TAU_COMM_MATRIX", matrix)];
        settings.push(Some([&ALONE[..], &profiled].concat()));
    }
    for (name, compiler) in MPIS {
        if Command::new(compiler).arg("-show").output().is_err() {
            table::row(name, [None], "not installed");
            continue;
        }
        let program = build(compiler)?;
        let best = best_in_turns(TURNS, &settings, |settings| {
            let output = measure(&program, &[], settings)?.stdout;
            let (collective, message) = output.trim().split_once('\n').ok_or("no figures")?;
            Ok([collective.parse()?, message.parse()?])
        })?;
        let best: Vec<[f64; 2]> = best.into_iter().flatten().collect();
        for ((_, mode, target), profiled) in MODES.into_iter().zip(&best[1..]) {
            for (index, case) in ["Allreduce", "messages"].into_iter().enumerate() {
                let added = profiled[index] - best[0][index];
                table::row(
                    &format!("{name} {case}{mode}"),
                    [Some(format!("{added:.1}"))],
                    &table::verdict(added, target, ""),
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
