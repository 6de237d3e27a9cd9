//! What a thread's calls start and finish, in one form for blocking calls and for requests.
//!
//! A receive takes its turn among messages when it is posted, but its sender and tag are recorded
//! when it is finished. So a call is held back until the thread has been read that far.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::FxHashMap;
use tau_format::names::collectives::Flow;
use tau_format::trace::{Collective, Message, Request, Stage, What};

use super::names::{Role, Shape};

/// Ties an operation's end to its start. It is used again after that.
pub type Link = usize;

#[derive(Clone, Copy)]
pub enum Operation {
    Send(Link, Message),
    /// Without a message if it got none, or that is too far ahead.
    Post(Link, Option<Message>),
    /// A receive that was posted by some earlier call.
    Receive(Link, Message),
    Join(Link, Collective, Shape),
    /// With the thread's next message.
    Probe(Option<Message>),
    Await(Link),
    Forget(Link),
}

#[derive(Clone, Copy)]
struct Started {
    link: Link,
    /// A receive's place among all of the thread's operations.
    post: Option<u64>,
}

#[derive(Default)]
pub struct Operations {
    held: VecDeque<Operation>,
    discarded: u64,
    /// The places of those held that lack their message.
    unknown: BTreeSet<u64>,
    requests: FxHashMap<u64, Started>,
    /// The running call's last send or collective operation, until a request claims it.
    unclaimed: Option<(Link, Stage)>,
    /// A receive that has been finished. Its message comes next, unless it was cancelled.
    finished: Option<Started>,
    probe: Option<u64>,
    links: usize,
    free_links: Vec<Link>,
    /// They are free after the running call, since all its starts are replayed before its ends.
    ended_links: Vec<Link>,
}

impl Operations {
    pub fn len(&self) -> usize {
        self.held.len()
    }

    pub fn first(&self, count: usize) -> impl Iterator<Item = Operation> {
        self.held.range(..count).copied()
    }

    /// Whether nothing more is to be learnt of the first `count`.
    pub fn are_known(&self, count: usize) -> bool {
        (self.unknown.first()).is_none_or(|&place| place >= self.discarded + count as u64)
    }

    pub fn discard(&mut self, count: usize) {
        while !self.are_known(count) {
            self.unknown.pop_first();
        }
        self.held.drain(..count);
        self.discarded += count as u64;
    }

    /// A record within a call of this role.
    pub fn add(&mut self, what: What, role: Role) {
        match what {
            What::Send(message) => self.start(Stage::Send, role, |it| Operation::Send(it, message)),
            What::Collective(collective) => {
                let shape = match role {
                    Role::Collective(shape) | Role::StartsCollective(shape) => shape,
                    _ => Shape {
                        flow: Flow::Unknown,
                        is_certain: false,
                    },
                };
                self.start(Stage::Collective, role, |link| {
                    Operation::Join(link, collective, shape)
                });
            }
            What::Receive(message) => self.receive(message, role),
            What::Request(request) => self.request(request),
            _ => {}
        }
    }

    pub fn end_call(&mut self, role: Role) {
        self.end_unclaimed(role);
        // Records outside any MPI call come one at a time.
        if role != Role::Timer {
            self.end_cancelled();
        }
        if role == Role::Probe && self.probe.is_none() {
            self.probe = Some(self.add_unknown(Operation::Probe(None)));
        }
        self.free_links.append(&mut self.ended_links);
    }

    fn new_link(&mut self) -> Link {
        self.free_links.pop().unwrap_or_else(|| {
            self.links += 1;
            self.links - 1
        })
    }

    fn add_unknown(&mut self, operation: Operation) -> u64 {
        let place = self.discarded + self.held.len() as u64;
        self.held.push_back(operation);
        self.unknown.insert(place);
        place
    }

    /// `false` if it is too late for that.
    fn revise(&mut self, place: u64, operation: Operation) -> bool {
        let is_held = self.unknown.remove(&place);
        if is_held {
            self.held[(place - self.discarded) as usize] = operation;
        }
        is_held
    }

    fn start(&mut self, stage: Stage, role: Role, operation: impl FnOnce(Link) -> Operation) {
        self.end_unclaimed(role);
        let link = self.new_link();
        self.held.push_back(operation(link));
        self.unclaimed = Some((link, stage));
    }

    fn end(&mut self, link: Link, end: fn(Link) -> Operation) {
        self.held.push_back(end(link));
        self.ended_links.push(link);
    }

    fn end_unclaimed(&mut self, role: Role) {
        match (self.unclaimed.take(), role) {
            (None, _) => {}
            (Some((link, _)), Role::Blocking | Role::Synchronous | Role::Collective(_)) => {
                self.end(link, Operation::Await)
            }
            (Some((link, _)), _) => self.end(link, Operation::Forget),
        }
    }

    fn end_cancelled(&mut self) {
        if let Some(started) = self.finished.take() {
            self.forget(started);
        }
    }

    fn forget(&mut self, Started { link, post }: Started) {
        post.inspect(|place| _ = self.unknown.remove(place));
        self.end(link, Operation::Forget);
    }

    fn request(&mut self, Request { stage, handle }: Request) {
        self.end_cancelled();
        let started = match stage {
            Stage::Finished => {
                return match self.requests.remove(&handle) {
                    Some(Started { link, post: None }) => self.end(link, Operation::Await),
                    receive => self.finished = receive,
                };
            }
            Stage::Receive => {
                let link = self.new_link();
                let post = Some(self.add_unknown(Operation::Post(link, None)));
                Started { link, post }
            }
            Stage::Send | Stage::Collective => match self.unclaimed.take_if(|it| it.1 == stage) {
                Some((link, _)) => Started { link, post: None },
                None => return,
            },
        };
        if let Some(earlier) = self.requests.insert(handle, started) {
            self.forget(earlier);
        }
    }

    fn receive(&mut self, message: Message, role: Role) {
        if let Some(place) = self.probe.take() {
            self.revise(place, Operation::Probe(Some(message)));
        }
        let started = self.finished.take();
        let link = started.map_or_else(|| self.new_link(), |started| started.link);
        let post = Operation::Post(link, Some(message));
        match started.and_then(|started| started.post) {
            Some(place) if self.revise(place, post) => {}
            None if role == Role::Blocking => self.held.push_back(post),
            _ => self.held.push_back(Operation::Receive(link, message)),
        }
        self.end(link, Operation::Await);
    }
}
