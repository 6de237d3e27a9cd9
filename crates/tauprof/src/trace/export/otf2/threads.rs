//! Turns the walk's steps into each thread's events.
//!
//! The trace tells only later in a call of MPI that it was a collective operation, or that its send
//! has a request. So the events of such a call are held until it ends.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::io;

use rustc_hash::FxHashMap;
use tau_format::trace::{Request, Stage};

use super::encoding::{Chunks, Record, UNDEFINED};
use super::event::{Envelope, Event, Joint, RequestId};
use super::job::Job;
use super::region::{Paradigm, Region};
use crate::trace::export::Excerpt;
use crate::trace::export::names::Name;
use crate::trace::export::walk::{At, End, Format, Operation};

pub struct Threads<'a> {
    excerpt: &'a Excerpt<'a>,
    job: &'a mut Job,
    all: Vec<Thread>,
    record: Record,
    /// The event that will end each open request, by process and handle. Sends may share a handle.
    endings: FxHashMap<(usize, u64), VecDeque<Event>>,
    requests: RequestId,
    pub regions: Vec<Region>,
    pub metrics: Vec<String>,
    /// The time of the last event.
    pub end: u64,
}

struct Thread {
    file: Chunks,
    process: usize,
    /// With their times. The first enters the outermost call of MPI.
    held: Vec<(u64, Event)>,
    /// How many of those calls are running.
    depth: usize,
}

impl<'a> Threads<'a> {
    pub fn new(excerpt: &'a Excerpt, job: &'a mut Job, files: Vec<Chunks>) -> Self {
        let all = (excerpt.threads.iter().zip(files)).map(|(&id, file)| Thread {
            file,
            process: excerpt.process_of(id),
            held: Vec::new(),
            depth: 0,
        });
        Self {
            excerpt,
            job,
            all: all.collect(),
            record: Record::default(),
            endings: FxHashMap::default(),
            requests: 0,
            regions: Vec::new(),
            metrics: Vec::new(),
            end: excerpt.window.from,
        }
    }

    /// Gives each thread's number of events.
    pub fn finish(&mut self) -> io::Result<Vec<u64>> {
        (self.all.drain(..).map(|thread| thread.file.finish())).collect()
    }

    #[inline(always)]
    fn add(&mut self, at: At, event: Event) -> io::Result<()> {
        self.end = self.end.max(at.time);
        let thread = &mut self.all[at.thread];
        if thread.depth == 0 {
            return thread.file.event(at.time, event.encoded(&mut self.record));
        }
        thread.held.push((at.time, event));
        Ok(())
    }

    fn release(&mut self, at: At, region: usize, operation: Option<Operation>) -> io::Result<()> {
        let is_blocking = (self.regions[region].collective).is_some_and(|it| it.is_blocking);
        let joint = self.joint(at, region, operation.filter(|_| is_blocking));
        let Thread { file, held, .. } = &mut self.all[at.thread];
        if let Some(joint) = joint {
            held.insert(1, (held[0].0, Event::CollectiveBegin));
            held.push((at.time, Event::CollectiveEnd(joint)));
        }
        (held.drain(..)).try_for_each(|(time, it)| file.event(time, it.encoded(&mut self.record)))
    }

    /// `None` also for a persistent operation, since `MPI_Start` does not tell which it is.
    fn joint(&mut self, at: At, region: usize, operation: Option<Operation>) -> Option<Joint> {
        let (call, Operation { collective, volume }) =
            self.regions[region].collective.zip(operation)?;
        let id = self.excerpt.threads[at.thread];
        let number = self.job.of_collective(self.excerpt, id.context, collective);
        let root = (collective.root)
            .and_then(|root| self.excerpt.process_seen_by(id, root as i32))
            .and_then(|root| self.job.communicators[number].rank_of(root));
        Some(Joint {
            operation: call.otf2_number,
            communicator: number as u32,
            root: root.unwrap_or(UNDEFINED),
            volume,
        })
    }

