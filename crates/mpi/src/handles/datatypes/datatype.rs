//! A decoded datatype, and why there may be none.

use std::fmt;

use super::Layout;

/// Bounds the recursion of decoding and walking, which run on the host's stack.
pub const DEEPEST_NESTING: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    Invalid,
    Unknown,
    TooDeep,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Invalid => write!(out, "is not valid"),
            Self::Unknown => write!(out, "was not built in a way that the standard describes"),
            Self::TooDeep => write!(out, "is nested more than {DEEPEST_NESTING} deep"),
        }
    }
}

/// Which bytes of a type are wanted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum View {
    /// Those that MPI moves.
    Moved,
    /// Those that an assignment gives a value: all but the padding inside a `long double`.
    Values,
}

#[derive(Clone)]
pub struct Datatype {
    pub layout: Layout,
    pub extent: isize,
}

impl Datatype {
    pub fn times(&self, count: usize) -> Layout {
        self.layout.repeated(count, self.extent)
    }
}
