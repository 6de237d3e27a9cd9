//! The tables of what sampling found: functions, their hottest lines, and a function's source.

use std::io;

use super::Page;
use crate::report::source::Listing;
use crate::report::{NO_SAMPLES, coverage};
use crate::summary::samples::{Amount, Function, Samples};
use crate::terminal::{Cell, Column, Row, Tone, bar, cell};
use crate::units::{grouped, percent};

/// Of each function, if they have this part of its own time.
const HOTTEST_LINES: usize = 3;
const LEAST_OF_FUNCTION: f64 = 0.05;

impl Page<'_, '_> {
    pub(super) fn functions(&mut self, functions: &[&Function], limit: usize) -> io::Result<()> {
        const COLUMNS: &[Column] = &[
            Column::number("Share"),
            Column::number("+/-"),
            Column::text("").optional(1),
            Column::number("Own"),
            Column::number("Total").optional(5),
            Column::number("Blocked").optional(3),
            Column::number("Samples").optional(2),
            Column::number("Rank min").optional(4),
            Column::number("Rank max").optional(4),
            Column::number("Max at").optional(3),
            Column::text("Function, and its hottest lines").with_room(30),
        ];
        self.heading_of_sums("Functions")?;
        let summary = self.report.summary;
        let Some(samples) = self.report.samples() else {
            let reason = match &summary.samples {
                Some(samples) => format!("Only {} is sampled.", summary.metrics[samples.metric]),
                None => format!("There are none: {NO_SAMPLES}."),
            };
            return self.screen.line(Tone::Faint, &reason);
        };
        let has_ranks = self.report.ranks > 1;
        self.table_of_groups(COLUMNS, functions, limit, |page, function| {
            let spread = function.over_ranks.unwrap_or_default();
            let over_ranks = match has_ranks && spread.max > 0.0 {
                true => [
                    page.value(spread.min),
                    page.value(spread.max),
                    cell(spread.max_rank.unwrap_or_default().to_string()),
                ],
                false => Default::default(),
            };
            let cells = page.sampled(samples, &function.own, &function.total);
            page.caveats.extend(function.own.caveats());
            let row = Row::new(&function.label(), cells.into_iter().chain(over_ranks))
                .noted(function.own.caveats().map(|caveat| caveat.0));
            let least = LEAST_OF_FUNCTION * function.own.time();
            let hot = (function.lines.iter().take(HOTTEST_LINES))
                .filter(|line| line.own.time() > least)
                .map(|line| {
                    let mut cells = page.sampled(samples, &line.own, &line.total).to_vec();
                    cells[2] = Cell::default();
                    cells.resize(COLUMNS.len() - 1, Cell::default());
                    let name = format!("  {}:{}", function.file_name(), line.number);
                    Row::new(&name, cells.into_iter().map(|it| (it.0, Tone::Faint)))
                        .toned(Tone::Faint)
                });
            std::iter::once(row).chain(hot).collect()
        })?;
        (coverage(samples, self.unit).iter()).try_for_each(|it| self.screen.line(Tone::Faint, it))
    }

    pub(super) fn source(&mut self, listing: &Listing) -> io::Result<()> {
        const COLUMNS: &[Column] = &[
            Column::number("Share"),
            Column::number("+/-").optional(4),
            Column::text("").optional(1),
            Column::number("Own"),
            Column::number("Total").optional(5),
            Column::number("Blocked").optional(3),
            Column::number("Samples").optional(2),
            Column::number("Line"),
            Column::text("Source").with_room(44).of_code(),
        ];
        let Listing {
            samples, function, ..
        } = *listing;
        self.screen.heading(&format!(
            "{} in {}: {} of the run, and {} with what it calls",
            function.name,
            function.file,
            percent(samples.share(function.own.time())),
            percent(samples.share(function.total.time())),
        ))?;
        if let Some(notice) = &listing.notice {
            self.screen.line(Tone::Warning, notice)?;
        }
        let rows = listing.rows.iter().map(|row| {
            let cells = (row.times).map(|line| self.sampled(samples, &line.own, &line.total));
            let number = (row.number.to_string(), Tone::Faint);
            Row::new(
                row.text.as_deref().unwrap_or_default(),
                cells.unwrap_or_default().into_iter().chain([number]),
            )
        });
        let rows: Vec<Row> = rows.collect();
        self.screen.table(COLUMNS, &rows)
    }

    /// Share, its margin and its bar; own, total and blocked time; and the number of samples.
    fn sampled(&self, samples: &Samples, own: &Amount, total: &Amount) -> [Cell; 7] {
        let share = samples.share(own.time());
        let if_any = |time: f64, cell: Cell| if time > 0.0 { cell } else { Cell::default() };
        let margin = format!("{:.1}", 100.0 * samples.margin(own));
        [
            cell(percent(share)),
            if_any(own.time(), (margin, Tone::Faint)),
            bar(share),
            self.value(own.time()),
            self.value(total.time()),
            if_any(own.blocked.time, self.value(own.blocked.time)),
            cell(grouped(own.both().count)),
        ]
    }
}
