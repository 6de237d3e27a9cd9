//! The table of OpenMP's regions.

use std::io;

use super::Page;
use crate::report::openmp::{headline, worker_label};
use crate::terminal::{Column, Row, Tone, cell};
use crate::units::{Unit, grouped, percent};

impl Page<'_, '_> {
    pub(super) fn openmp(&mut self, limit: usize) -> io::Result<()> {
        let Some(all) = &self.report.summary.openmp else {
            let advice = "This profile has no OpenMP regions. They are measured under `tauprof run`, unless OpenMP is linked statically.";
            return self.screen.line(Tone::Faint, advice);
        };
        self.screen.heading(match all.ranks {
            1 => "OpenMP regions",
            _ => "OpenMP regions, as means over ranks",
        })?;
        self.screen.line(Tone::Plain, &headline(all))?;
        let columns = [
            Column::number("Share"),
            Column::number("Time"),
            Column::number("Calls").optional(2),
            Column::number("Threads").optional(1),
            Column::number("Waiting").optional(3),
            Column::number("Imbalance"),
            Column::text("Slowest"),
            Column::text("Region"),
        ];
        self.table(&columns, &self.report.regions(), limit, |_, region| {
            let cells = [
                all.share_of(region.time).map(percent),
                Some(Unit::Microseconds.show(all.per_rank(region.time))),
                Some(grouped(region.calls.div_ceil(all.ranks.into()))),
                (region.threads > 0).then(|| grouped(region.threads)),
                region.waiting_share().map(percent),
                region.imbalance().map(percent),
                region.slowest().map(worker_label),
            ];
            Row::new(
                &region.name(),
                cells.map(|text| cell(text.unwrap_or_default())),
            )
        })
    }
}
