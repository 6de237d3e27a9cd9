//! Which runs the arguments stand for.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use crate::diff::Sides;
use crate::error::{Error, Result};
use crate::history::{self, Entry};
use crate::input::location;
use crate::input::series::{
    self, folders_of_runs, latest, path_of, refuse_repeats, results_of, unseen_failure,
};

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
                let series = series::of(&path)?;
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
            Some(_) => latest(&series::of(given)?, count, given)?.into(),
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
