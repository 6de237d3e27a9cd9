//! Where probes leave the trace's raw entries, for `output::trace` to take.

mod buffer;
pub mod pool;
pub mod ring;

pub use buffer::{LOST, TraceBuffer};
pub use ring::{Entry, ReservedSlot};
