//! The numbers that stand for metrics, timers and events in an XML file.

use std::collections::BTreeSet;
use std::io::{self, Write};

use rustc_hash::FxHashMap;

use crate::escape::Escaped;
use crate::runs::RunId;
use crate::{Profile, names};

/// A name and its groups.
type Entry = (String, String);

/// Names in order of their ids.
#[derive(Clone, Debug, Default, PartialEq)]
struct Numbering {
    entries: Vec<Entry>,
    ids: FxHashMap<String, usize>,
}

impl Numbering {
    fn id(&self, name: &str) -> Option<usize> {
        self.ids.get(&*names::identity(name)).copied()
    }

    /// A name that comes with more groups, as the root does on a rank with phases, gains them.
    fn with_groups(&self, id: usize, groups: &str) -> Option<Entry> {
        let (name, known) = &self.entries[id];
        let all = (known != groups).then(|| names::groups(format!("{known}|{groups}").as_bytes()));
        (all.filter(|all| all != known)).map(|all| (name.clone(), all))
    }

    fn set(&mut self, id: usize, entry: Entry) {
        if let Some(known) = self.entries.get_mut(id) {
            *known = entry;
        } else {
            self.ids.insert(names::identity(&entry.0).into(), id);
            self.entries.push(entry);
        }
    }

    fn add(&mut self, name: &str, groups: &str) {
        let Some(id) = self.id(name) else {
            return self.set(self.entries.len(), (name.into(), groups.into()));
        };
        if let Some(entry) = self.with_groups(id, groups) {
            self.set(id, entry);
        }
    }

    /// No name may come twice.
    fn number<'a>(&self, rows: impl Iterator<Item = (&'a str, &'a str)>) -> Numbered {
        let (mut numbered, mut unused) = (Numbered::default(), self.entries.len());
        for (name, groups) in rows {
            let (id, change) = match self.id(name) {
                Some(id) => (id, self.with_groups(id, groups)),
                None => (unused, Some((name.into(), groups.into()))),
            };
            unused = unused.max(id + 1);
            numbered.ids.push(id);
            numbered.changes.extend(change.map(|entry| (id, entry)));
        }
        numbered
    }
}

/// The ids of a profile's metrics, timers or events, and what must be defined for them to hold.
#[derive(Debug, Default)]
pub(super) struct Numbered {
    pub ids: Vec<usize>,
    changes: Vec<(usize, Entry)>,
}

/// Every name that a file's rows refer to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Definitions {
    metrics: Numbering,
    timers: Numbering,
    events: Numbering,
    /// Each as `N.C.T`. Their number lets a reader notice a merged file cut between two blocks.
    threads: BTreeSet<String>,
    /// Written first, since the definitions can be long.
    run: Option<RunId>,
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
        self.run = RunId::of(profile);
        (profile.metrics.iter()).for_each(|metric| self.metrics.add(metric, ""));
        (profile.timers.iter()).for_each(|row| self.timers.add(&row.name, &row.groups));
        (profile.events.iter()).for_each(|row| self.events.add(&row.name, ""));
    }

    /// The metrics, timers and events of a normalised profile, numbered as `add` would.
    pub(super) fn number(&self, profile: &Profile) -> [Numbered; 3] {
        [
            (self.metrics).number(profile.metrics.iter().map(|metric| (&**metric, ""))),
            (self.timers).number(profile.timers.iter().map(|row| (&*row.name, &*row.groups))),
            (self.events).number(profile.events.iter().map(|row| (&*row.name, ""))),
        ]
    }

    /// As `number`, for a profile that has been added.
    pub(super) fn look_up(&self, profile: &Profile) -> io::Result<[Numbered; 3]> {
        let numbered = self.number(profile);
        for (part, numbered) in self.parts().into_iter().zip(&numbered) {
            let mut changes = numbered.changes.iter();
            if let Some((_, (name, _))) = changes.find(|(id, _)| *id >= part.entries.len()) {
                let cause = format!("\"{name}\" is not among the definitions");
                return Err(io::Error::other(cause));
            }
        }
        // Readers need the same metrics on every thread.
        if !(numbered[0].ids.iter().copied()).eq(0..self.metrics.entries.len()) {
            return Err(io::Error::other("the ranks have different metrics"));
        }
        Ok(numbered)
    }

    /// Takes in what `number` last returned.
    pub(super) fn apply(&mut self, numbered: [Numbered; 3]) {
        for (part, numbered) in self.parts_mut().into_iter().zip(numbered) {
            (numbered.changes.into_iter()).for_each(|(id, entry)| part.set(id, entry));
        }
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
        if let Some(run) = self.run {
            writeln!(out, "{}{run}</run_id>", RunId::IN_MERGED)?;
        }
        let parts = self.parts().map(|part| part.entries.iter().enumerate());
        write_entries(out, "*", parts)?;
        out.write_all(b"</profile_xml>\n")
    }
}

pub(super) fn write_changes(
    out: &mut impl Write,
    thread: &str,
    numbered: &[Numbered; 3],
) -> io::Result<()> {
    let parts = (numbered.each_ref()).map(|part| part.changes.iter().map(|(id, new)| (*id, new)));
    write_entries(out, thread, parts)
}

fn write_entries<'a>(
    out: &mut impl Write,
    thread: &str,
    parts: [impl Iterator<Item = (usize, &'a Entry)>; 3],
) -> io::Result<()> {
    writeln!(out, "<definitions thread=\"{thread}\">")?;
    for (tag, part) in ["metric", "event", "userevent"].into_iter().zip(parts) {
        for (id, (name, groups)) in part {
            write!(out, "<{tag} id=\"{id}\"><name>{}</name>", Escaped(name))?;
            match tag {
                "metric" => write!(out, "<units>unknown</units>")?,
                "event" => write!(out, "<group>{}</group>", Escaped(groups))?,
                _ => {}
            }
            writeln!(out, "</{tag}>")?;
        }
    }
    out.write_all(b"</definitions>\n")
}
