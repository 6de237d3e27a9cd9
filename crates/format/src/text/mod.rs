//! Text profiles: `profile.N.C.T`, one thread and one metric each.

#[cfg(feature = "read")]
mod read;
mod write;

#[cfg(feature = "read")]
pub(crate) use read::Reader;
#[cfg(feature = "read")]
pub use read::{parse, read_file};
pub use write::write;
