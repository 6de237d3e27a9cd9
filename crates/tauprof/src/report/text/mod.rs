//! A report for people: its opening, its warnings, and what all its tables share.

mod diagnosis;
mod functions;
mod heap_tables;
mod imbalance_tables;
mod io_tables;
mod openmp_table;
mod parts;
mod sites_table;
mod tables;
mod waits_tables;

use std::collections::BTreeSet;
use std::io;

use tau_format::TimerKind;

use super::source::Listing;
use super::{Report, Sort, View};
use crate::summary::parts::Parts;
use crate::summary::{Summary, Timer};
use crate::terminal::{Cell, Column, Row, Screen, Tone, cell};
use crate::units::{Unit, counted, grouped};

/// A listing takes the place of the view.
pub fn write(screen: &mut Screen, report: &Report, listing: Option<&Listing>) -> io::Result<()> {
    let summary = report.summary;
    let mut page = Page {
        screen,
        report,
        unit: summary.unit(report.metric),
        caveats: BTreeSet::new(),
    };
    page.opening()?;
    if let Some(listing) = listing {
        return page.source(listing);
    }
    match report.query.view {
        View::Summary => page.summary(),
        View::Diagnosis => page.diagnosis(),
        View::Functions => page.functions(&report.functions(Sort::Exclusive), usize::MAX),
        View::Timers => page.all_timers(),
        View::Imbalance => page.imbalance(),
        View::Sites => page.sites(&report.sites(), usize::MAX),
        View::Waits => page.traced_waits(),
        View::Tree => page.tree(),
        View::Phases => page.phases(),
        View::Threads => page.threads(),
        View::Events => page.events(&report.events(), usize::MAX),
        View::Openmp => page.openmp(usize::MAX),
        View::Io => page.io(),
        View::Memory => page.memory(),
        View::Metadata => page.metadata(),
    }?;
    for (word, meaning) in page.caveats {
        page.screen
            .line(Tone::Faint, &format!("({word}): {meaning}"))?;
    }
    Ok(())
}

/// Crashes, with the first few backtraces; then the other notices.
pub fn warnings(screen: &mut Screen, summary: &Summary) -> io::Result<()> {
    const SHOWN: usize = 3;
    let crashes = &summary.crashes;
    for crash in crashes.iter().take(SHOWN) {
        screen.line(Tone::Bad, &crash.heading())?;
        for (number, frame) in (1..).zip(&crash.backtrace) {
            screen.line(Tone::Plain, &format!("{number:4}  {frame}"))?;
        }
    }
    if crashes.len() > SHOWN {
        screen.line(
            Tone::Bad,
            &format!(
                "... and at {}; choose one with --rank",
                counted((crashes.len() - SHOWN) as u64, "more place")
            ),
        )?;
    }
    (summary.notices.iter()).try_for_each(|notice| screen.line(Tone::Warning, notice))
}

struct Page<'a, 'b> {
    screen: &'a mut Screen<'b>,
    report: &'a Report<'a>,
    unit: Unit,
    /// Those that a row has used.
    caveats: BTreeSet<(&'static str, &'static str)>,
}

impl Page<'_, '_> {
    fn opening(&mut self) -> io::Result<()> {
        let (summary, metric) = (self.report.summary, self.report.metric);
        let threads = match &summary.threads[..] {
            [only] if summary.summed.is_none() => {
                format!("rank {}, thread {}", only.id.node, only.id.thread)
            }
            _ => summary.extent(),
        };
        let longest = self.unit.show(summary.longest_thread(metric));
        self.screen.line(
            Tone::Strong,
            &format!(
                "{}: {longest} of {}, {threads}",
                summary.title(),
                summary.metrics[metric]
            ),
        )?;
        if summary.metrics.len() > 1 {
            self.screen.line(
                Tone::Faint,
                &format!("--metric takes {}", summary.metrics.join(", ")),
            )?;
        }
        warnings(self.screen, summary)
    }

