//! Traces: the profile that they imply, and the timeline for Perfetto.

mod arrows;
pub mod chrome;
mod profile;
pub mod window;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, UNIX_EPOCH};

use tau_format::ThreadId;
use tau_format::names::THROTTLED_MARK;
use tau_format::read::Run;
use tau_format::trace::definitions::Definitions;
use tau_format::trace::{self, Ending, Reader, Source};

use crate::error::Result;

/// Warnings about more files than this are only counted.
const MOST_FILES_NAMED: usize = 5;
/// A file's time is behind the clock by up to a scheduler tick.
const FILE_TIME_LAG: Duration = Duration::from_millis(20);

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
    /// `None` if the path holds no trace.
    pub fn find(path: &Path) -> Result<Option<Self>> {
        let threads = trace::discover(path)?;
        Ok((!threads.is_empty()).then(|| Self {
            path: path.into(),
            threads,
            findings: Mutex::default(),
        }))
    }

    /// The trace at the path, unless the profiles there are of the same run or a later one.
    pub fn instead_of(profiles: Option<&Run>, path: &Path) -> Result<Option<Self>> {
        let Some(profiles) = profiles.filter(|_| !path.is_file()) else {
            return if path.exists() {
                Self::find(path)
            } else {
                Ok(None)
            };
        };
        let written = (profiles.first_file().metadata()).and_then(|file| file.modified());
        let is_later = |trace: &Self| {
            let began = Reader::beginning(&trace.threads[0]).ok().flatten();
            let began = began.map(|micros| UNIX_EPOCH + Duration::from_micros(micros));
            (began.zip(written.ok()))
                .is_some_and(|(began, written)| began > written + FILE_TIME_LAG)
        };
        Ok(Self::find(path)
            .ok()
            .flatten()
            .and_then(|trace| is_later(&trace).then_some(trace)))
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
        findings.has_throttled |=
            (reader.definitions().all.iter()).any(|one| one.name.ends_with(THROTTLED_MARK));
    }

    fn warnings(&self) -> Vec<String> {
        let Ok(findings) = self.findings.lock() else {
            return Vec::new();
        };
        let named = findings.by_thread.values().take(MOST_FILES_NAMED).cloned();
        let others = findings.by_thread.len().saturating_sub(MOST_FILES_NAMED);
        let others = (others > 0).then(|| format!("{others} more files are not whole either."));
        let throttled = findings.has_throttled.then(|| {
            format!("A timer marked{THROTTLED_MARK} has only its first calls in the trace.")
        });
        named.chain(others).chain(throttled).collect()
    }
}
