//! Where a piece of code is in a file.

use std::path::Path;
use std::sync::Arc;

/// A byte of an executable or a shared library.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub module: Arc<Path>,
    /// From the start of the file.
    pub offset: u64,
}
