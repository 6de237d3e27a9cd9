//! A report for people.

use std::collections::BTreeSet;
use std::io;

use super::{Report, Sort, View};
use crate::summary::tree::Tree;
use crate::summary::{Event, Kind, Summary, Timer, share, thread_label};
use crate::terminal::{Cell, Column, Row, Screen, Tone, bar, cell};
use crate::units::{Unit, counted, grouped, percent};

pub fn write(screen: &mut Screen, report: &Report) -> io::Result<()> {
    let summary = report.summary;
    let mut page = Page {
        screen,
        report,
        unit: summary.unit(report.metric),
        caveats: BTreeSet::new(),
    };
    page.opening()?;
    match report.query.view {
        View::Summary => page.summary(),
        View::Timers => page.timers(
            &report.timers(&[Kind::Flat, Kind::Detail], Sort::Exclusive),
            usize::MAX,
        ),
        View::Imbalance => page.imbalance(usize::MAX),
        View::Tree => page.tree(),
        View::Phases => page.phases(),
        View::Threads => page.threads(),
        View::Events => page.events(&report.events(), usize::MAX),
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
    let mut crashes: Vec<_> = summary.crashes.iter().collect();
    // A fault comes before the signals that the launcher sent the other ranks.
    crashes.sort_by_key(|crash| (crash.backtrace.is_empty(), crash.signal == "Terminated"));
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
            [only] => format!("rank {}, thread {}", only.id.node, only.id.thread),
            all => format!(
                "{}, {}",
                counted(summary.rank_count() as u64, "rank"),
                counted(all.len() as u64, "thread")
            ),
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

    fn summary(&mut self) -> io::Result<()> {
        self.timers(&self.report.timers(&[Kind::Flat], Sort::Exclusive), 15)?;
        if self
            .report
            .summary
            .timers
            .iter()
            .any(|timer| timer.threads > 1)
        {
            self.imbalance(5)?;
        }
        let mut events = self.report.events();
        events.retain(|event| !event.is_part() || !self.report.filters.is_empty());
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
        if items.is_empty() {
            let verdict = if self.report.filters.is_empty() {
                "There are none."
            } else {
                "None match the filter."
            };
            return self.screen.line(Tone::Faint, verdict);
        }
        let shown = items.iter().take(self.report.query.top.unwrap_or(limit));
        let rows: Vec<Row> = shown.map(|item| row(self, item)).collect();
        self.screen.table(columns, &rows)?;
        match items.len() - rows.len() {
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
        self.caveats.extend(timer.caveats());
        row.noted(timer.caveats().map(|caveat| caveat.0))
    }

    fn value(&self, value: f64) -> Cell {
        cell(self.unit.show(value))
    }

    fn heading_of_sums(&mut self, what: &str) -> io::Result<()> {
        let has_many = self.report.summary.threads.len() > 1;
        self.screen.heading(&format!(
            "{what}{}",
            if has_many {
                ", summed over threads"
            } else {
                ""
            }
        ))
    }

    fn timers(&mut self, timers: &[&Timer], limit: usize) -> io::Result<()> {
        const COLUMNS: &[Column] = &[
            Column::number("Share"),
            Column::text("").optional(1),
            Column::number("Exclusive"),
            Column::number("Inclusive").optional(2),
            Column::number("Calls").optional(5),
            Column::number("p50").optional(3),
            Column::number("p99").optional(4),
            Column::number("Max").optional(3),
            Column::text("Timer"),
        ];
        self.heading_of_sums("Timers")?;
        let Report {
            summary,
            metric,
            total,
            ..
        } = *self.report;
        self.table(COLUMNS, timers, limit, |page, timer| {
            let values = &timer.values[metric];
            let share = share(values.exclusive.total, total);
            let per_call = [0.5, 0.99, 1.0].map(|fraction| {
                let duration = timer
                    .quantile(fraction)
                    .filter(|_| summary.metrics[metric] == "TIME");
                duration.map_or_else(Cell::default, |duration| page.value(duration))
            });
            let cells = [
                cell(percent(share)),
                bar(share),
                page.value(values.exclusive.total),
                page.value(values.inclusive.total),
                cell(grouped(timer.calls)),
            ];
            page.with_caveats(
                Row::new(&timer.name, cells.into_iter().chain(per_call)),
                timer,
            )
        })
    }

    fn imbalance(&mut self, limit: usize) -> io::Result<()> {
        const COLUMNS: &[Column] = &[
            Column::number("Min").optional(3),
            Column::number("Mean"),
            Column::number("Max"),
            Column::number("Max/mean").optional(2),
            Column::number("Slowest"),
            Column::number("Threads").optional(1),
            Column::text("Timer"),
        ];
        /// The slowest thread takes this many times the mean.
        const NOTABLE: f64 = 1.2;
        self.screen
            .heading("Imbalance: exclusive value by rank.thread, where the timer ran")?;
        let mut timers = self.report.timers(&[Kind::Flat], Sort::Imbalance);
        timers.retain(|timer| timer.threads > 1);
        self.table(COLUMNS, &timers, limit, |page, timer| {
            let spread = &timer.values[page.report.metric].exclusive;
            let ratio = share(spread.max, spread.mean()).max(1.0);
            let cells = [
                page.value(spread.min),
                page.value(spread.mean()),
                page.value(spread.max),
                (
                    format!("{ratio:.2}"),
                    if ratio >= NOTABLE {
                        Tone::Warning
                    } else {
                        Tone::Plain
                    },
                ),
                cell(thread_label(spread.max_thread)),
                cell(grouped(timer.threads)),
            ];
            page.with_caveats(Row::new(&timer.name, cells), timer)
        })
    }

    fn tree(&mut self) -> io::Result<()> {
        const COLUMNS: &[Column] = &[
            Column::number("Share"),
            Column::text("").optional(1),
            Column::number("Inclusive"),
            Column::number("Exclusive").optional(3),
            Column::number("Calls").optional(2),
            Column::text("Timer"),
        ];
        /// Deeper nodes show their depth as a number.
        const DEEPEST_INDENT: usize = 24;
        self.heading_of_sums("Call tree")?;
        let Report {
            summary,
            metric,
            total,
            ..
        } = *self.report;
        let tree = Tree::of(summary, metric);
        let rows = self.report.nodes(&tree).into_iter().map(|node| {
            let share = share(node.inclusive, total);
            let cells = [
                cell(percent(share)),
                bar(share),
                self.value(node.inclusive),
                self.value(node.exclusive),
                cell(grouped(node.calls)),
            ];
            let depth = if node.depth > DEEPEST_INDENT {
                format!("{}: ", node.depth)
            } else {
                String::new()
            };
            let row = Row::new(
                &format!(
                    "{}{depth}{}",
                    "  ".repeat(node.depth.min(DEEPEST_INDENT)),
                    node.name
                ),
                cells,
            );
            match node.timer {
                Some(place) => self.with_caveats(row, &summary.timers[place]),
                None => row.toned(Tone::Faint),
            }
        });
        let rows: Vec<Row> = rows.collect();
        self.screen.table(COLUMNS, &rows)?;
        (tree.caveat(summary)).map_or(Ok(()), |caveat| self.screen.line(Tone::Faint, caveat))
    }

    fn phases(&mut self) -> io::Result<()> {
        const COLUMNS: &[Column] = &[
            Column::number("Share"),
            Column::text("").optional(1),
            Column::number("Inclusive"),
            Column::number("Exclusive"),
            Column::number("Calls").optional(2),
            Column::text("Phase, and its hottest timers"),
        ];
        self.heading_of_sums("Phases")?;
        let Report {
            metric,
            total,
            query,
            ..
        } = *self.report;
        let mut rows = Vec::new();
        for phase in self.report.phases() {
            let inclusive = phase.timer.values[metric].inclusive.total;
            let of_run = share(inclusive, total);
            let cells = [
                cell(percent(of_run)),
                bar(of_run),
                self.value(inclusive),
                self.value(phase.own()),
                cell(grouped(phase.timer.calls)),
            ];
            rows.push(Row::new(&phase.timer.name, cells).toned(Tone::Strong));
            for part in phase.parts.iter().take(query.top.unwrap_or(5)) {
                let of_run = share(part.exclusive, total);
                let cells = [
                    cell(percent(of_run)),
                    bar(of_run),
                    Cell::default(),
                    self.value(part.exclusive),
                    cell(grouped(part.calls)),
                ];
                rows.push(Row::new(&format!("  {}", part.name), cells));
            }
        }
        match rows.is_empty() {
            true => self.screen.line(Tone::Faint, "There are none."),
            false => self.screen.table(COLUMNS, &rows),
        }
    }

    fn threads(&mut self) -> io::Result<()> {
        const COLUMNS: &[Column] = &[
            Column::number("Rank"),
            Column::number("Thread"),
            Column::text("Host").optional(2),
            Column::number("Total"),
            Column::text("").optional(1),
            Column::number("Exclusive"),
            Column::text("Hottest timer"),
        ];
        self.screen.heading("Threads")?;
        let Report {
            summary, metric, ..
        } = *self.report;
        let longest = summary.longest_thread(metric);
        self.table(
            COLUMNS,
            &self.report.threads(),
            usize::MAX,
            |page, thread| {
                let (total, hottest) = (thread.totals[metric], thread.hottest[metric]);
                let cells = [
                    cell(thread.id.node.to_string()),
                    cell(thread.id.thread.to_string()),
                    cell(&thread.host),
                    page.value(total),
                    bar(share(total, longest)),
                    hottest.map_or_else(Cell::default, |hottest| page.value(hottest.1)),
                ];
                Row::new(
                    hottest.map_or("", |hottest| &summary.timers[hottest.0].name),
                    cells,
                )
            },
        )
    }

    fn events(&mut self, events: &[&Event], limit: usize) -> io::Result<()> {
        const COLUMNS: &[Column] = &[
            Column::number("Count"),
            Column::number("Mean"),
            Column::number("Deviation").optional(1),
            Column::number("Min").optional(4),
            Column::number("p50").optional(3),
            Column::number("p99").optional(3),
            Column::number("Max").optional(4),
            Column::number("Total").optional(2),
            Column::text("Event"),
        ];
        self.screen.heading("Events")?;
        self.table(COLUMNS, events, limit, |_, event| {
            let values = [
                Some(event.mean()),
                Some(event.deviation()),
                Some(event.min),
                event.quantile(0.5),
                event.quantile(0.99),
                Some(event.max),
                Some(event.total),
            ];
            let cells = values.map(|value| {
                cell(
                    value
                        .map(|value| Unit::Count.show(value))
                        .unwrap_or_default(),
                )
            });
            Row::new(
                &event.name,
                std::iter::once(cell(grouped(event.count))).chain(cells),
            )
        })
    }

    fn metadata(&mut self) -> io::Result<()> {
        self.screen.heading("Metadata")?;
        let pairs = self.report.metadata();
        for pair in self.report.top(&pairs) {
            let mark = if pair.varies { " (varies)" } else { "" };
            self.screen.line(
                Tone::Plain,
                &format!("{:32}  {}{mark}", pair.name, pair.value),
            )?;
            self.caveats.extend(pair.varies.then_some((
                "varies",
                "other threads have other values; choose one with --rank and --thread",
            )));
        }
        Ok(())
    }
}
