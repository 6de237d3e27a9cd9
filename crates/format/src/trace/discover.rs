//! Finds the files of a trace.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::{definitions_name, parse_records_name};
use crate::{ReadError, ThreadId};

/// One thread's records, and the file that defines them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub id: ThreadId,
    pub records: PathBuf,
    pub definitions: PathBuf,
}

impl Source {
    /// With the start of the file's name, which tells processes with the same node apart.
    fn at(path: &Path) -> Option<(String, Self)> {
        let (prefix, id) = parse_records_name(path.file_name()?.to_str()?)?;
        let named = |context| {
            path.with_file_name(format!("{prefix}{}", definitions_name(id.node, context)))
        };
        let of_context = Some(named(id.context)).filter(|path| id.context == 0 || path.exists());
        let source = Self {
            id,
            records: path.into(),
            definitions: of_context.unwrap_or_else(|| named(0)),
        };
        Some((prefix.into(), source))
    }
}

/// The threads in a folder, in order, or the one thread of a file. Empty if it holds no trace.
///
/// Files with a prefix are those of a process without a node of its own. They are taken only if
/// the folder has no others.
pub fn discover(path: &Path) -> Result<Vec<Source>, ReadError> {
    let failed = |error| ReadError::new(path, None, error);
    if !fs::metadata(path).map_err(failed)?.is_dir() {
        return Ok(Vec::from_iter(Source::at(path).map(|found| found.1)));
    }
    let mut by_prefix: BTreeMap<String, Vec<Source>> = BTreeMap::new();
    for entry in fs::read_dir(path).map_err(failed)? {
        let found = Source::at(&entry.map_err(failed)?.path());
        if let Some((prefix, source)) = found.filter(|found| !found.0.starts_with('.')) {
            by_prefix.entry(prefix).or_default().push(source);
        }
    }
    if by_prefix.len() > 1 && !by_prefix.contains_key("") {
        let cause = "the traces here are of several processes that had no node; name one .trc file";
        return Err(ReadError::new(path, None, cause));
    }
    let mut sources = by_prefix.into_values().next().unwrap_or_default();
    sources.sort_by_key(|source| source.id);
    Ok(sources)
}
