//! Finds the files of a trace.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::{definitions_name, parse_records_name};
use crate::runs::ResultFile;
use crate::{ReadError, ThreadId};

/// One thread's records, and the file that defines them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub id: ThreadId,
    pub records: PathBuf,
    pub definitions: PathBuf,
}

/// The threads in a folder, in order, or the one thread of a file. Empty if it holds no trace.
pub fn discover(path: &Path) -> Result<Vec<Source>, ReadError> {
    let failed = |error| ReadError::new(path, None, error);
    if !fs::metadata(path).map_err(failed)?.is_dir() {
        let beside = |name: &str| Some(path.with_file_name(name)).filter(|path| path.exists());
        return Ok(Vec::from_iter(source_at(path, beside).map(|found| found.1)));
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        files.push(ResultFile {
            name: entry.file_name().into(),
            path: entry.path(),
        });
    }
    discover_among(path, &files)
}

/// Files with a prefix are those of a process that could not have the usual names. They are taken
/// only if there are no others. `path` stands for the files in messages.
pub fn discover_among(path: &Path, files: &[ResultFile]) -> Result<Vec<Source>, ReadError> {
    let by_name: BTreeMap<&Path, &PathBuf> = (files.iter().rev())
        .filter(|file| file.name.iter().count() == 1)
        .map(|file| (&*file.name, &file.path))
        .collect();
    let named = |name: &str| by_name.get(Path::new(name)).map(|&path| path.clone());
    let mut by_prefix: BTreeMap<String, Vec<Source>> = BTreeMap::new();
    for (prefix, source) in by_name.values().filter_map(|path| source_at(path, named)) {
        if !prefix.starts_with('.') {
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

/// With the start of the file's name, which tells processes with the same node apart.
fn source_at(path: &Path, named: impl Fn(&str) -> Option<PathBuf>) -> Option<(String, Source)> {
    let (prefix, id) = parse_records_name(path.file_name()?.to_str()?)?;
    let name = |context| format!("{prefix}{}", definitions_name(id.node, context));
    let source = Source {
        id,
        records: path.into(),
        definitions: (named(&name(id.context)).or_else(|| named(&name(0))))
            .unwrap_or_else(|| path.with_file_name(name(0))),
    };
    Some((prefix.into(), source))
}
