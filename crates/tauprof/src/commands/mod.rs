//! The commands: a module each, with its `Args` and its `run`.

mod completions;

use std::process::ExitCode;

use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the script that completes this tool's arguments in a shell
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Completions(args) => completions::run(args),
        }
    }
}
