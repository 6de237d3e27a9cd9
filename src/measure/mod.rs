//! Measuring. Knows no file format.
//!
//! Timers and events are names shared by all threads. Everything measured lives in a thread's
//! `Recorder`, which only that thread writes and any thread may read.

mod boundaries;
mod builder;
pub mod calls;
pub mod clock;
mod columns;
mod counting;
mod durations;
pub mod event;
pub mod exclusion;
mod fast;
mod graph;
pub mod groups;
mod ledger;
pub mod metrics;
mod names;
pub mod overhead;
mod parameters;
mod paths;
pub mod probe;
mod reading;
mod recorder;
mod running;
mod stack;
mod table;
pub mod tasks;
pub mod threads;
mod throttle;
pub mod timer;
mod timing;
mod totals;
mod tracing;
mod values;

#[cfg(test)]
mod model_test;

pub use boundaries::Boundaries;
pub use durations::Spread;
pub use event::Event;
pub use graph::Node;
pub use paths::Path;
pub use reading::{Detail, Parameter, Reading, SeriesReading};
pub use recorder::{Owner, Recorder, Rules, Session};
pub use running::Call;
pub use stack::DEEPEST_STACK;
pub use throttle::ThrottleRule;
pub use timer::Timer;
pub use totals::Totals;
pub use values::Summary;

/// Storage that never moves and is never freed, so that other threads can read it at any time.
type Arena = &'static bumpalo::Bump;

/// Histograms have this many buckets to an octave: the top bits of a float's mantissa.
const BUCKET_BITS: u32 = 4;
const BUCKETS_PER_OCTAVE: usize = 1 << BUCKET_BITS;
const MANTISSA_BITS: u32 = f64::MANTISSA_DIGITS - 1;

/// The value that is off by the same ratio from both ends of a bucket: by 3.1% at most.
fn bucket_middle(least: f64, most: f64) -> f64 {
    if least == most {
        least
    } else {
        least * (2.0 / (1.0 + least / most))
    }
}
