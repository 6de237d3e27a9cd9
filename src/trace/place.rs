//! Where the trace belongs in the job: its names and its clock. Both may change after it begins.

use std::path::PathBuf;

use tau_format::{ThreadId, trace};

use super::timeline::Correction;
use crate::output::files;
use crate::{process, settings, warn_once};

#[derive(Clone, PartialEq)]
pub struct Place {
    prefix: String,
    pub node: i32,
    context: i32,
    pub correction: Correction,
}

impl Place {
    /// Until a process has been told its node, others may take themselves for node 0 too.
    /// `is_settled` says that it is not going to be told.
    pub fn now(is_settled: bool, correction: Correction) -> Self {
        let stem = files::stem("profile");
        let prefix = if stem != "profile" {
            format!("{}_", stem.display())
        } else if is_settled || process::is_node_given() {
            String::new()
        } else {
            // The time tells apart processes on different hosts that share the folder and an id.
            let started = process::start_time().duration_since(std::time::UNIX_EPOCH);
            let nanos = started.unwrap_or_default().subsec_nanos();
            format!("pending_{}_{nanos:x}_", std::process::id())
        };
        Self {
            prefix,
            node: process::node(),
            context: process::context(),
            correction,
        }
    }

    pub fn id(&self, thread: u32) -> ThreadId {
        ThreadId {
            node: self.node,
            context: self.context,
            thread,
        }
    }

    fn path(&self, name: String) -> PathBuf {
        (settings::get().trace.folder).join(format!("{}{name}", self.prefix))
    }

    pub fn records(&self, thread: u32) -> PathBuf {
        self.path(trace::records_name(self.id(thread)))
    }

    pub fn definitions(&self) -> PathBuf {
        self.path(trace::definitions_name(self.node, self.context))
    }

    /// Looks for one thread more than this process has and, on node 0, for one node more.
    pub fn report_stale_files(&self, threads: u32) {
        let next_node = (process::node_count().filter(|_| self.node == 0))
            .map(|node| self.path(trace::records_name(ThreadId { node, ..self.id(0) })));
        let is_old = |path: &PathBuf| {
            let modified = path.metadata().and_then(|file| file.modified());
            modified.is_ok_and(|time| time < process::start_time())
        };
        let next_node = next_node.filter(|_| !process::has_forked());
        if let Some(path) = ([self.records(threads)].into_iter().chain(next_node)).find(is_old) {
            warn_once!(
                "{} is of an earlier run, and readers will mix it with this one's trace; remove \
                 that run's files, or set TRACEDIR to an empty folder",
                path.display()
            );
        }
    }
}
