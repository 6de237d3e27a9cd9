//! Notices files that two runs left in one folder: by their ids or, if they have none, by their
//! processes and times.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::limits::{self, MOST_THREADS};
use super::{Outcome, ReadError};
use crate::runs::{RunId, pid_of};
use crate::{Profile, ThreadId};

/// How long a launcher may take between two ranks of a short program, in microseconds.
const LAUNCH_DELAY: u64 = 1_000_000;
/// How far the clocks of two hosts may be apart.
const CLOCK_SKEW: u64 = 60_000_000;

pub(super) fn number(profile: &Profile, key: &str) -> Option<u64> {
    profile.metadata_value(key)?.trim().parse().ok()
}

fn differ<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
    a.zip(b).is_some_and(|(a, b)| a != b)
}

/// Only if both say: TAU leaves pairs out of some files. Its `Timestamp` tells nothing, since
/// older versions take it anew for each file.
pub(super) fn is_another_process(a: &Profile, b: &Profile) -> bool {
    differ(pid_of(a), pid_of(b)) || differ(RunId::of(a), RunId::of(b))
}

/// A node, as its first file has it; and the span of all its threads.
struct Node {
    file: PathBuf,
    line: u64,
    id: ThreadId,
    pid: Option<u64>,
    host: Option<String>,
    span: Option<(u64, u64)>,
    /// Whether it has called `MPI_Finalize`, which waits until all ranks have started.
    has_finalized: bool,
}

#[derive(Default)]
pub(super) struct OneRun {
    threads: FxHashSet<ThreadId>,
    /// `None` for one file, whose maker has put these threads together.
    nodes: Option<FxHashMap<(i32, i32), Node>>,
    metrics: Option<(Vec<String>, PathBuf)>,
    /// Of the first file.
    run: Option<RunId>,
    mixture: Option<ReadError>,
}

fn mixed(file: &Path, line: Option<u64>, cause: String) -> ReadError {
    ReadError::new(file, line, format!("files of two runs are mixed: {cause}"))
}

impl OneRun {
    pub fn of_files(count: usize) -> Self {
        Self {
            nodes: (count > 1).then(FxHashMap::default),
            ..Self::default()
        }
    }

    /// Fails on what cannot be added up at all.
    pub fn add(
        &mut self,
        profile: &Profile,
        file: &Path,
        line: Option<u64>,
    ) -> Result<(), ReadError> {
        let (id, mixed) = (profile.id, |cause| mixed(file, line, cause));
        if !self.threads.insert(id) {
            return Err(mixed(format!("thread {id} has been read already")));
        }
        limits::check_count(self.threads.len(), MOST_THREADS, "threads")
            .map_err(|cause| ReadError::new(file, line, cause))?;
        let (metrics, first) =
            (self.metrics).get_or_insert_with(|| (profile.metrics.clone(), file.into()));
        if self.threads.len() == 1 {
            self.run = RunId::of(profile);
        }
        if *metrics != profile.metrics {
            let cause = format!(
                "this measures {:?}, and {} measures {metrics:?}",
                profile.metrics,
                first.display()
            );
            return Err(match self.run.is_some() && self.run == RunId::of(profile) {
                true => {
                    ReadError::new(file, line, cause + "; choose ranks that agree, with --rank")
                }
                false => mixed(cause),
            });
        }
        let Some(nodes) = self.nodes.as_mut().filter(|_| self.mixture.is_none()) else {
            return Ok(());
        };
        let (run, pid, span) = (RunId::of(profile), pid_of(profile), span_of(profile));
        let node = nodes.entry((id.node, id.context)).or_insert_with(|| Node {
            file: file.into(),
            line: line.unwrap_or(1),
            id,
            pid,
            host: profile.metadata_value("Hostname").map(String::from),
            span,
            has_finalized: run.is_none()
                && (profile.timers.iter()).any(|row| row.name.starts_with("MPI_Finalize(")),
        });
        let joined = |(a, b): ((u64, u64), (u64, u64))| (a.0.min(b.0), a.1.max(b.1));
        node.span = node.span.zip(span).map(joined).or(node.span);
        if run != self.run {
            let cause = format!("this is of another run than {}", first.display());
            self.mixture = Some(mixed(cause));
        } else if differ(pid, node.pid) {
            self.mixture = Some(mixed(format!(
                "thread {id} is of another process than thread {} in {}",
                node.id,
                node.file.display()
            )));
        }
        Ok(())
    }

    /// Without ids, a moment when no node was running hints at a second run. It proves one only
    /// between MPI ranks that read the same clock.
    pub fn finish(self) -> Outcome {
        let mut outcome = Outcome {
            mixture: self.mixture,
            ..Outcome::default()
        };
        let nodes = (self.nodes.iter()).filter(|_| outcome.mixture.is_none() && self.run.is_none());
        let mut nodes: Vec<_> = (nodes.flat_map(FxHashMap::values))
            .filter_map(|node| Some((node.span?, node)))
            .collect();
        nodes.sort_by_key(|(span, node)| (*span, node.id));
        let Some(&((_, mut end), mut last)) = nodes.first() else {
            return outcome;
        };
        for ((start, own_end), node) in nodes {
            let is_one_process = node.pid.is_some() && node.pid == last.pid;
            let gap = start.saturating_sub(end) * u64::from(!is_one_process);
            let is_one_clock = node.host.is_some() && node.host == last.host;
            let said = || {
                format!(
                    "node {} ended {:.3} s before node {} in {} started",
                    last.id.node,
                    gap as f64 / 1e6,
                    node.id.node,
                    node.file.display()
                )
            };
            let usual_gap = match node.host == last.host {
                true => LAUNCH_DELAY,
                false => CLOCK_SKEW,
            };
            if gap > 0 && is_one_clock && node.has_finalized && last.has_finalized {
                outcome.mixture = Some(mixed(&last.file, Some(last.line), said()));
                outcome.notices.clear();
                break;
            } else if gap > usual_gap && outcome.notices.is_empty() {
                (outcome.notices).push(format!("These may be files of two runs: {}.", said()));
            }
            if own_end > end {
                (end, last) = (own_end, node);
            }
        }
        outcome
    }
}

/// When the thread ran, in microseconds since 1970.
pub fn span_of(profile: &Profile) -> Option<(u64, u64)> {
    let start = number(profile, "Starting Timestamp")?;
    // TAU writes an end of 0 into merged files, and none for worker threads.
    let end = number(profile, "Ending Timestamp").filter(|&end| end >= start);
    let end = end.or_else(|| {
        let root = profile.timers.first()?.values.get(profile.wall_clock()?)?;
        Some(start.saturating_add(root.inclusive as u64))
    })?;
    Some((start, end))
}
