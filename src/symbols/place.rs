//! Where a piece of code is: in a file, and in the source.

use std::path::Path;
use std::sync::Arc;

/// A byte of an executable or a shared library.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub module: Arc<Path>,
    /// From the start of the file.
    pub offset: u64,
}

/// A function and a line in it, as far as they are known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// Demangled.
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Description {
    /// The address that `addr2line` and `nm` know the location by.
    pub address: u64,
    /// The function that the code is part of.
    pub place: Place,
    /// The functions inlined into it at this address, innermost first.
    pub inlined: Vec<Place>,
}
