//! Timers, events and groups: names that all threads share, and that hold no measurement.

mod call_site;
pub mod event;
pub mod exclusion;
pub mod groups;
pub mod registry;
mod timer;

pub use call_site::CallSite;
pub use event::Event;
pub use timer::{Description, Label, Timer};
