//! `tauprof diff`

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;
use tau_format::read::Options;
use tau_format::runs::Outcome;

use crate::diff::{Change, Comparison, Measure, Subject};
use crate::error::{Error, Result};
use crate::history::{self, Entry};
use crate::input::location;
use crate::records::{self, Format, Records, values};
use crate::summary::{Summary, caveat_of};
use crate::terminal::{Column, Row, Screen, Tone, cell};
use crate::units::{Unit, counted};
use crate::{input, output, report};

#[derive(clap::Args)]
#[command(before_help = "\
Examples:
  tauprof diff                                  the last two runs in this folder
  tauprof diff before/ after/                   what got slower or faster
  tauprof diff main/ branch/ --fail-above 5     exit 1 if something got over 5% slower
  tauprof diff a/ b/ --metric PAPI_TOT_INS      compare a counter, which is steadier than time")]
pub struct Args {
    /// The earlier run: a folder, a run from `tauprof runs`, a file or a prefix. Alone, a folder
    /// stands for its last two runs, and a run for itself and the latest
    before: Option<PathBuf>,
    /// The later run
    after: Option<PathBuf>,
    /// Exit 1 if the whole run, a timer or a sampled function got slower by more than this
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_above: Option<f64>,
    /// Timers and functions below this share of both runs never fail, and are left out of the text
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

struct Verdict<'a> {
    args: &'a Args,
    runs: [&'a Summary; 2],
    metric: &'a str,
    comparison: Comparison,
}

fn paths_of(args: &Args) -> Result<[PathBuf; 2]> {
    let given = (args.before.clone()).unwrap_or_else(history::default_folder);
    if let Some(after) = &args.after {
        return Ok([given, after.clone()]);
    }
    let named = location::named_run(&given, &history::default_folder())?;
    let folder = named.as_ref().map_or(&given, |named| &named.0);
    let mut entries = history::of(folder);
    // A run that is under way is no result yet. One that has failed must not go unnoticed.
    entries.retain(|entry| !entry.files.is_empty() || entry.outcome != Some(Outcome::Running));
    let path_of = |entry: &Entry| {
        let mut path = folder.clone();
        path.as_mut_os_string()
            .push(format!("@{}", entry.name(folder, false)));
        path
    };
    let earlier = || entries.iter().skip(1).find(|entry| !entry.files.is_empty());
    match (named.as_ref().map(|named| &named.1).or_else(earlier)).zip(entries.first()) {
        Some((before, after)) if before.run != after.run => Ok([before, after].map(path_of)),
        Some(_) => Err(Error::at(
            &given,
            "this is the latest run; name a second one",
        )),
        None => Err(Error::at(
            &given,
            "there are no two runs here to compare; name two",
        )),
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let read = |path| Summary::of(&args.selection.open(path)?, Options::WITHOUT_DISTRIBUTIONS);
    let paths = paths_of(&args)?;
    let (before, after) = (read(&paths[0])?, read(&paths[1])?);
    let place = before.metric(args.metric.as_deref())?;
    let metric = &*before.metrics[place];
    let comparison = Comparison::new(
        [(&before, place), (&after, after.metric(Some(metric))?)],
        args.by,
    );
    let verdict = Verdict {
        args: &args,
        runs: [&before, &after],
        metric,
        comparison,
    };
    let written = output::to(None, |out| {
        Ok(match args.format {
            Format::Text => verdict.write_text(&mut Screen::new(out)),
            Format::Csv => {
                verdict.runs.into_iter().for_each(output::warn_of);
                verdict.records().write_csv(out)
            }
            Format::Json => {
                let [before, after] = verdict.runs.map(report::data::run);
                let changes = verdict.records().into_json();
                records::write_json(
                    out,
                    &json!({ "before": before, "after": after, "metric": metric, "changes": changes }),
                )
            }
        }?)
    });
    // A closed pipe must not turn a failure into a pass.
    if let Err(error @ Error::Failed(_)) = written {
        return Err(error);
    }
    verdict.exit_code()
}

impl Verdict<'_> {
    fn timers(&self) -> impl Iterator<Item = &Change> {
        std::iter::once(&self.comparison.whole).chain(&self.comparison.timers)
    }

    fn changes(&self) -> impl Iterator<Item = &Change> {
        self.timers().chain(&self.comparison.functions)
    }

    /// A wait is the effect of something else, and the timers have it if it lengthens the run.
    fn fails(&self, change: &Change) -> bool {
        self.args
            .fail_above
            .is_some_and(|limit| change.percent() > limit && !change.is_within_noise_of(limit))
            && change.subject != Subject::Blocked
            && !change.is_lopsided()
            && self.comparison.matters(change, self.args.min_share)
    }

    /// Whether chance could explain the change, or that it is over the limit. A look at a sleeping
    /// thread measures the time since the last, so their number says little.
    fn may_be_noise(&self, change: &Change) -> bool {
        let is_unsure = |limit| change.percent() > limit && change.is_within_noise_of(limit);
        change.subject != Subject::Blocked
            && (change.is_within_noise_of(0.0) || self.args.fail_above.is_some_and(is_unsure))
    }

    fn exit_code(&self) -> Result<ExitCode> {
        let Some(limit) = self.args.fail_above else {
            return Ok(ExitCode::SUCCESS);
        };
        if let Some(run) = self.runs.iter().find(|run| run.is_partial) {
            return Err(Error::at(
                &run.path,
                "the run did not finish, so --fail-above cannot judge it",
            ));
        }
        if let Some(change) = self
            .changes()
            .find(|change| !change.difference().is_finite())
        {
            return Err(Error::new(format!(
                "{:?} has a value that is not finite, so --fail-above cannot judge it",
                change.name
            )));
        }
        Ok(
            match self.changes().filter(|change| self.fails(change)).count() {
                0 => ExitCode::SUCCESS,
                count => {
                    output::warn(&format!(
                        "{} over {limit}%",
                        counted(count as u64, "slowdown")
                    ));
                    ExitCode::FAILURE
                }
            },
        )
    }

    fn records(&self) -> Records {
        let has_functions = !self.comparison.functions.is_empty();
        let has_marks = self.timers().any(|change| !change.throttlings.is_empty());
        let rows = self.changes().map(|change| {
            let [before, after] = [change.before, change.after]
                .map(|side| side.map(|side| (side.value, side.calls)).unzip());
            let is_timer = change.subject == Subject::Timer;
            let counts = [before.1, after.1];
            let (calls, samples) = if is_timer {
                (counts, [None; 2])
            } else {
                ([None; 2], counts)
            };
            let mut row = values![
                &*change.name,
                before.0,
                after.0,
                change.difference(),
                (!change.is_lopsided()).then(|| change.percent()),
                calls[0],
                calls[1],
                self.fails(change)
            ];
            if has_functions {
                let kind = if is_timer { "timer" } else { "function" };
                let [before, after] = samples.map(|count| count.map(|count| count as u64));
                row.extend(values![kind, before, after, self.may_be_noise(change)]);
            }
            if has_marks {
                let words = Vec::from_iter(self.caveats(change).map(|caveat| caveat.0));
                row.push(words.join(" ").into());
            }
            row
        });
        let fields = [
            "name before after difference percent calls_before calls_after fails",
            if has_functions {
                "kind samples_before samples_after noise"
            } else {
                ""
            },
            if has_marks { "marks" } else { "" },
        ];
        Records::new(&fields.join(" "), rows)
    }

    fn write_text(&self, screen: &mut Screen) -> io::Result<()> {
        for (word, run) in ["Before", "After"].iter().zip(self.runs) {
            screen.line(
                Tone::Plain,
                &format!(
                    "{word}: {}, {}",
                    run.path.display(),
                    counted(run.threads.len() as u64, "thread")
                ),
            )?;
            report::text::warnings(screen, run)?;
        }
        let measure = if self.args.by == Measure::Exclusive {
            "Exclusive"
        } else {
            "Inclusive"
        };
        screen.heading(&format!("{measure} {}, mean over threads", self.metric))?;
        self.write_table(screen, ["Calls", "Timer"], self.timers())?;
        let functions = &self.comparison.functions;
        if !functions.is_empty() {
            screen.heading(&format!(
                "{measure} {} from samples, mean over ranks",
                self.metric
            ))?;
            self.write_table(screen, ["Samples", "Function"], functions.iter())?;
        } else if self.runs[0].samples.is_some() != self.runs[1].samples.is_some() {
            screen.line(
                Tone::Faint,
                "Only one run has samples, so functions are not compared.",
            )?;
        }
        let shown = (self.changes()).filter(|it| self.comparison.matters(it, self.args.min_share));
        let caveats = BTreeSet::from_iter(shown.flat_map(|change| self.caveats(change)));
        (caveats.iter()).try_for_each(|(word, meaning)| {
            screen.line(Tone::Faint, &format!("({word}): {meaning}"))
        })
    }

    /// A word for the row, and the explanation.
    fn caveats(&self, change: &Change) -> impl Iterator<Item = (&'static str, &'static str)> {
        let noise = (
            "noise",
            "with so few samples, chance could explain the change, or that it is over the limit",
        );
        let unlike = (
            "unlike",
            "only one run has the value of throttled calls in their callers, so there is no comparing",
        );
        (change.throttlings.iter().copied().map(caveat_of))
            .chain(change.is_lopsided().then_some(unlike))
            .chain(self.may_be_noise(change).then_some(noise))
    }

    fn write_table<'a>(
        &self,
        screen: &mut Screen,
        [counts, subject]: [&'static str; 2],
        changes: impl Iterator<Item = &'a Change>,
    ) -> io::Result<()> {
        let columns = [
            Column::number("Change"),
            Column::number("Difference").optional(2),
            Column::number("Before").optional(3),
            Column::number("After").optional(3),
            Column::number(counts).optional(1),
            Column::text(subject),
        ];
        let (shown, small): (Vec<_>, Vec<_>) =
            changes.partition(|change| self.comparison.matters(change, self.args.min_share));
        let rows: Vec<Row> = shown.iter().map(|change| self.row(change)).collect();
        screen.table(&columns, &rows)?;
        if !small.is_empty() {
            let count = counted(small.len() as u64, &subject.to_lowercase());
            screen.line(
                Tone::Faint,
                &format!(
                    "... and {count} below {}% of the run; --min-share 0 shows all",
                    self.args.min_share
                ),
            )?;
        }
        Ok(())
    }

    fn row(&self, change: &Change) -> Row {
        let (unit, difference) = (Unit::of_metric(self.metric), change.difference());
        let is_noise = self.may_be_noise(change);
        let tone = match change.percent() {
            _ if is_noise || change.is_lopsided() => Tone::Plain,
            1.0.. => Tone::Bad,
            ..=-1.0 => Tone::Good,
            _ => Tone::Plain,
        };
        let [calls_before, calls_after] =
            [change.before, change.after].map(|side| side.unwrap_or_default().calls);
        let percent = match (change.before, change.after) {
            (None, _) => "new".into(),
            (_, None) => "gone".into(),
            _ if change.is_lopsided() => String::new(),
            _ => format!("{:+.1}%", change.percent()),
        };
        let cells = [
            (percent, tone),
            (
                format!(
                    "{}{}",
                    if difference > 0.0 { "+" } else { "" },
                    unit.show(difference)
                ),
                tone,
            ),
            cell(unit.show(change.values()[0])),
            cell(unit.show(change.values()[1])),
            cell(match calls_before == calls_after {
                true => String::new(),
                false => format!(
                    "{} to {}",
                    Unit::Count.show(calls_before),
                    Unit::Count.show(calls_after)
                ),
            }),
        ];
        let marks = (self.fails(change).then_some("fails").into_iter())
            .chain(self.caveats(change).map(|caveat| caveat.0));
        Row::new(&change.name, cells).noted(marks)
    }
}
