//! Finds the files of a trace.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::merged::{self, Part};
use super::record::BYTES;
use super::{Reader, definitions_name, parse_records_name};
use crate::runs::ResultFile;
use crate::{ReadError, ThreadId};

/// One thread's records, and the file that defines them.
#[derive(Clone, Debug)]
pub struct Source {
    pub id: ThreadId,
    pub records: PathBuf,
    pub definitions: PathBuf,
    /// If the file has other threads' records too.
    pub(super) part: Option<Part>,
}

impl Source {
    /// `tau_merge` drops the `EXTRA` records, and so those of collective operations say nothing.
    pub fn is_merged(&self) -> bool {
        self.part.is_some()
    }

    /// It reads none of them.
    pub fn record_count(&self) -> u64 {
        let in_file = || self.records.metadata().map_or(0, |file| file.len());
        self.part.as_ref().map_or_else(in_file, Part::bytes) / BYTES as u64
    }
}

/// What `tau_merge` calls its definitions, and `tau_treemerge.pl` its records.
const MERGED_STEM: &str = "tau";

/// The threads in a folder, in order, or those of one file. Empty if it holds no trace.
pub fn discover(path: &Path) -> Result<Vec<Source>, ReadError> {
    let failed = |error| ReadError::new(path, None, error);
    if !fs::metadata(path).map_err(failed)?.is_dir() {
        let beside = |name: &str| Some(path.with_file_name(name)).filter(|path| path.exists());
        return match source_at(path, beside) {
            Some((_, source)) => Ok(vec![source]),
            None if path.extension() == Some("edf".as_ref()) => {
                merged_at(&path.with_extension("trc"))
            }
            None => merged_at(path),
        };
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let name = PathBuf::from(entry.file_name());
        if name
            .extension()
            .is_some_and(|end| end == "trc" || end == "edf")
        {
            let path = entry.path();
            files.push(ResultFile { name, path });
        }
    }
    let sources = discover_among(path, &files)?;
    let is_merged = |file: &&ResultFile| {
        file.name.extension() == Some("trc".as_ref())
            && !file.name.to_string_lossy().starts_with('.')
    };
    match Vec::from_iter(files.iter().filter(is_merged))[..] {
        _ if !sources.is_empty() => Ok(sources),
        [] => Ok(sources),
        [only] => merged_at(&only.path),
        _ => Err(ReadError::new(
            path,
            None,
            "there are several merged traces here; name one .trc file",
        )),
    }
}

/// Empty unless this is a `.trc` file.
fn merged_at(records: &Path) -> Result<Vec<Source>, ReadError> {
    if records.extension() != Some("trc".as_ref()) || !records.is_file() {
        return Ok(Vec::new());
    }
    let [own, usual] =
        [records, &records.with_file_name(MERGED_STEM)].map(|it| it.with_extension("edf"));
    let Some(definitions) = [&own, &usual].into_iter().find(|path| path.exists()) else {
        let cause =
            format!("a merged trace needs the {MERGED_STEM}.edf that tau_merge wrote, beside it");
        return Err(ReadError::new(records, None, cause));
    };
    let source = |(id, part)| Source {
        id,
        records: records.into(),
        definitions: definitions.clone(),
        part: Some(part),
    };
    Ok(merged::parts(records)?.into_iter().map(source).collect())
}

/// Files with a prefix are those of a process that could not have the usual names. They are taken
/// only if there are no others, or a later run was killed before it could rename its files. `path` stands for the files in messages.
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
    let began = |sources: &Vec<Source>| {
        (sources
            .iter()
            .filter_map(|source| Reader::beginning(source).ok()?))
        .max()
    };
    let pending = (by_prefix.iter().filter(|set| set.0.starts_with("pending_")))
        .filter_map(|(prefix, sources)| Some((began(sources)?, prefix.clone())))
        .max();
    if let Some((start, prefix)) = pending
        && by_prefix
            .get("")
            .is_some_and(|usual| last_written(usual) < start)
    {
        by_prefix.retain(|other, _| *other == prefix);
    }
    if by_prefix.len() > 1 && !by_prefix.contains_key("") {
        let cause = "the traces here are of several processes that had no node; name one .trc file";
        return Err(ReadError::new(path, None, cause));
    }
    let mut sources = by_prefix.into_values().next().unwrap_or_default();
    sources.sort_by_key(|source| source.id);
    Ok(sources)
}

/// The time of the last whole record of any of them.
fn last_written(sources: &[Source]) -> u64 {
    (sources.iter().filter_map(Reader::last_time).max()).unwrap_or(0)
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
        part: None,
    };
    Some((prefix.into(), source))
}
