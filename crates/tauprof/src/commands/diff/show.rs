//! A comparison as text, JSON or CSV.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::Args;
use crate::diff::{Change, Comparison, Measure, Measured, Sides, Subject, Verdict};
use crate::records::{self, Format, Records, values};
use crate::summary::{caveat_of, thread_label};
use crate::terminal::{Column, Row, Screen, Tone, cell};
use crate::units::{Unit, counted};
use crate::{output, report};

pub struct Shown<'a> {
    pub args: &'a Args,
    pub runs: &'a Sides<Measured>,
    pub comparison: &'a Comparison,
    /// Whether both sides have runs that were not asked for.
    pub has_more_runs: bool,
}

impl Shown<'_> {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        match self.args.format {
            Format::Text => self.write_text(&mut Screen::new(out)),
            Format::Csv => {
                (self.runs.iter().flatten()).for_each(|run| output::warn_of(&run.summary));
                self.records().write_csv(out)
            }
            Format::Json => {
                let [before, after] = (self.runs.each_ref()).map(|side| {
                    Value::from_iter(side.iter().map(|run| report::data::run(&run.summary)))
                });
                let all = json!({
                    "before": before[0],
                    "after": after[0],
                    "before_runs": before,
                    "after_runs": after,
                    "metric": self.metric(),
                    "changes": self.records().into_json(),
                });
                records::write_json(out, &all)
            }
        }
    }

    fn metric(&self) -> &str {
        &self.runs[0][0].metric
    }

    fn records(&self) -> Records {
        let rows = self.comparison.all().map(|change| {
            let present = |values: [f64; 2]| {
                [0, 1].map(|side| change.presence()[side].then_some(values[side]))
            };
            let ([before, after], counts) = (present(change.values()), present(change.calls()));
            let (kind, calls, samples) = match change.subject.is_function() {
                true => (
                    "function",
                    [None; 2],
                    counts.map(|it| Some(it?.round() as u64)),
                ),
                false => ("timer", counts, [None; 2]),
            };
            let marks = caveats(change)
                .map(|caveat| caveat.0)
                .filter(|&word| word != "noise");
            values![
                &*change.name,
                before,
                after,
                change.difference(),
                (!change.is_lopsided()).then(|| change.percent()),
                calls[0],
                calls[1],
                change.verdict == Verdict::Fails,
                kind,
                samples[0],
                samples[1],
                may_be_noise(change),
                Vec::from_iter(marks).join(" "),
                adjusted_percent(change),
                change.slowest().map(thread_label),
            ]
        });
        let fields = "name before after difference percent calls_before calls_after fails \
            kind samples_before samples_after noise marks adjusted_percent slowest_thread";
        Records::new(fields, rows)
    }

    fn write_text(&self, screen: &mut Screen) -> io::Result<()> {
        for (word, side) in ["Before", "After"].iter().zip(self.runs) {
            for Measured { summary, .. } in side {
                let threads = counted(summary.threads.len() as u64, "thread");
                screen.line(
                    Tone::Plain,
                    &format!("{word}: {}, {threads}", summary.path.display()),
                )?;
                report::text::warnings(screen, summary)?;
            }
        }
        let measure = match self.args.by {
            Measure::Exclusive => "Exclusive",
            Measure::Inclusive => "Inclusive",
        };
        let is_single = self.runs.iter().all(|side| side.len() == 1);
        let over = if is_single { "" } else { ", mean over runs" };
        let heading = |source| {
            format!(
                "{measure} {}{source}, on the slowest thread{over}",
                self.metric()
            )
        };
        let Comparison {
            whole,
            timers,
            functions,
        } = self.comparison;
        screen.heading(&heading(""))?;
        self.write_table(
            screen,
            ["Calls", "Timer"],
            std::iter::once(whole).chain(timers),
        )?;
        if !functions.is_empty() {
            screen.heading(&heading(" from samples"))?;
            self.write_table(screen, ["Samples", "Function"], functions.iter())?;
        }
        let has_samples =
            |has| (self.runs.iter().flatten()).any(|run| run.functions.is_some() == has);
        let shown = || self.comparison.all().filter(|change| change.matters);
        let notes = [
            (
                has_samples(true) && has_samples(false),
                "Not every run has samples, so functions are not compared.",
            ),
            (
                shown().any(|change| notable_adjustment(change).is_some()),
                "Adjusted: the change without the machine's part, which is what is judged.",
            ),
            (
                is_single && self.has_more_runs,
                "Both sides have earlier runs. With --runs COUNT they tell a change from noise.",
            ),
        ];
        for (_, note) in notes.iter().filter(|note| note.0) {
            screen.line(Tone::Faint, note)?;
        }
        (BTreeSet::from_iter(shown().flat_map(caveats)).iter()).try_for_each(|(word, meaning)| {
            screen.line(Tone::Faint, &format!("({word}): {meaning}"))
        })
    }

    fn write_table<'a>(
        &self,
        screen: &mut Screen,
        [counts, subject]: [&'static str; 2],
        changes: impl Iterator<Item = &'a Change>,
    ) -> io::Result<()> {
        let columns = [
            Column::number("Change"),
            Column::number("Adjusted"),
            Column::number("Difference").optional(2),
            Column::number("Before").optional(3),
            Column::number("After").optional(3),
            Column::number(counts).optional(1),
            Column::number("Thread").optional(2),
            Column::text(subject),
        ];
        let (shown, small): (Vec<_>, Vec<_>) = changes.partition(|change| change.matters);
        let rows: Vec<Row> = shown.iter().map(|change| self.row(change)).collect();
        screen.table(&columns, &rows)?;
        if !small.is_empty() {
            let count = counted(small.len() as u64, &subject.to_lowercase());
            let least = self.args.min_share;
            let note =
                format!("... and {count} below {least}% of the run; --min-share 0 shows all");
            screen.line(Tone::Faint, &note)?;
        }
        Ok(())
    }

    fn row(&self, change: &Change) -> Row {
        let (unit, difference) = (Unit::of_metric(self.metric()), change.difference());
        let is_judged = matches!(change.verdict, Verdict::Passes | Verdict::Fails)
            && change.subject != Subject::StartUp
            && !change.is_lopsided();
        let tone = match 100.0 * change.finding.change {
            1.0.. if is_judged => Tone::Bad,
            ..=-1.0 if is_judged => Tone::Good,
            _ => Tone::Plain,
        };
        let signed = |percent: f64| format!("{percent:+.1}%");
        let percent = match change.presence() {
            [false, _] => "new".into(),
            [_, false] => "gone".into(),
            _ if change.is_lopsided() => String::new(),
            _ => signed(change.percent()),
        };
        let sign = if difference > 0.0 { "+" } else { "" };
        let [before, after] = change.calls().map(|calls| Unit::Count.show(calls));
        let threads = self.runs[1][0].summary.threads.iter();
        let is_parallel = threads.filter(|it| !it.role.is_idle).nth(1).is_some();
        let slowest = change.slowest().filter(|_| is_parallel);
        let cells = [
            (percent, tone),
            (
                notable_adjustment(change).map(signed).unwrap_or_default(),
                tone,
            ),
            (format!("{sign}{}", unit.show(difference)), tone),
            cell(unit.show(change.values()[0])),
            cell(unit.show(change.values()[1])),
            cell(if before == after {
                String::new()
            } else {
                format!("{before} to {after}")
            }),
            cell(slowest.map(thread_label).unwrap_or_default()),
        ];
        let fails = (change.verdict == Verdict::Fails).then_some("fails");
        Row::new(&change.name, cells).noted(fails.into_iter().chain(caveats(change).map(|it| it.0)))
    }
}

