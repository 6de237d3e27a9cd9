//! The page's JSON for call sites and the communication matrix.

use serde_json::{Value, json};

use super::packed::{Table, histogram};
use crate::short_names::fitted;
use crate::summary::Summary;
use crate::summary::call_graph::flat_timers_by_name;
use crate::summary::callers::Caller;
use crate::summary::sites::{Site, SizeClass};
use crate::summary::traffic::Traffic;

/// The letters of a function's name in a site.
const ROOM: usize = 40;
/// About 5 MB of page.
const MOST_PAIRS: usize = 300_000;
/// Along each side, for the pairs past those.
const MOST_BLOCKS: u64 = 128;

pub fn sites(summary: &Summary) -> Value {
    let by_name = flat_timers_by_name(summary);
    let class = |class: &SizeClass| {
        let times = &class.times;
        json!({
            "bytes": class.bytes,
            "calls": times.count,
            "min": times.min,
            "mean": times.mean(),
            "max": times.max,
            "total": times.total,
        })
    };
    Table::of(&summary.sites)
        .number("row", |site| site.timer as f64)
        .optional("timer", |site| Some(*by_name.get(&*site.call)? as f64))
        .with("call", |site| site.call.trim_end_matches("()"))
        .with("place", Site::place)
        .with("short", |site| {
            let callers = site
                .stack
                .iter()
                .map(|caller| fitted(&caller.function, ROOM));
            let callers = callers.zip(&site.stack).map(|(function, caller)| {
                let function = function.into();
                Caller {
                    function,
                    ..caller.clone()
                }
                .label()
            });
            Some(Vec::from_iter(callers).join(" < ")).filter(|text| !text.is_empty())
        })
        .with("function", |site| Some(&*site.stack.first()?.function))
        .optional("bytes", |site| Some(site.bytes.as_ref()?.total.round()))
        .with("sizes", |site| {
            site.bytes.as_ref()?.values.as_ref().map(histogram)
        })
        .with("classes", |site| {
            Value::from_iter(site.sizes.iter().map(class))
        })
        .done()
}

/// In the order of `sites`.
pub fn site_values(summary: &Summary, metric: usize) -> Value {
    let mpi_total = summary.mpi_total(metric);
    let spread = |site: &Site| site.over_ranks[metric];
    Table::of(&summary.sites)
        .optional("ofMpi", |site| {
            site.share_of_mpi(summary, metric, mpi_total)
        })
        .optional("ranks", |site| Some(spread(site)?.ranks.into()))
        .optional("min", |site| Some(spread(site)?.min))
        .optional("mean", |site| Some(spread(site)?.mean))
        .optional("max", |site| Some(spread(site)?.max))
        .optional("maxRank", |site| spread(site)?.max_rank.map(f64::from))
        .optional("variation", |site| Some(spread(site)?.variation))
        .done()
}

pub fn matrix(traffic: &Traffic) -> Option<Value> {
    traffic.flows.first()?;
    let side = traffic.ranks.div_ceil(MOST_BLOCKS);
    let (flows, blocks) = traffic.busiest(MOST_PAIRS, side);
    let pairs = Table::of(&flows)
        .number("sender", |flow| flow.sender.into())
        .number("receiver", |flow| flow.receiver.into())
        .number("messages", |flow| flow.messages)
        .number("bytes", |flow| flow.bytes);
    let blocks = Vec::from_iter(blocks);
    let blocks = Table::of(&blocks)
        .number("sender", |(place, _)| (place[0] * side) as f64)
        .number("receiver", |(place, _)| (place[1] * side) as f64)
        .number("messages", |(_, block)| block.most_messages)
        .number("bytes", |(_, block)| block.most_bytes)
        .number("pairs", |(_, block)| block.pairs as f64);
    Some(
        json!({ "ranks": traffic.ranks, "pairs": pairs.done(), "side": side, "blocks": blocks.done() }),
    )
}
