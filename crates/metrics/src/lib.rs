//! The clocks and counters that `TAU_METRICS` can name, and how a thread reads them.

mod catalog;
mod counters;
mod meter;

pub use catalog::{Entry, PerfEvent, Source, catalog, find};
pub use meter::Meter;

/// As many as TAU allows, so programs size their arrays of values for it.
pub const MOST_METRICS: usize = 25;
