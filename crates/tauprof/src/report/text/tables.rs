//! The tables of a report for people: one for each view.

use std::io;

use super::Page;
use crate::report::Report;
use crate::summary::parts::Parts;
use crate::summary::tree::Tree;
use crate::summary::{Event, Timer, share};
use crate::terminal::{Cell, Column, Row, Tone, bar, cell};
use crate::units::{Unit, digits_for, grouped, percent};

impl Page<'_, '_> {
    pub(super) fn timers(
        &mut self,
        title: &str,
        timers: &[&Timer],
        limit: usize,
        parts: &Parts,
    ) -> io::Result<()> {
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
        self.heading_of_sums(title)?;
        let Report { metric, total, .. } = *self.report;
        self.table_of_groups(COLUMNS, timers, limit, |page, timer| {
            let values = &timer.values[metric];
            let share = share(values.exclusive.total, total);
            let per_call = [0.5, 0.99, 1.0].map(|fraction| {
                let duration = page.report.duration(timer, fraction);
                duration.map_or_else(Cell::default, |duration| page.value(duration))
            });
            // Its timer has that share already.
            let [figure, bar] = match timer.kind.is_flat() {
                true => [cell(percent(share)), bar(share)],
                false => Default::default(),
            };
            let cells = [
                figure,
                bar,
                page.value(values.exclusive.total),
                page.value(values.inclusive.total),
                cell(grouped(timer.calls)),
            ];
            let row = Row::new(&timer.name, cells.into_iter().chain(per_call));
            let mut rows = vec![page.with_caveats(row, timer)];
            rows.extend(
                parts
                    .get(&*timer.name)
                    .map_or(Vec::new(), |it| page.parts(it)),
            );
            rows
        })?;
        let mut shown = timers.iter().take(self.report.query.top.unwrap_or(limit));
        match shown.any(|timer| parts.contains_key(&*timer.name)) {
            true => self.explain_parts(),
            false => Ok(()),
        }
    }

    pub(super) fn tree(&mut self) -> io::Result<()> {
        const COLUMNS: &[Column] = &[
            Column::number("Share"),
            Column::text("").optional(1),
            Column::number("Inclusive"),
            Column::number("Exclusive").optional(3),
            Column::number("Calls").optional(2),
            Column::number("Samples").optional(2),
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
                node.samples
                    .map_or_else(|| cell(grouped(node.calls)), |_| Cell::default()),
                node.samples
                    .map_or_else(Cell::default, |count| cell(grouped(count))),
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
                None if node.samples.is_some() => row.toned(Tone::Accent),
                None => row.toned(Tone::Faint),
            }
        });
        let rows: Vec<Row> = rows.collect();
        self.screen.table(COLUMNS, &rows)?;
        (tree.caveat(summary)).map_or(Ok(()), |caveat| self.screen.line(Tone::Faint, caveat))
    }

    pub(super) fn phases(&mut self) -> io::Result<()> {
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

    pub(super) fn threads(&mut self) -> io::Result<()> {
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
                let marks = [
                    thread.role.is_idle.then_some({
                        (
                            "idle",
                            "it slept nearly all its life, and shares leave out its sleep outside timers",
                        )
                    }),
                    (thread.role.is_folded).then_some(("folded", "many short threads, added up")),
                ];
                page.caveats.extend(marks.into_iter().flatten());
                Row::new(
                    hottest.map_or("", |hottest| &summary.timers[hottest.0].name),
                    cells,
                )
                .noted(marks.into_iter().flatten().map(|mark| mark.0))
            },
        )
    }

    pub(super) fn events(&mut self, events: &[&Event], limit: usize) -> io::Result<()> {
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
            let (unit, digits) = (
                Unit::of_event(&event.name),
                digits_for(event.min..=event.max),
            );
            let exact = |value| unit.show_digits(value, digits);
            // A percentile is known to no more than the usual digits.
            let percentile = |fraction| match event.quantile(fraction) {
                Some(value) if value == event.min || value == event.max => exact(value),
                value => value.map(|value| unit.show(value)).unwrap_or_default(),
            };
            let texts = [
                exact(event.mean()),
                unit.show(event.deviation()),
                exact(event.min),
                percentile(0.5),
                percentile(0.99),
                exact(event.max),
                unit.show(event.total),
            ];
            let cells = texts.map(cell);
            Row::new(
                &event.name,
                std::iter::once(cell(grouped(event.count))).chain(cells),
            )
        })
    }

    pub(super) fn metadata(&mut self) -> io::Result<()> {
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
