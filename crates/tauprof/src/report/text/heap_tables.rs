//! The tables of the heap.

use std::io;

use tau_format::names::heap::Moment;

use super::Page;
use crate::report::heap::{headline, title};
use crate::summary::callers::Caller;
use crate::summary::heap::Heap;
use crate::summary::share;
use crate::terminal::{Cell, Column, Row, Tone, bar, cell};
use crate::units::{bytes, grouped, percent};

/// The innermost frame with the cells, and its callers below it.
pub(super) fn stack_rows(stack: &[Caller], cells: &[Cell]) -> Vec<Row> {
    let first = Row::new(
        &stack.first().map(Caller::label).unwrap_or_default(),
        cells.to_vec(),
    );
    let callers = stack.iter().skip(1).map(|caller| {
        Row::new(
            &format!("  {}", caller.label()),
            vec![Cell::default(); cells.len()],
        )
        .toned(Tone::Faint)
    });
    std::iter::once(first).chain(callers).collect()
}

impl Page<'_, '_> {
    pub(super) fn memory(&mut self) -> io::Result<()> {
        let Some(heap) = Heap::of(self.report.summary) else {
            let advice = "This profile has no heap, which is in thread 0's; run the program with `tauprof run --memory`.";
            return self.screen.line(Tone::Faint, advice);
        };
        self.holders(&heap, Moment::Peak, 10)?;
        self.holders(&heap, Moment::End, 5)?;
        self.turnover(&heap)
    }

    pub(super) fn memory_in_brief(&mut self) -> io::Result<()> {
        Heap::of(self.report.summary).map_or(Ok(()), |heap| self.holders(&heap, Moment::Peak, 3))
    }

    fn holders(&mut self, heap: &Heap, moment: Moment, limit: usize) -> io::Result<()> {
        const COLUMNS: &[Column] = &[
            Column::number("Share"),
            Column::text("").optional(1),
            Column::number("Bytes"),
            Column::number("+/-"),
            Column::number("Blocks").optional(2),
            Column::text("Allocated in, and called from"),
        ];
        self.screen.heading(title(moment))?;
        self.screen.line(Tone::Plain, &headline(heap, moment))?;
        let Some(total) = heap.total(moment) else {
            return Ok(());
        };
        let holders = Heap::in_brief(self.report.holders(heap, moment));
        self.table_of_groups(COLUMNS, &holders, limit, |_, holder| {
            let (fraction, margin) = (
                share(holder.bytes as f64, total as f64),
                heap.margin(holder),
            );
            let cells = [
                cell(percent(fraction)),
                bar(fraction),
                cell(bytes(holder.bytes)),
                cell(if margin > 0 {
                    bytes(margin)
                } else {
                    String::new()
                }),
                cell(grouped(holder.blocks)),
            ];
            stack_rows(&holder.stack, &cells)
        })
    }

    fn turnover(&mut self, heap: &Heap) -> io::Result<()> {
        const COLUMNS: &[Column] = &[
            Column::number("Allocations"),
            Column::number("Bytes"),
            Column::number("Frees").optional(1),
            Column::number("Bytes").optional(1),
            Column::text("Timers"),
        ];
        self.heading_of_sums("Allocations by timer")?;
        self.table(COLUMNS, &self.report.turnover(heap), 10, |_, row| {
            let cells =
                [row.allocated, row.freed].map(|(blocks, sum)| [grouped(blocks), bytes(sum)]);
            Row::new(&row.timers, cells.into_iter().flatten().map(cell))
        })
    }
}
