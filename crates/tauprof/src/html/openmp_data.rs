//! The page's JSON for OpenMP's regions.

use serde_json::{Value, json};

use crate::report::openmp::{headline, worker_label};
use crate::summary::openmp::{OpenMp, Region};

pub fn of(all: &OpenMp) -> Value {
    let region = |region: &Region| {
        json!({
            "name": region.name(),
            "share": all.share_of(region.time),
            "time": region.time / f64::from(all.ranks),
            "calls": region.calls.div_ceil(all.ranks.into()),
            "threads": region.threads,
            "waiting": region.waiting_share(),
            "imbalance": region.imbalance(),
            "slowest": region.slowest().map(worker_label),
        })
    };
    json!({ "headline": headline(all), "regions": all.regions.iter().map(region).collect::<Value>() })
}
