//! The profile model, and TAU's files. Knows nothing of measuring.

#![forbid(unsafe_code)]

mod bands;
mod distribution;
mod escape;
mod kind;
mod metadata;
mod model;
pub mod names;
mod normalize;
mod number;
#[cfg(feature = "read")]
pub mod packed;
#[cfg(feature = "read")]
pub mod read;
pub mod runs;
pub mod status;
mod stored_distribution;
pub mod text;
pub mod throttling;
pub mod trace;
pub mod xml;

pub use distribution::Distribution;
pub use kind::{EventKind, TimerKind};
pub use metadata::FORMAT_VERSION;
pub use model::{Attribute, EventRow, Profile, ThreadId, TimerContext, TimerRow, Values};
#[cfg(feature = "read")]
pub use read::ReadError;