    fn all_timers(&mut self) -> io::Result<()> {
        let is_listed = |kind: TimerKind| kind.is_flat() || kind == TimerKind::Parameter;
        let timers = self.report.timers(is_listed, Sort::Exclusive);
        self.timers("Timers", &timers, usize::MAX, &self.report.parts())
    }

    fn summary(&mut self) -> io::Result<()> {
        let Report {
            diagnosis,
            filters,
            is_wall_clock,
            ..
        } = self.report;
        if diagnosis.is_some() && filters.is_empty() && *is_wall_clock {
            self.diagnosis()?;
        }
        // Where the functions are timers, a table of each would show the same time twice.
        let is_sampled = self.report.samples().is_some();
        let is_one_table = is_sampled && self.report.summary.has_timed_functions();
        if is_sampled && !is_one_table {
            let mut functions = self.report.functions(Sort::Exclusive);
            // Mere callers are of interest only to someone who asks for them.
            if self.report.query.sort != Some(Sort::Inclusive) && self.report.filters.is_empty() {
                functions.retain(|function| function.own.time() > 0.0);
            }
            self.functions(&functions, 10)?;
        }
        let timers = self.report.timers(TimerKind::is_flat, Sort::Exclusive);
        match is_one_table {
            true => self.timers("Timers", &timers, 10, &self.report.parts()),
            false => self.timers("Timers", &timers, 15, &Parts::default()),
        }?;
        let sites = self.report.sites();
        if !sites.is_empty() {
            self.sites(&sites, 5)?;
        }
        if self.report.summary.openmp.is_some() {
            self.openmp(5)?;
        }
        self.imbalance_in_brief()?;
        self.io_in_brief()?;
        self.memory_in_brief()?;
        let mut events = self.report.events();
        events.retain(|event| !event.is_detail() || !self.report.filters.is_empty());
        if events.is_empty() {
            Ok(())
        } else {
            self.events(&events, 10)
        }
    }

    /// `limit` holds unless the user gave one.
    fn table<T>(
        &mut self,
        columns: &[Column],
        items: &[T],
        limit: usize,
        row: impl Fn(&mut Self, &T) -> Row,
    ) -> io::Result<()> {
        self.table_of_groups(columns, items, limit, |page, item| vec![row(page, item)])
    }

    /// With several rows for an item.
    fn table_of_groups<T>(
        &mut self,
        columns: &[Column],
        items: &[T],
        limit: usize,
        rows: impl Fn(&mut Self, &T) -> Vec<Row>,
    ) -> io::Result<()> {
        if items.is_empty() {
            let verdict = if self.report.filters.is_empty() {
                "There are none."
            } else {
                "None match the filter."
            };
            return self.screen.line(Tone::Faint, verdict);
        }
        let shown = items.iter().take(self.report.query.top.unwrap_or(limit));
        let more = items.len() - shown.len();
        let rows: Vec<Row> = shown.flat_map(|item| rows(self, item)).collect();
        self.screen.table(columns, &rows)?;
        match more {
            0 => Ok(()),
            more => self.screen.line(
                Tone::Faint,
                &format!(
                    "... and {} more; --top {} shows all",
                    grouped(more as u64),
                    items.len()
                ),
            ),
        }
    }

    fn with_caveats(&mut self, row: Row, timer: &Timer) -> Row {
        self.caveats.extend(timer.caveats(self.report.metric));
        row.noted(timer.caveats(self.report.metric).map(|caveat| caveat.0))
    }

    fn value(&self, value: f64) -> Cell {
        cell(self.unit.show(value))
    }

    fn heading_of_sums(&mut self, what: &str) -> io::Result<()> {
        let has_many = self.report.summary.thread_count() != Some(1);
        self.screen.heading(&format!(
            "{what}{}",
            if has_many {
                ", summed over threads"
            } else {
                ""
            }
        ))
    }
}
