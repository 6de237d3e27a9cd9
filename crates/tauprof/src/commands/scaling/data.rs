//! A study as JSON and as CSV, with every part, unrounded and in microseconds.

use serde_json::{Value, json};

use super::words;
use crate::records::{Records, values};
use crate::scaling::{Curve, Efficiencies, Kind, Law, Study};

const TIMES: &str = "size time min max speedup efficiency lost";
const OF_RUN: &str = "runs start_and_end global_efficiency parallel_efficiency load_balance \
    communication computation_scaling";

fn kind(curve: &Curve) -> &'static str {
    match curve.kind {
        Kind::Run => "run",
        Kind::Timer => "timer",
        Kind::Function => "function",
        Kind::Site => "site",
    }
}

fn times(study: &Study, curve: &Curve, size: usize) -> Vec<Value> {
    let times = curve.times[size];
    values![
        study.sizes[size].size,
        times.median,
        times.min,
        times.max,
        study.speed_up(curve, size),
        curve.efficiency(size),
        curve.lost(size),
    ]
}

fn of_run(study: &Study, size: usize) -> Vec<Value> {
    let all = study.efficiencies(size);
    values![
        study.sizes[size].runs.len(),
        study.start_and_end(size),
        all.and_then(Efficiencies::global),
        all.map(Efficiencies::parallel),
        all.map(|it| it.load_balance),
        all.map(|it| it.communication),
        all.and_then(|it| it.computation),
    ]
}

fn stops_at(study: &Study, curve: &Curve) -> Option<u64> {
    curve.stops_at.map(|size| study.sizes[size].size)
}

/// One for each part and size. The whole run's come first, and only they fill the last fields.
pub fn rows(study: &Study) -> Records {
    let fields = format!("kind name {TIMES} stops_at model model_error {OF_RUN}");
    let rows = (std::iter::once(&study.whole).chain(&study.parts)).flat_map(|curve| {
        (0..study.sizes.len()).map(move |size| {
            let error = curve.model.as_ref().map(|model| model.error);
            let mut row = values![kind(curve), &*curve.name];
            row.extend(times(study, curve, size));
            row.extend(values![stops_at(study, curve), words::model(curve), error]);
            row.extend(match curve.kind {
                Kind::Run => of_run(study, size),
                _ => OF_RUN.split_whitespace().map(|_| Value::Null).collect(),
            });
            row
        })
    });
    Records::new(&fields, rows)
}

fn model(curve: &Curve) -> Option<Value> {
    let model = curve.model.as_ref()?;
    let terms = (model.terms.iter()).map(|it| values![it.coefficient, it.power(), it.log_power]);
    Some(json!({
        "formula": words::model(curve),
        "terms": Records::new("coefficient power log2_power", terms),
        "error": model.error,
    }))
}

pub fn json(study: &Study) -> Value {
    let all = 0..study.sizes.len();
    let sizes =
        (all.clone()).map(|size| [times(study, &study.whole, size), of_run(study, size)].concat());
    let parts = study.parts.iter().map(|part| {
        json!({
            "kind": kind(part),
            "name": part.name,
            "waits": part.is_wait,
            "stops_at": stops_at(study, part),
            "model": model(part),
            "sizes": Records::new(TIMES, all.clone().map(|size| times(study, part, size))),
        })
    });
    let runs = study.sizes.iter().flat_map(|at| {
        at.runs.iter().map(|run| {
            let mut described = run.description.clone();
            (described["size"], described["time"]) = (at.size.into(), run.time.into());
            described
        })
    });
    json!({
        "scaling": if study.law == Law::Strong { "strong" } else { "weak" },
        "over": study.basis.title().to_lowercase(),
        "verdict": words::verdict(study).join(" "),
        "notices": study.warnings(),
        "stops_at": stops_at(study, &study.whole),
        "model": model(&study.whole),
        "sizes": Records::new(&format!("{TIMES} {OF_RUN}"), sizes),
        "parts": Value::from_iter(parts),
        "runs": Value::from_iter(runs),
    })
}
