//! Leaving single timers out. An excluded timer's mask is emptied, so a probe has nothing more to
//! check; its own mask is kept here meanwhile.

use std::collections::{BTreeMap, BTreeSet};

use super::{Timer, groups};

/// Timers are known by their hashes, which are unique.
#[derive(Default)]
pub struct Exclusions {
    /// Whether marked timers, and those in the group `TAU_EXCLUDE`, are left out.
    in_force: bool,
    default_group: bool,
    marked: BTreeSet<u32>,
    /// A new timer is marked if its name contains one of these.
    patterns: BTreeSet<String>,
    own_masks: BTreeMap<u32, u64>,
}

impl Exclusions {
    /// The timer's groups, excluded or not.
    pub fn own_mask(&self, timer: &Timer) -> u64 {
        (self.own_masks.get(&timer.hash)).map_or_else(|| timer.mask(), |&mask| mask)
    }

    fn apply(&mut self, timer: &Timer, own_mask: u64) {
        let is_default = own_mask == groups::ALL;
        let is_marked =
            self.marked.contains(&timer.hash) || (!is_default && own_mask & groups::EXCLUDE != 0);
        if (self.in_force && is_marked) || (self.default_group && is_default) {
            self.own_masks.insert(timer.hash, own_mask);
            timer.set_mask(0);
        } else {
            self.own_masks.remove(&timer.hash);
            timer.set_mask(own_mask);
        }
    }

    pub fn mark(&mut self, timer: &Timer, excluded: bool) {
        if excluded {
            self.marked.insert(timer.hash);
        } else {
            self.marked.remove(&timer.hash);
        }
        self.apply(timer, self.own_mask(timer));
    }

    pub fn set_own_mask(&mut self, timer: &Timer, mask: u64) {
        self.apply(timer, groups::widen(mask));
    }

    pub fn set_in_force(&mut self, in_force: bool, all: Vec<&Timer>) {
        self.in_force = in_force;
        all.iter()
            .for_each(|timer| self.apply(timer, self.own_mask(timer)));
    }

    /// Takes effect whether or not exclusion is in force.
    pub fn set_default_group(&mut self, excluded: bool, all: Vec<&Timer>) {
        self.default_group = excluded;
        self.set_in_force(self.in_force, all);
    }

    /// Marks every timer whose name and type contain the text, later ones too.
    pub fn mark_matching(&mut self, pattern: &str, excluded: bool, all: Vec<&Timer>) {
        if excluded {
            self.patterns.insert(pattern.into());
        } else {
            self.patterns.remove(pattern);
        }
        let matching = all
            .iter()
            .filter(|timer| timer.label().text().contains(pattern));
        matching.for_each(|timer| self.mark(timer, excluded));
    }

    pub(super) fn apply_to_new(&mut self, timer: &Timer) {
        if !self.in_force && !self.default_group && self.patterns.is_empty() {
            return;
        }
        let text = timer.label().text();
        self.mark(timer, self.patterns.iter().any(|part| text.contains(part)));
    }
}
