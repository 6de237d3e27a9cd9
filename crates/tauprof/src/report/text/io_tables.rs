//! The tables of input and output.

use std::io;

use tau_format::names::io::Access;

use super::Page;
use super::heap_tables::stack_rows;
use crate::report::io::headline;
use crate::summary::io::{Flow, Io};
use crate::terminal::{Column, Row, Tone, cell};
use crate::units::{Unit, bytes, grouped};

const ROWS: usize = 25;

impl Page<'_, '_> {
    pub(super) fn io(&mut self) -> io::Result<()> {
        let io = Io::of(self.report.summary);
        if io.by_file.is_empty() {
            let advice =
                "This profile has no I/O by file; run the program with `tauprof run --io`.";
            self.screen.line(Tone::Faint, advice)?;
        } else {
            self.io_by_file(&io, ROWS)?;
            self.heading_of_sums("The same calls by caller")?;
            self.flows(&io.by_caller, "Timers", ROWS)?;
            self.sampled_callers()?;
        }
        if !io.mpi.is_empty() {
            self.heading_of_sums("MPI-IO")?;
            if !io.by_file.is_empty() {
                let note =
                    "As the program asked for it. The tables above count what MPI made of it.";
                self.screen.line(Tone::Faint, note)?;
            }
            self.flows(&io.mpi, "Function", ROWS)?;
        }
        Ok(())
    }

    pub(super) fn io_in_brief(&mut self) -> io::Result<()> {
        let io = Io::of(self.report.summary);
        match io.by_file.is_empty() {
            true => Ok(()),
            false => self.io_by_file(&io, 5),
        }
    }

    fn sampled_callers(&mut self) -> io::Result<()> {
        const COLUMNS: &[Column] = &[
            Column::number("Time"),
            Column::number("Samples"),
            Column::text("Function, and its callers"),
        ];
        let callers = self.report.sampled_callers();
        if callers.is_empty() {
            return Ok(());
        }
        self.heading_of_sums("The functions that samples found making them")?;
        self.table_of_groups(COLUMNS, &callers, 10, |_, caller| {
            let cells = [
                Unit::Microseconds.show(caller.time),
                grouped(caller.samples),
            ];
            stack_rows(&caller.stack, &cells.map(cell))
        })
    }

    fn io_by_file(&mut self, io: &Io, limit: usize) -> io::Result<()> {
        self.heading_of_sums("I/O by file")?;
        self.screen
            .line(Tone::Plain, &headline(self.report.summary, io))?;
        self.flows(&io.by_file, "File", limit)
    }

    fn flows(&mut self, flows: &[Flow], title: &'static str, limit: usize) -> io::Result<()> {
        let columns = [
            Column::number("Time"),
            Column::number("Calls"),
            Column::number("Bytes"),
            Column::number("Rate").optional(4),
            Column::number("Min size").optional(1),
            Column::number("p50").optional(3),
            Column::number("p99").optional(1),
            Column::number("Max").optional(2),
            Column::text("Access"),
            Column::text(title),
        ];
        self.table(&columns, &self.report.flows(flows), limit, |page, flow| {
            let size = |fraction| flow.size(fraction).map(|size| bytes(size as u64));
            let cells = [
                (flow.time > 0.0).then(|| Unit::Microseconds.show(flow.time)),
                Some(grouped(flow.calls)),
                (flow.access != Access::Other).then(|| bytes(flow.bytes)),
                flow.rate().map(|rate| bytes(rate as u64) + "/s"),
                size(0.0),
                size(0.5),
                size(0.99),
                size(1.0),
                Some(flow.access_word().into()),
            ];
            let caveat = (
                "asynchronous",
                "the bytes moved outside these calls, so they have no rate",
            );
            page.caveats.extend(flow.is_asynchronous.then_some(caveat));
            Row::new(&flow.name, cells.map(|text| cell(text.unwrap_or_default())))
                .noted(flow.is_asynchronous.then_some(caveat.0))
        })
    }
}
