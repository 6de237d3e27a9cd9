//! The page's JSON.

use serde_json::{Value, json};
use tau_format::names::heap::parse_holder;
use tau_format::{Distribution, TimerKind};

use super::{Page, timeline};
use crate::report::coverage;
use crate::summary::parts::{self, Part};
use crate::summary::samples::{Function, Samples};
use crate::summary::tree::Tree;
use crate::summary::{Summary, Timer, thread_label};
use crate::units::Unit;

pub fn of(page: &Page) -> Value {
    let summary = &page.summary;
    let mut order: Vec<usize> = (0..summary.threads.len()).collect();
    order.sort_by_key(|&place| summary.threads[place].id);
    let threads = order.iter().map(|&place| &summary.threads[place]);

    let metric = |metric: usize| {
        json!({
            "name": summary.metrics[metric],
            "isTime": summary.unit(metric) == Unit::Microseconds,
            "total": summary.total(metric),
            "longest": summary.longest_thread(metric),
            "byThread": page.by_thread.to_json(summary, metric, &order),
            "flame": flame(summary, metric),
            "sampled": summary.samples_in(metric).map(|samples| sampled(samples, summary.unit(metric))),
            "parts": parts(summary, metric),
            "phases": timeline::phases(summary, metric),
            "snapshots": page.snapshots.to_json(&summary.metrics[metric]),
        })
    };
    let events = (summary.events.iter()).filter(|event| parse_holder(&event.name).is_none());
    let events = events.map(|event| {
        json!({
            "name": event.name,
            "count": event.count,
            "mean": event.mean(),
            "deviation": event.deviation(),
            "min": event.min,
            "max": event.max,
            "total": event.total,
            "histogram": event.values.as_ref().map(histogram),
        })
    });
    let crashes = (summary.crashes.iter())
        .map(|crash| json!({ "heading": crash.heading(), "backtrace": crash.backtrace }));
    let metadata = (summary.metadata.iter())
        .map(|pair| json!({ "name": pair.name, "value": pair.value, "varies": pair.varies }));
    let timers = (summary.timers.iter().enumerate()).filter(|(_, timer)| !timer.kind.is_path());
    json!({
        "title": summary.title(),
        "hasTimedFunctions": summary.has_timed_functions(),
        "rankCount": summary.rank_count(),
        "threads": threads.map(|thread| json!([thread_label(thread.id), thread.host])).collect::<Value>(),
        "notices": summary.notices,
        "crashes": crashes.collect::<Value>(),
        "metrics": (0..summary.metrics.len()).map(metric).collect::<Value>(),
        "timers": timers.map(|(id, found)| timer(id, found)).collect::<Value>(),
        "events": events.collect::<Value>(),
        "openmp": summary.openmp.as_ref().map(super::openmp_data::of),
        "io": super::io_data::of(summary),
        "heap": super::heap_data::of(summary),
        "matrix": page.matrix.to_json(),
        "metadata": metadata.collect::<Value>(),
    })
}

fn timer(id: usize, timer: &Timer) -> Value {
    let values = timer.values.iter().enumerate().map(|(metric, values)| {
        json!({
            "exclusive": values.exclusive.total,
            "inclusive": values.inclusive.total,
            "min": values.exclusive.min,
            "mean": values.exclusive.mean(),
            "max": values.exclusive.max,
            "slowest": thread_label(values.exclusive.max_thread),
            "caveats": marks(timer.caveats(metric)),
        })
    });
    json!({
        "id": id,
        "name": timer.name,
        "groups": &*timer.groups,
        "isDetail": timer.kind.is_detail(),
        "isCallSite": timer.kind == TimerKind::CallSite,
        "calls": timer.calls,
        "threads": timer.threads,
        "values": values.collect::<Value>(),
        "histogram": timer.durations.as_ref().map(histogram),
    })
}

fn marks(caveats: impl Iterator<Item = (&'static str, &'static str)>) -> Value {
    caveats
        .map(|(word, meaning)| json!([word, meaning]))
        .collect()
}

/// By the id of their timer.
fn parts(summary: &Summary, metric: usize) -> Value {
    let all = parts::of(summary, metric);
    let part = |part: &Part| {
        json!({
            "name": part.name(),
            "isFunction": part.function().is_some(),
            "time": part.time,
            "margin": summary.samples.as_ref().map(|all| all.margin(&part.samples)),
            "caveats": marks(part.samples.caveats()),
        })
    };
    let of_timer = |(id, timer): (usize, &Timer)| {
        let parts = all.get(&*timer.name)?;
        Some((id.to_string(), parts.iter().map(part).collect::<Value>()))
    };
    summary
        .timers
        .iter()
        .enumerate()
        .filter_map(of_timer)
        .collect()
}

fn sampled(samples: &Samples, unit: Unit) -> Value {
    const HOTTEST_LINES: usize = 10;
    let mut functions: Vec<&Function> = samples
        .functions
        .iter()
        .filter(|it| it.is_listed())
        .collect();
    functions.sort_by(|a, b| b.own.time().total_cmp(&a.own.time()));
    let functions = functions.into_iter().map(|function| {
        let lines = (function.lines.iter().take(HOTTEST_LINES))
            .filter(|line| line.own.time() > 0.0)
            .map(|line| json!([line.number, line.own.time()]));
        json!({
            "name": function.name,
            "file": function.file,
            "own": function.own.time(),
            "total": function.total.time(),
            "blocked": function.own.blocked.time,
            "samples": function.own.both().count,
            "margin": samples.margin(&function.own),
            "min": function.over_ranks.min,
            "max": function.over_ranks.max,
            "slowest": function.over_ranks.max_rank,
            "caveats": marks(function.own.caveats()),
            "lines": lines.collect::<Value>(),
        })
    });
    json!({ "whole": samples.whole, "coverage": coverage(samples, unit), "functions": functions.collect::<Value>() })
}

fn flame(summary: &Summary, metric: usize) -> Value {
    let tree = Tree::of(summary, metric);
    let nodes = tree.nodes.iter().map(|node| {
        let name = node.timer.map_or_else(|| json!(node.name), |id| json!(id));
        json!([
            name,
            node.depth,
            node.subtree,
            node.exclusive,
            node.calls,
            node.samples
        ])
    });
    json!({ "nodes": nodes.collect::<Value>(), "caveat": tree.caveat(summary) })
}

/// Bars of equal width: on a logarithmic scale, if the values are all positive.
pub(super) fn histogram(distribution: &Distribution) -> Value {
    const BARS: usize = 32;
    let (min, max) = (distribution.min(), distribution.max());
    let scale = |value: f64| if min > 0.0 { value.ln() } else { value };
    let mut counts = vec![0u64; if min < max { BARS } else { 1 }];
    let last = counts.len() - 1;
    for (value, count) in distribution.bins() {
        let fraction = (scale(value.max(min)) - scale(min)) / (scale(max) - scale(min));
        let bar = &mut counts[((fraction * BARS as f64) as usize).min(last)];
        *bar = bar.saturating_add(count);
    }
    let [p50, p90, p99] = [0.5, 0.9, 0.99].map(|fraction| distribution.quantile(fraction));
    json!({ "min": min, "max": max, "p50": p50, "p90": p90, "p99": p99, "counts": counts })
}
