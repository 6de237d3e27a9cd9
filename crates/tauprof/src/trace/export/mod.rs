//! A trace for other tools: one walk, and a module for each format.

pub mod chrome;
mod names;
pub mod otf2;
pub mod perfetto;
mod walk;

use std::collections::BTreeSet;

use tau_format::ThreadId;

use super::Trace;
use super::window::Window;
use crate::error::{Error, Result};
use crate::input::location::Location;
use crate::input::{Selection, Standing};
use crate::output;

/// TAU's node and context.
type Process = (i32, i32);

/// The part of a trace that is to be exported.
pub struct Excerpt<'a> {
    trace: Trace,
    chosen: &'a Selection,
    window: Window,
    /// The time that is shown as zero. It is that of all threads, so that a window means the same
    /// for any choice of ranks.
    origin: u64,
    /// In order. Formats know a thread and a process by its place here.
    threads: Vec<ThreadId>,
    processes: Vec<Process>,
}

impl<'a> Excerpt<'a> {
    pub fn find(location: &Location, chosen: &'a Selection, window: Window) -> Result<Self> {
        let path = &location.path;
        let trace = Trace::find(location)?.ok_or_else(|| {
            let cause = "no trace here: looked for tautrace.N.C.T.trc, which TAU_TRACE=1 writes";
            (location.why_empty()).unwrap_or_else(|| Error::at(path, cause))
        })?;
        (Standing::of(location, None).notices.iter()).for_each(|notice| output::warn(notice));
        let threads = trace.threads.iter().map(|source| source.id);
        let threads = Vec::from_iter(threads.filter(|&id| chosen.has(id)));
        if threads.is_empty() {
            let cause = "no thread has the rank or number asked for";
            return Err(Error::at(path, cause));
        }
        let processes = BTreeSet::from_iter(threads.iter().map(|id| (id.node, id.context)));
        Ok(Self {
            origin: trace.beginning().unwrap_or(0),
            processes: processes.into_iter().collect(),
            trace,
            chosen,
            window,
            threads,
        })
    }

    /// The place of the process that `thread` knows as `node`, unless it is left out.
    fn process_seen_by(&self, thread: ThreadId, node: i32) -> Option<usize> {
        self.processes.binary_search(&(node, thread.context)).ok()
    }

    fn process_of(&self, thread: ThreadId) -> usize {
        (self.processes).partition_point(|&other| other < (thread.node, thread.context))
    }
}

fn process_name((node, context): Process) -> String {
    match context {
        0 => format!("rank {node}"),
        _ => format!("rank {node}, context {context}"),
    }
}

fn thread_name(thread: ThreadId) -> String {
    format!("thread {}", thread.thread)
}
