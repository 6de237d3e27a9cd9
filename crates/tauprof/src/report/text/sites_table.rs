//! The table of call sites.

use std::io;

use super::Page;
use crate::report::Report;
use crate::summary::share;
use crate::summary::sites::Site;
use crate::terminal::{Column, Row, Tone, cell};
use crate::units::{bytes, grouped, percent};

impl Page<'_, '_> {
    pub(super) fn sites(&mut self, sites: &[&Site], limit: usize) -> io::Result<()> {
        const COLUMNS: &[Column] = &[
            Column::number("Share"),
            Column::number("Of MPI").optional(5),
            Column::number("Time"),
            Column::number("Wait (est.)").optional(6),
            Column::number("Calls").optional(6),
            Column::number("Bytes").optional(4),
            Column::number("Ranks").optional(2),
            Column::number("Min").optional(1),
            Column::number("Mean").optional(1),
            Column::number("Max").optional(2),
            Column::number("Max at").optional(2),
            Column::number("CV").optional(3),
            Column::text("Call"),
            Column::text("Site"),
        ];
        let Report {
            summary,
            metric,
            total,
            ..
        } = *self.report;
        if summary.sites.is_empty() {
            let advice = "This profile has no call sites. Those of MPI are recorded under `tauprof run`, or with TAU_CALLSITE=1.";
            return self.screen.line(Tone::Faint, advice);
        }
        let (ranks, mpi_total) = (self.report.ranks, summary.mpi_total(metric));
        let waits = self.report.estimated_waits();
        self.screen.heading(match ranks {
            1 => "Call sites",
            _ => "Call sites, summed over ranks, and their spread over ranks",
        })?;
        self.table(COLUMNS, sites, limit, |page, site| {
            let (timer, time) = (site.row(summary), site.time(summary, metric));
            let spread = site.over_ranks[metric].unwrap_or_default();
            let sums = [
                Some(percent(share(time, total))),
                site.share_of_mpi(summary, metric, mpi_total).map(percent),
                Some(page.unit.show(time)),
                waits.get(&site.timer).map(|&wait| page.unit.show(wait)),
                Some(grouped(timer.calls)),
                (site.bytes.as_ref()).map(|it| bytes(it.total.round() as u64)),
            ];
            let over_ranks = [
                ((spread.ranks as usize) < ranks).then(|| grouped(spread.ranks)),
                Some(page.unit.show(spread.min)),
                Some(page.unit.show(spread.mean)),
                Some(page.unit.show(spread.max)),
                spread.max_rank.map(|rank| rank.to_string()),
                Some(format!("{:.2}", spread.variation)),
            ];
            let texts = (sums.into_iter())
                .chain(over_ranks.map(|text| text.filter(|_| ranks > 1)))
                .chain([Some(site.call.trim_end_matches("()").into())]);
            let cells = texts.map(|text| cell(text.unwrap_or_default()));
            page.with_caveats(Row::new(&site.place(), cells), timer)
        })
    }
}
