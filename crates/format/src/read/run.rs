//! All the threads of a run, read one after another and never held together.

use std::path::{Path, PathBuf};

use super::metadata::in_force;
use super::one_run::{OneRun, Process};
use super::{Options, ReadError, in_order, metrics};
use crate::{Profile, ThreadId, text, xml};

/// About what a core's cache holds of files and their rows.
const BATCH_BYTES: u64 = 256 << 10;
const LARGEST_BATCH: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Profiles,
    /// Text profiles written while the program ran.
    Dumps,
    Snapshots,
    Merged,
}

/// The text profiles of one metric, in order of thread.
pub(super) struct TextSet {
    pub folder: PathBuf,
    pub files: Vec<(ThreadId, PathBuf)>,
}

impl TextSet {
    fn path(&self, index: usize) -> PathBuf {
        self.files[index].1.clone()
    }
}

pub(super) enum Files {
    Text(Vec<TextSet>),
    Xml(Vec<PathBuf>),
}

/// One profile of one thread.
#[derive(Clone, Copy)]
pub struct Visit<'a> {
    pub profile: &'a Profile,
    /// A snapshot's label and time, in microseconds since 1970.
    pub snapshot: Option<(&'a str, u64)>,
    /// False for a snapshot that a later one of the thread includes. Such a one has the metadata
    /// of the thread's first, or each would cost as much as all before it.
    pub is_last: bool,
}

/// What reading found out about the files as a whole.
#[derive(Debug, Default)]
pub struct Outcome {
    /// Why they seem to come from more than one run.
    pub mixture: Option<ReadError>,
}

pub struct Run {
    path: PathBuf,
    kind: Kind,
    files: Files,
    /// The dumps and snapshots that were passed over.
    pub(super) beside: Vec<Run>,
}

impl Run {
    pub(super) fn new(path: PathBuf, kind: Kind, files: Files) -> Self {
        Self {
            path,
            kind,
            files,
            beside: Vec::new(),
        }
    }

    /// A path that `find` takes for exactly these files.
    /// `false` if their files are not alike.
    pub(super) fn add_context(&mut self, other: Self) -> bool {
        let (Files::Text(own), Files::Text(others)) = (&mut self.files, other.files) else {
            return false;
        };
        let is_alike = self.kind == Kind::Profiles && own.len() == others.len();
        let last = own[0].files.iter().map(|file| file.0.context).max();
        let context = last.unwrap_or(0).saturating_add(1);
        for (own, other) in own.iter_mut().zip(others).filter(|_| is_alike) {
            let moved = |(id, path)| (ThreadId { context, ..id }, path);
            own.files.extend(other.files.into_iter().map(moved));
        }
        is_alike
    }

