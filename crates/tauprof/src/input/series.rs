//! Which runs an argument stands for, where a command takes several.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use tau_format::runs::{Ending, Outcome, layout};

use super::location::{self, Location};
use crate::error::{Error, Result};
use crate::history::{self, Entry};
use crate::output;

/// Newest first. A run that is under way is no result yet. One that has failed must not go unnoticed.
pub fn results_of(folder: &Path) -> Vec<Entry> {
    let mut entries = history::of(folder);
    entries.retain(|entry| !entry.files.is_empty() || entry.outcome != Some(Outcome::Running));
    entries
}

pub fn path_of(folder: &Path, entry: &Entry) -> PathBuf {
    let mut path = folder.to_owned();
    (path.as_mut_os_string()).push(format!("@{}", entry.name(folder, false)));
    path
}

/// The folders in a folder that has no run of its own, or else the path itself.
pub fn folders_of_runs(path: &Path) -> Vec<PathBuf> {
    let has_run = |folder: &Path| {
        let found = Location::find(folder, folder);
        folder.join(layout::BOOKS).exists()
            || found.is_ok_and(|it| {
                it.profiles().is_ok() || it.trace().is_ok_and(|all| !all.is_empty())
            })
    };
    let inner = fs::read_dir(path)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut inner = Vec::from_iter(inner.filter(|folder| folder.is_dir()));
    if inner.is_empty() || has_run(path) {
        return vec![path.into()];
    }
    inner.sort();
    let (runs, others): (Vec<_>, Vec<_>) = inner.into_iter().partition(|folder| has_run(folder));
    if runs.is_empty() {
        return vec![path.into()];
    }
    for folder in others {
        output::warn(&format!(
            "{}: no profile here, so it is left out",
            folder.display()
        ));
    }
    runs
}

/// All runs of a folder or of a label, newest first. Any other path is a run by itself.
pub fn of(path: &Path) -> Result<Vec<PathBuf>> {
    let is_named_by = |label: &String| {
        let path = path.to_string_lossy();
        (path.strip_suffix(label)).is_some_and(|rest| rest.is_empty() || rest.ends_with('@'))
    };
    let (folder, label) = match location::named_run(path, &history::default_folder())? {
        Some((folder, entry)) if entry.label.as_ref().is_some_and(is_named_by) => {
            (folder, entry.label)
        }
        None if path.join(layout::BOOKS).exists() => (path.into(), None),
        _ => return Ok(vec![path.into()]),
    };
    let entries = results_of(&folder).into_iter();
    let entries = entries.filter(|entry| label.is_none() || entry.label == label);
    Ok(entries.map(|entry| path_of(&folder, &entry)).collect())
}

pub fn latest<'a>(series: &'a [PathBuf], count: usize, given: &Path) -> Result<&'a [PathBuf]> {
    let cause = || {
        format!(
            "--runs asks for {count} runs, and this has {}",
            series.len()
        )
    };
    series.get(..count).ok_or_else(|| Error::at(given, cause()))
}

/// An earlier run's profile would otherwise be judged in its place.
pub fn unseen_failure(folder: &Path) -> Option<String> {
    folder.join(layout::BOOKS).exists().then_some(())?;
    let latest = history::all_of(folder).into_iter().next()?;
    let has_failed = match latest.outcome.as_ref()? {
        Outcome::Ended(ending) => Ending::is_failure(ending),
        outcome => *outcome != Outcome::Running,
    };
    (has_failed && latest.files.is_empty()).then(|| {
        let (folder, verdict) = (folder.display(), latest.verdict());
        format!("{folder}: the latest run ({}) {verdict}", latest.command)
    })
}

/// Copies of one run agree exactly, which would pass for a machine without noise.
pub fn refuse_repeats(runs: &[PathBuf]) -> Result<()> {
    let mut seen = BTreeSet::new();
    for path in runs {
        let Location {
            path: place, run, ..
        } = Location::find(path, &history::default_folder())?;
        if !seen.insert(run.ok_or_else(|| place.canonicalize().unwrap_or(place))) {
            return Err(Error::at(path, "this run is given twice"));
        }
    }
    Ok(())
}
