//! `tauprof export`

use std::path::PathBuf;
use std::process::ExitCode;

use crate::error::Result;
use crate::export::{csv, folded, speedscope};
use crate::input;
use crate::trace::{chrome, window};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// One call path and its exclusive value a line, for flamegraph.pl and inferno
    Folded,
    /// The call tree for speedscope, with a profile for each metric
    Speedscope,
    /// One row for each thread, timer and metric
    Csv,
    /// A trace as a timeline for Perfetto; the default path is $TRACEDIR
    Chrome,
}

#[derive(clap::Args)]
#[command(before_help = "\
Examples:
  tauprof export --format folded | flamegraph.pl > flame.svg
  tauprof export run/ --format speedscope -o run.speedscope.json
  tauprof export --format csv --rank 0-15 -o threads.csv
  tauprof export --format chrome trace/ --from 2s --to 2.5s -o timeline.json")]
pub struct Args {
    #[arg(long, value_enum, default_value = "folded")]
    format: Format,
    /// [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// [default: TIME for folded stacks, and otherwise all]
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    #[command(flatten)]
    window: window::Args,
    #[command(flatten)]
    input: input::Args,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (file, metric) = (args.output.as_deref(), args.metric.as_deref());
    let window = args.window.check(matches!(args.format, Format::Chrome))?;
    match args.format {
        Format::Chrome => {
            let (location, selection) = args.input.trace()?;
            chrome::export(&location, selection, window, file)
        }
        Format::Folded => folded::export(&args.input.open()?, metric, file),
        Format::Speedscope => speedscope::export(&args.input.open()?, metric, file),
        Format::Csv => csv::export(&args.input.open()?, metric, file),
    }?;
    Ok(ExitCode::SUCCESS)
}