    pub(super) fn sort(&mut self) {
        if let Files::Text(sets) = &mut self.files {
            sets.iter_mut().for_each(|set| set.files.sort());
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The dumps and snapshots in the same folder, of this run or of another.
    pub fn beside(&self) -> &[Run] {
        &self.beside
    }

    pub fn first_file(&self) -> PathBuf {
        match &self.files {
            Files::Text(sets) => sets[0].path(0),
            Files::Xml(paths) => paths[0].clone(),
        }
    }

    /// `None` if only reading will tell.
    pub fn thread_count(&self) -> Option<usize> {
        match &self.files {
            Files::Text(sets) => Some(sets[0].files.len()),
            Files::Xml(paths) => (self.kind == Kind::Snapshots).then_some(paths.len()),
        }
    }

    /// The first thread's first profile, for what its metadata says of the run.
    pub fn first_profile(&self) -> Option<Profile> {
        let path = self.first_file();
        match self.files {
            Files::Text(_) => text::read_file(&path).ok(),
            Files::Xml(_) => {
                let mut reader = xml::Reader::open(&path, Options::WITHOUT_DISTRIBUTIONS).ok()?;
                Some(reader.next().ok()??.0.profile)
            }
        }
    }

    /// When the first thread's process started, in microseconds since 1970.
    pub fn started(&self) -> Option<u64> {
        Process::of(&self.first_profile()?).started
    }

    /// Visits the profiles of the wanted threads: text files in order of thread, XML in its own.
    pub fn read<E: From<ReadError> + Send>(
        &self,
        options: Options,
        is_wanted: &dyn Fn(ThreadId) -> bool,
        visit: &mut (dyn FnMut(Visit) -> Result<(), E> + Send),
    ) -> Result<Outcome, E> {
        let mut check = OneRun::default();
        match &self.files {
            Files::Text(sets) => read_text(sets, options, is_wanted, &mut check, visit)?,
            Files::Xml(paths) => {
                for path in paths {
                    read_xml(path, options, is_wanted, &mut check, visit)?;
                }
            }
        }
        Ok(Outcome {
            mixture: check.finish(),
        })
    }
}

fn read_xml<E: From<ReadError>>(
    path: &Path,
    options: Options,
    is_wanted: &dyn Fn(ThreadId) -> bool,
    check: &mut OneRun,
    visit: &mut (dyn FnMut(Visit) -> Result<(), E> + Send),
) -> Result<(), E> {
    let mut reader = xml::Reader::open(path, options)?;
    let mut next = reader.next()?;
    // What each of the thread's profiles so far has added.
    let mut metadata = Vec::new();
    while let Some((mut snapshot, line)) = next {
        next = reader.next()?;
        let profile = &mut snapshot.profile;
        metadata.push(std::mem::take(&mut profile.metadata));
        std::mem::swap(&mut profile.metadata, &mut metadata[0]);
        let is_continued = |next: &Profile| {
            next.id == profile.id && !Process::of(next).differs_from(Process::of(profile))
        };
        let is_last = !next
            .as_ref()
            .is_some_and(|next| is_continued(&next.0.profile));
        if is_last {
            metadata[0] = std::mem::take(&mut profile.metadata);
            profile.metadata = in_force(std::mem::take(&mut metadata));
        }
        if is_wanted(profile.id) {
            if is_last {
                check.add(profile, path, line)?;
            }
            let snapshot = (!snapshot.label.is_empty() || snapshot.timestamp > 0)
                .then_some((&*snapshot.label, snapshot.timestamp));
            visit(Visit {
                profile,
                snapshot,
                is_last,
            })?;
        }
        if let Some(first) = metadata.first_mut() {
            *first = snapshot.profile.metadata;
        }
    }
    Ok(())
}

/// A worker's reader, and its batch: the profiles up to the first that failed.
struct Batch {
    reader: text::Reader,
    profiles: Vec<Profile>,
    other_metric: Profile,
    failure: Option<(usize, ReadError)>,
}

impl Batch {
    fn read(&mut self, slot: usize, sets: &[TextSet], index: usize) -> Result<(), ReadError> {
        let profile = &mut self.profiles[slot];
        self.reader.read(&sets[0].path(index), profile)?;
        for path in sets[1..].iter().map(|set| set.path(index)) {
            self.reader.read(&path, &mut self.other_metric)?;
            metrics::add(profile, &mut self.other_metric).map_err(|fault| fault.in_file(&path))?;
        }
        profile.id.context = sets[0].files[index].0.context;
        Ok(())
    }
}

fn read_text<E: From<ReadError> + Send>(
    sets: &[TextSet],
    options: Options,
    is_wanted: &dyn Fn(ThreadId) -> bool,
    check: &mut OneRun,
    visit: &mut (dyn FnMut(Visit) -> Result<(), E> + Send),
) -> Result<(), E> {
    require_same_threads(sets)?;
    let first = &sets[0];
    let wanted: Vec<usize> = (0..first.files.len())
        .filter(|&index| is_wanted(first.files[index].0))
        .collect();
    let file_size = std::fs::metadata(first.path(0)).map_or(0, |facts| facts.len());
    let batch_size = (BATCH_BYTES / file_size.max(1)).clamp(1, LARGEST_BATCH) as usize;
    in_order::run(
        wanted.len(),
        batch_size,
        || Batch {
            reader: text::Reader::new(options),
            profiles: vec![Profile::default(); batch_size],
            other_metric: Profile::default(),
            failure: None,
        },
        |batch, range| {
            let mut places = wanted[range].iter().enumerate();
            batch.failure = places
                .find_map(|(slot, &index)| Some((slot, batch.read(slot, sets, index).err()?)));
        },
        |batch, range| {
            let sound = batch
                .failure
                .as_ref()
                .map_or(range.len(), |failure| failure.0);
            for (profile, &index) in batch.profiles[..sound].iter().zip(&wanted[range]) {
                check.add(profile, &first.path(index), 2)?;
                visit(Visit {
                    profile,
                    snapshot: None,
                    is_last: true,
                })?;
            }
            batch
                .failure
                .take()
                .map_or(Ok(()), |failure| Err(failure.1.into()))
        },
    )
}

fn require_same_threads(sets: &[TextSet]) -> Result<(), ReadError> {
    for (a, b) in sets[1..]
        .iter()
        .flat_map(|other| [(&sets[0], other), (other, &sets[0])])
    {
        let is_absent = |id: &ThreadId| b.files.binary_search_by_key(id, |file| file.0).is_err();
        if let Some(index) = a.files.iter().position(|file| is_absent(&file.0)) {
            let cause = format!(
                "{} has no file of this thread: one is lost, or files of two runs are mixed",
                b.folder.display()
            );
            return Err(ReadError::new(&a.path(index), None, cause));
        }
    }
    for set in sets {
        if let Some(index) = set.files.windows(2).position(|pair| pair[0].0 == pair[1].0) {
            let cause = format!(
                "{} is a file of the same thread; remove one",
                set.files[index + 1].1.display()
            );
            return Err(ReadError::new(&set.path(index), None, cause));
        }
    }
    Ok(())
}
