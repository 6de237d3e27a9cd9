//! Traces: the profile that they imply, their waits, and the timeline for Perfetto.

mod arrows;
pub mod export;
mod mpi_calls;
mod profile;
pub mod strip;
pub mod waits;
pub mod window;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tau_format::ThreadId;
use tau_format::names::THROTTLED_MARK;
use tau_format::read::{self, Run};
use tau_format::runs::RunId;
use tau_format::trace::definitions::{Definition, Definitions};
use tau_format::trace::record::{BYTES, RUN_PLACE};
use tau_format::trace::{Ending, Reader, Source};

use crate::error::{Error, Result};
use crate::input::location::Location;

/// Warnings about more files than this are only counted.
const MOST_FILES_NAMED: usize = 5;

pub struct Trace {
    path: PathBuf,
    threads: Vec<Source>,
    findings: Mutex<Findings>,
}

#[derive(Default)]
struct Findings {
    by_thread: BTreeMap<ThreadId, String>,
    has_throttled: bool,
}

impl Trace {
    /// `None` if there is no trace there.
    pub fn find(location: &Location) -> Result<Option<Self>> {
        let threads = location.trace()?;
        if threads.is_empty() {
            return Ok(None);
        }
        // A file that is damaged or cut before its id says nothing.
        let has_start = |source: &&Source| {
            source
                .records
                .metadata()
                .is_ok_and(|file| file.len() > (BYTES * (RUN_PLACE + 1)) as u64)
                && Reader::beginning(source).is_ok()
        };
        let mut runs =
            (threads.iter().filter(has_start)).map(|one| (RunId::of_file(&one.records), one));
        if let Some((run, first)) = runs.next()
            && let Some((_, other)) = runs.find(|other| other.0 != run)
        {
            let first = first.records.display();
            let cause = format!("files of two runs are mixed: this is of another run than {first}");
            return Err(Error::at(&other.records, cause));
        }
        Ok(Some(Self {
            path: location.path.clone(),
            threads,
            findings: Mutex::default(),
        }))
    }

    /// The trace there, unless the profiles are of the same run or a later one. Only TAU and our
    /// first release leave two runs together, and the times within their files tell which is later.
    pub fn instead_of(profiles: Option<&Run>, location: &Location) -> Result<Option<Self>> {
        let Some(profiles) = profiles.filter(|_| !location.path.is_file()) else {
            return match location.path.exists() {
                true => Self::find(location),
                false => Ok(None),
            };
        };
        let is_later = |trace: &Self| {
            let first = &trace.threads[0];
            let run = RunId::of_file(&first.records);
            let ended = || Some(read::span_of(&profiles.first_profile()?)?.1);
            (run.is_none() || run != RunId::of_file(&profiles.first_file()))
                && (Reader::beginning(first).ok().flatten().zip(ended()))
                    .is_some_and(|(began, ended)| began > ended)
        };
        Ok(Self::find(location).ok().flatten().filter(is_later))
    }

    /// The trace of the run that is read there, which may be in `$TRACEDIR`.
    pub fn of_run_at(location: &Location) -> Result<Option<Self>> {
        let profiles = location.profiles().ok();
        if let Some(trace) = Self::instead_of(profiles.as_ref(), location)? {
            return Ok(Some(trace));
        }
        let Some(profiles) = profiles else {
            return Ok(None);
        };
        let beside = (location.path.parent()).filter(|_| location.path.is_file());
        let beside = beside.map(|folder| Path::new(".").join(folder));
        let elsewhere = (beside.into_iter())
            .chain(std::env::var_os("TRACEDIR").map(PathBuf::from))
            .filter_map(|folder| Self::find(&Location::find(&folder, &folder).ok()?).ok()?);
        // Files that cannot be read as one trace may be left over from other runs.
        let here = Self::find(location).ok().flatten();
        Ok((here.into_iter().chain(elsewhere)).find(|trace| trace.is_of(&profiles)))
    }

    /// Where files have no run's id, the trace must begin while the profiled process runs.
    fn is_of(&self, profiles: &Run) -> bool {
        /// TAU reads its clock for each at another moment.
        const SLACK_MICROS: u64 = 100_000;
        let run = RunId::of_file(&self.threads[0].records);
        let began_within = || {
            let profile = profiles.first_profile()?;
            let (start, end) = read::span_of(&profile)?;
            let source = self.threads.iter().find(|it| it.id == profile.id)?;
            let began = Reader::beginning(source).ok()??;
            let ended = Reader::end(source, Arc::default()).ok()?.0;
            Some(began.abs_diff(start) <= SLACK_MICROS && began <= end && start <= ended)
        };
        run == RunId::of_file(&profiles.first_file())
            && (run.is_some() || began_within() == Some(true))
    }

    /// Of all threads. It reads none of them.
    pub fn record_count(&self) -> u64 {
        self.threads.iter().map(Source::record_count).sum()
    }

    /// The time of the first record.
    fn beginning(&self) -> Option<u64> {
        (self
            .threads
            .iter()
            .filter_map(|source| Reader::beginning(source).ok()?))
        .min()
    }

    /// Opens the wanted threads in turn. A node's threads share its definitions.
    fn readers(
        &self,
        is_wanted: impl Fn(ThreadId) -> bool,
    ) -> impl Iterator<Item = Result<(&Source, Reader)>> {
        let mut last: HashMap<&Path, Arc<Definitions>> = HashMap::new();
        (self
            .threads
            .iter()
            .filter(move |source| is_wanted(source.id)))
        .map(move |source| {
            let path = source.definitions.as_path();
            if !last.contains_key(path) {
                last = [(path, Arc::new(Definitions::read(path)?))].into();
            }
            Ok((source, Reader::new(source, Arc::clone(&last[path]))))
        })
    }

    /// Call it when a thread has been read to its end.
    fn note_flaws(&self, source: &Source, reader: &Reader) {
        let flaws = reader.flaws();
        let ending = match flaws.ending {
            Some(Ending::Complete) => None,
            Some(Ending::Unfinished) => Some("ends early: the program was killed or still runs"),
            Some(Ending::SizeLimit) => Some("ends early: the trace reached TAU_TRACE_MAX_MB"),
            Some(Ending::Failure) => Some("ends early: the rest could not be written"),
            None => Some("is cut off: what is whole is used"),
        };
        let unusable = (flaws.unusable > 0).then(|| {
            format!(
                "has {} records that are left out: exits without an entry, or numbers that {} \
                 does not define",
                flaws.unusable,
                source.definitions.display()
            )
        });
        let said: Vec<String> = ending.map(Into::into).into_iter().chain(unusable).collect();
        let Ok(mut findings) = self.findings.lock() else {
            return;
        };
        if !said.is_empty() {
            let text = format!("{} {}.", source.records.display(), said.join(", and "));
            findings.by_thread.insert(source.id, text);
        }
        findings.has_throttled |= (reader.definitions().all.iter()).any(Definition::is_throttled);
    }

    fn warnings(&self) -> Vec<String> {
        let Ok(findings) = self.findings.lock() else {
            return Vec::new();
        };
        let named = findings.by_thread.values().take(MOST_FILES_NAMED).cloned();
        let others = findings.by_thread.len().saturating_sub(MOST_FILES_NAMED);
        let others = (others > 0).then(|| format!("{others} more files are not whole either."));
        let throttled = findings.has_throttled.then(|| {
            format!("A timer marked{THROTTLED_MARK} has only its first calls in the timeline.")
        });
        named.chain(others).chain(throttled).collect()
    }
}