    /// Gives the event that will end it.
    fn start(&mut self, at: At, stage: Stage, operation: Option<Operation>) -> Option<Event> {
        self.requests += 1;
        let id = self.requests;
        let held = &mut self.all[at.thread].held;
        let (start, ending) = match (stage, held.first()?.1) {
            (Stage::Send, _) => {
                let is_metric = |event: &&mut Event| matches!(event, Event::Metric(..));
                let last = (held.iter_mut().rev().map(|it| &mut it.1)).find(|it| !is_metric(it))?;
                let Event::Send(to) = *last else { return None };
                *last = Event::Isend(to, id);
                return Some(Event::IsendComplete(id));
            }
            (Stage::Collective, Event::Enter(region)) => (
                Event::NonBlockingCollectiveRequest(id),
                Event::NonBlockingCollectiveComplete(self.joint(at, region, operation)?, id),
            ),
            // So it ends, unless a message follows.
            (Stage::Receive, _) => (Event::IrecvRequest(id), Event::RequestCancelled(id)),
            _ => return None,
        };
        self.all[at.thread].held.push((at.time, start));
        Some(ending)
    }
}

impl Format for Threads<'_> {
    const IS_BY_THREAD: bool = true;

    #[inline]
    fn enter(&mut self, at: At, timer: Name) -> io::Result<()> {
        if timer.number == self.regions.len() {
            self.regions.push(Region::of(timer));
        }
        let depth = &mut self.all[at.thread].depth;
        *depth += usize::from(*depth > 0 || self.regions[timer.number].paradigm == Paradigm::Mpi);
        self.add(at, Event::Enter(timer.number))
    }

    #[inline]
    fn leave(&mut self, at: At, timer: Name, operation: Option<Operation>) -> io::Result<()> {
        let depth = &mut self.all[at.thread].depth;
        if std::mem::replace(depth, depth.saturating_sub(1)) == 1 {
            self.release(at, timer.number, operation)?;
        }
        self.add(at, Event::Leave(timer.number))
    }

    fn value(&mut self, at: At, event: Name, value: f64) -> io::Result<()> {
        if event.number == self.metrics.len() {
            self.metrics.push(event.text.into());
        }
        self.add(at, Event::Metric(event.number, value))
    }

    fn message(&mut self, at: At, end: End) -> io::Result<()> {
        let (id, message) = (self.excerpt.threads[at.thread], end.message);
        let thread = &mut self.all[at.thread];
        let request = match thread.held.last() {
            Some(&(_, Event::RequestCancelled(request))) if !end.is_send => {
                thread.held.pop();
                Some(request)
            }
            _ => None,
        };
        // A rank that is left out cannot be named, and so neither can its messages.
        let Some(peer) = self.excerpt.process_seen_by(id, message.peer) else {
            return Ok(());
        };
        let ends = [thread.process, peer];
        let number = (self.job).of_message(self.excerpt, message.communicator, ends);
        let envelope = Envelope {
            peer: (self.job.communicators[number].rank_of(peer)).unwrap_or(UNDEFINED),
            communicator: number as u32,
            tag: message.tag as u32,
            bytes: message.bytes,
        };
        let event = match request {
            _ if end.is_send => Event::Send(envelope),
            Some(request) => Event::Irecv(envelope, request),
            None => Event::Recv(envelope),
        };
        self.add(at, event)
    }

    /// Where a request's start is not in the excerpt, its message passes for a blocking one.
    fn request(&mut self, at: At, request: Request, operation: Option<Operation>) {
        let thread = &mut self.all[at.thread];
        let key = (thread.process, request.handle);
        if request.stage != Stage::Finished {
            if let Some(ending) = self.start(at, request.stage, operation) {
                self.endings.entry(key).or_default().push_back(ending);
            }
        } else if let Entry::Occupied(mut endings) = self.endings.entry(key) {
            let ending = endings.get_mut().pop_front().filter(|_| thread.depth > 0);
            thread.held.extend(ending.map(|ending| (at.time, ending)));
            if endings.get().is_empty() {
                endings.remove();
            }
        }
    }
}
