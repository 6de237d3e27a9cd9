//! The runs that have written to a folder, each with its files and its book.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::layout::{self, Name};
use super::{Ending, Life, Machine, Member, Record, RunId};

/// One file of a run.
#[derive(Clone, Debug)]
pub struct ResultFile {
    /// As TAU would have it, from the run's folder.
    pub name: PathBuf,
    pub path: PathBuf,
}

/// How a run stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Running,
    /// Every process has ended. Of their endings, this one is the worst.
    Ended(Ending),
    /// A process is gone, and left no ending.
    Unfinished,
    /// A process on another host has left no ending so far.
    Unknown,
    /// The launched process turned into a program that has not been heard of in this folder.
    OutOfSight,
}

/// What a run has recorded of itself.
pub struct Book {
    pub run: RunId,
    pub record: Record,
    path: PathBuf,
}

impl Book {
    pub fn of(folder: &Path, run: RunId) -> Option<Self> {
        let path = layout::book(folder, run);
        let record = Record::parse(&fs::read(path.join(layout::RECORD)).ok()?);
        Some(Self { run, record, path })
    }

    /// Newest first.
    pub fn all(folder: &Path) -> Vec<Self> {
        let runs = runs_named_in(&folder.join(layout::BOOKS));
        let mut all: Vec<Self> = runs.filter_map(|run| Self::of(folder, run)).collect();
        all.sort_by_key(|book| std::cmp::Reverse((book.record.started, book.run)));
        all
    }

    /// The run that holds the folder.
    pub fn holder(folder: &Path) -> Option<RunId> {
        runs_named_in(&folder.join(layout::BOOKS).join(layout::HOLDER)).next()
    }

    /// Its processes, each with the name of its seat.
    pub fn members(&self) -> Vec<(String, Member)> {
        let read = |name: String| {
            let seat = name.strip_prefix(layout::MEMBER)?.to_owned();
            Some((seat, Member::parse(&fs::read(self.path.join(name)).ok()?)))
        };
        names_in(&self.path).filter_map(read).collect()
    }

    /// How a helper that the program started has ended says nothing of the run.
    pub fn outcome(members: &[(String, Member)], machine: &Machine) -> Outcome {
        let life = machine.life_of_run(members.iter().map(|member| &member.1));
        let is_main =
            |seat: &str| seat.starts_with(char::is_numeric) || seat == layout::LAUNCH_SEAT;
        let endings: Vec<Option<&Ending>> = (members.iter().filter(|member| is_main(&member.0)))
            .map(|member| member.1.ending())
            .collect();
        // A launcher ends the other ranks of one that has failed, by SIGTERM or by SIGKILL.
        let is_cause =
            |ending: &&Ending| ending.is_failure() && **ending != Ending::Signal("SIGTERM".into());
        let worst = (endings.iter().flatten().copied())
            .max_by_key(|ending| (is_cause(ending), *ending))
            .filter(|worst| is_cause(worst) || !endings.contains(&None));
        let is_only_launch = matches!(members, [only] if only.0 == layout::LAUNCH_SEAT);
        match (life, worst) {
            (Life::Living, _) => Outcome::Running,
            (_, Some(Ending::Exec)) if is_only_launch => Outcome::OutOfSight,
            (_, Some(worst)) => Outcome::Ended(worst.clone()),
            (Life::Unknown, _) => Outcome::Unknown,
            (Life::Over, _) => Outcome::Unfinished,
        }
    }
}

pub struct Listed {
    /// `None` for files of TAU's or of the first release that no later run has moved aside yet.
    pub run: Option<RunId>,
    pub book: Option<Book>,
    /// Where a file is there twice, the first is the later one.
    pub files: Vec<ResultFile>,
    /// Whether it has files under TAU's names, in the folder itself.
    pub is_at_top: bool,
}

