//! Leaving single timers out. An excluded timer's mask is emptied, so a probe has nothing more to
//! check; its own mask is kept here meanwhile.

use std::collections::{BTreeMap, BTreeSet};

use super::{Timer, groups, timer};
use crate::sys::lock::Shared;

/// Timers are known by their hashes, which are unique.
struct Exclusions {
    /// Whether marked timers, and those in the group `TAU_EXCLUDE`, are left out.
    in_force: bool,
    default_group: bool,
    marked: BTreeSet<u32>,
    /// A new timer is marked if its name contains one of these.
    patterns: BTreeSet<String>,
    own_masks: BTreeMap<u32, u64>,
}

static EXCLUSIONS: Shared<Exclusions> = Shared::new(Exclusions {
    in_force: false,
    default_group: false,
    marked: BTreeSet::new(),
    patterns: BTreeSet::new(),
    own_masks: BTreeMap::new(),
});

impl Exclusions {
    fn own_mask(&self, timer: &Timer) -> u64 {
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

    fn mark(&mut self, timer: &Timer, excluded: bool) {
        if excluded {
            self.marked.insert(timer.hash);
        } else {
            self.marked.remove(&timer.hash);
        }
        self.apply(timer, self.own_mask(timer));
    }
}

fn switch(change: impl FnOnce(&mut Exclusions)) {
    EXCLUSIONS.with(|all| {
        change(all);
        for timer in timer::all() {
            all.apply(timer, all.own_mask(timer));
        }
    });
}

pub fn set_in_force(in_force: bool) {
    switch(|all| all.in_force = in_force);
}

/// Takes effect whether or not exclusion is in force.
pub fn set_default_group(excluded: bool) {
    switch(|all| all.default_group = excluded);
}

pub fn mark(timer: &Timer, excluded: bool) {
    EXCLUSIONS.with(|all| all.mark(timer, excluded));
}

/// Marks every timer whose name and type contain the text, later ones too.
pub fn mark_matching(pattern: &str, excluded: bool) {
    EXCLUSIONS.with(|all| {
        if excluded {
            all.patterns.insert(pattern.into());
        } else {
            all.patterns.remove(pattern);
        }
        for timer in timer::all() {
            if timer.label().text().contains(pattern) {
                all.mark(timer, excluded);
            }
        }
    });
}

pub(super) fn apply_to_new(timer: &Timer) {
    EXCLUSIONS.try_with(|all| {
        let text = timer.label().text();
        all.mark(timer, all.patterns.iter().any(|part| text.contains(part)));
    });
}

/// The timer's groups, excluded or not.
pub fn own_mask(timer: &Timer) -> u64 {
    EXCLUSIONS.with(|all| all.own_mask(timer))
}

pub fn set_own_mask(timer: &Timer, mask: u64) {
    EXCLUSIONS.with(|all| all.apply(timer, groups::widen(mask)));
}
