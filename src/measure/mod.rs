//! Measuring. Knows no file format.
//!
//! Timers and events are names shared by all threads. Everything measured lives in a thread's
//! `Recorder`, which only that thread writes and any thread may read.

mod arena;
pub mod clock;
pub mod heap_size;
pub mod metrics;
pub mod names;
pub mod probe;
mod reading;
mod recorder;
mod session;
mod table;
pub mod tasks;
pub mod threads;
pub mod trace_buffer;
mod values;

#[cfg(test)]
mod model_test;

pub use names::{CallSite, Event, Timer};
pub use reading::{Detail, Reading, Totals};
pub use recorder::Recorder;
pub use recorder::graph::Node;
pub use recorder::paths::HeapTally;
pub use recorder::paths::Path;
pub use recorder::site_tallies::SiteReading;
pub use recorder::team::Lead;
pub use recorder::throttle::Untimed;
pub use session::{Counted, Owner, Part, Session, SetAside};
pub use values::{Moments, MomentsSummary, Spread, Summary, Timing};
