//! Statistics that are kept as they are recorded, in integers.

mod buckets;
mod durations;
mod event_values;
mod moments;

pub use durations::{Durations, Spread};
pub use event_values::{Summary, Values, is_finite};
pub use moments::{Moments, MomentsSummary, Timing};
