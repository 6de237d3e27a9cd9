//! The tables of a trace's waits and of its critical path.

use std::io;

use super::Page;
use crate::report::waits::{DOUBTFUL, NO_TRACE, chief_ranks, headlines, place, share_of_run};
use crate::summary::share;
use crate::terminal::{Column, Row, Tone, cell};
use crate::trace::waits::Analysis;
use crate::units::{Unit, grouped, percent};

const SHOWN: usize = 15;

fn time(micros: f64) -> String {
    Unit::Microseconds.show(micros)
}

impl Page<'_, '_> {
    pub(super) fn traced_waits(&mut self) -> io::Result<()> {
        const COLUMNS: &[Column] = &[
            Column::number("Share"),
            Column::number("Time"),
            Column::number("Count").optional(1),
            Column::text("Pattern").optional(2),
            Column::text("Ranks"),
            Column::text("Wait for"),
            Column::text("Call"),
        ];
        let Some(analysis) = self.report.analysis else {
            return self.screen.line(Tone::Faint, NO_TRACE);
        };
        let is_new = |notice: &&String| !self.report.summary.notices.contains(notice);
        for notice in analysis.notices.iter().filter(is_new) {
            self.screen.line(Tone::Warning, notice)?;
        }
        (headlines(analysis).iter()).try_for_each(|line| self.screen.line(Tone::Plain, line))?;
        self.screen.heading("Waits, summed over ranks")?;
        self.table(COLUMNS, &self.report.waits(), SHOWN, |page, wait| {
            let cells = [
                percent(share_of_run(analysis, wait.micros)),
                time(wait.micros as f64),
                grouped(wait.count),
                wait.pattern.name().into(),
                chief_ranks(&wait.waiting),
                chief_ranks(&wait.causing),
            ];
            let caveat = wait.is_doubtful.then_some(DOUBTFUL);
            page.caveats.extend(caveat);
            Row::new(&place(wait), cells.map(cell)).noted(caveat.map(|it| it.0))
        })?;
        self.critical_path(analysis)
    }

    fn critical_path(&mut self, analysis: &Analysis) -> io::Result<()> {
        const COLUMNS: &[Column] = &[
            Column::number("Share"),
            Column::number("Time"),
            Column::number("Mean").optional(1),
            Column::number("Imbalance"),
            Column::text("Ranks"),
            Column::text("Activity"),
        ];
        self.screen.heading("Critical path")?;
        self.table(COLUMNS, &self.report.critical_path(), SHOWN, |_, part| {
            let cells = [
                percent(share(part.micros as f64, analysis.elapsed as f64)),
                time(part.micros as f64),
                time(part.mean),
                time(part.imbalance()),
                chief_ranks(&part.ranks),
            ];
            Row::new(&part.activity.label(), cells.map(cell))
        })
    }
}
