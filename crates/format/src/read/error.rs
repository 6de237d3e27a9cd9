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

/// A cause and its line, from code that does not know the file.
#[derive(Debug)]
pub(crate) struct Fault {
    pub line: u64,
    pub cause: String,
}

impl Fault {
    pub fn new(line: u64, cause: impl ToString) -> Self {
        let cause = cause.to_string();
        Self { line, cause }
    }

    /// For a line that was counted from this one, as zero.
    pub fn after(self, line: u64) -> Self {
        Self::new(line + self.line, self.cause)
    }

    pub fn in_file(self, path: &Path) -> ReadError {
        ReadError::new(path, Some(self.line), self.cause)
    }
}

/// Text from a file, short and harmless enough for a message.
pub(crate) fn quoted(text: impl AsRef<[u8]>) -> String {
    const LONGEST: usize = 80;
    let text = text.as_ref();
    let start = String::from_utf8_lossy(&text[..text.len().min(LONGEST)]);
    format!("{start:?}{}", if text.len() > LONGEST { "..." } else { "" })
}
