//! The page's JSON for the flame graph, and for callers and callees.

use serde_json::{Value, json};
use tau_format::names::samples::BLOCKED_MARK;

use super::id_of;
use super::packed::Table;
use crate::summary::Summary;
use crate::summary::by_thread::Subject;
use crate::summary::call_graph::{self, flame_widths, flat_timers_by_name, shared_caller};
use crate::summary::tree::{Node, Tree};

pub fn flame(summary: &Summary, metric: usize) -> Value {
    let tree = Tree::of(summary, metric);
    let by_name = flat_timers_by_name(summary);
    let subject = |node: &Node| {
        let timer = (node.timer).or_else(|| by_name.get(shared_caller(node)?).copied());
        (timer.map(Subject::Timer)).or(node.function.map(Subject::Function))
    };
    let nodes = Vec::from_iter(tree.nodes.iter().zip(flame_widths(summary, &tree)));
    let nodes = Table::of(&nodes)
        .optional("subject", |(node, _)| Some(id_of(summary, subject(node)?)))
        .with("name", |(node, _)| {
            (node.timer.is_none() && node.function.is_none()).then_some(&*node.name)
        })
        .flag("isShared", |(node, _)| shared_caller(node).is_some())
        .flag("isBlocked", |(node, _)| {
            node.samples.is_some() && node.name.ends_with(BLOCKED_MARK)
        })
        .number("depth", |(node, _)| node.depth as f64)
        .number("width", |(_, width)| *width)
        .number("inclusive", |(node, _)| node.inclusive)
        .number("exclusive", |(node, _)| node.exclusive)
        .number("count", |(node, _)| {
            node.samples.unwrap_or(node.calls) as f64
        });
    json!({ "nodes": nodes.done(), "caveat": tree.caveat(summary) })
}

pub fn edges(summary: &Summary, metric: usize) -> Value {
    let edges = Vec::from_iter(call_graph::edges(summary, metric));
    Table::of(&edges)
        .number("caller", |&((caller, _), _)| id_of(summary, caller))
        .number("callee", |&((_, callee), _)| id_of(summary, callee))
        .number("count", |(_, edge)| edge.count as f64)
        .number("inclusive", |(_, edge)| edge.inclusive)
        .done()
}
