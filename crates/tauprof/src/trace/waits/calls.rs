//! One thread's trace as a series of calls that communicate, each with the work that came before it.
//!
//! Memory follows the calls that `operations` has to look ahead, and not the timers between them.

use std::collections::VecDeque;
use std::rc::Rc;

use tau_format::names::collectives::Flow;
use tau_format::trace::{Collective, Reader, Step, What};

use super::names::{Name, Names, Role};
use super::operations::Operations;
use crate::error::Result;
use crate::trace::strip::Strip;

/// Read together, while the reader is in the processor's cache.
const BATCH: usize = 16;

/// The part of a trace that counts, in microseconds since 1970.
#[derive(Clone, Copy)]
pub struct Span {
    pub from: u64,
    pub to: u64,
}

impl Span {
    pub fn clamp(self, time: u64) -> u64 {
        time.min(self.to).max(self.from)
    }

    fn part_of(self, from: u64, micros: u64) -> u64 {
        self.clamp(from.saturating_add(micros)) - self.clamp(from)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Call {
    pub enter: u64,
    pub exit: u64,
    /// Its site, if that is known.
    pub name: Name,
    /// The innermost timer around it, unless that is the thread's root.
    pub within: Name,
    pub operations: usize,
    /// How many parts the work before it has.
    work: usize,
}

/// What all threads' readers share.
#[derive(Default)]
pub struct Shared {
    pub names: Names,
    /// Stands in for the records of collective operations, in a trace that has none.
    pub world: Option<Collective>,
    /// How many operations and parts of work a thread may hold.
    pub most_ahead: usize,
    /// Microseconds for which threads waited to write the trace.
    pub stalled: u64,
    /// Microseconds since the last call, by name, and the names that have any.
    spent: Vec<u64>,
    touched: Vec<Name>,
}

pub struct Calls {
    pub reader: Reader,
    pub operations: Operations,
    /// The thread's outermost timer.
    pub root: Name,
    /// It ends where the thread enters `MPI_Finalize`.
    pub span: Span,
    /// The innermost timer at each moment, for a timeline.
    pub strip: Option<Strip>,
    names: Rc<[Name]>,
    open: Vec<Name>,
    time: u64,
    finalize: Name,
    has_ended: bool,
    /// The last one of all stands for the thread's end, and has no operations.
    calls: VecDeque<Call>,
    work: VecDeque<(Name, u64)>,
}

impl Calls {
    pub fn new(reader: Reader, names: Rc<[Name]>, span: Span) -> Self {
        Self {
            reader,
            operations: Operations::default(),
            root: Name::NONE,
            span,
            strip: None,
            names,
            open: Vec::new(),
            time: 0,
            finalize: Name::NONE,
            has_ended: false,
            calls: VecDeque::new(),
            work: VecDeque::new(),
        }
    }

    /// Its operations are then the first of `operations`, until they are discarded.
    pub fn next(&mut self, shared: &mut Shared) -> Result<Option<Call>> {
        let fewest = if self.calls.is_empty() { BATCH } else { 1 };
        loop {
            let is_full = self.operations.len() + self.work.len() > shared.most_ahead;
            let is_ready = |call: &Call| {
                is_full || self.calls.len() >= fewest && self.operations.are_known(call.operations)
            };
            if self.has_ended || self.calls.front().is_some_and(is_ready) {
                return Ok(self.calls.pop_front());
            }
            self.read_call(shared)?;
        }
    }

    /// The microseconds of each timer since the call before, with calls that did not communicate.
    pub fn take_work(&mut self, call: &Call) -> impl Iterator<Item = (Name, u64)> {
        self.work.drain(..call.work)
    }

    fn read_call(&mut self, shared: &mut Shared) -> Result<()> {
        shared.spent.resize(shared.names.len(), 0);
        let mut call = loop {
            let Some(step) = self.reader.next_step()? else {
                self.has_ended = true;
                self.span.to = self.span.to.min(self.time);
                break Call {
                    enter: self.span.to,
                    exit: self.span.to,
                    name: self.finalize,
                    ..Call::default()
                };
            };
            if let Some(call) = self.step(step, shared)? {
                break call;
            }
        };
        call.work = shared.touched.len();
        for name in shared.touched.drain(..) {
            let micros = std::mem::take(&mut shared.spent[name.0 as usize]);
            self.work.push_back((name, micros));
        }
        self.calls.push_back(call);
        Ok(())
    }

    fn step(&mut self, Step { time, what }: Step, shared: &mut Shared) -> Result<Option<Call>> {
        if matches!(what, What::Value(..) | What::Metadata(_) | What::Site(_)) {
            return Ok(None);
        }
        match self.open.last() {
            Some(&innermost) => self.spend(innermost, time, shared),
            None => self.time = time,
        }
        let held = self.operations.len();
        let mut call = Call {
            enter: time,
            exit: time,
            within: *(self.open.iter().skip(1).next_back()).unwrap_or(&Name::NONE),
            ..Call::default()
        };
        match what {
            What::Enter(place) if shared.names[self.names[place]].role == Role::Timer => {
                self.open.push(self.names[place]);
                self.root = self.open[0];
                return Ok(None);
            }
            What::Enter(place) => {
                call.name = self.names[place];
                self.read_inside(&mut call, shared)?;
            }
            What::Exit(_) => _ = self.open.pop(),
            What::Wait(micros) => shared.stalled += self.span.part_of(time, micros),
            // Its call has no timer, yet later messages must pair up as they did.
            _ if time <= self.span.to => {
                self.operations.add(what, Role::Timer);
                self.operations.end_call(Role::Timer);
            }
            _ => {}
        }
        call.operations = self.operations.len() - held;
        if call.operations == 0 {
            self.spend(call.name, call.exit, shared);
            return Ok(None);
        }
        self.pass(call.name, call.exit, shared);
        Ok(Some(call))
    }

    /// Timers within an MPI call are part of it.
    fn read_inside(&mut self, call: &mut Call, shared: &mut Shared) -> Result<()> {
        let (role, mut depth) = (shared.names[call.name].role, 1);
        if role == Role::Finalize {
            self.span.to = self.span.to.min(call.enter);
        }
        let (counts, held) = (call.enter <= self.span.to, self.operations.len());
        while depth > 0
            && let Some(Step { time, what }) = self.reader.next_step()?
        {
            call.exit = time;
            match what {
                What::Enter(_) => depth += 1,
                What::Exit(_) => depth -= 1,
                What::Site(place) if depth == 1 => call.name = self.names[place],
                What::Wait(micros) => shared.stalled += self.span.part_of(time, micros),
                What::Value(..) => {}
                _ if counts => self.operations.add(what, role),
                _ => {}
            }
        }
        match (role, shared.world) {
            (Role::Finalize, _) if counts => self.finalize = call.name,
            (Role::Collective(shape), Some(world))
                if counts
                    && self.operations.len() == held
                    && matches!(shape.flow, Flow::Barrier | Flow::AllToAll) =>
            {
                self.operations.add(What::Collective(world), role)
            }
            _ => {}
        }
        if counts {
            self.operations.end_call(role);
        }
        Ok(())
    }

    fn spend(&mut self, name: Name, until: u64, shared: &mut Shared) {
        let micros = self.span.clamp(until) - self.span.clamp(self.time);
        if micros > 0 {
            let spent = &mut shared.spent[name.0 as usize];
            if *spent == 0 {
                shared.touched.push(name);
            }
            *spent += micros;
        }
        self.pass(name, until, shared);
    }

    fn pass(&mut self, name: Name, until: u64, shared: &Shared) {
        if let Some(strip) = &mut self.strip {
            let is_mpi = shared.names[name].role != Role::Timer;
            strip.add(name.0.into(), self.time, until, is_mpi);
        }
        self.time = until;
    }
}
