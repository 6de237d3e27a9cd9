//! The trace: when each thing happened.
//!
//! A probe adds a raw entry to its thread's `ring`, through the recorder's `tap`. The `writer`, a
//! job of the background thread, turns entries into TAU's records (`track`, `catalog`, `timeline`)
//! and adds them to the files (`archive`, `disk`, `place`).

mod archive;
mod catalog;
mod disk;
mod place;
mod pool;
mod ring;
mod settings;
mod tap;
mod timeline;
mod track;
mod writer;

pub use ring::{Entry, Vacancy};
pub use settings::{Settings, note_tracing_build};
pub use tap::Tap;
pub use timeline::{Correction, local_nanos};
pub use writer::{complete, correct_clock, note_exit, restart_in_child, start_writer};
