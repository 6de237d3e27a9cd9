//! Makes profiles of the blocks of any snapshot or merged file, however they are spelt.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Snapshot;
use super::statistics::{Derived, Statistics};
use super::tables::{Defined, Scope};
use crate::read::fields::set_text;
use crate::read::metadata::{Reserved, in_force};
use crate::read::tree::Element;
use crate::read::{Fault, Options, quoted};
use crate::{Attribute, Profile, ThreadId};

#[derive(Default)]
struct Thread {
    id: ThreadId,
    /// Each `<metadata>` since its last profile.
    metadata: Vec<Vec<Attribute>>,
    reserved: Reserved,
    defined: Defined,
    /// Of its first `<thread>`.
    line: u64,
}

#[derive(Default)]
pub(super) struct Parser {
    options: Options,
    /// By their keys: those that have had no profile, and that of the last profile. A thread's
    /// profiles stand together, so forgetting the others keeps memory level.
    threads: FxHashMap<String, Thread>,
    profiled: FxHashSet<ThreadId>,
    /// The key last named; and that of the last profile, with its thread.
    current: String,
    last: (String, ThreadId),
    pub shared: Defined,
    /// How many `<definitions>` have added to `shared`.
    pub shared_version: u64,
    derived: Derived,
    /// What a merged file says it holds, if it says.
    thread_count: usize,
}

impl Parser {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            ..Self::default()
        }
    }

    /// Takes in a child of a block. A profile has only the metadata since its thread's last.
    pub fn add(&mut self, element: &Element) -> Result<Option<Snapshot>, Fault> {
        match &*element.tag {
            "thread" => self.add_thread(element)?,
            "thread_count" => {
                let count = element.text.trim().parse();
                self.thread_count =
                    count.map_err(|_| element.fault("<thread_count> is not a number"))?;
            }
            "metadata" => self.add_metadata(element)?,
            "definitions" if element.attribute("thread")? == "*" => {
                self.shared.add(element)?;
                self.shared_version += 1;
            }
            "definitions" => {
                self.current = element.attribute("thread")?.into();
                self.thread(element)?.defined.add(element)?;
            }
            "profile" => return self.snapshot(element).map(Some),
            // They follow the threads' profiles, which say all that they do.
            tag if tag.ends_with("derivedprofile") && self.profiled.is_empty() => {
                let shared = &self.shared;
                self.derived.add(element, Scope { own: None, shared })?;
            }
            _ => {}
        }
        Ok(None)
    }

    /// Whether a block that has been read by itself means the same here. If so, it is taken in.
    pub fn adopt(&mut self, key: &[u8], id: ThreadId) -> bool {
        set_text(&mut self.current, key);
        let is_new = !self.threads.contains_key(&self.current);
        if is_new {
            self.note_profile(id);
        }
        is_new
    }

    /// Of the current thread.
    fn note_profile(&mut self, id: ThreadId) {
        if self.last.0 != self.current {
            self.threads.remove(&self.last.0);
            self.last.0.clone_from(&self.current);
        }
        self.last.1 = id;
        self.profiled.insert(id);
    }

    /// At the file's last line. Gives the sums over all threads, if those are all that it has.
    pub fn finish(self, line: u64) -> Result<Option<(Profile, Statistics)>, Fault> {
        let awaited = (self.threads.into_values())
            .filter(|thread| !self.profiled.contains(&thread.id))
            .min_by_key(|thread| (thread.line, thread.id));
        let (found, count) = (self.profiled.len(), self.thread_count);
        if let Some((mut profile, statistics)) = self.derived.finish().filter(|_| found == 0) {
            profile.metadata = awaited.map_or(Vec::new(), |thread| in_force(thread.metadata));
            return Ok(Some((profile, statistics)));
        }
        match awaited {
            Some(Thread { line, id, .. }) => Err(Fault::new(
                line,
                format!("thread {id} has no profile: the file is cut short"),
            )),
            None if found == 0 => Err(Fault::new(line, "the file ends before any profile")),
            None if found < count => Err(Fault::new(
                line,
                format!("the file is cut short after {found} of {count} threads"),
            )),
            None => Ok(None),
        }
    }

    fn thread(&mut self, user: &Element) -> Result<&mut Thread, Fault> {
        if !self.profiled.is_empty() && self.current == self.last.0 {
            return Ok(self.enter(self.last.1, user.line));
        }
        (self.threads.get_mut(&self.current))
            .ok_or_else(|| user.fault(format!("thread {} is not defined", quoted(&self.current))))
    }

    fn enter(&mut self, id: ThreadId, line: u64) -> &mut Thread {
        let new = || Thread {
            id,
            line,
            reserved: Reserved::new(self.options),
            ..Thread::default()
        };
        self.threads.entry(self.current.clone()).or_insert_with(new)
    }

    fn add_thread(&mut self, element: &Element) -> Result<(), Fault> {
        self.current = element.attribute("id")?.into();
        let id = ThreadId {
            node: element.number("node")?,
            context: element.number("context")?,
            thread: element.number("thread")?,
        };
        self.enter(id, element.line).id = id;
        (element.children.iter())
            .filter(|child| child.tag == "metadata")
            .try_for_each(|child| self.add_metadata(child))
    }

    fn add_metadata(&mut self, element: &Element) -> Result<(), Fault> {
        let thread = self.thread(element)?;
        thread.metadata.push(thread.reserved.read_element(element)?);
        Ok(())
    }

    fn snapshot(&mut self, element: &Element) -> Result<Snapshot, Fault> {
        self.current = element.attribute("thread")?.into();
        let mut thread = std::mem::take(self.thread(element)?);
        let mut profile = Profile {
            id: thread.id,
            metadata: in_force(std::mem::take(&mut thread.metadata)),
            ..Profile::default()
        };
        let scope = Scope {
            own: Some(&thread.defined),
            shared: &self.shared,
        };
        let table = (element.child("interval_data"))
            .ok_or_else(|| element.fault("<profile> has no <interval_data>"))?;
        (scope.read_metrics(table.attribute("metrics")?.as_bytes(), &mut profile.metrics))
            .map_err(|cause| table.fault(cause))?;
        (scope.read_timers(table.text.as_bytes(), &mut profile))
            .map_err(|fault| fault.after(table.line))?;
        if let Some(table) = element.child("atomic_data") {
            (scope.read_events(table.text.as_bytes(), &mut profile))
                .map_err(|fault| fault.after(table.line))?;
        }
        thread.reserved.apply_to(&mut profile);
        *self.thread(element)? = thread;
        self.note_profile(profile.id);
        Ok(Snapshot {
            label: element.text_of("name").into(),
            timestamp: element.text_of("timestamp").trim().parse().unwrap_or(0),
            line: element.line,
            profile,
        })
    }
}
