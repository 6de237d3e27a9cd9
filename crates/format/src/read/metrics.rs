//! Joins a thread's files from the `MULTI__` folders into one profile.

use std::borrow::Cow;
use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::one_run::is_another_process;
use super::{Fault, quoted};
use crate::{Profile, TimerRow, names};

/// Adds the one metric of `other`. A fault is in the file of `other`.
pub(super) fn add(profile: &mut Profile, other: &mut Profile) -> Result<(), Fault> {
    let metric = quoted(&profile.metrics[0]);
    if is_another_process(profile, other) {
        let cause = format!(
            "files of two runs are mixed: another process wrote this thread's metric {metric}"
        );
        return Err(Fault::new(2, cause));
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
    if other.metadata.len() > profile.metadata.len() {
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
    Ok(())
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
