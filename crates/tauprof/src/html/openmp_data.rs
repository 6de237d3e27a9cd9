//! The page's JSON for OpenMP's regions.

use serde_json::{Value, json};

use crate::report::openmp::headline;
use crate::summary::openmp::{OpenMp, Region, Worker};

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
            "slowest": region.slowest().map(worker_name),
        })
    };
    json!({ "headline": headline(all), "regions": all.regions.iter().map(region).collect::<Value>() })
}

fn worker_name(Worker { id, number, .. }: Worker) -> String {
    let name = format!("rank {}, thread {}", id.node, id.thread);
    match number.filter(|&number| number != id.thread) {
        Some(number) => format!("{name} (OpenMP's {number})"),
        None => name,
    }
}
