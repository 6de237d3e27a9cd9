//! Opens a trace for the replay, and finds the part of it that counts.

use std::rc::Rc;
use std::sync::Arc;

use tau_format::ThreadId;
use tau_format::names::calls::Call;
use tau_format::trace::definitions::Definitions;
use tau_format::trace::{Collective, Ending, Reader, Source, What, record};

use super::calls::{Calls, Span};
use super::lane::Lane;
use super::names::{Name, Names, Role};
use super::paths::Point;
use super::replay::Replay;
use crate::error::Result;
use crate::input::Selection;
use crate::trace::Trace;

/// How many operations and parts of work all threads together may be read ahead, and one thread.
const MOST_AHEAD: usize = 1 << 21;
const AHEAD_IN_THREAD: [usize; 2] = [1 << 10, 1 << 16];

pub struct Thread<'a> {
    pub source: &'a Source,
    pub definitions: Arc<Definitions>,
    pub begins: u64,
    pub ends: u64,
    names: Rc<[Name]>,
    is_complete: bool,
    is_main: bool,
    is_alone: bool,
}

impl Thread<'_> {
    fn reader(&self) -> Reader {
        Reader::new(self.source, Arc::clone(&self.definitions))
    }

    /// As a process does that aborts or crashes. The others may live on for a while.
    fn has_left_mpi_running(&self, names: &Names) -> bool {
        let timers = || self.names.iter().map(|&name| &names[name]);
        timers().any(|it| it.role == Role::Init)
            && !timers().any(|it| Call::of(&it.text) == Some(Call::End))
    }

    /// When it has left `MPI_Init`.
    fn end_of_init(&self, names: &Names) -> Result<Option<u64>> {
        let mut reader = self.reader();
        while let Some(step) = reader.next_step()? {
            if matches!(step.what, What::Exit(it) if names[self.names[it]].role == Role::Init) {
                return Ok(Some(step.time));
            }
        }
        Ok(None)
    }
}

pub struct Setup<'a> {
    pub trace: &'a Trace,
    pub threads: Vec<Thread<'a>>,
    /// From when the last rank has left `MPI_Init`, to where the first one's records break off.
    pub span: Span,
    names: Names,
}

impl<'a> Setup<'a> {
    pub fn of(trace: &'a Trace) -> Result<Self> {
        let (mut names, mut threads) = (Names::default(), Vec::<Thread>::new());
        for opened in trace.readers(|_| true) {
            let (source, reader) = opened?;
            let definitions = reader.definitions();
            let sibling = (threads.last()).filter(|it| Arc::ptr_eq(&it.definitions, definitions));
            let (ends, ending) = Reader::end(source, Arc::clone(definitions))?;
            threads.push(Thread {
                source,
                definitions: Arc::clone(definitions),
                begins: Reader::beginning(source)?.unwrap_or(u64::MAX),
                ends,
                names: sibling.map_or_else(|| names.add(definitions).into(), |it| it.names.clone()),
                is_complete: ending == Some(Ending::Complete),
                is_main: false,
                is_alone: false,
            });
        }
        let mut span = Span {
            from: threads.iter().map(|it| it.begins).min().unwrap_or(0),
            to: u64::MAX,
        };
        let process = |thread: &Thread| (thread.source.id.node, thread.source.id.context);
        for rank in threads.chunk_by_mut(|a, b| process(a) == process(b)) {
            rank[0].is_alone = rank.len() == 1;
            let roles = || rank[0].names.iter().map(|&name| names[name].role);
            if roles().all(|role| role == Role::Timer) {
                continue;
            }
            let mut main = 0;
            if roles().any(|role| role == Role::Init) {
                for (place, thread) in rank.iter().enumerate() {
                    if let Some(time) = thread.end_of_init(&names)? {
                        (main, span.from) = (place, span.from.max(time));
                        break;
                    }
                }
            }
            rank[main].is_main = true;
            if !rank[main].is_complete || rank[main].has_left_mpi_running(&names) {
                span.to = span
                    .to
                    .min(rank.iter().map(|it| it.ends).max().unwrap_or(0));
            }
        }
        Ok(Self {
            trace,
            threads,
            span,
            names,
        })
    }

    /// The main thread of each process that calls MPI.
    pub fn ranks(&self) -> impl Iterator<Item = &Thread<'a>> {
        self.threads.iter().filter(|thread| thread.is_main)
    }

    pub fn is_cut_off(&self) -> bool {
        self.span.to != u64::MAX
    }

    pub fn has_records_of(&self, built_in: i32) -> bool {
        (self.ranks()).all(|thread| thread.definitions.provide_for(built_in))
    }

    /// TAU does not record a collective operation's communicator. It can only be the world or a copy
    /// of it, or `MPI_COMM_SELF`, if no other was ever made.
    pub fn only_communicator(&self) -> Option<Collective> {
        let is_in_turn = |(node, thread): (i32, &Thread)| {
            let ThreadId { context, .. } = thread.source.id;
            (thread.source.id.node, context) == (node, 0)
        };
        let is_merged = self.ranks().any(|thread| thread.source.is_merged());
        let is_world = (is_merged || !self.has_records_of(record::COLLECTIVE))
            && !self.names.have_part_of_world()
            && (0..).zip(self.ranks()).all(is_in_turn);
        is_world.then(|| Collective {
            communicator: 0,
            leader: 0,
            ranks: self.ranks().count() as u32,
            root: None,
        })
    }

    pub fn replay(&self, world: Option<Collective>, selection: &Selection) -> Replay {
        let mut replay = Replay::default();
        let [fewest, most] = AHEAD_IN_THREAD;
        replay.shared.most_ahead = (MOST_AHEAD / self.ranks().count().max(1)).clamp(fewest, most);
        (replay.shared.names, replay.shared.world) = (self.names.clone(), world);
        for (lane, thread) in (0..).zip(&self.threads) {
            let (id, since) = (
                thread.source.id,
                self.span.clamp(thread.begins.min(thread.ends)),
            );
            replay.exchanges.processes.insert((id.node, id.context));
            replay.lanes.push(Lane {
                id,
                calls: Calls::new(thread.reader(), thread.names.clone(), self.span),
                is_main: thread.is_main,
                is_alone: thread.is_alone,
                is_wanted: selection.has(id),
                has_communicated: false,
                now: Point {
                    lane,
                    since,
                    ideal: since - self.span.from,
                    ..Point::default()
                },
                useful: 0,
                waits: None,
                held: Vec::new(),
            });
        }
        replay
    }
}
