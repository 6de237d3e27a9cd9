//! Perfetto's own format. All packets are of one sequence, so each name is written once, and each
//! time as the microseconds since the last.

mod schema;

use std::fmt::Debug;
use std::io::{self, Write};
use std::path::Path;

use prost::Message;
use rustc_hash::FxHashMap;

use super::names::Name;
use super::walk::{At, End, Format, Operation};
use super::{Excerpt, process_name, thread_name};
use crate::error::Result;
use crate::output;
use schema::*;

const SEQUENCE: u32 = 1;

#[derive(Clone, Copy)]
enum Argument {
    To = 1,
    From,
    Tag,
    Communicator,
    Bytes,
    Ranks,
    Root,
}

const ARGUMENTS: [&str; 7] = [
    "to",
    "from",
    "tag",
    "communicator",
    "bytes",
    "ranks",
    "root",
];

impl Argument {
    fn is(self, value: impl Into<i64>) -> DebugAnnotation {
        DebugAnnotation {
            name_iid: self as u64,
            int_value: value.into(),
        }
    }
}

/// The numbers of a slice's name and of its category.
#[derive(Clone, Copy, Default)]
struct Label {
    name: u64,
    category: u64,
}

pub fn export(excerpt: &Excerpt, file: Option<&Path>) -> Result<()> {
    output::refuse_terminal(file)?;
    output::to(file, |out| {
        let mut packets = Packets {
            out,
            bytes: Vec::new(),
            time: 0,
            tracks: (excerpt.threads.len() + excerpt.processes.len()) as u64,
            counters: FxHashMap::default(),
            categories: FxHashMap::default(),
            names: 0,
            timers: Vec::new(),
            send: Label::default(),
            receive: Label::default(),
        };
        packets.begin(excerpt)?;
        excerpt.walk(&mut packets)
    })
}

struct Packets<'a> {
    out: &'a mut (dyn Write + Send),
    bytes: Vec<u8>,
    /// Of the last event.
    time: u64,
    /// How many there are. The threads' come first, since small numbers are short.
    tracks: u64,
    /// The track of each thread and event.
    counters: FxHashMap<(usize, usize), u64>,
    categories: FxHashMap<String, u64>,
    names: u64,
    timers: Vec<Label>,
    send: Label,
    receive: Label,
}

fn track_of(thread: usize) -> u64 {
    thread as u64 + 1
}

impl Packets<'_> {
    fn begin(&mut self, excerpt: &Excerpt) -> io::Result<()> {
        let clock = |clock_id, timestamp| Clock {
            clock_id,
            timestamp,
            ..Clock::default()
        };
        let clocks = vec![
            clock(BOOTTIME, 0),
            clock(REALTIME, excerpt.origin.saturating_mul(1000)),
            Clock {
                is_incremental: true,
                unit_multiplier_ns: 1000,
                ..clock(FIRST_CLOCK_OF_SEQUENCE, 0)
            },
        ];
        let arguments = (1..).zip(ARGUMENTS.map(String::from));
        self.set_up(SetupPacket {
            sequence_flags: INCREMENTAL_STATE_CLEARED,
            clock_snapshot: Some(ClockSnapshot { clocks }),
            trace_packet_defaults: Some(TracePacketDefaults {
                timestamp_clock_id: FIRST_CLOCK_OF_SEQUENCE,
            }),
            interned_data: Some(InternedData {
                debug_annotation_names: (arguments.map(|(iid, name)| Interned { iid, name }))
                    .collect(),
                ..InternedData::default()
            }),
            ..SetupPacket::default()
        })?;
        self.send = self.label("send", "message")?;
        self.receive = self.label("receive", "message")?;
        // Zero is the kernel's, and a thread's number is unique on the machine.
        for (pid, &process) in (1..).zip(&excerpt.processes) {
            let process_name = process_name(process);
            self.describe(TrackDescriptor {
                uuid: excerpt.threads.len() as u64 + pid,
                process: Some(ProcessDescriptor { pid, process_name }),
                ..TrackDescriptor::default()
            })?;
        }
        let mut last_pid = 0;
        for (place, &thread) in excerpt.threads.iter().enumerate() {
            let pid = excerpt.process_of(thread) as u64 + 1;
            let is_main = std::mem::replace(&mut last_pid, pid) != pid;
            let other = excerpt.processes.len() as u64 + track_of(place);
            self.describe(TrackDescriptor {
                uuid: track_of(place),
                thread: Some(ThreadDescriptor {
                    pid,
                    tid: if is_main { pid } else { other },
                    thread_name: thread_name(thread),
                }),
                ..TrackDescriptor::default()
            })?;
        }
        Ok(())
    }

    #[inline]
    fn write(&mut self, packet: &impl Message) -> io::Result<()> {
        self.bytes.clear();
        packet.encode(&mut self.bytes)?;
        self.out.write_all(&self.bytes)
    }

    fn set_up(&mut self, mut packet: SetupPacket) -> io::Result<()> {
        packet.trusted_packet_sequence_id = SEQUENCE;
        self.write(&Trace { packet })
    }

    fn describe(&mut self, track: TrackDescriptor) -> io::Result<()> {
        self.set_up(SetupPacket {
            track_descriptor: Some(track),
            ..SetupPacket::default()
        })
    }

    fn label(&mut self, name: &str, category: &str) -> io::Result<Label> {
        let interned = |iid, name: &str| Interned {
            iid,
            name: name.into(),
        };
        let (mut new, next) = (InternedData::default(), self.categories.len() as u64 + 1);
        self.names += 1;
        new.event_names.push(interned(self.names, name));
        let category = *self.categories.entry(category.into()).or_insert_with(|| {
            new.event_categories.push(interned(next, category));
            next
        });
        self.set_up(SetupPacket {
            interned_data: Some(new),
            ..SetupPacket::default()
        })?;
        Ok(Label {
            name: self.names,
            category,
        })
    }

    #[inline]
    fn event(&mut self, time: u64, track_event: impl Message + Default + Debug) -> io::Result<()> {
        let packet = TracePacket {
            timestamp: time - std::mem::replace(&mut self.time, time),
            trusted_packet_sequence_id: SEQUENCE,
            track_event,
        };
        self.write(&Trace { packet })
    }
}

