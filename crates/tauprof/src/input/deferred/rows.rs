//! Rewrites a profile's rows. One deferred frame becomes one for each function inlined there.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tau_format::names::heap::parse_holder;
use tau_format::names::samples::{BLOCKED_MARK, CALLER, LEAF, base_name, is_system_module};
use tau_format::names::{self, PATH_SEPARATOR};
use tau_format::{EventRow, Profile, TimerRow, Values};
use tau_symbols::{Deferred, Frame};

use super::modules::Modules;

const DEFERRED_END: &str = "} {0}]";
const CALLER_GROUPS: &str = "TAU_UNWIND";
const STACK_GROUPS: &str = "TAU_UNWIND|TAU_SAMPLE|TAU_CALLPATH";

/// `None` if nothing in it was deferred.
pub fn finished(profile: &Profile, modules: &mut Modules) -> Option<Profile> {
    // Every frame is the last of some row.
    let is_deferred = |name: &str| name.ends_with(DEFERRED_END) && deferred(name).is_some();
    let holders = || (profile.events.iter()).filter(|row| parse_holder(&row.name).is_some());
    (profile.timers.iter().any(|row| is_deferred(&row.name))
        || holders().any(|row| row.name.split(PATH_SEPARATOR).any(is_deferred)))
    .then_some(())?;
    let mut expander = Expander {
        modules,
        resolution: profile
            .metadata_value("TAU_EBS_RESOLUTION")
            .unwrap_or("line"),
        has_callers: profile.metadata_value("TAU_EBS_UNWIND") != Some("off"),
        known: FxHashMap::default(),
    };
    let (mut rows, mut callers) = (Vec::new(), Callers::default());
    for row in &profile.timers {
        let parts = row.name.split(PATH_SEPARATOR);
        let last = parts.clone().last().unwrap_or_default();
        if !last.starts_with(LEAF) && !last.starts_with(CALLER) {
            rows.push(row.clone());
            continue;
        }
        let parts = Vec::from_iter(parts.map(|part| expander.expand(part)));
        let frames = Vec::from_iter(parts.iter().flat_map(|part| part.iter()).map(|it| &**it));
        match &parts[..] {
            [_] => add_flat(row, &frames, &mut rows, &mut callers),
            [.., own] => {
                add_path(row, &frames, own.len(), &mut rows);
                if last.starts_with(LEAF) {
                    callers.add_stack(&frames, row);
                }
            }
            [] => {}
        }
    }
    rows.extend(callers.into_rows());
    // The sampler's settings do not apply to the heap's stacks.
    (expander.resolution, expander.has_callers) = ("line", true);
    expander.known.clear();
    let events = profile
        .events
        .iter()
        .map(|row| match parse_holder(&row.name) {
            None => row.clone(),
            Some(_) => {
                let parts = Vec::from_iter(
                    row.name
                        .split(PATH_SEPARATOR)
                        .map(|part| expander.expand(part)),
                );
                let name = parts.concat().join(PATH_SEPARATOR);
                EventRow {
                    name,
                    ..row.clone()
                }
            }
        });
    let mut finished = Profile {
        id: profile.id,
        metrics: profile.metrics.clone(),
        metadata: profile.metadata.clone(),
        timers: rows,
        events: events.collect(),
    };
    finished.normalize();
    Some(finished)
}

/// What stands before the last location of a name, and the place in it.
fn deferred(name: &str) -> Option<(&str, Deferred<'_>)> {
    let (before, file) = name.strip_suffix(DEFERRED_END)?.rsplit_once(" [{")?;
    Some((before, Deferred::parse(file)?))
}

struct Expander<'a> {
    modules: &'a mut Modules,
    resolution: &'a str,
    has_callers: bool,
    known: FxHashMap<&'a str, Rc<[String]>>,
}

impl<'a> Expander<'a> {
    /// The frames that a part of a row's name stands for, outermost first.
    fn expand(&mut self, part: &'a str) -> Rc<[String]> {
        if !self.known.contains_key(part) {
            let frames = self.look_up(part).unwrap_or_else(|| vec![part.into()]);
            self.known.insert(part, frames.into());
        }
        self.known[part].clone()
    }

