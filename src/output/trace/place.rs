//! Where the trace belongs in the job: its names and its clock. Both may change after it begins.

use std::path::PathBuf;

use tau_format::{ThreadId, trace};

use super::timeline::Correction;
use crate::run::{folders, stale, stems};
use crate::sys::process;

#[derive(Clone, PartialEq)]
pub struct Place {
    prefix: String,
    pub node: i32,
    context: i32,
    pub correction: Correction,
}

impl Place {
    pub fn now(is_settled: bool, correction: Correction) -> Self {
        Self {
            prefix: stems::trace_prefix(is_settled),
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
        folders::traces().join(format!("{}{name}", self.prefix))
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
        let next_node = next_node.filter(|_| !process::has_forked());
        stale::report_trace([self.records(threads)].into_iter().chain(next_node));
    }
}
