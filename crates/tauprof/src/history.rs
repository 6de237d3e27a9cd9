//! The runs of a folder, as users see and name them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use tau_format::read::{self, Run};
use tau_format::runs::{
    self, Book, Ending, Listed, Machine, Outcome, ResultFile, RunId, keys, layout, secrets,
};
use tau_format::trace;

/// Fewer digits of an id could as well be a run's place in the list.
const SHORTEST_ID: usize = 4;
/// Stands for the id of files that have none.
const UNNAMED: &str = "unnamed";

pub struct Entry {
    pub run: Option<RunId>,
    /// In microseconds: since 1970, and since the start.
    pub started: Option<u64>,
    pub duration: Option<u64>,
    pub label: Option<String>,
    pub command: String,
    pub ranks: Option<usize>,
    /// `None` for a run that has kept no book.
    pub outcome: Option<Outcome>,
    pub files: Vec<ResultFile>,
    pub is_at_top: bool,
    pub rescued_to: Option<String>,
}

pub fn profile_folder() -> Option<PathBuf> {
    let folder = std::env::var_os("PROFILEDIR")?;
    (!folder.is_empty()).then(|| folder.into())
}

pub fn default_folder() -> PathBuf {
    profile_folder().unwrap_or_else(|| ".".into())
}

pub fn machine() -> &'static Machine {
    static HERE: LazyLock<Machine> = LazyLock::new(|| {
        Machine::here(|path| {
            String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into()
        })
    });
    &HERE
}

/// Newest first. A run that has ended and has no files is left out: they have been taken away, or
/// it was a script that started another run.
pub fn of(folder: &Path) -> Vec<Entry> {
    let mut entries = all_of(folder);
    entries.retain(|entry| !entry.is_spent());
    entries
}

pub fn all_of(folder: &Path) -> Vec<Entry> {
    let listed = runs::list(folder).into_iter();
    let mut entries = Vec::from_iter(listed.map(|listed| Entry::new(folder, listed)));
    entries.sort_by_key(|entry| std::cmp::Reverse((entry.started, entry.run)));
    entries
}

/// `name` is a place in the list, an id or its start, or a label; of that, the latest run.
pub fn choose(mut entries: Vec<Entry>, name: &str) -> Result<Entry, String> {
    let name = name.trim();
    let has_id = |entry: &Entry| {
        let id = entry.run.map_or(UNNAMED.into(), |run| run.to_string());
        name.len() >= SHORTEST_ID && id.starts_with(&name.to_ascii_lowercase())
    };
    let by_id = Vec::from_iter((0..entries.len()).filter(|&place| has_id(&entries[place])));
    let by_label = (entries.iter()).position(|entry| entry.label.as_deref() == Some(name));
    let by_place = (name
        .parse::<usize>()
        .ok()
        .and_then(|place| place.checked_sub(1)))
    .filter(|&place| place < entries.len());
    match (by_label, by_place, &by_id[..]) {
        (Some(label), Some(place), _) if label != place => Err(format!(
            "{name:?} is one run's label and another's place in the list; name the run by its id"
        )),
        (Some(place), ..) | (_, Some(place), _) | (.., &[place]) => Ok(entries.swap_remove(place)),
        (.., [_, ..]) => Err(format!("the ids of several runs start with {name}")),
        _ => Err(format!(
            "no run here is called {name:?}; `tauprof runs` lists them"
        )),
    }
}

/// What follows "the run".
pub fn verdict(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Running => "is still running".into(),
        Outcome::Ended(ending @ Ending::Status(_)) => format!("ended with {ending}"),
        Outcome::Ended(ending) => format!("ended by {ending}"),
        Outcome::Unfinished => "did not finish, or ended in a way that cannot be seen".into(),
        Outcome::Unknown => "did not finish, or is still running on another host".into(),
        Outcome::OutOfSight => "became a program that was not measured, or wrote elsewhere".into(),
    }
}

