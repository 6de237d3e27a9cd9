//! `tauprof html`

use std::path::PathBuf;
use std::process::ExitCode;

use crate::error::Result;
use crate::trace::window;
use crate::{html, input, output};

#[derive(clap::Args)]
#[command(before_help = "\
Examples:
  tauprof html -o run.html
  tauprof html run/ --rank 0-63 -o first-ranks.html
  tauprof html trace/ --from 2s --to 2.5s -o detail.html")]
pub struct Args {
    /// The page to write, or - for standard output
    #[arg(long, short, value_name = "FILE", default_value = "tauprof.html")]
    output: PathBuf,
    #[command(flatten)]
    window: window::Args,
    #[command(flatten)]
    input: input::Args,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let page = html::Page::read(&args.input.open()?, args.window.check(true)?)?;
    output::warn_of(&page.summary);
    output::to(Some(&args.output), |out| Ok(page.write(out)?))?;
    output::tell_of(&args.output)?;
    Ok(ExitCode::SUCCESS)
}
