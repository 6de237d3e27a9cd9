//! The rows below a large timer. They keep out of its columns, which add up to the run without them.

use std::io;

use super::Page;
use crate::report::View;
use crate::summary::parts::{Owner, Part};
use crate::summary::samples::Amount;
use crate::summary::share;
use crate::terminal::{Row, Tone};
use crate::units::{counted, percent};

/// For each timer, in the summary.
const MOST_FUNCTIONS: usize = 8;
/// Of the run. Less than this is what chance leaves over.
const LEAST_UNSAMPLED: f64 = 0.01;

impl Page<'_, '_> {
    pub(super) fn parts(&mut self, parts: &[Part]) -> Vec<Row> {
        let (query, total) = (self.report.query, self.report.total);
        let functions = parts.iter().filter_map(Part::function).count();
        let shown = match query.view == View::Summary && query.top.is_none() {
            true if functions > MOST_FUNCTIONS + 1 => MOST_FUNCTIONS,
            _ => functions,
        };
        let line = |part: &Part| {
            let name = part.function().map_or(part.name().into(), |it| it.label());
            (name, part.time, part.samples)
        };
        let mut lines = Vec::from_iter(parts[..shown].iter().map(line));
        if shown < functions {
            let smaller = &parts[shown..functions];
            let mut samples = Amount::default();
            smaller.iter().for_each(|part| samples += part.samples);
            let name = format!("({})", counted(smaller.len() as u64, "smaller function"));
            lines.push((name, smaller.iter().map(|part| part.time).sum(), samples));
        }
        let matters = |part: &&Part| {
            !matches!(part.owner, Owner::Unsampled) || share(part.time, total) >= LEAST_UNSAMPLED
        };
        lines.extend(parts[functions..].iter().filter(matters).map(line));
        let last = lines.len() - 1;
        let rows = lines
            .iter()
            .enumerate()
            .map(|(place, (name, time, samples))| {
                let margin = (self.report.samples().filter(|_| samples.time() > 0.0))
                    .map_or(String::new(), |all| {
                        format!("±{:.1}", 100.0 * all.margin(samples))
                    });
                let lead = format!(
                    "{} {:>6} {margin:<5} {:>7}  ",
                    if place == last { '└' } else { '├' },
                    percent(share(*time, total)),
                    self.unit.show(*time)
                );
                // The margin says how few the samples are.
                let caveats = || samples.caveats().filter(|caveat| caveat.0 != "few");
                self.caveats.extend(caveats());
                Row::wide(lead, name).noted(caveats().map(|caveat| caveat.0))
            });
        rows.collect()
    }

    pub(super) fn explain_parts(&mut self) -> io::Result<()> {
        self.screen.line(
            Tone::Faint,
            "├ splits a timer's exclusive time, by samples, among its inlined and library functions. \
             --view functions has their lines.",
        )
    }
}
