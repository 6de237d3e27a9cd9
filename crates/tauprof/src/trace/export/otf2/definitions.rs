//! The global definitions. Each kind is numbered from zero, and defined before it is referred to.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::encoding::{Chunks, DOUBLE, Record, UNDEFINED};
use super::job::Job;
use super::region::{Paradigm, Region};
use crate::escaping::harmless;
use crate::trace::export::{Excerpt, process_name, thread_name};

const CLOCK_PROPERTIES: u8 = 5;
const PARADIGM: u8 = 6;
const STRING: u8 = 10;
const SYSTEM_TREE_NODE: u8 = 12;
const LOCATION_GROUP: u8 = 13;
const LOCATION: u8 = 14;
const REGION: u8 = 15;
const GROUP: u8 = 18;
const METRIC_MEMBER: u8 = 19;
const METRIC_CLASS: u8 = 20;
const COMM: u8 = 22;

/// For a field that only readers of version 1.1 and earlier look at.
const OBSOLETE: u8 = 0;
const NO_FLAGS: u32 = 0;

#[derive(Clone, Copy)]
enum Group {
    Regions = 2,
    /// For each rank, the thread that stands for it.
    AllRanks = 4,
    Ranks = 5,
}

pub struct Definitions {
    file: Chunks,
    record: Record,
    count: u64,
    strings: FxHashMap<String, u32>,
    groups: u32,
}

impl Definitions {
    /// `end` is the time of the last record.
    pub fn begin(path: PathBuf, excerpt: &Excerpt, end: u64) -> io::Result<Self> {
        const TICKS_A_SECOND: u64 = 1_000_000;
        let mut all = Self {
            file: Chunks::of_definitions(path),
            record: Record::default(),
            count: 0,
            strings: FxHashMap::default(),
            groups: 0,
        };
        let start = excerpt.window.from;
        let nanos_since_1970 = excerpt.origin.saturating_add(start).saturating_mul(1000);
        all.add(CLOCK_PROPERTIES, |it| {
            (it.long(TICKS_A_SECOND).long(start).long(end - start)).long(nanos_since_1970)
        })?;
        all.string("")?;
        Ok(all)
    }

    /// Gives their number.
    pub fn finish(self) -> io::Result<u64> {
        self.file.finish().map(|_| self.count)
    }

    fn add(&mut self, kind: u8, fields: impl FnOnce(&mut Record) -> &mut Record) -> io::Result<()> {
        self.count += 1;
        self.file.definition(self.record.of(kind, fields))
    }

    fn string(&mut self, text: &str) -> io::Result<u32> {
        let next = self.strings.len() as u32;
        let number = *self.strings.entry(text.into()).or_insert(next);
        if number == next {
            self.add(STRING, |it| it.int(number).text(&harmless(text)))?;
        }
        Ok(number)
    }

    /// The machine, its hosts, their processes, and the threads with their counts of events.
    pub fn system(&mut self, excerpt: &Excerpt, job: &Job, events: &[u64]) -> io::Result<()> {
        const MACHINE: u32 = 0;
        const PROCESS: u8 = 1;
        const CPU_THREAD: u8 = 1;
        self.node(MACHINE, "machine", "machine", UNDEFINED)?;
        let mut hosts = FxHashMap::default();
        for (number, (&process, host)) in (0..).zip(excerpt.processes.iter().zip(&job.hosts)) {
            let next = hosts.len() as u32 + 1;
            let node = *hosts.entry(host).or_insert(next);
            if node == next {
                let name = if host.is_empty() { "(unknown)" } else { host };
                self.node(node, name, "node", MACHINE)?;
            }
            let name = self.string(&process_name(process))?;
            self.add(LOCATION_GROUP, |it| {
                let creator = UNDEFINED;
                it.int(number)
                    .int(name)
                    .byte(PROCESS)
                    .int(node)
                    .int(creator)
            })?;
        }
        for (number, (&thread, &events)) in (0..).zip(excerpt.threads.iter().zip(events)) {
            let name = self.string(&thread_name(thread))?;
            self.add(LOCATION, |it| {
                it.long(number).int(name).byte(CPU_THREAD).long(events);
                it.int(excerpt.process_of(thread) as u32)
            })?;
        }
        Ok(())
    }

