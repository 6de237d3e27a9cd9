//! Profile files as a source.

use std::path::Path;

use tau_format::read::{Kind, Options, Outcome, Run};
use tau_format::runs::keys;
use tau_format::{Profile, ThreadId};

use super::{Source, Visitor};
use crate::error::Result;

impl Source for Run {
    fn path(&self) -> &Path {
        self.path()
    }

    fn read(
        &self,
        options: Options,
        is_wanted: &(dyn Fn(ThreadId) -> bool + Sync),
        visit: &mut Visitor,
    ) -> Result<Outcome> {
        self.read(options, is_wanted, visit)
    }

    fn thread_count(&self) -> Option<usize> {
        self.thread_count()
    }

    fn is_partial(&self) -> bool {
        let is_final = |profile: Profile| profile.metadata_value(keys::FINAL) == Some("yes");
        self.kind() == Kind::Dumps && !self.first_profile().is_some_and(is_final)
    }

    fn notices(&self) -> Vec<String> {
        let is_later = |other: &&Run| {
            (other.started().zip(self.started())).is_some_and(|(theirs, ours)| theirs > ours)
        };
        let later = (self.beside().iter().filter(is_later)).map(|other| {
            format!(
                "A later run left files here too; to read those, name {}",
                other.path().display()
            )
        });
        let dump = self
            .is_partial()
            .then(|| "Partial: this is a dump, written while the program ran.".into());
        dump.into_iter().chain(later).collect()
    }

    fn snapshots(&self) -> Option<&Run> {
        self.beside()
            .iter()
            .find(|other| other.kind() == Kind::Snapshots)
    }
}
