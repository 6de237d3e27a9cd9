//! The commands: a module each, with its `Args` and its `run`.

mod compile;
mod completions;
mod metrics;
mod run;

use std::process::ExitCode;

use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the clocks and counters that this machine can measure
    Metrics(metrics::Args),
    /// Run a program with the library preloaded, as tau_exec does
    Run(run::Args),
    /// Compile and link C with every function instrumented, as tau_cc.sh does
    Cc(compile::Args),
    /// The same for C++, as tau_cxx.sh
    #[command(name = "c++")]
    Cxx(compile::Args),
    /// The same for Fortran, as tau_f90.sh
    Fortran(compile::Args),
    #[command(hide = true)]
    TauCompiler(compile::Args),
    #[command(hide = true)]
    TauExec(run::tau_exec::Args),
    /// Print the script that completes this tool's arguments in a shell
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Metrics(args) => metrics::run(args),
            Self::Run(args) => run::run(args),
            Self::Cc(args) => compile::run(compile::C, args),
            Self::Cxx(args) => compile::run(compile::CXX, args),
            Self::Fortran(args) => compile::run(compile::FORTRAN, args),
            Self::TauCompiler(args) => compile::run_named(args),
            Self::TauExec(args) => run::tau_exec::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}
