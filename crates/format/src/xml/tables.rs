//! The rows of an XML profile, and the definitions that give them their names.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::read::fields::{Fields, set_row_names, slot};
use crate::read::limits::{self, MOST_METRICS, MOST_ROWS};
use crate::read::tree::Element;
use crate::read::{Fault, file, interned};
use crate::{Profile, names};

#[derive(Clone, Copy)]
pub(super) enum Tag {
    Metric,
    Timer,
    Event,
}

const TAGS: [&str; 3] = ["metric", "event", "userevent"];

/// A name and its groups.
pub(super) type Entry = (&'static str, Arc<str>);

/// Ids mostly count up from zero.
#[derive(Clone, Default)]
struct Entries {
    in_order: Vec<Entry>,
    others: FxHashMap<u64, Entry>,
}

#[derive(Clone, Default)]
pub(super) struct Defined([Entries; 3]);

impl Defined {
    /// Takes in a `<definitions>`.
    pub fn add(&mut self, element: &Element) -> Result<(), Fault> {
        let mut last: (&str, Arc<str>) = Default::default();
        for child in &element.children {
            let Some(kind) = TAGS.iter().position(|tag| *tag == child.tag) else {
                continue;
            };
            let missing = || child.fault(format!("<{}> has no <name>", child.tag));
            let name = &child.child("name").ok_or_else(missing)?.text;
            let (id, groups) = (child.number::<u64>("id")?, child.text_of("group"));
            if groups != last.0 {
                last = (groups, names::groups(groups.as_bytes()).into());
            }
            let (entry, entries) = ((interned(name), last.1.clone()), &mut self.0[kind]);
            match id.cmp(&(entries.in_order.len() as u64)) {
                std::cmp::Ordering::Less => entries.in_order[id as usize] = entry,
                std::cmp::Ordering::Equal => entries.in_order.push(entry),
                std::cmp::Ordering::Greater => _ = entries.others.insert(id, entry),
            }
            let count = entries.in_order.len() + entries.others.len();
            (limits::check_count(count, MOST_ROWS, "names"))
                .and(limits::check_name(name.as_bytes()))
                .map_err(|cause| child.fault(cause))?;
        }
        Ok(())
    }

    #[inline]
    pub fn get(&self, tag: Tag, id: u64) -> Option<&Entry> {
        let entries = &self.0[tag as usize];
        (entries.in_order.get(id as usize)).or_else(|| entries.others.get(&id))
    }
}

/// The definitions in force for a thread: its own, and then those of all.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub own: Option<&'a Defined>,
    pub shared: &'a Defined,
}

impl<'a> Scope<'a> {
    /// What the next field stands for.
    #[inline(always)]
    pub fn look_up(self, tag: Tag, fields: &mut Fields) -> Result<(u64, &'a Entry), String> {
        let id = fields.count("id")?;
        let entry =
            (self.own.and_then(|own| own.get(tag, id))).or_else(|| self.shared.get(tag, id));
        let undefined = || format!("{} {id} is used but not defined", TAGS[tag as usize]);
        Ok((id, entry.ok_or_else(undefined)?))
    }

    pub fn read_metrics(self, ids: &[u8], metrics: &mut Vec<String>) -> Result<(), String> {
        let (mut ids, mut count) = (Fields(ids.trim_ascii()), 0);
        while !ids.is_empty() || count == 0 {
            let (_, &(name, _)) = self.look_up(Tag::Metric, &mut ids)?;
            name.clone_into(slot(metrics, count));
            count += 1;
        }
        metrics.truncate(count);
        limits::check_count(count, MOST_METRICS, "metrics")
    }

    /// Replaces the profile's timers. A fault's line counts from the table's first, as zero.
    pub fn read_timers(self, table: &[u8], profile: &mut Profile) -> Result<(), Fault> {
        let (rows, metrics) = (&mut profile.timers, profile.metrics.len());
        let count = for_each_row(table, |index, fields| {
            let (_, (name, groups)) = self.look_up(Tag::Timer, fields)?;
            let row = slot(rows, index);
            set_row_names(row, name, groups);
            fields.timer(metrics, row)
        })?;
        rows.truncate(count);
        Ok(())
    }

    pub fn read_events(self, table: &[u8], profile: &mut Profile) -> Result<(), Fault> {
        let count = for_each_row(table, |index, fields| {
            let (_, &(name, _)) = self.look_up(Tag::Event, fields)?;
            let row = slot(&mut profile.events, index);
            name.clone_into(&mut row.name);
            fields.event(row)
        })?;
        profile.events.truncate(count);
        Ok(())
    }
}

/// Returns how many there were.
#[inline]
pub(super) fn for_each_row(
    table: &[u8],
    mut read: impl FnMut(usize, &mut Fields) -> Result<(), String>,
) -> Result<usize, Fault> {
    let (mut fields, mut count) = (Fields(table), 0);
    while let row @ [_, ..] = fields.0.trim_ascii_start() {
        fields.0 = row;
        let line = || file::count_lines(&table[..table.len() - row.len()]);
        (limits::check_rows(count + 1))
            .and_then(|()| read(count, &mut fields))
            .and_then(|()| fields.end())
            .map_err(|cause| Fault::new(line(), cause))?;
        count += 1;
    }
    Ok(count)
}
