//! `tauprof diff`

mod show;
mod sides;

use std::process::ExitCode;

use crate::diff::{Comparison, Limits, Measure, Measured, Sides, Verdict};
use crate::error::{Error, Result};
use crate::records::Format;
use crate::units::counted;
use crate::{input, output};
use show::Shown;

#[derive(clap::Args)]
#[command(before_help = "\
Examples:
  tauprof diff                                  the last two runs in this folder
  tauprof diff before/ after/                   what got slower or faster
  tauprof diff main/ branch/ --fail-above 5     exit 1 if something got over 5% slower
  tauprof diff main/ branch/ --runs 3           the last three of each, to tell a change from noise
  tauprof diff --before a1 a2 --after b1 b2     the same, with each run named
  tauprof diff a/ b/ --metric PAPI_TOT_INS      compare a counter, which is steadier than time")]
pub struct Args {
    #[command(flatten)]
    sides: sides::Args,
    /// Exit 1 if the whole run, a timer or a sampled function got slower by more than this, and 2
    /// if a run has failed
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_above: Option<f64>,
    /// Timers and functions below this share of both sides never fail, and are left out of the text
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent, default_value = "1")]
    min_share: f64,
    #[arg(long, value_enum, default_value_t)]
    by: Measure,
    /// [default: TIME]
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    selection: input::Selection,
}

fn parse_percent(text: &str) -> std::result::Result<f64, &'static str> {
    (text.trim().trim_end_matches('%').trim_end().parse().ok())
        .filter(|percent| (0.0..f64::INFINITY).contains(percent))
        .ok_or("expected a percentage such as 5 or 2.5, with a point for decimals")
}

pub fn run(args: Args) -> Result<ExitCode> {
    let chosen = args.sides.choose()?;
    let (mut runs, mut metric) = (Sides::default(), args.metric.clone());
    for (side, paths) in runs.iter_mut().zip(&chosen.paths) {
        for path in paths {
            let run = Measured::read(&args.selection.open(path)?, metric.as_deref(), args.by)?;
            metric = Some(run.metric.clone());
            side.push(run);
        }
    }
    let limits = Limits {
        fail_above: args.fail_above,
        min_share: args.min_share,
    };
    let comparison = Comparison::new(&runs, limits);
    let shown = Shown {
        args: &args,
        runs: &runs,
        comparison: &comparison,
        has_more_runs: chosen.has_more,
    };
    // A closed pipe must not turn a failure into a pass.
    if let Err(error @ Error::Failed(_)) = output::to(None, |out| Ok(shown.write(out)?)) {
        return Err(error);
    }
    let failures = [chosen.unseen_failures, failures(&runs, &comparison)].concat();
    match (args.fail_above, failures.first()) {
        (Some(_), Some(failure)) => Err(Error::new(format!(
            "{failure}, so --fail-above cannot judge it"
        ))),
        (Some(limit), None) => exit_code(&comparison, limit),
        (None, _) => {
            failures.iter().for_each(|failure| output::warn(failure));
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn failures(runs: &Sides<Measured>, comparison: &Comparison) -> Vec<String> {
    let told = |run: &Measured, what| format!("{}: the run {what}", run.summary.path.display());
    let known = (runs.iter().flatten()).filter_map(|run| Some(told(run, run.failure.clone()?)));
    let stopped_early = runs[1].iter().enumerate().filter_map(|(place, run)| {
        let timer = comparison.left_undone(place, run.has_ending)?;
        (run.failure.is_none()).then(|| told(run, format!("never came to {timer}")))
    });
    known.chain(stopped_early).collect()
}

fn exit_code(comparison: &Comparison, limit: f64) -> Result<ExitCode> {
    if let Some(change) = comparison.all().find(|it| !it.difference().is_finite()) {
        return Err(Error::new(format!(
            "{:?} has a value that is not finite, so --fail-above cannot judge it",
            change.name
        )));
    }
    let crowding = comparison.crowding();
    if 100.0 * crowding.abs() > limit {
        let side = if crowding > 0.0 { "later" } else { "earlier" };
        output::warn(&format!(
            "the machine was far busier during the {side} runs, which may hide a slowdown of {:.0}%",
            100.0 * crowding.abs()
        ));
    }
    let count = |verdict| comparison.all().filter(|it| it.verdict == verdict).count() as u64;
    match (count(Verdict::Fails), count(Verdict::Unsure)) {
        (0, 0) => {}
        (0, unsure) => output::warn(&format!(
            "{} over {limit}% may be noise; more runs, or longer ones, would tell",
            counted(unsure, "change")
        )),
        (failed, _) => {
            output::warn(&format!("{} over {limit}%", counted(failed, "slowdown")));
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}
