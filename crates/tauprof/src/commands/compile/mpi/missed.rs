//! A compiler that has failed for want of MPI, and how to try again.

use std::ffi::OsString;

use crate::commands::compile::command_line::{CommandLine, Goal, Kind};
use crate::commands::compile::compiler::Compiler;
use crate::commands::compile::plan::{Family, Plan};
use crate::commands::compile::response_file;

const HEADERS_AND_MODULES: [&str; 8] = [
    "mpi.h",
    "mpi-ext.h",
    "mpif.h",
    "mpi.mod",
    "mpi_f08.mod",
    "mpi_ext.mod",
    "mpi",
    "mpi_f08",
];
const SYMBOL_STARTS: [&str; 4] = ["mpi_", "pmpi_", "ompi_", "mpi::"];

/// Only names are looked for, which are the same in every compiler's words and every language.
pub fn is_the_cause(diagnostics: &[u8], line: &CommandLine) -> bool {
    let text = console::strip_ansi_codes(&String::from_utf8_lossy(diagnostics))
        .replace("\x1b[K", "")
        .to_lowercase();
    let mut names = (text.split(|c: char| !c.is_ascii_alphanumeric() && !"_.-:".contains(c)))
        .map(|name| name.trim_end_matches(['.', ':']));
    // A lone source that declares MPI's functions for itself is a test for the library.
    let links_more = line.goal == Goal::Link
        && (line.has_input(&[Kind::Linked])
            || line.values("-L").next().is_some()
            || line.inputs.is_empty());
    names.any(|name| {
        (line.is_preprocessed() && HEADERS_AND_MODULES.contains(&name))
            || (links_more && SYMBOL_STARTS.iter().any(|start| name.starts_with(start)))
    })
}

/// What MPI's compiler adds to its own, as far as this one needs it; `None` if it will not say.
pub fn flags_of(mpi: &Compiler, line: &CommandLine, plan: &Plan) -> Option<Vec<OsString>> {
    let answer = (mpi.ask(["-show"])).filter(|answer| answer.status.success())?;
    let shown = CommandLine::new(response_file::words(&answer.stdout));
    let is_gcc = matches!(plan.family, Family::Gcc(_));
    let mut flags = shown.options_where(|name| {
        let starts = |starts: &[&str]| {
            starts
                .iter()
                .any(|start| name.starts_with(start.as_bytes()))
        };
        name == b"-pthread"
            || (line.is_preprocessed() && starts(&["-I", "-isystem", "-D"]))
            || (line.is_preprocessed() && is_gcc && starts(&["-fallow-"]))
            || (plan.goal == Goal::Link && starts(&["-L", "-l", "-Wl,", "-Xlinker"]))
    });
    // The first of its inputs is the compiler.
    let libraries = shown.inputs.iter().skip(1).filter(|input| {
        plan.goal == Goal::Link
            && input
                .path
                .extension()
                .is_some_and(|it| it == "so" || it == "a")
    });
    flags.extend(libraries.map(|input| input.path.clone().into()));
    Some(flags)
}
