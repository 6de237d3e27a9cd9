//! The diagnosis for programs.

use serde_json::{Value, json};

use crate::diagnosis::Diagnosis;
use crate::diagnosis::efficiency::Factors;
use crate::records::{Records, values};
use crate::summary::share;

pub fn findings(diagnosis: Option<&Diagnosis>) -> Records {
    let rows = diagnosis.into_iter().flat_map(|diagnosis| {
        diagnosis.findings.iter().map(|finding| {
            values![
                finding.kind.names().0,
                finding.gain,
                share(finding.gain, diagnosis.elapsed),
                finding.is_estimate,
                &finding.ranks[..],
                &finding.waiting_ranks[..],
                finding.wait,
                finding.place.as_ref().map(|it| &*it.text),
                finding.cause.as_ref().map(|it| &*it.text),
                &*finding.text,
                &*finding.next_step
            ]
        })
    });
    let fields = "kind gain share estimated ranks waiting_ranks wait place cause text next_step";
    Records::new(fields, rows)
}

pub fn whole(diagnosis: &Diagnosis) -> Value {
    let factors = |factors: Factors| {
        json!({
            "parallel": factors.parallel(),
            "load_balance": factors.load_balance,
            "communication": factors.communication,
        })
    };
    let efficiency = diagnosis.efficiencies.as_ref().map(|all| {
        let mut overall = factors(all.overall);
        overall["useful"] = all.useful.into();
        overall["serialization"] = all.replayed.map(|it| it[0]).into();
        overall["transfer"] = all.replayed.map(|it| it[1]).into();
        overall["mpi"] = all.mpi.map(factors).into();
        overall["openmp"] = all.openmp.map(factors).into();
        overall
    });
    let shares = diagnosis.shares.as_ref().map(|shares| {
        json!({
            "compute": shares.compute,
            "asleep": shares.asleep,
            "mpi": shares.mpi,
            "openmp_idle": shares.openmp_idle,
            "io": shares.io,
            "io_sampled": shares.is_io_sampled,
        })
    });
    json!({
        "verdict": diagnosis.verdict,
        "elapsed": diagnosis.elapsed,
        "mpi_init": diagnosis.start_and_end.map(|it| it[0]),
        "mpi_finalize": diagnosis.start_and_end.map(|it| it[1]),
        "shares": shares,
        "efficiency": efficiency,
        "findings": findings(Some(diagnosis)).into_json(),
        "withheld": diagnosis.withheld,
    })
}
