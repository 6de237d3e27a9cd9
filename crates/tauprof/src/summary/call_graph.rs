//! Who calls whom: timers by their path rows, and functions by their sampled stacks.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tau_format::TimerKind;
use tau_format::names::{self, PATH_SEPARATOR};

use super::Summary;
use super::by_thread::Subject;
use super::samples::Call;
use super::tree::{Node, Tree, last_frame};

#[derive(Default)]
pub struct Edge {
    /// Calls of a timer, or samples of a function.
    pub count: u64,
    /// A recursive call is not added to the one that it is part of.
    pub inclusive: f64,
}

/// By caller and callee.
pub type Edges = BTreeMap<(Subject, Subject), Edge>;

/// Whether `a => b` says only that `b` ran in phase `a`.
pub fn is_by_phase(summary: &Summary) -> bool {
    (summary.timers.iter()).any(|timer| timer.kind == TimerKind::Phase)
        && summary.attribute("TAU_CALLPATH") != Some("on")
}

pub fn flat_timers_by_name(summary: &Summary) -> FxHashMap<&str, usize> {
    (summary.timers.iter().enumerate())
        .filter(|(_, timer)| timer.kind.is_flat())
        .map(|(place, timer)| (&*timer.name, place))
        .collect()
}

pub fn edges(summary: &Summary, metric: usize) -> Edges {
    let by_name = flat_timers_by_name(summary);
    let timer = |name: &str| by_name.get(name).copied().map(Subject::Timer);
    let mut edges = Edges::new();
    for path in summary.timers.iter().filter(|timer| timer.kind.is_path()) {
        let frames = Vec::from_iter(path.name.split(PATH_SEPARATOR));
        let [.., caller, callee] = frames[..] else {
            continue;
        };
        if let Some(ends) = timer(caller).zip(timer(callee)) {
            let edge = edges.entry(ends).or_default();
            edge.count = edge.count.saturating_add(path.calls);
            if !(frames[..frames.len() - 1].windows(2)).any(|outer| outer == [caller, callee]) {
                edge.inclusive += path.values[metric].inclusive.total;
            }
        }
    }
    let stacks = summary.samples_in(metric).map(|all| &all.stacks.timers);
    for under in stacks.into_iter().flatten() {
        // Only where a timer is a function do its stacks start with what it called.
        let name = last_frame(&under.timer);
        let top = names::hooked_function(name).and_then(|_| timer(name));
        let caller_of = |call: &Call| call.caller.map(|place| &under.calls[place]);
        let ends_of = |call: &Call| {
            let caller = caller_of(call).map(|caller| Subject::Function(caller.function));
            Some((caller.or(top)?, Subject::Function(call.function)))
        };
        for call in &under.calls {
            let mut outer = std::iter::successors(caller_of(call), |call| caller_of(call));
            let ends = ends_of(call).filter(|&ends| !outer.any(|it| ends_of(it) == Some(ends)));
            if let Some(ends) = ends {
                let edge = edges.entry(ends).or_default();
                edge.count = edge.count.saturating_add(call.total.count);
                edge.inclusive += call.total.time;
            }
        }
    }
    edges
}

/// For the top of what is called from several places, the name of that caller.
pub fn shared_caller(node: &Node) -> Option<&str> {
    let is_top = node.depth == 0 && node.timer.is_none() && node.samples.is_none();
    (is_top && node.name.starts_with('…')).then(|| last_frame(&node.name))
}

/// How wide each node is in a flame graph. Where paths are cut short, what a node calls may hang
/// elsewhere, and it keeps the room for that. Where they are no call paths, inclusive values overlap.
pub fn flame_widths(summary: &Summary, tree: &Tree) -> Vec<f64> {
    let nodes = &tree.nodes;
    if is_by_phase(summary) || nodes.iter().all(|node| shared_caller(node).is_none()) {
        return nodes.iter().map(|node| node.subtree).collect();
    }
    // Backwards, a node's children are those one deeper that no other node has taken.
    let mut below = vec![0.0; nodes.len() + 1];
    let width = |node: &Node| {
        let children = std::mem::take(&mut below[node.depth + 1]);
        let width = node.inclusive.max(node.exclusive + children);
        below[node.depth] += width;
        width
    };
    let mut widths = Vec::from_iter(nodes.iter().rev().map(width));
    widths.reverse();
    widths
}
