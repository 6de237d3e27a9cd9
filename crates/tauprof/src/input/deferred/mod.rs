//! Finishes the names of samples that the ranks deferred, reading each module once for them all.

mod modules;
mod rows;

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tau_format::ThreadId;
use tau_format::read::{Options, Outcome, Run, Visit};

use super::{Source, Visitor};
use crate::error::Result;
pub use modules::Modules;

/// A source whose rows are as if the runtime had named them all.
pub struct Finished<S> {
    source: S,
    modules: Mutex<Modules>,
}

impl<S> Finished<S> {
    pub fn new(source: S) -> Self {
        let modules = Mutex::default();
        Self { source, modules }
    }

    fn modules(&self) -> MutexGuard<'_, Modules> {
        self.modules.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<S: Source> Source for Finished<S> {
    fn read(
        &self,
        options: Options,
        is_wanted: &(dyn Fn(ThreadId) -> bool + Sync),
        visit: &mut Visitor,
    ) -> Result<Outcome> {
        let modules = &mut *self.modules();
        self.source.read(options, is_wanted, &mut |found| {
            let finished = rows::finished(found.profile, modules);
            let profile = finished.as_ref().unwrap_or(found.profile);
            visit(Visit { profile, ..found })
        })
    }

    fn notices(&self) -> Vec<String> {
        let mut notices = self.source.notices();
        notices.extend(self.modules().notice());
        notices
    }

    fn path(&self) -> &Path {
        self.source.path()
    }

    fn thread_count(&self) -> Option<usize> {
        self.source.thread_count()
    }

    fn is_partial(&self) -> bool {
        self.source.is_partial()
    }

    fn snapshots(&self) -> Option<&Run> {
        self.source.snapshots()
    }
}
