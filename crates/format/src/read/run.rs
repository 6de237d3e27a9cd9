//! All the threads of a run, read one after another and never held together.

use std::path::{Path, PathBuf};

use super::fields::slot;
use super::one_run::{OneRun, number};
use super::series::Series;
use super::{Options, ReadError, in_order, metrics};
use crate::runs::keys;
use crate::xml::{Snapshot, Statistics};
use crate::{Profile, ThreadId, packed, text, xml};

/// About what a core's cache holds of files and their rows.
const BATCH_BYTES: u64 = 128 << 10;
const LARGEST_BATCH: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Profiles,
    /// Text profiles written while the program ran.
    Dumps,
    Snapshots,
    Merged,
    /// ParaProf's `.ppk`.
    Packed,
}

/// The text profiles of one metric, in order of thread.
pub(super) struct TextSet {
    pub folder: PathBuf,
    pub files: Vec<(ThreadId, PathBuf)>,
}

impl TextSet {
    fn path(&self, index: usize) -> &Path {
        &self.files[index].1
    }
}

pub(super) enum Files {
    Text(Vec<TextSet>),
    Xml(Vec<PathBuf>),
    Packed(PathBuf),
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
    /// If the profile is the sum of all threads, and the run's only one.
    pub statistics: Option<&'a Statistics>,
}

impl<'a> Visit<'a> {
    /// Of a thread's only profile.
    pub fn of(profile: &'a Profile) -> Self {
        Self {
            profile,
            snapshot: None,
            is_last: true,
            statistics: None,
        }
    }

    /// Whether the thread had ended, as far as the profile and its label tell.
    pub fn is_final(&self) -> bool {
        match self.profile.metadata_value(keys::FINAL) {
            Some(answer) => answer != "no",
            None => (self.snapshot).is_none_or(|(label, _)| matches!(label, "final" | "")),
        }
    }
}

type Visitor<'a, E> = dyn FnMut(Visit) -> Result<(), E> + Send + 'a;
type Filter<'a> = dyn Fn(ThreadId) -> bool + Sync + 'a;

/// What reading found out about the files as a whole.
#[derive(Debug, Default)]
pub struct Outcome {
    /// What proves that they come from more than one run.
    pub mixture: Option<ReadError>,
    /// What the user should be warned of.
    pub notices: Vec<String>,
}

pub struct Run {
    path: PathBuf,
    kind: Kind,
    files: Files,
    /// The dumps and snapshots that were passed over.
    pub(super) beside: Vec<Run>,
    /// What the user should know of the choice of files.
    pub(super) notices: Vec<String>,
}

impl Run {
    pub(super) fn new(path: PathBuf, kind: Kind, files: Files) -> Self {
        Self {
            path,
            kind,
            files,
            beside: Vec::new(),
            notices: Vec::new(),
        }
    }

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

    /// A path that `find` takes for exactly these files.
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
            Files::Text(sets) => sets[0].path(0).into(),
            Files::Xml(paths) => paths[0].clone(),
            Files::Packed(path) => path.clone(),
        }
    }

    /// `None` if only reading will tell.
    pub fn thread_count(&self) -> Option<usize> {
        match &self.files {
            Files::Text(sets) => Some(sets[0].files.len()),
            Files::Xml(paths) => (self.kind == Kind::Snapshots).then_some(paths.len()),
            Files::Packed(_) => None,
        }
    }

    /// The first thread's first profile, for what its metadata says of the run.
    pub fn first_profile(&self) -> Option<Profile> {
        struct Stop(Option<Profile>);
        impl From<ReadError> for Stop {
            fn from(_: ReadError) -> Self {
                Self(None)
            }
        }
        if let Files::Text(sets) = &self.files {
            let mut profile = text::read_file(sets[0].path(0)).ok()?;
            profile.put_root_first();
            return Some(profile);
        }
        let stop = &mut |visit: Visit| Err(Stop(Some(visit.profile.clone())));
        (self.read(Options::WITHOUT_DISTRIBUTIONS, &|_| true, stop))
            .err()?
            .0
    }

    /// When the first thread's process started, in microseconds since 1970.
    pub fn started(&self) -> Option<u64> {
        number(&self.first_profile()?, "Timestamp")
    }

    /// Visits the profiles of the wanted threads: text files in order of thread, others in their own.
    pub fn read<E: From<ReadError> + Send>(
        &self,
        options: Options,
        is_wanted: &Filter,
        visit: &mut Visitor<E>,
    ) -> Result<Outcome, E> {
        let mut reading = Reading {
            check: OneRun::of_files(self.thread_count().unwrap_or(1)),
            options,
            is_wanted,
            visit,
        };
        let mut notice = None;
        match &self.files {
            Files::Text(sets) => notice = reading.text(sets)?,
            Files::Xml(paths) => paths.iter().try_for_each(|path| reading.xml(path))?,
            Files::Packed(path) => notice = reading.packed(path)?,
        }
        let mut outcome = reading.check.finish();
        outcome
            .notices
            .extend(self.notices.iter().cloned().chain(notice));
        Ok(outcome)
    }
}

