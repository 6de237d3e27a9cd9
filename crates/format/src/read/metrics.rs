//! Joins a thread's files from the `MULTI__` folders into one profile.

use std::borrow::Cow;
use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::one_run::{is_another_process, number};
use super::{Fault, quoted};
use crate::runs::{RunId, keys};
use crate::{Profile, TimerRow, names};

/// Adds the one metric of `other`, and tells whether that is from the same moment. A fault is in the
/// file of `other`.
pub(super) fn add(profile: &mut Profile, other: &mut Profile) -> Result<bool, Fault> {
    let metric = quoted(&profile.metrics[0]);
    if is_another_process(profile, other) {
        let cause = format!(
            "files of two runs are mixed: another process wrote this thread's metric {metric}"
        );
        return Err(Fault::new(2, cause));
    }
    let is_torn = is_torn(profile, other);
    if is_torn {
        give_same_rows(profile, other);
    }
    if other.timers.len() != profile.timers.len() {
        let (ours, theirs) = (profile.timers.len(), other.timers.len());
        return Err(Fault::new(
            1,
            format!("it has {theirs} timers, but the file of metric {metric} has {ours}"),
        ));
    }
    let places = places_in(&profile.timers, &other.timers).map_err(|index| {
        let name = quoted(&*other.timers[index].name);
        Fault::new(
            index as u64 + 3,
            format!("timer {name} is not in the file of metric {metric}"),
        )
    })?;
    profile.metrics.append(&mut other.metrics);
    // Some versions of TAU give only one metric's file the metadata.
    if other.metadata.len() > profile.metadata.len() && !is_torn {
        std::mem::swap(&mut profile.metadata, &mut other.metadata);
    }
    if profile.events.is_empty() {
        std::mem::swap(&mut profile.events, &mut other.events);
    }
    for (place, theirs) in places.into_iter().zip(&mut other.timers) {
        let ours = &mut profile.timers[place];
        ours.values.extend(theirs.values.iter().copied());
        ours.durations = ours.durations.take().or(theirs.durations.take());
    }
    for (ours, theirs) in profile.events.iter_mut().zip(&mut other.events) {
        if ours.values.is_none() && ours.name == theirs.name {
            ours.values = theirs.values.take();
        }
    }
    Ok(!is_torn)
}

/// A process replaces a checkpoint's or a dump's files one by one, and may be killed in between.
fn is_torn(a: &Profile, b: &Profile) -> bool {
    let [state, other] = [a, b].map(|it| it.metadata_value(keys::FINAL));
    RunId::of(a).is_some()
        && RunId::of(b).is_some()
        && [state, other].contains(&Some("no"))
        && moment_of(a) != moment_of(b)
}

/// Both get the rows of the later one. A row that the earlier one lacks had no time yet.
fn give_same_rows(profile: &mut Profile, other: &mut Profile) {
    match moment_of(profile) < moment_of(other) {
        true => give_rows_of(other, profile),
        false => give_rows_of(profile, other),
    }
}

fn give_rows_of(later: &Profile, earlier: &mut Profile) {
    let by_name = |row: TimerRow| (names::identity(&row.name).into_owned(), row.values);
    let mut known = FxHashMap::from_iter(earlier.timers.drain(..).map(by_name));
    let zeros = || earlier.metrics.iter().map(|_| Default::default()).collect();
    earlier
        .timers
        .extend(later.timers.iter().map(|row| TimerRow {
            values: (known.remove(&*names::identity(&row.name))).unwrap_or_else(zeros),
            ..row.clone()
        }));
}

fn moment_of(profile: &Profile) -> Option<u64> {
    number(profile, "Ending Timestamp")
}

/// Where each of their rows is among ours; or which of them is not.
fn places_in<'a>(ours: &'a [TimerRow], theirs: &'a [TimerRow]) -> Result<Vec<usize>, usize> {
    if ours.iter().zip(theirs).all(|(a, b)| a.name == b.name) {
        return Ok((0..ours.len()).collect());
    }
    let mut free: FxHashMap<Cow<str>, VecDeque<usize>> = FxHashMap::default();
    for (place, row) in ours.iter().enumerate() {
        free.entry(names::identity(&row.name))
            .or_default()
            .push_back(place);
    }
    let mut claim = |row: &'a TimerRow| free.get_mut(&names::identity(&row.name))?.pop_front();
    (theirs.iter().enumerate())
        .map(|(index, row)| claim(row).ok_or(index))
        .collect()
}
