//! Where the trace belongs in the job: its run, its names and its clock. All may change after it
//! begins.

use std::io;
use std::path::PathBuf;

use tau_format::{ThreadId, trace};

use super::timeline::Correction;
use crate::output::saving;
use crate::run::{self, Destination};
use crate::settings;
use crate::sys::process;

/// How the destination is asked for.
#[derive(Clone, Copy, Default)]
pub struct Finder {
    /// The run is ending, so its place has to be final.
    pub is_settled: bool,
    /// The user's folder has failed before the first file.
    pub is_rescued: bool,
}

impl Finder {
    pub fn destination(self) -> io::Result<Destination> {
        let folder = &settings::get().trace.folder;
        match (self.is_rescued, self.is_settled) {
            (true, _) => saving::rescue(),
            (_, true) => run::destination(folder),
            (_, false) => run::destination_for_now(folder),
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Place {
    pub destination: Destination,
    pub node: i32,
    context: i32,
    pub correction: Correction,
}

impl Place {
    pub fn now(finder: Finder, correction: Correction) -> io::Result<Self> {
        loop {
            let numbers = (process::node(), process::context());
            let destination = finder.destination()?;
            // Another thread may be giving the process its number.
            if numbers == (process::node(), process::context()) {
                return Ok(Self {
                    destination,
                    node: numbers.0,
                    context: numbers.1,
                    correction,
                });
            }
        }
    }

    pub fn id(&self, thread: u32) -> ThreadId {
        ThreadId {
            node: self.node,
            context: self.context,
            thread,
        }
    }

    pub fn records(&self, thread: u32) -> PathBuf {
        trace::records_name(self.id(thread)).into()
    }

    pub fn definitions(&self) -> PathBuf {
        trace::definitions_name(self.node, self.context).into()
    }
}
