//! Which runs the arguments stand for.

use std::collections::BTreeSet;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use tau_format::runs::{Ending, Outcome, layout};

use crate::diff::Sides;
use crate::error::{Error, Result};
use crate::history::{self, Entry};
use crate::input::location::{self, Location};
use crate::output;

#[derive(clap::Args)]
#[group(id = "sides")]
pub struct Args {
    /// The earlier side and the later. Each is a folder, a folder of such folders, a run from
    /// `tauprof runs`, a file or a prefix. Alone, a folder stands for its last two runs, and a run
    /// for itself and the latest
    #[arg(value_name = "BEFORE AFTER", conflicts_with_all = ["before", "after"])]
    paths: Vec<PathBuf>,
    /// The earlier runs, in place of BEFORE; may be given more than once
    #[arg(long, value_name = "RUN", num_args = 1.., requires = "after")]
    before: Vec<PathBuf>,
    /// The later runs
    #[arg(long, value_name = "RUN", num_args = 1.., requires = "before")]
    after: Vec<PathBuf>,
    /// Take the latest COUNT runs of each folder or label
    #[arg(long, value_name = "COUNT")]
    runs: Option<NonZeroUsize>,
}

pub struct Chosen {
    pub paths: Sides<PathBuf>,
    /// For each folder whose latest run has failed and left no profile, the message.
    pub unseen_failures: Vec<String>,
    /// Whether `--runs` would find more than one on each side.
    pub has_more: bool,
}

impl Args {
    pub fn choose(&self) -> Result<Chosen> {
        let given = match &self.paths[..] {
            [] if !self.before.is_empty() => [self.before.clone(), self.after.clone()],
            [] => return self.within(&history::default_folder()),
            [one] => return self.within(one),
            [before, after] => [vec![before.clone()], vec![after.clone()]],
            _ => {
                return Err(Error::new(
                    "with more than two runs, say which is which: --before RUN... --after RUN...",
                ));
            }
        };
        let mut chosen = Chosen {
            paths: Sides::default(),
            unseen_failures: Vec::new(),
            has_more: true,
        };
        for (side, given) in chosen.paths.iter_mut().zip(given) {
            for path in given.iter().flat_map(|path| folders_of_runs(path)) {
                chosen.unseen_failures.extend(unseen_failure(&path));
                let series = series(&path)?;
                chosen.has_more &= series.len() > 1;
                match self.runs.map(usize::from) {
                    None | Some(1) => side.push(path),
                    Some(count) => side.extend_from_slice(latest(&series, count, &path)?),
                }
            }
            refuse_repeats(side)?;
        }
        Ok(chosen)
    }

    /// A folder's latest runs against those before them, or against a run that is named.
    fn within(&self, given: &Path) -> Result<Chosen> {
        let count = self.runs.map_or(1, usize::from);
        let named = location::named_run(given, &history::default_folder())?;
        let folder = named.as_ref().map_or(given, |named| &named.0);
        let entries = results_of(folder);
        let paths =
            |entries: &[Entry]| Vec::from_iter(entries.iter().map(|it| path_of(folder, it)));
        let (after, earlier) = entries.split_at(count.min(entries.len()));
        let before = match &named {
            Some((_, entry)) if count == 1 => vec![path_of(folder, entry)],
            Some(_) => latest(&series(given)?, count, given)?.into(),
            None => (earlier.iter().filter(|entry| !entry.files.is_empty()))
                .map(|entry| path_of(folder, entry))
                .take(count)
                .collect(),
        };
        let after = paths(after);
        let cause = match before.len() {
            _ if before.iter().any(|run| after.contains(run)) => {
                "this is the latest run; name a second one".into()
            }
            0 if count == 1 => "there are no two runs here to compare; name two".into(),
            found if found < count => format!("there are fewer than twice {count} runs here"),
            _ => {
                return Ok(Chosen {
                    paths: [before, after],
                    unseen_failures: Vec::from_iter(unseen_failure(folder)),
                    has_more: false,
                });
            }
        };
        Err(Error::at(given, cause))
    }
}

/// Newest first. A run that is under way is no result yet. One that has failed must not go unnoticed.
fn results_of(folder: &Path) -> Vec<Entry> {
    let mut entries = history::of(folder);
    entries.retain(|entry| !entry.files.is_empty() || entry.outcome != Some(Outcome::Running));
    entries
}

fn path_of(folder: &Path, entry: &Entry) -> PathBuf {
    let mut path = folder.to_owned();
    (path.as_mut_os_string()).push(format!("@{}", entry.name(folder, false)));
    path
}

/// The folders in a folder that has no run of its own, or else the path itself.
fn folders_of_runs(path: &Path) -> Vec<PathBuf> {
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
fn series(path: &Path) -> Result<Vec<PathBuf>> {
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

fn latest<'a>(series: &'a [PathBuf], count: usize, given: &Path) -> Result<&'a [PathBuf]> {
    let cause = || {
        format!(
            "--runs asks for {count} runs, and this has {}",
            series.len()
        )
    };
    series.get(..count).ok_or_else(|| Error::at(given, cause()))
}

/// An earlier run's profile would otherwise be judged in its place.
fn unseen_failure(folder: &Path) -> Option<String> {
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
fn refuse_repeats(side: &[PathBuf]) -> Result<()> {
    let mut seen = BTreeSet::new();
    for path in side {
        let Location {
            path: place, run, ..
        } = Location::find(path, &history::default_folder())?;
        if !seen.insert(run.ok_or_else(|| place.canonicalize().unwrap_or(place))) {
            return Err(Error::at(path, "this run is given twice for one side"));
        }
    }
    Ok(())
}