    fn look_up(&mut self, part: &str) -> Option<Vec<String>> {
        let (before, place) = deferred(part)?;
        let tag = [LEAF, CALLER]
            .into_iter()
            .find(|tag| before.starts_with(tag))?;
        let function = &before[tag.len()..];
        let (function, mark) =
            (function.strip_suffix(BLOCKED_MARK)).map_or((function, ""), |it| (it, BLOCKED_MARK));
        let is_libcs_sleep = !mark.is_empty() && is_system_module(base_name(place.module));
        let mut frames = self.modules.frames(place, function);
        if is_libcs_sleep {
            frames.drain(..frames.len().saturating_sub(1));
        }
        let (innermost, callers) = frames.split_first()?;
        let callers = callers.iter().rev().filter(|_| self.has_callers);
        let callers = callers.map(|frame| self.name(CALLER, frame, ""));
        Some(callers.chain([self.name(tag, innermost, mark)]).collect())
    }

    fn name(&self, tag: &str, frame: &Frame, mark: &str) -> String {
        let Frame {
            function,
            file,
            line,
            ..
        } = frame;
        let name = match self.resolution {
            "file" => format!("{}{mark} [{{{file}}} {{0}}]", tag.trim_end()),
            "function" => format!("{tag}{function}{mark} [{{{file}}} {{0}}]"),
            _ => format!("{tag}{function}{mark} [{{{file}}} {{{line}}}]"),
        };
        names::timer(name.as_bytes()).into()
    }
}

fn add_flat(row: &TimerRow, frames: &[&str], rows: &mut Vec<TimerRow>, callers: &mut Callers) {
    for &frame in frames {
        if frame.starts_with(CALLER) {
            callers.add_flat(frame, row);
        } else {
            let name = frame.to_owned().into();
            rows.push(TimerRow {
                name,
                ..row.clone()
            });
        }
    }
}

/// The last `own` frames came from the row's last. All but one of them need a row for their prefix.
fn add_path(row: &TimerRow, frames: &[&str], own: usize, rows: &mut Vec<TimerRow>) {
    for end in frames.len() + 1 - own..frames.len() {
        rows.push(passing_through(
            frames[..end].join(PATH_SEPARATOR),
            STACK_GROUPS,
            row,
        ));
    }
    let groups = match own > 1 && !row.has_group(CALLER_GROUPS) {
        true => format!("{CALLER_GROUPS}|{}", row.groups).into(),
        false => row.groups.clone(),
    };
    let name = frames.join(PATH_SEPARATOR).into();
    rows.push(TimerRow {
        name,
        groups,
        ..row.clone()
    });
}

/// A row that includes the samples of another, and has none of its own.
fn passing_through(name: String, groups: &str, row: &TimerRow) -> TimerRow {
    let inclusive = |values: &Values| Values {
        exclusive: 0.0,
        ..*values
    };
    TimerRow {
        name: name.into(),
        groups: groups.into(),
        calls: row.calls,
        values: row.values.iter().map(inclusive).collect(),
        ..TimerRow::default()
    }
}

/// The flat rows of callers. Two addresses of one stack may get one name, so the old rows cannot
/// be added up, and the stacks are counted again.
#[derive(Default)]
struct Callers {
    from_stacks: BTreeMap<String, TimerRow>,
    /// The largest old row of each name, which may include stacks that have been folded.
    at_least: BTreeMap<String, TimerRow>,
}

impl Callers {
    fn add_stack(&mut self, frames: &[&str], row: &TimerRow) {
        let mut callers = Vec::from_iter(frames.iter().filter(|frame| frame.starts_with(CALLER)));
        callers.sort_unstable();
        callers.dedup();
        let share = passing_through(String::new(), CALLER_GROUPS, row);
        for &name in callers {
            match self.from_stacks.get_mut(name) {
                Some(sum) => sum.add(&share, None),
                None => _ = self.from_stacks.insert(name.into(), share.clone()),
            }
        }
    }

    fn add_flat(&mut self, name: &str, row: &TimerRow) {
        if self
            .at_least
            .get(name)
            .is_none_or(|known| known.calls < row.calls)
        {
            let row = passing_through(name.into(), CALLER_GROUPS, row);
            self.at_least.insert(name.into(), row);
        }
    }

    fn into_rows(mut self) -> impl Iterator<Item = TimerRow> {
        self.at_least
            .into_iter()
            .map(move |(name, least)| match self.from_stacks.remove(&name) {
                Some(sum) if sum.calls > least.calls => TimerRow {
                    name: least.name,
                    ..sum
                },
                _ => least,
            })
    }
}