#[inline]
fn slice(at: At, r#type: u32, label: Label) -> SliceEvent {
    SliceEvent {
        r#type,
        track_uuid: track_of(at.thread),
        name_iid: label.name,
        category_iids: label.category,
    }
}

impl Format for Packets<'_> {
    fn enter(&mut self, at: At, timer: Name) -> io::Result<()> {
        if timer.number == self.timers.len() {
            let label = self.label(timer.text, timer.groups)?;
            self.timers.push(label);
        }
        self.event(at.time, slice(at, SLICE_BEGIN, self.timers[timer.number]))
    }

    fn leave(&mut self, at: At, _: Name, operation: Option<Operation>) -> io::Result<()> {
        let Some(Operation { collective, .. }) = operation else {
            return self.event(at.time, slice(at, SLICE_END, Label::default()));
        };
        let mut arguments = vec![
            Argument::Communicator.is(collective.communicator),
            Argument::Ranks.is(collective.ranks),
        ];
        arguments.extend(collective.root.map(|root| Argument::Root.is(root)));
        let event = TrackEvent {
            r#type: SLICE_END,
            track_uuid: track_of(at.thread),
            debug_annotations: arguments,
            ..TrackEvent::default()
        };
        self.event(at.time, event)
    }

    fn value(&mut self, at: At, event: Name, value: f64) -> io::Result<()> {
        let next = self.tracks + 1;
        let track_uuid = *(self.counters.entry((at.thread, event.number))).or_insert(next);
        if track_uuid == next {
            self.tracks = next;
            self.describe(TrackDescriptor {
                uuid: track_uuid,
                name: event.text.into(),
                parent_uuid: track_of(at.thread),
                counter: Some(()),
                ..TrackDescriptor::default()
            })?;
        }
        let event = TrackEvent {
            r#type: COUNTER,
            track_uuid,
            double_counter_value: Some(value),
            ..TrackEvent::default()
        };
        self.event(at.time, event)
    }

    /// Each end is a slice of no length, since Perfetto nests instant events of the same time.
    fn message(&mut self, at: At, end: End) -> io::Result<()> {
        let (label, peer) = match end.is_send {
            true => (self.send, Argument::To),
            false => (self.receive, Argument::From),
        };
        let event = TrackEvent {
            r#type: SLICE_BEGIN,
            track_uuid: track_of(at.thread),
            name_iid: label.name,
            category_iids: label.category,
            flow_ids: end.arrow.filter(|_| end.is_send),
            terminating_flow_ids: end.arrow.filter(|_| !end.is_send),
            debug_annotations: vec![
                peer.is(end.message.peer),
                Argument::Tag.is(end.message.tag),
                Argument::Communicator.is(end.message.communicator),
                Argument::Bytes.is(end.message.bytes.cast_signed()),
            ],
            ..TrackEvent::default()
        };
        self.event(at.time, event)?;
        self.event(at.time, slice(at, SLICE_END, Label::default()))
    }
}
