//! Notices files that two runs left in one folder: by their ids or, if they have none, by their
//! processes and times.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::ReadError;
use crate::runs::RunId;
use crate::{Profile, ThreadId};

/// How far the clocks of two hosts may be apart, in microseconds.
const CLOCK_SKEW: u64 = 60_000_000;

fn number(profile: &Profile, key: &str) -> Option<u64> {
    profile.metadata_value(key)?.trim().parse().ok()
}

/// What every thread of a process says of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Process {
    pid: Option<u64>,
    pub started: Option<u64>,
}

impl Process {
    pub fn of(profile: &Profile) -> Self {
        Self {
            pid: number(profile, "pid"),
            started: number(profile, "Timestamp"),
        }
    }

    pub fn differs_from(self, other: Self) -> bool {
        let differ = |a: Option<u64>, b: Option<u64>| a.zip(b).is_some_and(|(a, b)| a != b);
        differ(self.pid, other.pid) || differ(self.started, other.started)
    }
}

/// A node, as its first file has it; and the span of all its threads.
struct Node {
    file: PathBuf,
    line: u64,
    id: ThreadId,
    process: Process,
    host: String,
    span: Option<(u64, u64)>,
}

#[derive(Default)]
pub(super) struct OneRun {
    threads: FxHashSet<ThreadId>,
    nodes: FxHashMap<(i32, i32), Node>,
    metrics: Option<(Vec<String>, PathBuf)>,
    /// Of the first file.
    run: Option<RunId>,
    mixture: Option<ReadError>,
}

impl OneRun {
    /// Fails on what cannot be added up at all.
    pub fn add(&mut self, profile: &Profile, file: &Path, line: u64) -> Result<(), ReadError> {
        let (id, process, span) = (profile.id, Process::of(profile), span_of(profile));
        let mixed = |cause: String| {
            ReadError::new(
                file,
                Some(line),
                format!("files of two runs are mixed: {cause}"),
            )
        };
        if !self.threads.insert(id) {
            return Err(mixed(format!("thread {id} has been read already")));
        }
        let run = RunId::of(profile);
        if self.metrics.is_none() {
            self.run = run;
        }
        let (metrics, first) =
            (self.metrics).get_or_insert_with(|| (profile.metrics.clone(), file.into()));
        if *metrics != profile.metrics {
            return Err(mixed(format!(
                "this measures {:?}, and {} measures {metrics:?}",
                profile.metrics,
                first.display()
            )));
        }
        if run != self.run && self.mixture.is_none() {
            let cause = format!("this is of another run than {}", first.display());
            self.mixture = Some(mixed(cause));
        }
        let node = self
            .nodes
            .entry((id.node, id.context))
            .or_insert_with(|| Node {
                file: file.into(),
                line,
                id,
                process,
                host: profile
                    .metadata_value("Hostname")
                    .unwrap_or_default()
                    .into(),
                span,
            });
        if process.differs_from(node.process) && self.mixture.is_none() {
            let cause = format!(
                "thread {id} is of another process than thread {} in {}",
                node.id,
                node.file.display()
            );
            self.mixture = Some(mixed(cause));
        }
        node.span = node
            .span
            .zip(span)
            .map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)))
            .or(node.span);
        Ok(())
    }

    /// The sign of a second run, if there was one: a moment between nodes when none was running.
    pub fn finish(self) -> Option<ReadError> {
        if self.mixture.is_some() || self.run.is_some() {
            return self.mixture;
        }
        let mut nodes: Vec<_> = (self.nodes.values())
            .filter_map(|node| Some((node.span?, node)))
            .collect();
        nodes.sort_by_key(|(span, node)| (*span, node.id));
        let ((_, mut end), mut last) = *nodes.first()?;
        for ((start, own_end), node) in nodes {
            let is_one_process = node.process.pid.is_some() && node.process == last.process;
            let skew = if node.host == last.host {
                0
            } else {
                CLOCK_SKEW
            };
            if start > end.saturating_add(skew) && !is_one_process {
                let cause = format!(
                    "files of two runs are mixed: node {} ended {:.3} s before node {} in {} started",
                    last.id.node,
                    (start - end) as f64 / 1e6,
                    node.id.node,
                    node.file.display()
                );
                return Some(ReadError::new(&last.file, Some(last.line), cause));
            }
            if own_end > end {
                (end, last) = (own_end, node);
            }
        }
        None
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
