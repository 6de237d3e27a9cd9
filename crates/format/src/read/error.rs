//! Why a file could not be read.

use std::fmt;
use std::path::{Path, PathBuf};

#[derive(Debug)]
pub struct ReadError {
    pub path: PathBuf,
    pub line: Option<u64>,
    pub cause: String,
}

impl ReadError {
    pub fn new(path: &Path, line: Option<u64>, cause: impl ToString) -> Self {
        Self {
            path: path.into(),
            line,
            cause: cause.to_string(),
        }
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}", self.path.display(), self.cause)
    }
}

impl std::error::Error for ReadError {}
