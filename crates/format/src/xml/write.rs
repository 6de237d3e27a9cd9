//! Writes the blocks of snapshot and merged files. The profiles must be normalised.

use std::io::{self, Write};

use super::Definitions;
use crate::escape::Escaped;
use crate::text::write::{write_statistics, write_values};
use crate::{Attribute, Profile, ThreadId, metadata};

/// Remembers what a snapshot file holds already, so that each block adds only what is new.
#[derive(Clone, Default)]
pub struct SnapshotWriter {
    definitions: Definitions,
    /// `None` before the first block.
    metadata: Option<Vec<Attribute>>,
}

impl SnapshotWriter {
    pub fn write_block(
        &mut self,
        out: &mut impl Write,
        profile: &Profile,
        label: &str,
        timestamp_us: u64,
    ) -> io::Result<()> {
        let thread = profile.id.to_string();
        let earlier = self.definitions.clone();
        self.definitions.add(profile);
        out.write_all(b"<profile_xml>\n")?;
        if self.metadata.is_none() {
            write_thread(out, &thread, profile)?;
        }
        self.definitions.write_since(out, &thread, &earlier)?;
        // A second `<thread>` would make ParaProf forget the definitions. Outside one, pairs go to
        // the thread last named, and replace its earlier ones.
        if let Some(written) = &self.metadata {
            let written: rustc_hash::FxHashSet<&Attribute> = written.iter().collect();
            write_metadata(
                out,
                profile.metadata.iter().filter(|a| !written.contains(a)),
                profile,
            )?;
        }
        self.metadata = Some(profile.metadata.clone());
        let heading = format!(
            "<name>{}</name><timestamp>{timestamp_us}</timestamp>",
            Escaped(label)
        );
        write_rows(out, &thread, &heading, &self.definitions, profile)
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
    write_rows(out, &thread, "", definitions, profile)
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

fn write_metadata<'a>(
    out: &mut impl Write,
    attributes: impl IntoIterator<Item = &'a Attribute>,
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
    definitions: &Definitions,
    profile: &Profile,
) -> io::Result<()> {
    write!(
        out,
        "<profile thread=\"{thread}\">{heading}\n<interval_data metrics=\""
    )?;
    for metric in &profile.metrics {
        write!(out, "{} ", definitions.metrics.id(metric)?)?;
    }
    out.write_all(b"\">\n")?;
    for row in &profile.timers {
        write!(
            out,
            "{} {} {}",
            definitions.timers.id(&row.name)?,
            row.calls,
            row.child_calls
        )?;
        row.values
            .iter()
            .try_for_each(|values| write_values(out, *values))?;
        out.write_all(b"\n")?;
    }
    out.write_all(b"</interval_data>\n<atomic_data>\n")?;
    for row in &profile.events {
        write!(out, "{}", definitions.events.id(&row.name)?)?;
        write_statistics(out, row)?;
    }
    out.write_all(b"</atomic_data>\n</profile>\n</profile_xml>\n")
}