fn may_be_noise(change: &Change) -> bool {
    matches!(change.verdict, Verdict::Noise | Verdict::Unsure)
}

fn adjusted_percent(change: &Change) -> Option<f64> {
    (change.presence() == [true; 2] && !change.is_lopsided())
        .then_some(100.0 * change.finding.change)
}

/// For the text, where it is not the same as the change.
fn notable_adjustment(change: &Change) -> Option<f64> {
    adjusted_percent(change).filter(|percent| (percent - change.percent()).abs() >= 1.0)
}

/// A word for the row, and the explanation.
fn caveats(change: &Change) -> impl Iterator<Item = (&'static str, &'static str)> {
    let all = [
        (
            change.is_lopsided(),
            "unlike",
            "only some runs have the value of throttled calls in their callers, so there is no comparing",
        ),
        (
            change.subject == Subject::StartUp,
            "start-up",
            "MPI's start and end are not judged, and are no part of the whole run",
        ),
        (
            change.verdict == Verdict::Waits,
            "waits",
            "a thread waits here for others, so the cause is elsewhere",
        ),
        (
            change.verdict == Verdict::Moved,
            "moved",
            "with the rows that its time may have come from, it is within the limit",
        ),
        (
            may_be_noise(change),
            "noise",
            "chance could explain the change, or that it is over the limit",
        ),
    ];
    let own =
        (all.into_iter()).filter_map(|(applies, word, meaning)| applies.then_some((word, meaning)));
    change.throttlings.iter().copied().map(caveat_of).chain(own)
}
