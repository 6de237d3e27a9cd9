//! Reads snapshot and merged files, a profile at a time.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::read::fields::Fields;
use crate::read::file::Stream;
use crate::read::metadata::{Reserved, in_force};
use crate::read::tree::{Children, Element, Item};
use crate::read::{Fault, Options, quoted};
use crate::{Attribute, Profile, ReadError, ThreadId, TimerRow, names};

/// One `<profile>`. Those of a merged file have no label.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub label: String,
    /// Microseconds since 1970, or zero.
    pub timestamp: u64,
    pub profile: Profile,
}

pub fn read_file(path: &Path) -> Result<Vec<Snapshot>, ReadError> {
    let mut reader = Reader::open(path, Options::default())?;
    let mut all: Vec<Snapshot> = Vec::new();
    while let Some((mut next, _)) = reader.next()? {
        if let Some(last) = all.last().filter(|last| last.profile.id == next.profile.id) {
            let pairs = &mut next.profile.metadata;
            *pairs = in_force(vec![last.profile.metadata.clone(), std::mem::take(pairs)]);
        }
        all.push(next);
    }
    Ok(all)
}

/// By element name and id: the name and the groups.
type Defined = FxHashMap<(&'static str, u64), (String, Arc<str>)>;

#[derive(Default)]
struct Thread {
    id: ThreadId,
    /// Each `<metadata>` since its last profile.
    metadata: Vec<Vec<Attribute>>,
    reserved: Reserved,
    defined: Defined,
    /// The line of its `<thread>`, until a profile of it turns up.
    awaited_since: Option<u64>,
}

pub(crate) struct Reader<'a> {
    path: &'a Path,
    options: Options,
    children: Children<Stream>,
    threads: FxHashMap<String, Thread>,
    /// The thread last named, and the thread of the last profile.
    current: String,
    last_profiled: Option<String>,
    shared: Defined,
    /// What a merged file says it holds, if it says.
    thread_count: usize,
}

impl<'a> Reader<'a> {
    pub fn open(path: &'a Path, options: Options) -> Result<Self, ReadError> {
        Ok(Self {
            path,
            options,
            children: Children::new(Stream::open(path)?, "profile_xml", |stream| stream.line),
            threads: FxHashMap::default(),
            current: String::new(),
            last_profiled: None,
            shared: Defined::default(),
            thread_count: 0,
        })
    }

    /// The next profile, with only the metadata that follows its thread's last, and its first line.
    pub fn next(&mut self) -> Result<Option<(Snapshot, u64)>, ReadError> {
        self.advance().map_err(|fault| fault.in_file(self.path))
    }

    fn advance(&mut self) -> Result<Option<(Snapshot, u64)>, Fault> {
        loop {
            self.children.source().start_profile();
            let element = match self.children.next()? {
                Item::Element(element) => element,
                Item::OuterEnd => continue,
                Item::InputEnd => return self.finish().map(|()| None),
            };
            match &*element.tag {
                "thread" => self.add_thread(&element)?,
                "thread_count" => {
                    let count = element.text.trim().parse();
                    self.thread_count =
                        count.map_err(|_| element.fault("<thread_count> is not a number"))?;
                }
                "metadata" => self.add_metadata(&element)?,
                "definitions" => self.define(&element)?,
                "profile" => return Ok(Some((self.snapshot(&element)?, element.line))),
                _ => {}
            }
        }
    }

    fn finish(&mut self) -> Result<(), Fault> {
        let awaited =
            (self.threads.values()).filter_map(|thread| Some((thread.awaited_since?, thread.id)));
        match awaited.min() {
            Some((line, id)) => Err(Fault::new(
                line,
                format!("thread {id} has no profile: the file is cut short"),
            )),
            None if self.last_profiled.is_none() => Err(Fault::new(
                self.children.source().line,
                "the file ends before any profile",
            )),
            None if self.threads.len() < self.thread_count => {
                let (found, count) = (self.threads.len(), self.thread_count);
                let cause = format!("the file is cut short after {found} of {count} threads");
                Err(Fault::new(self.children.source().line, cause))
            }
            None => Ok(()),
        }
    }

    fn thread(&mut self, user: &Element) -> Result<&mut Thread, Fault> {
        (self.threads.get_mut(&self.current))
            .ok_or_else(|| user.fault(format!("thread {} is not defined", quoted(&self.current))))
    }

