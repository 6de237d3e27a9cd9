//! `tauprof report`

use std::path::PathBuf;
use std::process::ExitCode;

use tau_format::read::Options;

use crate::diagnosis::Diagnosis;
use crate::error::Result;
use crate::records::{self, Format};
use crate::report::source::Listing;
use crate::report::{self, Query, Report, View};
use crate::summary::Summary;
use crate::terminal::Screen;
use crate::trace::waits::Analysis;
use crate::{input, output};

#[derive(clap::Args)]
#[command(before_help = "\
Examples:
  tauprof report                            what holds the run back, and its hottest functions and timers
  tauprof report --source solve             the time on each line of a sampled function
  tauprof report run/ --view tree           the call tree
  tauprof report --view waits               who waited for whom, from a trace
  tauprof report --rank 3 --thread 0        one thread
  tauprof report --filter MPI_ --sort p99   the MPI calls with the longest tail
  tauprof report --format csv > timers.csv  every timer, for a spreadsheet")]
pub struct Args {
    #[command(flatten)]
    query: Query,
    /// List a sampled function's source, with the time on each line: NAME, a part of it, or NAME@FILE
    #[arg(long, value_name = "FUNCTION", conflicts_with_all = ["view", "sort", "reverse", "filter", "top", "metric"])]
    source: Option<String>,
    /// Where to look for a source file that has moved since the build
    #[arg(long, value_name = "FOLDER", requires = "source")]
    source_dir: Option<PathBuf>,
    /// JSON has every view and CSV the chosen one, with all rows and metrics, unrounded
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    input: input::Args,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let input = args.input.open()?;
    let mut summary = Summary::of(&input, Options::default())?;
    let analysis = match (args.query.view, args.format) {
        (View::Waits, _) => Analysis::of(&input)?,
        _ if args.source.is_some() => None,
        (View::Diagnosis, _) | (View::Summary, Format::Text) | (_, Format::Json) => {
            Analysis::if_quick(&input).unwrap_or_else(|reason| {
                summary.notices.push(reason);
                None
            })
        }
        _ => None,
    };
    let diagnosis = Diagnosis::of(&summary, analysis.as_ref());
    let mut reports = Report::of_each_metric(&summary, diagnosis.as_ref(), &args.query)?;
    reports[0].analysis = analysis.as_ref();
    let listing = (args.source.as_deref())
        .map(|function| Listing::of(&summary, function, args.source_dir.as_deref()))
        .transpose()?;
    let notice = listing
        .as_ref()
        .and_then(|listing| listing.notice.as_deref());
    if args.format == Format::Csv {
        output::warn_of(&summary);
        notice.into_iter().for_each(output::warn);
        (analysis.iter().flat_map(|it| &it.notices)).for_each(|it| output::warn(it));
    }
    output::to(None, |out| {
        Ok(match (args.format, listing.as_ref()) {
            (Format::Text, listing) => {
                report::text::write(&mut Screen::new(out), &reports[0], listing)
            }
            (Format::Json, Some(listing)) => {
                let mut all = report::data::run(&summary);
                all["source"] = report::data::source(listing).into_json();
                all["source_notice"] = notice.into();
                records::write_json(out, &all)
            }
            (Format::Json, None) => records::write_json(out, &report::data::Everything(&reports)),
            (Format::Csv, Some(listing)) => report::data::source(listing).write_csv(out),
            (Format::Csv, None) => report::data::of_view(args.query.view, &reports).write_csv(out),
        }?)
    })?;
    Ok(ExitCode::SUCCESS)
}