struct Reading<'a, 'b, 'c, E> {
    options: Options,
    is_wanted: &'a Filter<'b>,
    check: OneRun,
    visit: &'a mut Visitor<'c, E>,
}

/// A worker's reader, and its batch: the profiles up to the first that failed.
#[derive(Default)]
struct Batch<'a> {
    indexes: &'a [usize],
    reader: text::Reader,
    profiles: Vec<Profile>,
    other_metric: Profile,
    /// A file that is from another moment than that of its thread's first metric.
    torn: Option<PathBuf>,
    failure: Option<(usize, ReadError)>,
}

impl Batch<'_> {
    fn read(&mut self, place: usize, sets: &[TextSet], options: Options) -> Result<(), ReadError> {
        let (index, profile) = (self.indexes[place], slot(&mut self.profiles, place));
        self.reader.read(sets[0].path(index), options, profile)?;
        for path in sets[1..].iter().map(|set| set.path(index)) {
            self.reader.read(path, options, &mut self.other_metric)?;
            let added = metrics::add(profile, &mut self.other_metric);
            if !added.map_err(|fault| fault.in_file(path))? {
                self.torn = Some(path.into());
            }
        }
        profile.id.context = sets[0].files[index].0.context;
        profile.put_root_first();
        Ok(())
    }
}

impl<E: From<ReadError> + Send> Reading<'_, '_, '_, E> {
    fn text(&mut self, sets: &[TextSet]) -> Result<Option<String>, E> {
        require_same_threads(sets)?;
        let (first, options) = (&sets[0], self.options);
        let wanted: Vec<usize> = (0..first.files.len())
            .filter(|&index| (self.is_wanted)(first.files[index].0))
            .collect();
        let file_size = std::fs::metadata(first.path(0)).map_or(0, |facts| facts.len());
        let batch_size = (BATCH_BYTES / file_size.max(1)).clamp(1, LARGEST_BATCH) as usize;
        let mut batches = wanted.chunks(batch_size);
        let mut torn = None;
        in_order::run(
            batches.len(),
            |batch: &mut Batch| batches.next().map(|next| batch.indexes = next).is_some(),
            |batch| {
                batch.failure = (0..batch.indexes.len())
                    .find_map(|place| Some((place, batch.read(place, sets, options).err()?)));
            },
            |batch| {
                torn = torn.take().or(batch.torn.take());
                let failure = batch.failure.take();
                let sound = (failure.as_ref()).map_or(batch.indexes.len(), |failure| failure.0);
                for (profile, &index) in batch.profiles[..sound].iter().zip(batch.indexes) {
                    self.check.add(profile, first.path(index), Some(2))?;
                    (self.visit)(Visit::of(profile))?;
                }
                failure.map_or(Ok(()), |failure| Err(E::from(failure.1)))
            },
        )?;
        Ok(torn.map(|path| {
            format!(
                "Some files, such as {}, are from another moment than their thread's first metric: \
                 the process was ended, or was still at work, between the two.",
                path.display()
            )
        }))
    }

    fn xml(&mut self, path: &Path) -> Result<(), E> {
        let (mut series, options) = (Series::default(), self.options);
        let mut hand_on = |snapshot: &mut Snapshot, is_last| {
            if !(self.is_wanted)(snapshot.profile.id) {
                return Ok(());
            }
            snapshot.profile.put_root_first();
            if is_last {
                self.check
                    .add(&snapshot.profile, path, Some(snapshot.line))?;
            }
            (self.visit)(Visit {
                snapshot: (!snapshot.label.is_empty() || snapshot.timestamp > 0)
                    .then_some((&*snapshot.label, snapshot.timestamp)),
                is_last,
                ..Visit::of(&snapshot.profile)
            })
        };
        let sums = xml::read(path, options, &mut |next| series.add(next, &mut hand_on))?;
        series.end(hand_on)?;
        let Some((mut profile, statistics)) = sums else {
            return Ok(());
        };
        if !(self.is_wanted)(profile.id) {
            let cause = "this is a summary (TAU_SUMMARY): it has no profile of any one thread";
            return Err(ReadError::new(path, None, cause).into());
        }
        profile.put_root_first();
        (self.visit)(Visit {
            statistics: Some(&statistics),
            ..Visit::of(&profile)
        })
    }

    fn packed(&mut self, path: &Path) -> Result<Option<String>, E> {
        packed::read(path, self.options, &mut |profile| {
            if !(self.is_wanted)(profile.id) {
                return Ok(());
            }
            profile.put_root_first();
            self.check.add(profile, path, None)?;
            (self.visit)(Visit::of(profile))
        })
    }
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
            return Err(ReadError::new(a.path(index), None, cause));
        }
    }
    for set in sets {
        if let Some(index) = set.files.windows(2).position(|pair| pair[0].0 == pair[1].0) {
            let cause = format!(
                "{} is a file of the same thread; remove one",
                set.files[index + 1].1.display()
            );
            return Err(ReadError::new(set.path(index), None, cause));
        }
    }
    Ok(())
}
