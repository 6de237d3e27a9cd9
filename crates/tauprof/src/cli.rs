//! The command line, and the other names that the program answers to.

use std::ffi::OsString;
use std::path::Path;

use clap::Parser;

use crate::commands::Command;

/// Run under the first name, the program is the command of the second.
pub const ALIASES: &[(&str, &str)] = &[
    ("pprof", "pprof"),
    ("tau_cc.sh", "cc"),
    ("taucc", "cc"),
    ("tau_cxx.sh", "c++"),
    ("taucxx", "c++"),
    ("tau_f90.sh", "fortran"),
    ("tau_f77.sh", "fortran"),
    ("tauf90", "fortran"),
    ("tau_compiler.sh", "tau-compiler"),
    ("tau_exec", "tau-exec"),
];

const EXAMPLES: &str = "\
Examples:
  tauprof run ./app                       profile a program as it is; with MPI, after mpirun -n 4
  tauprof report                          where its time went, and what to do
  tauprof report run/ --view tree         its call tree
  tauprof html run/ -o run.html           a page to explore in a browser
  tauprof top run/                        where a running job stands, or why it hangs
  tauprof runs                            the earlier runs that this folder keeps
  tauprof diff old/ new/ --fail-above 5   exit 1 if a timer got over 5% slower
  tauprof scaling n1/ n2/ n4/ n8/         speed-up, and what stops scaling
  tauprof pprof -s                        exactly what TAU's pprof prints";

/// Profiles C, C++, Fortran and MPI programs, and reads TAU profiles.
#[derive(Parser)]
#[command(name = "tauprof", version, before_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Exits on a mistake, and after printing the help or the version.
pub fn parse(mut arguments: Vec<OsString>) -> Command {
    let program = (arguments.first()).and_then(|path| Path::new(path).file_name()?.to_str());
    if let Some((_, command)) = ALIASES.iter().find(|alias| Some(alias.0) == program) {
        arguments.splice(..1, ["tauprof", command].map(OsString::from));
    }
    Cli::parse_from(arguments).command
}
