//! The XML formats: a thread's snapshots, and all threads merged into one file.
//!
//! Both are a series of `<profile_xml>` blocks with no root element and no declaration.

#[cfg(feature = "read")]
mod chunks;
mod definitions;
#[cfg(feature = "read")]
mod parser;
#[cfg(feature = "read")]
mod plain;
#[cfg(feature = "read")]
mod read;
#[cfg(feature = "read")]
mod statistics;
#[cfg(feature = "read")]
mod tables;
mod write;

pub use definitions::Definitions;
#[cfg(feature = "read")]
pub(crate) use read::read;
#[cfg(feature = "read")]
pub use read::{Snapshot, read_file};
#[cfg(feature = "read")]
pub use statistics::{Statistics, TimerStatistics};
pub use write::{Draft, SnapshotWriter, write_merged_thread};
