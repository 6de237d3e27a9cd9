//! The XML formats: a thread's snapshots, and all threads merged into one file.
//!
//! Both are a series of `<profile_xml>` blocks with no root element and no declaration.

mod definitions;
#[cfg(feature = "read")]
mod read;
mod write;

pub use definitions::Definitions;
#[cfg(feature = "read")]
pub(crate) use read::Reader;
#[cfg(feature = "read")]
pub use read::{Snapshot, read_file};
pub use write::{Draft, SnapshotWriter, write_merged_thread};
