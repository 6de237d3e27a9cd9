//! `tauprof completions`

use std::process::ExitCode;

use clap::CommandFactory;

use crate::cli::Cli;
use crate::error::Result;
use crate::output;

#[derive(clap::Args)]
#[command(before_help = "\
Examples:
  source <(tauprof completions bash)
  tauprof completions fish > ~/.config/fish/completions/tauprof.fish")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<ExitCode> {
    // The generator panics if a write fails, so it gets a buffer.
    let mut script = Vec::new();
    // It would offer hidden commands too.
    let all = Cli::command();
    let shown = all
        .get_subcommands()
        .filter(|it| !it.is_hide_set())
        .cloned();
    let mut command = clap::Command::new("tauprof")
        .version(env!("CARGO_PKG_VERSION"))
        .subcommands(shown);
    clap_complete::generate(args.shell, &mut command, "tauprof", &mut script);
    output::to(None, |out| Ok(out.write_all(&script)?))?;
    Ok(ExitCode::SUCCESS)
}
