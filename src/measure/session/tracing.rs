//! What the general path adds to the trace.
//!
//! A call is traced unless its timer is throttled. That changes only while no call of the timer is
//! running, so every entry gets its exit.

use tau_format::trace::{Collective, Message, Request, Stage, Volume};

use super::Session;
use crate::measure::recorder::frame::Frame;
use crate::measure::recorder::slot::kind;
use crate::measure::trace_buffer::{Entry, TraceBuffer};
use crate::measure::{Event, Owner, Recorder, Timer, clock};

fn is_traced(frame: &Frame) -> bool {
    !frame.is(kind::SKIPPED) && frame.edge.get().to.slot.kind() != kind::UNTIMED
}

impl Session {
    #[inline(always)]
    fn buffer(&self) -> Option<&'static TraceBuffer> {
        Some(&self.recorder.trace).filter(|buffer| buffer.is_on())
    }

    /// Call it before reading the clock for an entry, or after adding the entry.
    #[inline(always)]
    pub fn make_room_in_trace(&self) {
        if let Some(buffer) = self.buffer() {
            buffer.make_room();
            if !buffer.is_on() {
                self.recorder.stack.close_quick_path();
            }
        }
    }

    #[inline]
    pub fn trace(&self, ticks: u64, entry: Entry) {
        if let Some(buffer) = self.buffer() {
            buffer.add(ticks, entry);
        }
    }

    /// A thread's trace begins with the timers that are running: its root, and more after a fork.
    #[inline]
    pub fn resume_trace(&self) {
        if self.recorder.trace.connect(self.recorder.thread()) {
            for frame in self.frames.running() {
                let timer = frame.edge.get().to.timer();
                if is_traced(frame) {
                    self.trace(frame.start.get(), Entry::Enter(timer));
                    self.make_room_in_trace();
                }
            }
            let slots = self.recorder.edges.newest_first().map(|edge| edge.to.slot);
            (slots.filter(|slot| slot.kind() == kind::UNTIMED))
                .for_each(|slot| self.trace_throttling(slot.timer));
        }
    }

    #[cold]
    pub fn trace_throttling(&self, timer: &'static Timer) {
        self.make_room_in_trace();
        self.trace(clock::now(), Entry::Throttled(timer));
    }

    #[inline]
    pub fn trace_value(&self, event: &'static Event, bits: u64) {
        if let Some(buffer) = self.buffer() {
            buffer.add(buffer.ticks_or(clock::now), Entry::Value(event, bits));
            self.make_room_in_trace();
        }
    }

    /// A late one left when the innermost timer started. Events get that time too, so that they
    /// stay in order with the next send of the same call, until `stop_backdating`.
    pub fn trace_send(&self, message: Message, is_late: bool) {
        let top = self.frames.top();
        let buffer = &self.recorder.trace;
        if is_late && self.frames.depth() > 0 && is_traced(top) {
            buffer.backdated_to.set(top.start.get());
        }
        self.trace(buffer.ticks_or(clock::now), Entry::Send(message));
        self.make_room_in_trace();
    }

    pub fn trace_receive(&self, message: Message) {
        self.trace(clock::now(), Entry::Receive(message));
        self.make_room_in_trace();
    }

    pub fn trace_collective(&self, collective: Collective, volume: Volume) {
        let ticks = self.recorder.trace.ticks_or(clock::now);
        if volume != Volume::default() {
            self.trace(ticks, Entry::Volume(volume));
            self.make_room_in_trace();
        }
        self.trace(ticks, Entry::Collective(collective));
        self.make_room_in_trace();
    }

    /// A start has the time of its call, so that it stays in order with that call's next send.
    pub fn trace_request(&self, request: Request) {
        let top = self.frames.top();
        let is_start = request.stage != Stage::Finished;
        let ticks = match is_start && self.frames.depth() > 0 && is_traced(top) {
            true => top.start.get(),
            false => clock::now(),
        };
        self.trace(ticks, Entry::Request(request));
        self.make_room_in_trace();
    }

    pub fn trace_end(&self, ticks: u64) {
        // A thread that has only allocated has no trace to end.
        if !self.recorder.trace.lacks_ring() {
            self.trace(ticks, Entry::ThreadEnd);
        }
    }
}

impl Owner {
    pub fn stop_backdating(self) {
        self.recorder().trace.backdated_to.set(0);
    }
}

impl Recorder {
    /// What it records goes into the trace of the thread whose number it has.
    pub fn trace_as_guest(&self) {
        self.trace.switch_on(true);
    }
}
