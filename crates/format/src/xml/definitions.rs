//! The numbers that stand for metrics, timers and events in an XML file.

use std::collections::BTreeSet;
use std::io::{self, Write};

use rustc_hash::FxHashMap;

use crate::escape::Escaped;
use crate::{Profile, names};

/// Names in order of their ids, each with its groups.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Numbering {
    entries: Vec<(String, String)>,
    ids: FxHashMap<String, usize>,
}

impl Numbering {
    pub fn id(&self, name: &str) -> io::Result<usize> {
        (self.ids.get(&*names::identity(name)).copied())
            .ok_or_else(|| io::Error::other(format!("\"{name}\" is not among the definitions")))
    }

    /// A name that comes with more groups, as the root does on a rank with phases, gains them.
    fn add(&mut self, name: &str, groups: &str) {
        let Ok(id) = self.id(name) else {
            self.ids
                .insert(names::identity(name).into(), self.entries.len());
            return self.entries.push((name.into(), groups.into()));
        };
        let known = &mut self.entries[id].1;
        if known != groups {
            *known = names::groups(format!("{known}|{groups}").as_bytes());
        }
    }
}

/// Every name that a file's rows refer to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Definitions {
    pub(super) metrics: Numbering,
    pub(super) timers: Numbering,
    pub(super) events: Numbering,
    /// Each as `N.C.T`. Their number lets a reader notice a merged file cut between two blocks.
    threads: BTreeSet<String>,
}

impl Definitions {
    fn parts(&self) -> [&Numbering; 3] {
        [&self.metrics, &self.timers, &self.events]
    }

    fn parts_mut(&mut self) -> [&mut Numbering; 3] {
        [&mut self.metrics, &mut self.timers, &mut self.events]
    }

    pub fn add(&mut self, profile: &Profile) {
        self.threads.insert(profile.id.to_string());
        (profile.metrics.iter()).for_each(|metric| self.metrics.add(metric, ""));
        (profile.timers.iter()).for_each(|row| self.timers.add(&row.name, &row.groups));
        (profile.events.iter()).for_each(|row| self.events.add(&row.name, ""));
    }

    /// Adds the other's names after its own.
    pub fn merge(&mut self, other: &Self) {
        self.threads.extend(other.threads.iter().cloned());
        for (ours, theirs) in self.parts_mut().into_iter().zip(other.parts()) {
            (theirs.entries.iter()).for_each(|(name, groups)| ours.add(name, groups));
        }
    }

    /// For sending to another rank. Names and groups hold no control character but the tab.
    pub fn to_bytes(&self) -> Vec<u8> {
        let part = |part: &Numbering| -> String {
            (part
                .entries
                .iter()
                .flat_map(|(name, groups)| [name, "\r", groups, "\n"]))
            .collect()
        };
        let threads = self.threads.iter().flat_map(|id| [id, "\n"]).collect();
        [self.parts().map(part).join("\0"), threads]
            .join("\0")
            .into_bytes()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut definitions = Self::default();
        let mut texts = std::str::from_utf8(bytes).ok()?.split('\0');
        for part in definitions.parts_mut() {
            for line in texts.next()?.split_terminator('\n') {
                let (name, groups) = line.split_once('\r')?;
                part.add(name, groups);
            }
        }
        definitions.threads = texts.next()?.lines().map(String::from).collect();
        Some(definitions)
    }

    /// The first block of a merged file.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let count = self.threads.len();
        writeln!(out, "<profile_xml>\n<thread_count>{count}</thread_count>")?;
        self.write_since(out, "*", &Self::default())?;
        out.write_all(b"</profile_xml>\n")
    }

    /// Writes what is new or changed since `earlier`.
    pub(super) fn write_since(
        &self,
        out: &mut impl Write,
        thread: &str,
        earlier: &Self,
    ) -> io::Result<()> {
        writeln!(out, "<definitions thread=\"{thread}\">")?;
        let parts = self.parts().into_iter().zip(earlier.parts());
        for (tag, (part, earlier)) in ["metric", "event", "userevent"].into_iter().zip(parts) {
            for (id, entry) in part.entries.iter().enumerate() {
                if earlier.entries.get(id) == Some(entry) {
                    continue;
                }
                write!(out, "<{tag} id=\"{id}\"><name>{}</name>", Escaped(&entry.0))?;
                match tag {
                    "metric" => write!(out, "<units>unknown</units>")?,
                    "event" => write!(out, "<group>{}</group>", Escaped(&entry.1))?,
                    _ => {}
                }
                writeln!(out, "</{tag}>")?;
            }
        }
        out.write_all(b"</definitions>\n")
    }
}
