//! The commands: a module each, with its `Args` and its `run`.

mod compile;
mod completions;
mod diff;
mod export;
mod html;
mod manual_pages;
mod metrics;
mod pack;
mod pprof;
mod report;
mod run;
mod runs;
mod scaling;
mod top;

use std::process::ExitCode;

use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Profile a program without rebuilding it, as tau_exec does
    Run(run::Args),
    /// Show what holds a run back, and its hottest functions and timers; or another view
    Report(report::Args),
    /// Write one page, to explore in a browser
    Html(html::Args),
    /// Show what got slower or faster between two runs
    Diff(diff::Args),
    /// Show speed-up and efficiency over runs of several sizes, and what stops scaling
    Scaling(scaling::Args),
    /// Watch where a running job stands, or see where a killed one stood
    Top(top::Args),
    /// List the runs that a folder keeps, or remove old ones
    Runs(runs::Args),
    /// Convert for another tool
    Export(export::Args),
    /// Put a run into one .ppk file, for ParaProf or to send
    Pack(pack::Args),
    /// Print what TAU's pprof prints
    Pprof(pprof::Args),
    /// List the clocks and counters that this machine can measure
    Metrics(metrics::Args),
    /// Compile and link C with its functions instrumented, as tau_cc.sh does
    Cc(compile::Args),
    /// Compile and link C++ with its functions instrumented, as tau_cxx.sh does
    #[command(name = "c++")]
    Cxx(compile::Args),
    /// Compile and link Fortran with its functions instrumented, as tau_f90.sh does
    Fortran(compile::Args),
    /// Compile and link with the compiler that the first argument names, its functions instrumented
    #[command(hide = true)]
    TauCompiler(compile::Args),
    #[command(hide = true)]
    FilterHooks(compile::assembly_filter::Args),
    /// Run a program with the library preloaded
    #[command(hide = true)]
    TauExec(run::tau_exec::Args),
    /// Print the script that completes this tool's arguments in a shell
    Completions(completions::Args),
    #[command(hide = true)]
    ManualPages(manual_pages::Args),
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
            Self::FilterHooks(args) => compile::assembly_filter::run(args),
            Self::TauExec(args) => run::tau_exec::run(args),
            Self::Report(args) => report::run(args),
            Self::Html(args) => html::run(args),
            Self::Diff(args) => diff::run(args),
            Self::Scaling(args) => scaling::run(args),
            Self::Top(args) => top::run(args),
            Self::Runs(args) => runs::run(args),
            Self::Export(args) => export::run(args),
            Self::Pack(args) => pack::run(args),
            Self::Pprof(args) => pprof::run(args),
            Self::Completions(args) => completions::run(args),
            Self::ManualPages(args) => manual_pages::run(args),
        }
    }
}
