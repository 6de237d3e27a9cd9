//! `tauprof report`

use std::process::ExitCode;

use tau_format::read::Options;

use crate::error::Result;
use crate::records::{self, Format};
use crate::report::{self, Query, Report};
use crate::summary::Summary;
use crate::terminal::Screen;
use crate::{input, output};

#[derive(clap::Args)]
#[command(before_help = "\
Examples:
  tauprof report                            hottest timers, imbalance and events
  tauprof report run/ --view tree           the call tree
  tauprof report --rank 3 --thread 0        one thread
  tauprof report --filter MPI_ --sort p99   the MPI calls with the longest tail
  tauprof report --format csv > timers.csv  every timer, for a spreadsheet")]
pub struct Args {
    #[command(flatten)]
    query: Query,
    /// JSON has every view and CSV the chosen one, with all rows and metrics, unrounded
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    input: input::Args,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let summary = Summary::of(&args.input.open()?, Options::default())?;
    let reports = Report::of_each_metric(&summary, &args.query)?;
    if args.format == Format::Csv {
        output::warn_of(&summary);
    }
    output::to(None, |out| {
        Ok(match args.format {
            Format::Text => report::text::write(&mut Screen::new(out), &reports[0]),
            Format::Json => records::write_json(out, &report::data::everything(&reports)),
            Format::Csv => report::data::of_view(args.query.view, &reports).write_csv(out),
        }?)
    })?;
    Ok(ExitCode::SUCCESS)
}
