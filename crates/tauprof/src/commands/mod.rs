//! The commands: a module each, with its `Args` and its `run`.

mod completions;
mod metrics;

use std::process::ExitCode;

use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the clocks and counters that this machine can measure
    Metrics(metrics::Args),
    /// Print the script that completes this tool's arguments in a shell
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Metrics(args) => metrics::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}
