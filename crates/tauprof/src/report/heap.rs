//! The rows of the memory view, and its records.

use serde_json::Value;
use tau_format::names::heap::Moment;

use super::Report;
use crate::records::{Records, values};
use crate::summary::heap::{Heap, Holder, Turnover};
use crate::units::{Unit, bytes, counted};

pub fn title(moment: Moment) -> &'static str {
    match moment {
        Moment::Peak => "The heap at its peak",
        Moment::End => "Never freed",
    }
}

/// The total, in a sentence.
pub fn headline(heap: &Heap, moment: Moment) -> String {
    let (peak, (rank, time)) = (heap.peak, heap.highest);
    let (most, when) = (bytes(peak.max as u64), Unit::Microseconds.show(time));
    match (moment, heap.total(moment)) {
        (_, None) => "Not known: the profile was written before the program's end.".into(),
        (Moment::End, Some(total)) => format!("{} was still allocated at the end.", bytes(total)),
        _ if peak.count == 1 => format!("{most}, after {when}."),
        (_, Some(total)) => format!(
            "{most} on rank {rank}, after {when}; the least was {}. The peaks of {} add up to {}.",
            bytes(peak.min as u64),
            counted(peak.count, "rank"),
            bytes(total)
        ),
    }
}

impl Report<'_> {
    pub fn holders(&self, heap: &Heap, moment: Moment) -> Vec<Holder> {
        let mut holders = heap.holders(moment);
        holders.retain(|holder| self.matches(&holder.path()));
        holders
    }

    pub fn turnover(&self, heap: &Heap) -> Vec<Turnover> {
        let mut rows = heap.turnover();
        rows.retain(|row| self.matches(&row.timers));
        rows
    }
}

pub fn records(report: &Report) -> Records {
    let mut rows: Vec<Vec<Value>> = Vec::new();
    if let Some(heap) = Heap::of(report.summary) {
        for (moment, total, held) in [
            (Moment::Peak, "peak", "at_peak"),
            (Moment::End, "not_freed", "at_end"),
        ] {
            rows.extend(
                heap.total(moment)
                    .map(|bytes| values![total, (), bytes, (), ()]),
            );
            rows.extend(
                report
                    .top(&report.holders(&heap, moment))
                    .iter()
                    .map(|holder| {
                        values![
                            held,
                            holder.path(),
                            holder.bytes,
                            heap.margin(holder),
                            holder.blocks
                        ]
                    }),
            );
        }
        for row in report.top(&report.turnover(&heap)) {
            for (kind, (blocks, bytes)) in [("allocated", row.allocated), ("freed", row.freed)] {
                rows.push(values![kind, &*row.timers, bytes, 0, blocks]);
            }
        }
    }
    Records::new("kind path bytes bytes_margin blocks", rows)
}
