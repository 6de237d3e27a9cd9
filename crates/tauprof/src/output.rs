//! Where a command's result goes. Never use `println!`: it panics on a closed pipe.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::error::{Error, Result};
use crate::summary::Summary;
use crate::terminal::harmless;

const BUFFER_BYTES: usize = 1 << 16;

/// Hands `write` a buffered writer of `file`, or of standard output for none or `-`.
pub fn to(
    file: Option<&Path>,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
) -> Result<()> {
    let sink: Box<dyn Write + Send> = match file.filter(|file| *file != Path::new("-")) {
        Some(file) => Box::new(File::create(file).map_err(|error| Error::at(file, error))?),
        None => Box::new(io::stdout()),
    };
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, sink);
    write(&mut out)?;
    Ok(out.flush()?)
}

/// On standard error.
pub fn warn(message: &str) {
    _ = writeln!(io::stderr(), "tauprof: {}", harmless(message));
}

/// For results that have no place for the run's warnings.
pub fn warn_of(summary: &Summary) {
    let crashes = summary.crashes.iter().map(|crash| crash.heading());
    (crashes.chain(summary.notices.iter().cloned())).for_each(|notice| warn(&notice));
}
