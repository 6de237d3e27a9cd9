//! The cost of a probe in C++ and Fortran, against the C probe that does the same.

use std::path::PathBuf;
use std::process::Command;

use crate::library::{Kind, Library, Link};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

const TURNS: usize = 5;

/// The row's label, its case, the case of `probes.c` to compare with, and any target ratio.
type Row = (&'static str, &'static str, &'static str, Option<f64>);

/// Each compiler, its program and its rows.
const PROGRAMS: [(&str, &str, &[Row]); 2] = [
    (
        "c++",
        "scopes.cpp",
        &[
            ("C++ scope", "scoped", "handle", Some(1.05)),
            ("event by name", "triggered", "name", None),
        ],
    ),
    (
        "gfortran",
        "subroutines.f90",
        &[
            ("Fortran handle", "handle", "handle", Some(1.05)),
            ("Fortran name", "name", "name", None),
            ("Fortran name, padded", "padded", "name", None),
        ],
    ),
];

pub fn run(libraries: &[Library]) -> Result<()> {
    table::heading(
        "Nanoseconds in C++ and Fortran (and as a multiple of our C pair by handle or name)",
        libraries,
    );
    let in_c = libraries[0].build("probes", Link::Static)?;
    for (compiler, file, rows) in PROGRAMS {
        if Command::new(compiler).arg("--version").output().is_err() {
            table::row(compiler, [None], "not installed");
            continue;
        }
        let build = |library: &Library| {
            (library.kind != Kind::Gptl)
                .then(|| library.build_by(compiler, file))
                .transpose()
        };
        let programs = libraries.iter().map(build).collect::<Result<Vec<_>>>()?;
        for &(label, case, case_in_c, target) in rows {
            let mut contenders: Vec<Option<(&PathBuf, &str)>> = vec![Some((&in_c, case_in_c))];
            contenders.extend(
                programs
                    .iter()
                    .map(|program| Some((program.as_ref()?, case))),
            );
            let best = best_in_turns(TURNS, &contenders, |&(program, case)| {
                Ok([measure(program, &[case], &[])?.stdout.trim().parse()?])
            })?;
            let [Some([pair]), Some([ours]), ..] = best[..] else {
                unreachable!("ours runs every case")
            };
            let cells = best[1..]
                .iter()
                .map(|best| best.map(|[cost]| format!("{cost:.1} ({:.2})", cost / pair)));
            let verdict = target.map(|target| table::verdict(ours / pair, target, ""));
            table::row(label, cells, &verdict.unwrap_or_default());
        }
    }
    Ok(())
}
