//! Merges the threads by time, cuts them to the window, and hands each step to a format as it is read.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::io;

use tau_format::trace::definitions::{Definition, Kind};
use tau_format::trace::{Collective, Message, Reader, Request, Source, Step, Volume, What};

use super::Excerpt;
use super::names::{Name, Numbering};
use crate::error::Result;
use crate::output;
use crate::trace::arrows::{Arrows, Route};

/// The group of the slice in which a thread waits for the disk.
pub const TRACER: &str = "TRACER";

/// Where and when: a place among the excerpt's threads, and microseconds since its origin.
#[derive(Clone, Copy)]
pub struct At {
    pub thread: usize,
    pub time: u64,
}

/// One end of a message.
#[derive(Clone, Copy)]
pub struct End {
    pub message: Message,
    pub is_send: bool,
    /// Both ends have the same, and no other message has it.
    pub arrow: Option<u64>,
}

/// The collective operation that a call is, or has started last.
#[derive(Clone, Copy)]
pub struct Operation {
    pub collective: Collective,
    pub volume: Volume,
}

/// A thread's times never fall, and every call that is entered is left, the innermost first.
pub trait Format {
    /// Whether it keeps the threads apart. Then only their messages are merged, which is quicker.
    const IS_BY_THREAD: bool = false;

    fn enter(&mut self, at: At, timer: Name) -> io::Result<()>;
    fn leave(&mut self, at: At, timer: Name, operation: Option<Operation>) -> io::Result<()>;
    fn value(&mut self, at: At, event: Name, value: f64) -> io::Result<()>;
    fn message(&mut self, at: At, end: End) -> io::Result<()>;
    fn request(&mut self, _: At, _: Request, _: Option<Operation>) {}
}

struct Thread<'a> {
    source: &'a Source,
    process: usize,
    reader: Reader,
    next: Option<Step>,
    open: Vec<Call>,
    /// Of the collective operation that comes next.
    volume: Volume,
    /// How many sends there had been when its next step, a receive, last let others go first.
    yielded_at: Option<u64>,
}

#[derive(Clone, Copy)]
struct Call {
    /// `None` for a wait for the disk.
    timer: Option<usize>,
    operation: Option<Operation>,
}

struct Walk<'a, F> {
    excerpt: &'a Excerpt<'a>,
    format: &'a mut F,
    timers: Numbering,
    events: Numbering,
    wait: Definition,
    arrows: Arrows,
    is_in_window: bool,
}

impl Excerpt<'_> {
    /// At the end it warns of what was amiss.
    pub(super) fn walk(&self, format: &mut impl Format) -> Result<()> {
        let mut threads = Vec::new();
        for opened in self.trace.readers(|id| self.chosen.has(id)) {
            let (source, mut reader) = opened?;
            threads.push(Thread {
                source,
                process: self.process_of(source.id),
                next: reader.next_step()?,
                reader,
                open: Vec::new(),
                volume: Volume::default(),
                yielded_at: None,
            });
        }
        let mut walk = Walk {
            excerpt: self,
            format,
            timers: Numbering::new(self.processes.len()),
            events: Numbering::new(self.processes.len()),
            wait: Definition {
                kind: Kind::Timer,
                name: "(waiting to write the trace)".into(),
                groups: TRACER.into(),
            },
            arrows: Arrows::default(),
            is_in_window: false,
        };
        walk.merge(&mut threads)?;
        let mut warnings = (walk.arrows).warnings(threads.iter().all(|it| it.next.is_none()));
        match walk.is_in_window {
            true => walk.close_window(&threads)?,
            false => warnings.push("The trace has nothing in that time window.".into()),
        }
        for thread in threads.iter().filter(|thread| thread.next.is_none()) {
            self.trace.note_flaws(thread.source, &thread.reader);
        }
        (self.trace.warnings().iter().chain(&warnings)).for_each(|warning| output::warn(warning));
        Ok(())
    }
}

