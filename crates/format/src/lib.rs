//! The profile model, and TAU's files. Knows nothing of measuring.

#![forbid(unsafe_code)]

mod distribution;
mod model;

pub use distribution::Distribution;
pub use model::{Attribute, EventRow, Profile, ThreadId, TimerContext, TimerRow, Values};
