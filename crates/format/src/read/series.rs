//! Tells a thread's last snapshot from its earlier ones, by holding each until the next has come.

use super::metadata::in_force;
use super::one_run::is_another_process;
use crate::Attribute;
use crate::xml::Snapshot;

#[derive(Default)]
pub(super) struct Series {
    /// With the metadata of its thread's first.
    held: Snapshot,
    is_holding: bool,
    /// What each later one has added.
    metadata: Vec<Vec<Attribute>>,
}

impl Series {
    /// Hands on the one before, and says whether that was its thread's last. Leaves its memory in
    /// `next`, to be used again.
    pub fn add<E>(
        &mut self,
        next: &mut Snapshot,
        mut hand_on: impl FnMut(&mut Snapshot, bool) -> Result<(), E>,
    ) -> Result<(), E> {
        let (held, new) = (&self.held.profile, &next.profile);
        if self.is_holding && held.id == new.id && !is_another_process(held, new) {
            hand_on(&mut self.held, false)?;
            let first = std::mem::take(&mut self.held.profile.metadata);
            (self.metadata).push(std::mem::replace(&mut next.profile.metadata, first));
        } else {
            self.end(hand_on)?;
        }
        std::mem::swap(&mut self.held, next);
        self.is_holding = true;
        Ok(())
    }

    pub fn end<E>(
        &mut self,
        mut hand_on: impl FnMut(&mut Snapshot, bool) -> Result<(), E>,
    ) -> Result<(), E> {
        if !self.metadata.is_empty() {
            let pairs = &mut self.held.profile.metadata;
            self.metadata.insert(0, std::mem::take(pairs));
            *pairs = in_force(std::mem::take(&mut self.metadata));
        }
        match std::mem::take(&mut self.is_holding) {
            true => hand_on(&mut self.held, true),
            false => Ok(()),
        }
    }
}
