//! Turns what a thread did into records.

use super::record::{self, BYTES, Collective, Ending, Message, Record, Request, Volume};
use crate::ThreadId;
use crate::runs::RunId;

/// Adds one thread's records to a buffer. Times are microseconds since 1970, and must not fall.
pub struct Encoder<'a> {
    out: &'a mut Vec<[u8; BYTES]>,
    node: u16,
    thread: u16,
}

impl<'a> Encoder<'a> {
    /// The records that `begin` adds.
    pub const BEGINNING: usize = 4;
    /// The records that `end` adds.
    pub const END: usize = 3;
    /// The most that any other method adds.
    pub const LONGEST_STEP: usize = 3;

    pub fn new(out: &'a mut Vec<[u8; BYTES]>, id: ThreadId) -> Self {
        Self {
            out,
            node: id.node as u16,
            thread: id.thread as u16,
        }
    }

    /// How many records the buffer holds.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.out.len()
    }

    #[inline(always)]
    fn put(&mut self, id: i32, parameter: i64, time: u64) {
        let record = Record {
            id,
            node: self.node,
            thread: self.thread,
            parameter,
            time,
        };
        self.out.push(record.to_bytes());
    }

    fn wall_clock(&mut self, time: u64) {
        self.put(record::WALL_CLOCK, (time / 1_000_000) as i64, time);
    }

    pub fn begin(&mut self, run: RunId, time: u64) {
        self.put(record::INIT, record::INIT_PARAMETER, time);
        self.put(record::EXTRA, record::FORMAT_MARK, time);
        self.put(record::EXTRA, run.as_parameter(), time);
        self.wall_clock(time);
    }

    #[inline(always)]
    pub fn enter(&mut self, timer: i32, time: u64) {
        self.put(timer, record::ENTRY, time);
    }

    #[inline(always)]
    pub fn exit(&mut self, timer: i32, time: u64) {
        self.put(timer, record::EXIT, time);
    }

    /// TAU's tools get the whole part of the value.
    #[inline]
    pub fn value(&mut self, event: i32, value: f64, time: u64) {
        let whole = value as i64;
        if whole as f64 != value {
            self.put(record::EXTRA, value.to_bits() as i64, time);
        }
        self.put(event, whole, time);
    }

    pub fn send(&mut self, message: Message, time: u64) {
        self.message(record::SEND, message, time);
    }

    pub fn receive(&mut self, message: Message, time: u64) {
        self.message(record::RECEIVE, message, time);
    }

    fn message(&mut self, id: i32, message: Message, time: u64) {
        let packed = message.pack();
        if Message::unpack(packed) != message {
            for extra in message.extras() {
                self.put(record::EXTRA, extra, time);
            }
        }
        self.put(id, packed, time);
    }

    pub fn collective(&mut self, collective: Collective, time: u64) {
        let [extra, own] = collective.pack();
        self.put(record::EXTRA, extra, time);
        self.put(record::COLLECTIVE, own, time);
    }

    pub fn volume(&mut self, volume: Volume, time: u64) {
        let [extra, own] = volume.pack();
        self.put(record::EXTRA, extra, time);
        self.put(record::VOLUME, own, time);
    }

    pub fn request(&mut self, request: Request, time: u64) {
        self.put(record::REQUEST, request.pack(), time);
    }

    /// It follows the entry of the call that comes from there.
    pub fn site(&mut self, site: i32, time: u64) {
        self.put(site, 0, time);
    }

    pub fn end(&mut self, ending: Ending, time: u64) {
        self.put(record::EXTRA, ending as i64, time);
        self.put(record::CLOSE, 0, time);
        self.wall_clock(time);
    }
}
