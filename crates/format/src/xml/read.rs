//! Reads snapshot and merged files.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::read::fields::Fields;
use crate::read::metadata::Metadata;
use crate::read::tree::{self, Element};
use crate::{Profile, ReadError, ThreadId, TimerRow, names};

/// One `<profile>`. Those of a merged file have no label.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub label: String,
    /// Microseconds since 1970, or zero.
    pub timestamp: u64,
    pub profile: Profile,
}

pub fn read_file(path: &Path) -> Result<Vec<Snapshot>, ReadError> {
    let bytes = std::fs::read(path).map_err(|error| ReadError::new(path, None, error))?;
    let mut reader = quick_xml::Reader::from_reader(&bytes[..]);
    let mut state = State::default();
    loop {
        match tree::next_element(&mut reader)
            .and_then(|block| block.map(|b| state.add(&b)).transpose())
        {
            Ok(Some(())) => {}
            Ok(None) => return Ok(state.snapshots),
            Err(cause) => {
                let before = bytes.iter().take(reader.buffer_position() as usize);
                let line = before.filter(|&&byte| byte == b'\n').count() as u64 + 1;
                return Err(ReadError::new(path, Some(line), cause));
            }
        }
    }
}

/// By element name and id: the name and the groups.
type Defined = FxHashMap<(&'static str, u64), (String, String)>;

#[derive(Default)]
struct Thread {
    id: ThreadId,
    metadata: Metadata,
    defined: Defined,
}

#[derive(Default)]
struct State {
    threads: FxHashMap<String, Thread>,
    current: String,
    shared: Defined,
    snapshots: Vec<Snapshot>,
}

impl State {
    fn thread(&mut self) -> Result<&mut Thread, String> {
        (self.threads.get_mut(&self.current))
            .ok_or_else(|| format!("thread \"{}\" is not defined", self.current))
    }

    fn add(&mut self, parent: &Element) -> Result<(), String> {
        for element in &parent.children {
            match &*element.tag {
                "thread" => {
                    self.current = element.attribute("id")?.into();
                    self.threads.entry(self.current.clone()).or_default().id = ThreadId {
                        node: element.number("node")?,
                        context: element.number("context")?,
                        thread: element.number("thread")?,
                    };
                    self.add(element)?;
                }
                "metadata" => self.thread()?.metadata.add(element)?,
                "definitions" => self.define(element)?,
                "profile" => self.add_profile(element)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn define(&mut self, element: &Element) -> Result<(), String> {
        self.current = element.attribute("thread")?.into();
        let defined = if self.current == "*" {
            &mut self.shared
        } else {
            &mut self.thread()?.defined
        };
        for entry in &element.children {
            if let Some(kind) = ["metric", "event", "userevent"]
                .into_iter()
                .find(|tag| *tag == entry.tag)
            {
                let groups = names::groups(entry.text_of("group").as_bytes());
                defined.insert(
                    (kind, entry.number("id")?),
                    (entry.text_of("name").into(), groups),
                );
            }
        }
        Ok(())
    }

    fn add_profile(&mut self, element: &Element) -> Result<(), String> {
        self.current = element.attribute("thread")?.into();
        let mut thread = std::mem::take(self.thread()?);
        let look_up = |kind: &'static str, fields: &mut Fields| {
            let key = (kind, fields.count("id")?);
            (thread.defined.get(&key).or_else(|| self.shared.get(&key)))
                .ok_or_else(|| format!("{kind} {} is used but not defined", key.1))
        };
        let has_more = |fields: &Fields| fields.0.clone().next().is_some();
        let mut profile = Profile {
            id: thread.id,
            ..Profile::default()
        };
        if let Some(table) = element.child("interval_data") {
            let mut ids = Fields(table.attribute("metrics")?.split_ascii_whitespace());
            while has_more(&ids) {
                profile.metrics.push(look_up("metric", &mut ids)?.0.clone());
            }
            let mut fields = Fields(table.text.split_ascii_whitespace());
            while has_more(&fields) {
                let (name, groups) = look_up("event", &mut fields)?;
                profile.timers.push(TimerRow {
                    name: name.clone(),
                    groups: groups.as_str().into(),
                    calls: fields.count("number of calls")?,
                    child_calls: fields.count("number of child calls")?,
                    values: (profile.metrics.iter().map(|_| fields.values()))
                        .collect::<Result<_, _>>()?,
                    durations: None,
                });
            }
        }
        let mut fields = Fields(element.text_of("atomic_data").split_ascii_whitespace());
        while has_more(&fields) {
            let (name, _) = look_up("userevent", &mut fields)?;
            profile.events.push(fields.event(name)?);
        }
        thread.metadata.apply_to(&mut profile);
        *self.thread()? = thread;
        self.snapshots.push(Snapshot {
            label: element.text_of("name").into(),
            timestamp: element.text_of("timestamp").trim().parse().unwrap_or(0),
            profile,
        });
        Ok(())
    }
}
