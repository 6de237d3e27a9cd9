//! Writes the blocks of snapshot and merged files. The profiles must be normalised.

use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::definitions::{self, Definitions, Numbered};
use crate::escape::Escaped;
use crate::number::Line;
use crate::{Attribute, Profile, ThreadId, TimerContext, metadata};

/// Remembers what a snapshot file holds already, so that each block adds only what is new.
/// A block costs what its profile holds, however many came before.
#[derive(Default)]
pub struct SnapshotWriter {
    definitions: Definitions,
    metadata: FxHashMap<(String, Option<Box<TimerContext>>), String>,
    has_begun: bool,
}

/// What a block adds to its file. Drop it if the block is not kept.
#[derive(Debug)]
#[must_use = "later blocks repeat its definitions unless it is committed"]
pub struct Draft {
    numbered: [Numbered; 3],
    metadata: Vec<Attribute>,
}

impl SnapshotWriter {
    /// Writes a block to follow the committed ones. Their metadata stays in force, so the
    /// profile needs only the pairs that are new or changed; others are left out.
    pub fn draft(
        &self,
        out: &mut impl Write,
        profile: &Profile,
        label: &str,
        timestamp_us: u64,
    ) -> io::Result<Draft> {
        let thread = profile.id.to_string();
        let is_news = |pair: &&Attribute| {
            (self.metadata).get(&(pair.name.clone(), pair.context.clone())) != Some(&pair.value)
        };
        let metadata: Vec<_> = profile.metadata.iter().filter(is_news).cloned().collect();
        let numbered = self.definitions.number(profile);
        out.write_all(b"<profile_xml>\n")?;
        if !self.has_begun {
            write_thread(out, &thread, profile)?;
        }
        definitions::write_changes(out, &thread, &numbered)?;
        // A second `<thread>` would make ParaProf forget the definitions. Outside one, pairs go to
        // the thread last named, and replace its earlier ones.
        if self.has_begun {
            write_metadata(out, &metadata, profile)?;
        }
        let heading = format!(
            "<name>{}</name><timestamp>{timestamp_us}</timestamp>",
            Escaped(label)
        );
        write_rows(out, &thread, &heading, &numbered, profile)?;
        Ok(Draft { numbered, metadata })
    }

    /// Says that the file now ends with this block, which must be the last one drafted.
    pub fn commit(&mut self, draft: Draft) {
        self.has_begun = true;
        self.definitions.apply(draft.numbered);
        let by_key = |pair: Attribute| ((pair.name, pair.context), pair.value);
        self.metadata.extend(draft.metadata.into_iter().map(by_key));
    }
}

/// One thread's block of a merged file. Its names must be among the definitions.
pub fn write_merged_thread(
    out: &mut impl Write,
    definitions: &Definitions,
    profile: &Profile,
    pid: u32,
) -> io::Result<()> {
    let thread = format!("{}.{pid}", profile.id);
    out.write_all(b"<profile_xml>\n")?;
    write_thread(out, &thread, profile)?;
    write_rows(out, &thread, "", &definitions.look_up(profile)?, profile)
}

fn write_thread(out: &mut impl Write, id: &str, profile: &Profile) -> io::Result<()> {
    let ThreadId {
        node,
        context,
        thread,
    } = profile.id;
    writeln!(
        out,
        "<thread id=\"{id}\" node=\"{node}\" context=\"{context}\" thread=\"{thread}\">"
    )?;
    write_metadata(out, &profile.metadata, profile)?;
    out.write_all(b"</thread>\n")
}

fn write_metadata(
    out: &mut impl Write,
    attributes: &[Attribute],
    profile: &Profile,
) -> io::Result<()> {
    out.write_all(b"<metadata>")?;
    metadata::write_attributes(out, attributes)?;
    metadata::write_distributions(out, profile)?;
    out.write_all(b"</metadata>\n")
}

/// Writes the `<profile>`, and ends the block.
fn write_rows(
    out: &mut impl Write,
    thread: &str,
    heading: &str,
    [metrics, timers, events]: &[Numbered; 3],
    profile: &Profile,
) -> io::Result<()> {
    write!(
        out,
        "<profile thread=\"{thread}\">{heading}\n<interval_data metrics=\""
    )?;
    for id in &metrics.ids {
        write!(out, "{id} ")?;
    }
    out.write_all(b"\">\n")?;
    let mut line = Line::default();
    for (row, &id) in profile.timers.iter().zip(&timers.ids) {
        line.whole(id as u64).calls(row);
        for &values in &row.values {
            line.values(values);
        }
        line.write_to(out)?;
    }
    out.write_all(b"</interval_data>\n<atomic_data>\n")?;
    for (row, &id) in profile.events.iter().zip(&events.ids) {
        line.whole(id as u64).statistics(row).write_to(out)?;
    }
    out.write_all(b"</atomic_data>\n</profile>\n</profile_xml>\n")
}