    fn node(&mut self, number: u32, name: &str, class: &str, parent: u32) -> io::Result<()> {
        let (name, class) = (self.string(name)?, self.string(class)?);
        self.add(SYSTEM_TREE_NODE, |it| {
            it.int(number).int(name).int(class).int(parent)
        })
    }

    pub fn regions(&mut self, regions: &[Region]) -> io::Result<()> {
        let mut groups: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (number, region) in regions.iter().enumerate() {
            let (name, description) = (self.string(&region.name)?, self.string("")?);
            let (file, [first, last]) = (self.string(&region.file)?, region.lines);
            self.add(REGION, |it| {
                (it.int(number as u32).int(name).int(description)).byte(OBSOLETE);
                it.int(file).int(first).int(last).int(name);
                (it.byte(region.role as u8).byte(region.paradigm as u8)).int(NO_FLAGS)
            })?;
            groups.entry(&region.group).or_default().push(number);
        }
        for (name, members) in groups {
            self.group(name, Group::Regions, &members)?;
        }
        Ok(())
    }

    /// Each event is a metric, whose values stand for the moment at which they were recorded.
    pub fn metrics(&mut self, events: &[String]) -> io::Result<()> {
        const USER: u8 = 3;
        const ABSOLUTE_POINT: u8 = 0x11;
        const DECIMAL: u8 = 1;
        const ASYNCHRONOUS: u8 = 2;
        const BY_CPU: u8 = 2;
        for (number, event) in (0..).zip(events) {
            let (name, nothing, exponent) = (self.string(event)?, self.string("")?, 0);
            self.add(METRIC_MEMBER, |it| {
                (it.int(number).int(name).int(nothing)).byte(USER);
                (it.byte(ABSOLUTE_POINT).byte(DOUBLE).byte(DECIMAL)).long(exponent);
                it.int(nothing)
            })?;
            self.add(METRIC_CLASS, |it| {
                (it.int(number).byte(1).int(number).byte(ASYNCHRONOUS)).byte(BY_CPU)
            })?;
        }
        Ok(())
    }

    pub fn mpi(&mut self, excerpt: &Excerpt, job: &Job) -> io::Result<()> {
        const OF_PROCESSES: u8 = 0;
        let name = self.string("MPI")?;
        self.add(PARADIGM, |it| {
            it.byte(Paradigm::Mpi as u8).int(name).byte(OF_PROCESSES)
        })?;
        let first_thread =
            |&process| (excerpt.threads).partition_point(|id| (id.node, id.context) < process);
        let ranks = Vec::from_iter(excerpt.processes.iter().map(first_thread));
        self.group("", Group::AllRanks, &ranks)?;
        let mut groups = FxHashMap::default();
        for (number, communicator) in (0..).zip(&job.communicators) {
            let members = &communicator.members;
            if !groups.contains_key(members) {
                groups.insert(members, self.group("", Group::Ranks, members)?);
            }
            let name = match communicator.id {
                0 => self.string("MPI_COMM_WORLD"),
                id => self.string(&format!("communicator {id}")),
            }?;
            self.add(COMM, |it| {
                let parent = UNDEFINED;
                it.int(number)
                    .int(name)
                    .int(groups[members])
                    .int(parent)
                    .int(NO_FLAGS)
            })?;
        }
        Ok(())
    }

    fn group(&mut self, name: &str, kind: Group, members: &[usize]) -> io::Result<u32> {
        const UNKNOWN_PARADIGM: u8 = 0;
        let (number, name) = (self.groups, self.string(name)?);
        self.groups += 1;
        let paradigm = match kind {
            Group::Regions => UNKNOWN_PARADIGM,
            Group::AllRanks | Group::Ranks => Paradigm::Mpi as u8,
        };
        self.add(GROUP, |it| {
            (it.int(number).int(name).byte(OBSOLETE)).int(members.len() as u32);
            (members.iter()).for_each(|&member| _ = it.long(member as u64));
            it.byte(kind as u8).byte(paradigm).int(NO_FLAGS)
        })?;
        Ok(number)
    }
}
