//! `tauprof export`

use std::path::PathBuf;
use std::process::ExitCode;

use crate::error::Result;
use crate::export::{csv, folded, speedscope};
use crate::input;
use crate::trace::export::{Excerpt, chrome, otf2, perfetto};
use crate::trace::window;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// One call path and its exclusive value a line, for flamegraph.pl and inferno
    Folded,
    /// The call tree for speedscope, with a profile for each metric
    Speedscope,
    /// One row for each thread, timer and metric
    Csv,
    /// A trace as a timeline for Perfetto; a trace's default path is $TRACEDIR
    Perfetto,
    /// A trace as FOLDER/traces.otf2, for Vampir and Scalasca
    Otf2,
    /// A trace as Chrome's JSON, which is several times the size of Perfetto's format
    Chrome,
}

#[derive(clap::Args)]
#[command(before_help = "\
Examples:
  tauprof export --format folded | flamegraph.pl > flame.svg
  tauprof export run/ --format speedscope -o run.speedscope.json
  tauprof export --format csv --rank 0-15 -o threads.csv
  tauprof export --format perfetto trace/ --from 2s --to 2.5s -o run.pftrace
  tauprof export --format otf2 trace/ -o archive/")]
pub struct Args {
    #[arg(long, value_enum, default_value = "folded")]
    format: Format,
    /// The file to write, or for OTF2 the folder [default: standard output]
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
    let is_timeline = matches!(
        args.format,
        Format::Perfetto | Format::Otf2 | Format::Chrome
    );
    let window = args.window.check(is_timeline)?;
    let excerpt = || {
        let (location, selection) = args.input.trace()?;
        Excerpt::find(&location, selection, window)
    };
    match args.format {
        Format::Perfetto => perfetto::export(&excerpt()?, file),
        Format::Otf2 => otf2::export(&excerpt()?, file),
        Format::Chrome => chrome::export(&excerpt()?, file),
        Format::Folded => folded::export(&args.input.open()?, metric, file),
        Format::Speedscope => speedscope::export(&args.input.open()?, metric, file),
        Format::Csv => csv::export(&args.input.open()?, metric, file),
    }?;
    Ok(ExitCode::SUCCESS)
}
