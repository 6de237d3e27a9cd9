//! What the definitions must say of the job, and no single record does: each process's host, and
//! each communicator's members.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use tau_format::trace::Collective;

use crate::error::Result;
use crate::trace::export::Excerpt;

/// TAU records it as metadata.
const HOST_KEY: &str = "Hostname";

pub struct Communicator {
    /// As the trace has it. Zero is the world's.
    pub id: u32,
    /// Places among the excerpt's processes. The trace does not tell their order, beyond the first;
    /// the others ascend.
    pub members: Vec<usize>,
}

impl Communicator {
    pub fn rank_of(&self, process: usize) -> Option<u32> {
        let (&first, others) = self.members.split_first()?;
        match process == first {
            true => Some(0),
            false => Some(others.binary_search(&process).ok()? as u32 + 1),
        }
    }
}

/// A context, and then what tells a communicator from any other: its id, leader and size.
type Key = (i32, u32, u32, u32);

fn key(context: i32, of: Collective) -> Key {
    (context, of.communicator, of.leader, of.ranks)
}

#[derive(Default)]
pub struct Job {
    /// For each process. Empty if it is not known.
    pub hosts: Vec<String>,
    pub communicators: Vec<Communicator>,
    of_collectives: FxHashMap<Key, usize>,
    /// By id and member.
    of_members: FxHashMap<(u32, usize), usize>,
    /// Those that have all processes of a context, by that and their id.
    of_all: FxHashMap<(i32, u32), usize>,
}

impl Job {
    pub fn survey(excerpt: &Excerpt) -> Result<Self> {
        let mut job = Self {
            hosts: vec![String::new(); excerpt.processes.len()],
            ..Self::default()
        };
        for (key, mut members) in job.read_records(excerpt)? {
            let (context, id, leader, _) = key;
            let leader = excerpt.processes.binary_search(&(leader as i32, context));
            let leader = leader.ok().inspect(|leader| _ = members.remove(leader));
            let members = Vec::from_iter(leader.into_iter().chain(members));
            let number = job.communicators.len();
            (job.of_members).extend(members.iter().map(|&member| ((id, member), number)));
            job.of_collectives.insert(key, number);
            job.communicators.push(Communicator { id, members });
        }
        Ok(job)
    }

    /// Gives the members of every communicator but the world that has collective operations.
    fn read_records(&mut self, excerpt: &Excerpt) -> Result<BTreeMap<Key, BTreeSet<usize>>> {
        let end = excerpt.origin.saturating_add(excerpt.window.to);
        let mut members: BTreeMap<Key, BTreeSet<usize>> = BTreeMap::new();
        for opened in excerpt.trace.readers(|id| excerpt.chosen.has(id)) {
            let (source, mut reader) = opened?;
            let process = excerpt.process_of(source.id);
            let defined = reader.definitions();
            let mut pairs = defined.all.iter().filter_map(|it| it.as_pair());
            let of_pair = || Some(pairs.find(|pair| pair.0 == HOST_KEY)?.1);
            if let Some(host) = defined.host.as_deref().or_else(of_pair) {
                self.hosts[process] = host.into();
            }
            while let Some(one) = reader.next_collective(end)? {
                if one.communicator != 0 {
                    let members = members.entry(key(source.id.context, one)).or_default();
                    let root =
                        (one.root).and_then(|it| excerpt.process_seen_by(source.id, it as i32));
                    members.extend(root.into_iter().chain([process]));
                }
            }
        }
        Ok(members)
    }

    pub fn of_collective(&mut self, excerpt: &Excerpt, context: i32, one: Collective) -> usize {
        let known = self.of_collectives.get(&key(context, one)).copied();
        known.unwrap_or_else(|| self.of_all(excerpt, context, one.communicator))
    }

    /// The members of a communicator that has only messages are not known. One of all processes
    /// stands for it, in which each message still meets the same receive.
    pub fn of_message(&mut self, excerpt: &Excerpt, id: u32, ends: [usize; 2]) -> usize {
        match ends.map(|end| self.of_members.get(&(id, end)).copied()) {
            [Some(one), Some(other)] if one == other => one,
            _ => self.of_all(excerpt, excerpt.processes[ends[0]].1, id),
        }
    }

    fn of_all(&mut self, excerpt: &Excerpt, context: i32, id: u32) -> usize {
        *self.of_all.entry((context, id)).or_insert_with(|| {
            let all = 0..excerpt.processes.len();
            let members = (all.filter(|&it| excerpt.processes[it].1 == context)).collect();
            self.communicators.push(Communicator { id, members });
            self.communicators.len() - 1
        })
    }
}