/// In no order. Ids are read from the files, so a run is whole wherever a kill has left its parts.
pub fn list(folder: &Path) -> Vec<Listed> {
    let mut runs: BTreeMap<Option<RunId>, Listed> = BTreeMap::new();
    fn entry(runs: &mut BTreeMap<Option<RunId>, Listed>, run: Option<RunId>) -> &mut Listed {
        runs.entry(run).or_insert(Listed {
            run,
            book: None,
            files: Vec::new(),
            is_at_top: false,
        })
    }
    for book in Book::all(folder) {
        let run = Some(book.run);
        entry(&mut runs, run).book = Some(book);
    }
    let kept = folder.join(layout::KEPT);
    for run in runs_named_in(&kept) {
        entry(&mut runs, Some(run)).files = files_kept_in(&layout::kept(folder, run));
    }
    for file in files_kept_in(&kept.join(layout::UNSORTED)) {
        entry(&mut runs, None).files.push(file);
    }
    let holder = Book::holder(folder);
    for file in files_at_top(folder) {
        let (head, name) = (head_of(&file.path), kind_of(&file.name));
        let run = match RunId::in_head(&head) {
            _ if !layout::is_result(&last_part(&file.name), &head) => continue,
            None if last_part(&file.name).contains(layout::TIMER_NAMES) => holder,
            run => run,
        };
        let listed = entry(&mut runs, run);
        listed.is_at_top |= name != Name::PrefixedMerged;
        listed.files.push(file);
    }
    runs.into_values().collect()
}

/// The run of the files under TAU's names, going by one of them. `None` if there are no such files.
pub fn run_at_top(folder: &Path) -> Option<Option<RunId>> {
    files_at_top(folder).into_iter().find_map(|file| {
        let name = last_part(&file.name);
        (Name::of(&name) == Name::Usual && !name.contains(layout::TIMER_NAMES)).then_some(())?;
        let head = head_of(&file.path);
        layout::is_result(&name, &head).then(|| RunId::in_head(&head))
    })
}

fn last_part(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

fn kind_of(path: &Path) -> Name {
    Name::of(&last_part(path))
}

/// Without the notes and plots that a user has put there.
fn files_kept_in(place: &Path) -> Vec<ResultFile> {
    let mut files = files_below(place, &|_| true);
    files.retain(|file| {
        // A file that was there twice has a number after its name.
        let name = last_part(&file.name);
        Name::of(name.rsplit_once('~').map_or(&name, |parts| parts.0)) != Name::Other
    });
    files
}

fn files_at_top(folder: &Path) -> Vec<ResultFile> {
    files_below(folder, &|name| Name::of(name) == Name::Folder)
        .into_iter()
        .filter(|file| !matches!(kind_of(&file.name), Name::Other | Name::Folder))
        .collect()
}

/// Goes into the folders that `is_entered` accepts. Hidden files are unfinished ones.
fn files_below(folder: &Path, is_entered: &dyn Fn(&str) -> bool) -> Vec<ResultFile> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (name, path) = (entry.file_name(), entry.path());
        let name = name.to_string_lossy();
        if name.starts_with('.') {
        } else if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            let name = layout::usual_name(&name).into();
            files.push(ResultFile { name, path });
        } else if is_entered(&name) {
            files.extend(files_below(&path, is_entered).into_iter().map(|file| {
                let name = Path::new(&*name).join(file.name);
                ResultFile { name, ..file }
            }));
        }
    }
    files
}

/// Empty if it cannot be read. Opening a named pipe would hang.
fn head_of(path: &Path) -> Vec<u8> {
    let mut head = Vec::with_capacity(RunId::HEAD_BYTES);
    if let Some(file) = path.is_file().then(|| File::open(path).ok()).flatten() {
        _ = file.take(RunId::HEAD_BYTES as u64).read_to_end(&mut head);
    }
    head
}

impl RunId {
    pub fn of_file(path: &Path) -> Option<Self> {
        Self::in_head(&head_of(path))
    }
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok())
}

fn runs_named_in(folder: &Path) -> impl Iterator<Item = RunId> + use<> {
    names_in(folder).filter_map(|name| name.parse().ok())
}
