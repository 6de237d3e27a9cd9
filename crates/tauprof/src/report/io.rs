//! The rows of the I/O view, and its records.

use serde_json::Value;

use super::{Report, Sort};
use crate::records::{Records, values};
use crate::summary::io::{Flow, Io, SampledCaller, sampled_callers};
use crate::summary::{Summary, share};
use crate::units::{Unit, bytes, percent};

/// The totals, in a sentence.
pub fn headline(summary: &Summary, io: &Io) -> String {
    let (read, written, time) = io.totals();
    let mut sentence = format!("Files: {} read and {} written", bytes(read), bytes(written));
    // TAU's profiles have no times for files.
    if time > 0.0 {
        sentence += &format!(", in {}", Unit::Microseconds.show(time));
        if let Some(metric) = summary.wall_clock() {
            sentence += &format!(
                ": {} of the run",
                percent(share(time, summary.total(metric)))
            );
        }
    }
    sentence + "."
}

impl Report<'_> {
    pub fn sampled_callers(&self) -> Vec<SampledCaller> {
        let mut callers = sampled_callers(self.summary);
        callers.retain(|caller| self.matches(&caller.path()));
        callers
    }

    pub fn flows<'f>(&self, flows: &'f [Flow]) -> Vec<&'f Flow> {
        let key = |flow: &&Flow| match self.query.sort {
            Some(Sort::Calls) => Some(flow.calls as f64),
            Some(Sort::PerCall) => Some(flow.time / flow.calls as f64),
            Some(Sort::P50) => flow.size(0.5),
            Some(Sort::P99) => flow.size(0.99),
            Some(Sort::Max) => flow.size(1.0),
            Some(Sort::Name) => Some(0.0),
            _ if flow.is_wait() => None,
            _ => Some(flow.time),
        };
        let matching = flows.iter().filter(|flow| self.matches(&flow.name));
        self.ordered(matching.collect(), |flow| &flow.name, key)
    }
}

/// Each value of `by` has all the calls, so only rows of one value may be added up.
pub fn records(report: &Report) -> Records {
    let io = Io::of(report.summary);
    let mut rows: Vec<Vec<Value>> = Vec::new();
    for (by, flows) in [
        ("file", &io.by_file),
        ("caller", &io.by_caller),
        ("mpi", &io.mpi),
    ] {
        rows.extend(report.top(&report.flows(flows)).iter().map(|flow| {
            let (access, rate) = (flow.access_word(), flow.rate());
            let mut row = values![
                by,
                &*flow.name,
                access,
                flow.calls,
                flow.bytes,
                flow.time,
                rate
            ];
            row.extend([0.0, 0.5, 0.9, 0.99, 1.0].map(|fraction| flow.size(fraction).into()));
            row
        }));
    }
    rows.extend(report.top(&report.sampled_callers()).iter().map(|caller| {
        let mut row = values!["sample", caller.path(), (), (), (), caller.time];
        row.resize(12, Value::Null);
        row
    }));
    let fields = "by name access calls bytes time bytes_per_second
        size_min size_p50 size_p90 size_p99 size_max";
    Records::new(fields, rows)
}
