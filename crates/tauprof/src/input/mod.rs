//! Where a command's profiles come from.

pub mod deferred;
mod files;
pub mod location;
mod progress;
pub mod series;
mod standing;

use std::path::{Path, PathBuf};

use tau_format::ThreadId;
use tau_format::read::{Options, Outcome, Run, Visit};

use crate::error::{Error, Result};
use crate::history::default_folder;
use crate::trace::Trace;
use location::Location;
use progress::Progress;
pub use standing::Standing;

pub type Visitor<'a> = dyn FnMut(Visit) -> Result<()> + Send + 'a;

/// Anything that yields one profile for each thread of a run.
pub trait Source: Sync {
    /// What the profiles are called in headings and messages.
    fn path(&self) -> &Path;

    fn read(
        &self,
        options: Options,
        is_wanted: &(dyn Fn(ThreadId) -> bool + Sync),
        visit: &mut Visitor,
    ) -> Result<Outcome>;

    /// For the progress bar, if it is known beforehand.
    fn thread_count(&self) -> Option<usize> {
        None
    }

    /// Whether the profiles were written before the program's end, though they may not say so.
    fn is_partial(&self) -> bool {
        false
    }

    /// Warnings that the profiles themselves do not tell of.
    fn notices(&self) -> Vec<String> {
        Vec::new()
    }

    /// Snapshots of the same run that `read` does not visit.
    fn snapshots(&self) -> Option<&Run> {
        None
    }
}

fn source_at(location: &Location, profiles: Result<Run>) -> Result<Box<dyn Source>> {
    Ok(match Trace::instead_of(profiles.as_ref().ok(), location)? {
        Some(trace) => Box::new(trace),
        None => Box::new(deferred::Finished::new(profiles?)),
    })
}

#[derive(clap::Args)]
#[group(id = "input")]
pub struct Args {
    /// A folder, a run from `tauprof runs`, a file, or a prefix such as out/dump [default: $PROFILEDIR, then the current folder]
    path: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
}

impl Args {
    pub fn path(&self) -> PathBuf {
        self.path.clone().unwrap_or_else(default_folder)
    }

    /// The same for a command that needs a trace, and the threads asked for.
    pub fn trace(&self) -> Result<(Location, &Selection)> {
        let folder = std::env::var_os("TRACEDIR").filter(|folder| !folder.is_empty());
        let folder = folder.map_or(".".into(), PathBuf::from);
        let location = Location::find(self.path.as_ref().unwrap_or(&folder), &folder)?;
        Ok((location, &self.selection))
    }

    pub fn open(&self) -> Result<Input> {
        self.selection.open(&self.path())
    }
}

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Input")]
pub struct Selection {
    /// Only these ranks (TAU's nodes), such as 3 or 0,4-7
    #[arg(long, visible_alias = "node", value_name = "LIST", value_delimiter = ',', value_parser = parse_range)]
    rank: Vec<(i64, i64)>,
    /// Only these threads of each rank
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = parse_range)]
    thread: Vec<(i64, i64)>,
    /// Go on when the files come from more than one run
    #[arg(long)]
    allow_mixed: bool,
}

fn parse_range(text: &str) -> std::result::Result<(i64, i64), &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    (first.trim().parse().ok().zip(last.trim().parse().ok()))
        .filter(|(first, last)| first <= last)
        .ok_or("expected a number or a range, such as 3 or 4-7")
}

impl Selection {
    pub fn open(&self, path: &Path) -> Result<Input> {
        let location = Location::find(path, &default_folder())?;
        let mut profiles = location.profiles();
        let standing = Standing::of(&location, profiles.as_mut().ok());
        Ok(Input {
            source: source_at(&location, profiles)?,
            standing,
            location,
            selection: self.clone(),
        })
    }

    pub fn has(&self, id: ThreadId) -> bool {
        let within = |ranges: &[(i64, i64)], number: i64| {
            ranges.is_empty()
                || ranges
                    .iter()
                    .any(|range| (range.0..=range.1).contains(&number))
        };
        within(&self.rank, id.node.into()) && within(&self.thread, id.thread.into())
    }

    pub fn has_every_thread(&self) -> bool {
        self.thread.is_empty()
    }

    pub fn is_everything(&self) -> bool {
        self.rank.is_empty() && self.thread.is_empty()
    }
}

/// A source, and the threads of it that the user asked for.
pub struct Input {
    pub source: Box<dyn Source>,
    pub selection: Selection,
    pub standing: Standing,
    location: Location,
}

impl Input {
    /// That of the same run. Only the first record of each file is read.
    pub fn trace(&self) -> Result<Option<Trace>> {
        Trace::of_run_at(&self.location)
    }

    /// Whether a rank that is not read is missing.
    pub fn is_whole_run(&self) -> bool {
        self.selection.is_everything() && self.standing.is_whole
    }

    /// Visits the threads, and returns what the user should be warned of.
    pub fn read(&self, options: Options, visit: &mut Visitor) -> Result<Vec<String>> {
        let outcome =
            read_with_progress(&*self.source, options, &|id| self.selection.has(id), visit)?;
        let mut notices = [
            self.standing.notices.clone(),
            self.source.notices(),
            outcome.notices,
        ]
        .concat();
        match outcome.mixture {
            Some(mixture) if self.selection.allow_mixed => notices.push(mixture.to_string()),
            Some(mixture) => {
                return Err(Error::new(format!(
                    "{mixture}\nRemove the older files, choose with --rank or --thread, or add them all up with --allow-mixed."
                )));
            }
            None => {}
        }
        Ok(notices)
    }
}

/// Fails if no thread is wanted.
pub fn read_with_progress(
    source: &dyn Source,
    options: Options,
    is_wanted: &(dyn Fn(ThreadId) -> bool + Sync),
    visit: &mut Visitor,
) -> Result<Outcome> {
    let mut progress = Progress::new(source.thread_count());
    let outcome = source.read(options, is_wanted, &mut |found| {
        if found.is_last {
            progress.advance();
        }
        visit(found)
    })?;
    match progress.done() {
        0 => Err(Error::at(
            source.path(),
            "no thread has the rank or number asked for",
        )),
        _ => Ok(outcome),
    }
}
