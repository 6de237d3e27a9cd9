//! A run in which some ranks could not have a counter.
//!
//! Such a rank has no files in that metric's folder, and with one metric left it writes beside the
//! folders. Only the run's id tells this from files that are lost, or that an earlier run has left.

use std::collections::BTreeSet;

use super::run::TextSet;
use crate::runs::RunId;
use crate::runs::layout::METRIC_FOLDER;
use crate::{Profile, ThreadId, text};

fn first_profile(set: &TextSet) -> Option<Profile> {
    text::read_file(&set.files.first()?.1).ok()
}

fn run_of(set: &TextSet) -> Option<RunId> {
    RunId::of(&first_profile(set)?)
}

/// Whether the files beside the folders are of their run, and have been put with those of their metric.
pub(super) fn take_in(sets: &mut [TextSet], beside: &TextSet) -> bool {
    let mut own_set = || {
        let first = first_profile(beside)?;
        let folder = format!("{METRIC_FOLDER}{}", first.metrics.first()?);
        let set = sets.iter_mut().find(|set| set.folder.ends_with(&folder))?;
        (run_of(set)? == RunId::of(&first)?).then(|| {
            set.files.extend_from_slice(&beside.files);
            set.files.sort();
        })
    };
    own_set().is_some()
}

/// Keeps the metrics that every thread has, if there are any. Returns a notice for each other one.
pub(super) fn leave_out(sets: &mut Vec<TextSet>) -> Vec<String> {
    let threads = sets.iter().flat_map(|set| &set.files).map(|file| file.0);
    let threads = BTreeSet::from_iter(threads.filter(|_| sets.len() > 1));
    let first_missing = |set: &TextSet| {
        let lacks = |id: &ThreadId| set.files.binary_search_by_key(id, |file| file.0).is_err();
        threads.iter().copied().find(lacks)
    };
    let notice = |set: &TextSet| {
        let (folder, thread) = (set.folder.display(), first_missing(set)?);
        Some(format!(
            "{folder} is left out, since it has no file of thread {thread}. To see that metric for \
             the other threads, name this folder."
        ))
    };
    let notices = Vec::from_iter(sets.iter().filter_map(notice));
    let is_one_run = || {
        let first = run_of(&sets[0]);
        first.is_some() && sets.iter().all(|set| run_of(set) == first)
    };
    if !(1..sets.len()).contains(&notices.len()) || !is_one_run() {
        return Vec::new();
    }
    sets.retain(|set| first_missing(set).is_none());
    notices
}
