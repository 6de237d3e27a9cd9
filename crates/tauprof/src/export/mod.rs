//! Other tools' formats, a module each.

pub mod csv;
pub mod folded;
pub mod speedscope;

use tau_format::read::Options;

use crate::error::Result;
use crate::input::Input;
use crate::output;
use crate::summary::Summary;
use crate::summary::tree::{MOST_FRAMES, Tree};

/// Reads the whole run before anything is written, and gives the places of the metrics asked for.
fn summarise(input: &Input, metric: Option<&str>) -> Result<(Summary, Vec<usize>)> {
    let summary = Summary::of(input, Options::WITHOUT_DISTRIBUTIONS)?;
    output::warn_of(&summary);
    let metrics = match metric {
        Some(_) => vec![summary.metric(metric)?],
        None => (0..summary.metrics.len()).collect(),
    };
    Ok((summary, metrics))
}

/// The tree to write stacks of. What it lacks is told once, for the first metric.
fn stacks(summary: &Summary, metric: usize, is_first: bool) -> Tree {
    let tree = Tree::of(summary, metric);
    if is_first {
        tree.caveat(summary).into_iter().for_each(output::warn);
        if tree.nodes.iter().any(|node| node.depth > MOST_FRAMES) {
            output::warn(&format!(
                "A deep stack keeps its first {MOST_FRAMES} frames and its last, with \"…\" between."
            ));
        }
    }
    tree
}