    fn add_thread(&mut self, element: &Element) -> Result<(), Fault> {
        self.current = element.attribute("id")?.into();
        let new = || Thread {
            reserved: Reserved::new(self.options),
            awaited_since: Some(element.line),
            ..Thread::default()
        };
        self.threads
            .entry(self.current.clone())
            .or_insert_with(new)
            .id = ThreadId {
            node: element.number("node")?,
            context: element.number("context")?,
            thread: element.number("thread")?,
        };
        (element
            .children
            .iter()
            .filter(|child| child.tag == "metadata"))
        .try_for_each(|child| self.add_metadata(child))
    }

    fn add_metadata(&mut self, element: &Element) -> Result<(), Fault> {
        let thread = self.thread(element)?;
        thread.metadata.push(thread.reserved.read_element(element)?);
        Ok(())
    }

    fn define(&mut self, element: &Element) -> Result<(), Fault> {
        let defined = match element.attribute("thread")? {
            "*" => &mut self.shared,
            thread => {
                self.current = thread.into();
                &mut self.thread(element)?.defined
            }
        };
        for entry in &element.children {
            if let Some(kind) = ["metric", "event", "userevent"]
                .into_iter()
                .find(|tag| *tag == entry.tag)
            {
                let groups = names::groups(entry.text_of("group").as_bytes());
                let name = entry
                    .child("name")
                    .ok_or_else(|| entry.fault(format!("<{kind}> has no <name>")))?;
                defined.insert(
                    (kind, entry.number("id")?),
                    (name.text.clone(), groups.into()),
                );
            }
        }
        Ok(())
    }

    fn snapshot(&mut self, element: &Element) -> Result<Snapshot, Fault> {
        self.current = element.attribute("thread")?.into();
        // A thread's profiles stand together. Forgetting the last thread keeps memory level.
        if let Some(last) = self.last_profiled.replace(self.current.clone())
            && last != self.current
            && let Some(thread) = self.threads.get_mut(&last)
        {
            *thread = Thread {
                id: thread.id,
                ..Thread::default()
            };
        }
        let mut thread = std::mem::take(self.thread(element)?);
        let mut profile = Profile {
            id: thread.id,
            metadata: in_force(std::mem::take(&mut thread.metadata)),
            ..Profile::default()
        };
        read_tables(element, [&thread.defined, &self.shared], &mut profile)?;
        thread.reserved.apply_to(&mut profile);
        thread.awaited_since = None;
        *self.thread(element)? = thread;
        Ok(Snapshot {
            label: element.text_of("name").into(),
            timestamp: element.text_of("timestamp").trim().parse().unwrap_or(0),
            profile,
        })
    }
}

fn read_tables(
    element: &Element,
    defined: [&Defined; 2],
    profile: &mut Profile,
) -> Result<(), Fault> {
    let look_up = |kind: &'static str, fields: &mut Fields| {
        let key = (kind, fields.count("id")?);
        (defined.iter().find_map(|defined| defined.get(&key)))
            .ok_or_else(|| format!("{kind} {} is used but not defined", key.1))
    };
    let table = (element.child("interval_data"))
        .ok_or_else(|| element.fault("<profile> has no <interval_data>"))?;
    let mut ids = Fields(table.attribute("metrics")?.as_bytes());
    while !ids.is_empty() || profile.metrics.is_empty() {
        let (name, _) = look_up("metric", &mut ids).map_err(|cause| table.fault(cause))?;
        profile.metrics.push(name.clone());
    }
    for_each_row(table, |fields| {
        let (name, groups) = look_up("event", fields)?;
        profile.timers.push(TimerRow {
            name: name.clone().into(),
            groups: groups.clone(),
            calls: fields.count("number of calls")?,
            child_calls: fields.count("number of child calls")?,
            values: (profile.metrics.iter().map(|_| fields.values())).collect::<Result<_, _>>()?,
            durations: None,
        });
        Ok(())
    })?;
    element.child("atomic_data").map_or(Ok(()), |table| {
        for_each_row(table, |fields| {
            let (name, _) = look_up("userevent", fields)?;
            profile.events.push(fields.event(name.clone())?);
            Ok(())
        })
    })
}

fn for_each_row(
    table: &Element,
    mut read: impl FnMut(&mut Fields) -> Result<(), String>,
) -> Result<(), Fault> {
    // In XML, a CR alone ends a line too.
    let lines = (table.line..).zip(table.text.split('\n'));
    for (line, row) in lines.flat_map(|(line, rows)| rows.split('\r').map(move |row| (line, row))) {
        let mut fields = Fields(row.as_bytes());
        if !fields.is_empty() {
            (read(&mut fields).and_then(|()| fields.end()))
                .map_err(|cause| Fault::new(line, cause))?;
        }
    }
    Ok(())
}
