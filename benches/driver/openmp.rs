//! What the launcher adds to OpenMP's constructs, with every call timed.

use std::process::Command;

use crate::library::{Library, finish, is_installed, source};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

const TURNS: usize = 3;
/// The case of `openmp.c`, the threads, and the target in nanoseconds.
const ROWS: [(&str, &str, Option<f64>); 6] = [
    ("region", "1", Some(120.0)),
    ("barrier", "1", Some(60.0)),
    ("task", "1", Some(60.0)),
    ("critical", "1", None),
    ("region", "2", None),
    ("barrier", "2", None),
];

pub fn run(libraries: &[Library]) -> Result<()> {
    let launcher = libraries[0].program("tauprof");
    table::heading_of(
        "Nanoseconds for an empty construct of OpenMP",
        &["plain", "added"],
    );
    for compiler in ["gcc", "clang"].into_iter().filter(|it| is_installed(it)) {
        let mut command = Command::new(compiler);
        command
            .args(["-O2", "-g", "-fopenmp"])
            .arg(source("openmp.c"));
        let program = finish(command, &format!("openmp-{compiler}"))?;
        let path = program.to_string_lossy();
        for (case, threads, target) in ROWS {
            let contenders = [
                (&program, vec![case]),
                (&launcher, vec!["run", &path, case]),
            ];
            let best = best_in_turns(TURNS, &contenders.map(Some), |(program, arguments)| {
                let run = measure(program, arguments, &[("OMP_NUM_THREADS", threads)])?;
                Ok([run.stdout.trim().parse()?])
            })?;
            let [Some([plain]), Some([measured])] = best[..] else {
                unreachable!("both ran")
            };
            let cells = [plain, measured - plain].map(|nanos| Some(format!("{nanos:.0}")));
            let verdict = target.map(|target| table::verdict(measured - plain, target, " ns"));
            let label = format!("{compiler}, {case}, team of {threads}");
            table::row(&label, cells, &verdict.unwrap_or_default());
        }
    }
    Ok(())
}
