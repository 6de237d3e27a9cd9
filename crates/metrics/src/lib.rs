//! The clocks and counters that `TAU_METRICS` can name, and how a thread reads them.

mod catalog;
mod counters;
mod descriptor;
mod failure;
mod fork_witness;
mod meter;
mod presets;
mod processor;
mod source;
mod usage;

pub use catalog::{Entry, catalog, find};
pub use failure::{Failure, Reach};
pub use meter::{Host, Meter, Observer};
pub use processor::Processor;
pub use source::{Count, PerfEvent, Source, Usage};

/// As many as TAU allows, so programs size their arrays of values for it.
pub const MOST_METRICS: usize = 25;

/// A counter that has counted for less of a thread's running time gets a warning.
pub const LEAST_PERCENT_COUNTED: f64 = 99.0;

/// Gives the text of one of the kernel's files, or none if it cannot be read. This crate opens no
/// file itself: how that is safely done inside another program is its caller's knowledge.
pub type ReadFile = fn(&std::path::Path) -> String;
