//! The page's JSON for input and output.

use serde_json::{Value, json};

use super::packed::histogram;
use crate::report::io::headline;
use crate::summary::Summary;
use crate::summary::io::{Flow, Io, sampled_callers};

pub fn of(summary: &Summary) -> Option<Value> {
    let io = Some(Io::of(summary)).filter(|io| !io.is_empty())?;
    let flow = |flow: &Flow| {
        json!({
            "name": flow.name,
            "access": flow.access_word(),
            "calls": flow.calls,
            "bytes": flow.bytes,
            "time": flow.time,
            "rate": flow.rate(),
            "sizes": flow.sizes.as_ref().map(histogram),
        })
    };
    let all = |flows: &[Flow]| flows.iter().map(flow).collect::<Value>();
    Some(json!({
        "headline": (!io.by_file.is_empty()).then(|| headline(summary, &io)),
        "byFile": all(&io.by_file),
        "byCaller": all(&io.by_caller),
        "sampled": sampled_callers(summary).iter().map(|it| json!([it.path(), it.time, it.samples])).collect::<Value>(),
        "mpi": all(&io.mpi),
    }))
}