impl<F: Format> Walk<'_, F> {
    fn merge(&mut self, threads: &mut [Thread]) -> Result<()> {
        let Excerpt { origin, window, .. } = *self.excerpt;
        // By time; within one microsecond, by how often a receive has waited for its send.
        let mut queue: BinaryHeap<Reverse<(u64, u32, usize)>> = (threads.iter().enumerate())
            .filter_map(|(index, thread)| Some(Reverse((thread.next?.time, 0, index))))
            .collect();
        let mut sends = 0;
        while let Some(mut first) = queue.peek_mut() {
            let Reverse((time, turn, index)) = *first;
            let at = At {
                thread: index,
                time: time.saturating_sub(origin),
            };
            if !self.is_in_window && at.time >= window.from {
                self.open_window(threads)?;
            }
            let thread = &mut threads[index];
            let Some(Step { what, .. }) = thread.next.filter(|_| at.time <= window.to) else {
                break;
            };
            if let What::Receive(message) = what
                && !(self.arrows).has_send(Route::of(thread.source.id, message, false))
                && thread.yielded_at.replace(sends) != Some(sends)
            {
                *first = Reverse((time, turn + 1, index));
                continue;
            }
            sends += u64::from(matches!(what, What::Send(_)));
            thread.yielded_at = None;
            self.step(thread, at, what)?;
            thread.next = match what {
                What::Wait(length) => Some(Step {
                    time: time + length,
                    what: What::Exit(usize::MAX),
                }),
                _ => thread.reader.next_step()?,
            };
            if F::IS_BY_THREAD && self.is_in_window {
                self.run_to_message(thread, index)?;
            }
            match thread.next {
                Some(next) => *first = Reverse((next.time, 0, index)),
                None => _ = PeekMut::pop(first),
            }
        }
        Ok(())
    }

    fn run_to_message(&mut self, thread: &mut Thread, index: usize) -> Result<()> {
        while let Some(Step { time, what }) = thread.next {
            let at = At {
                thread: index,
                time: time.saturating_sub(self.excerpt.origin),
            };
            if at.time > self.excerpt.window.to
                || matches!(what, What::Send(_) | What::Receive(_) | What::Wait(_))
            {
                break;
            }
            self.step(thread, at, what)?;
            thread.next = thread.reader.next_step()?;
        }
        Ok(())
    }

    /// The calls that are running begin with the window.
    fn open_window(&mut self, threads: &[Thread]) -> io::Result<()> {
        self.is_in_window = true;
        let time = self.excerpt.window.from;
        for (thread, running) in threads.iter().enumerate() {
            (running.open.iter())
                .try_for_each(|&call| self.show(running, At { thread, time }, call, true))?;
        }
        Ok(())
    }

    fn close_window(&mut self, threads: &[Thread]) -> io::Result<()> {
        let time = self.excerpt.window.to;
        for (thread, running) in threads.iter().enumerate() {
            (running.open.iter().rev())
                .try_for_each(|&call| self.show(running, At { thread, time }, call, false))?;
        }
        Ok(())
    }

    #[inline]
    fn step(&mut self, thread: &mut Thread, at: At, what: What) -> io::Result<()> {
        match what {
            What::Enter(timer) => self.enter(thread, at, Some(timer)),
            What::Wait(_) => self.enter(thread, at, None),
            What::Exit(_) => {
                (thread.open.pop()).map_or(Ok(()), |call| self.show(thread, at, call, false))
            }
            What::Collective(collective) => {
                let volume = std::mem::take(&mut thread.volume);
                if let Some(call) = thread.open.last_mut() {
                    call.operation = Some(Operation { collective, volume });
                }
                Ok(())
            }
            What::Volume(volume) => {
                thread.volume = volume;
                Ok(())
            }
            What::Request(request) if self.is_in_window => {
                let operation = thread.open.last().and_then(|call| call.operation);
                self.format.request(at, request, operation);
                Ok(())
            }
            What::Send(message) => self.message(thread, at, message, true),
            What::Receive(message) => self.message(thread, at, message, false),
            What::Value(event, value) if self.is_in_window => {
                let event = (self.events).of(thread.process, thread.reader.definitions(), event);
                self.format.value(at, event, value)
            }
            What::Value(..) | What::Request(_) | What::Metadata(_) | What::Site(_) => Ok(()),
        }
    }

    #[inline]
    fn enter(&mut self, thread: &mut Thread, at: At, timer: Option<usize>) -> io::Result<()> {
        let call = Call {
            timer,
            operation: None,
        };
        thread.open.push(call);
        self.show(thread, at, call, true)
    }

    #[inline(always)]
    fn show(&mut self, thread: &Thread, at: At, call: Call, is_entry: bool) -> io::Result<()> {
        if !self.is_in_window {
            return Ok(());
        }
        let timer = match call.timer {
            Some(timer) => (self.timers).of(thread.process, thread.reader.definitions(), timer),
            None => self.timers.shared(&self.wait),
        };
        match is_entry {
            true => self.format.enter(at, timer),
            false => self.format.leave(at, timer, call.operation),
        }
    }

    fn message(&mut self, thread: &Thread, at: At, one: Message, is_send: bool) -> io::Result<()> {
        let id = thread.source.id;
        let arrow = (self.excerpt.process_seen_by(id, one.peer))
            .and_then(|_| (self.arrows).add(Route::of(id, one, is_send), is_send, at.time));
        let end = End {
            message: one,
            is_send,
            arrow,
        };
        match self.is_in_window {
            true => self.format.message(at, end),
            false => Ok(()),
        }
    }
}
