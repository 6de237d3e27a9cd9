//! Why a command stopped early.

use std::fmt::Display;
use std::io;
use std::path::Path;

/// The exit status of every error. 1 is kept for a comparison that found a slowdown.
pub const FAILURE: u8 = 2;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub enum Error {
    /// Whoever read the output has seen enough, as `head` does.
    ClosedPipe,
    Failed(String),
}

impl Error {
    pub fn new(message: impl Display) -> Self {
        Self::Failed(message.to_string())
    }

    pub fn at(path: &Path, cause: impl Display) -> Self {
        Self::new(format_args!("{}: {cause}", path.display()))
    }

    /// It came up while this file was being written.
    pub fn about(self, path: &Path) -> Self {
        match self {
            Self::Failed(cause) => Self::at(path, format_args!("not written: {cause}")),
            Self::ClosedPipe => self,
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::new(error),
        }
    }
}

impl From<tau_format::ReadError> for Error {
    fn from(error: tau_format::ReadError) -> Self {
        Self::new(error)
    }
}
