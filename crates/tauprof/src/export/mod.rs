//! Other tools' formats, a module each.

pub mod csv;
pub mod folded;
pub mod speedscope;

use tau_format::read::Options;

use crate::error::Result;
use crate::input::Input;
use crate::output;
use crate::summary::Summary;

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
