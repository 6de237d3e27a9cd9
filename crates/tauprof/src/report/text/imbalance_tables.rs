//! The tables of imbalance: work that is spread unevenly, and the waiting that it causes.

use std::io;

use tau_format::TimerKind;

use super::Page;
use crate::report::{Report, Sort};
use crate::summary::imbalance::Imbalance;
use crate::summary::{Timer, share, thread_label};
use crate::terminal::{Cell, Column, Row, Tone, cell};
use crate::units::grouped;

type Uneven<'a> = (&'a Timer, Imbalance);

fn ratio(ratio: f64) -> Cell {
    /// The slowest takes this many times the mean.
    const NOTABLE: f64 = 1.2;
    let tone = match ratio >= NOTABLE {
        true => Tone::Warning,
        false => Tone::Plain,
    };
    (format!("{ratio:.2}"), tone)
}

impl<'a> Page<'a, '_> {
    /// The work, and the waits.
    fn uneven_timers(&self) -> (Vec<Uneven<'a>>, Vec<Uneven<'a>>) {
        let timers = self.report.timers(TimerKind::is_flat, Sort::Imbalance);
        (timers.into_iter())
            .filter_map(|timer| Some((timer, self.report.imbalance(timer)?)))
            .partition(|(timer, _)| !timer.is_wait())
    }

    pub(super) fn imbalance(&mut self) -> io::Result<()> {
        let (work, waits) = self.uneven_timers();
        self.uneven_work(&work, usize::MAX)?;
        self.uneven_functions()?;
        self.waits(&waits, usize::MAX)
    }

    pub(super) fn imbalance_in_brief(&mut self) -> io::Result<()> {
        let (work, waits) = self.uneven_timers();
        if !work.is_empty() {
            self.uneven_work(&work, 5)?;
        }
        self.waits(&waits, 3)
    }

    fn uneven_work(&mut self, timers: &[Uneven], limit: usize) -> io::Result<()> {
        const COLUMNS: &[Column] = &[
            Column::number("Min").optional(3),
            Column::number("Mean"),
            Column::number("Max"),
            Column::number("Max/mean").optional(2),
            Column::number("Slowest"),
            Column::number("Threads").optional(1),
            Column::text("Timer"),
        ];
        self.screen
            .heading("Imbalance: exclusive value by rank.thread")?;
        self.table(COLUMNS, timers, limit, |page, (timer, spread)| {
            let more = [ratio(spread.ratio()), cell(thread_label(spread.max_thread))];
            page.spread_row(timer, spread, more)
        })
    }

    fn waits(&mut self, timers: &[Uneven], limit: usize) -> io::Result<()> {
        const COLUMNS: &[Column] = &[
            Column::number("Min").optional(3),
            Column::number("Mean"),
            Column::number("Max"),
            Column::number("Waits least"),
            Column::number("Waits most").optional(2),
            Column::number("Threads").optional(1),
            Column::text("Timer"),
        ];
        if timers.is_empty() {
            return Ok(());
        }
        self.screen.heading("Waiting for others, by rank.thread")?;
        self.table(COLUMNS, timers, limit, |page, (timer, spread)| {
            let threads = [spread.min_thread, Some(spread.max_thread)];
            let labels = threads.map(|id| cell(id.map(thread_label).unwrap_or_default()));
            page.spread_row(timer, spread, labels)
        })
    }

    fn spread_row(&mut self, timer: &Timer, spread: &Imbalance, more: [Cell; 2]) -> Row {
        let values = [spread.min, spread.mean, spread.max].map(|value| self.value(value));
        let cells = (values.into_iter().chain(more)).chain([cell(grouped(timer.threads))]);
        self.with_caveats(Row::new(&timer.name, cells), timer)
    }

    /// In a program without timers of its own, only samples tell what the slow rank does.
    fn uneven_functions(&mut self) -> io::Result<()> {
        const COLUMNS: &[Column] = &[
            Column::number("Min").optional(3),
            Column::number("Mean"),
            Column::number("Max"),
            Column::number("Max/mean").optional(2),
            Column::number("Slowest"),
            Column::text("Function"),
        ];
        let (Some(samples), Report { ranks, .. }) = (self.report.samples(), self.report) else {
            return Ok(());
        };
        let mut functions = self.report.functions(Sort::Imbalance);
        functions.retain(|function| samples.is_uneven(function, *ranks));
        if functions.is_empty() {
            return Ok(());
        }
        self.screen.heading(
            "The same by samples: own time by rank, where it differs by more than chance",
        )?;
        self.table(COLUMNS, &functions, usize::MAX, |page, function| {
            let spread = function.over_ranks.unwrap_or_default();
            let values = [spread.min, spread.mean, spread.max].map(|value| page.value(value));
            let more = [
                ratio(share(spread.max, spread.mean)),
                cell(spread.max_rank.unwrap_or_default().to_string()),
            ];
            Row::new(&function.label(), values.into_iter().chain(more))
        })
    }
}