impl Entry {
    fn new(folder: &Path, listed: Listed) -> Self {
        let mut entry = Self {
            run: listed.run,
            started: None,
            duration: None,
            label: None,
            command: String::new(),
            ranks: None,
            outcome: None,
            files: listed.files,
            is_at_top: listed.is_at_top,
            rescued_to: None,
        };
        match listed.book {
            Some(book) => entry.take_book(book),
            None => entry.take_profile(folder),
        }
        entry
    }

    fn take_book(&mut self, book: Book) {
        let (members, record) = (book.members(), book.record);
        let numbered = members
            .iter()
            .filter(|member| member.0.starts_with(char::is_numeric));
        let ended = members.iter().filter_map(|member| member.1.ended).max();
        let outcome = match record.started_run.or(record.joined) {
            Some(_) if self.files.is_empty() => Outcome::Ended(Ending::Exec),
            _ => Book::outcome(&members, machine()),
        };
        self.duration = (ended.zip(record.started))
            .filter(|_| matches!(outcome, Outcome::Ended(_)))
            .map(|(ended, started)| ended.saturating_sub(started));
        self.ranks = Some((record.ranks).map_or(numbered.count().max(1), |ranks| ranks as usize));
        (self.started, self.label, self.outcome) = (record.started, record.label, Some(outcome));
        self.command = record.command.unwrap_or_default();
        self.rescued_to = record.rescued_to;
    }

    /// Files of TAU's, or ones that were copied here.
    fn take_profile(&mut self, folder: &Path) {
        let node_of = |file: &ResultFile| {
            let name = file.name.file_name()?.to_str()?;
            Some(
                (layout::split_name(name)
                    .or_else(|| trace::parse_records_name(name))?
                    .1)
                    .node,
            )
        };
        let nodes = BTreeSet::from_iter(self.files.iter().filter_map(node_of));
        self.ranks = Some(nodes.len()).filter(|&count| count > 0);
        let first = Run::among(folder, &self.files).ok();
        let Some(profile) = first.and_then(|run| run.first_profile()) else {
            let threads = trace::discover_among(folder, &self.files).unwrap_or_default();
            self.started = threads
                .first()
                .and_then(|one| trace::Reader::beginning(one).ok()?);
            return;
        };
        let span = read::span_of(&profile);
        (self.started, self.duration) = span.map(|(start, end)| (start, end - start)).unzip();
        self.label = profile.metadata_value(keys::LABEL).map(String::from);
        self.command =
            secrets::masked_line(profile.metadata_value(keys::COMMAND).unwrap_or_default());
        let ending = profile
            .metadata_value(keys::ENDING)
            .and_then(|text| text.parse().ok());
        self.outcome = ending.map(Outcome::Ended);
    }

    pub fn is_spent(&self) -> bool {
        self.files.is_empty()
            && self.rescued_to.is_none()
            && matches!(self.outcome, None | Some(Outcome::Ended(_)))
    }

    /// What a command takes for this run. With `is_whole`, from any folder.
    pub fn name(&self, folder: &Path, is_whole: bool) -> String {
        let id = self.run.map_or(UNNAMED.into(), |run| run.to_string());
        match is_whole && folder != default_folder() {
            true => format!("{}@{id}", folder.display()),
            false => id,
        }
    }

    /// The folder that has its files.
    pub fn place(&self, folder: &Path) -> PathBuf {
        let is_kept = |file: &ResultFile| file.path.starts_with(folder.join(layout::KEPT));
        match self.run {
            Some(run) if !self.is_at_top && self.files.iter().any(is_kept) => {
                layout::kept(folder, run)
            }
            _ => folder.into(),
        }
    }

    pub fn bytes(&self) -> u64 {
        let sizes = self
            .files
            .iter()
            .filter_map(|file| file.path.symlink_metadata().ok());
        sizes.map(|file| file.len()).sum()
    }

    pub fn verdict(&self) -> String {
        match &self.rescued_to {
            Some(folder) => format!("could not write here, and wrote to {folder}"),
            None => (self.outcome.as_ref()).map_or("has kept no record".into(), verdict),
        }
    }
}
