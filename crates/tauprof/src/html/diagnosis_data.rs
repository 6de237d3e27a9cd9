//! The page's JSON for the diagnosis.

use serde_json::{Value, json};

use super::id_of;
use crate::diagnosis::Diagnosis;
use crate::summary::Summary;

pub fn of(summary: &Summary, diagnosis: &Diagnosis) -> Value {
    let findings = diagnosis.findings.iter().map(|finding| {
        let places = [&finding.place, &finding.cause].into_iter().flatten();
        let links = places.filter_map(|it| Some(json!([it.text, id_of(summary, it.subject?)])));
        json!({
            "heading": finding.heading(diagnosis.elapsed),
            "text": finding.text,
            "nextStep": finding.next_step,
            "links": links.collect::<Value>(),
        })
    });
    let shares = diagnosis.shares.iter().flat_map(|shares| {
        let all = [
            ("compute", Some(shares.compute)),
            ("MPI", shares.mpi),
            ("OpenMP idling", shares.openmp_idle),
            ("I/O", shares.io),
        ];
        all.map(|(name, part)| json!([name, part.unwrap_or(0.0)]))
    });
    json!({
        "verdict": diagnosis.verdict,
        "shares": shares.collect::<Value>(),
        "figures": diagnosis.figures(),
        "findings": findings.collect::<Value>(),
        "withheld": diagnosis.withheld,
    })
}
