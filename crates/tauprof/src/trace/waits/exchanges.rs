//! What is under way between the threads, and so whom a call that ends has had to wait for.

use rustc_hash::FxHashSet;
use tau_format::ThreadId;
use tau_format::names::collectives::Flow;
use tau_format::trace::{Collective, Message};

use super::Pattern;
use super::collectives::Collectives;
use super::messages::Messages;
use super::names::{Name, Shape};
use super::operations::Operation;
use super::paths::Point;
use crate::trace::arrows::Route;

/// An operation that a thread has started and not finished.
#[derive(Clone, Copy, Default)]
pub enum Held {
    /// Its other end cannot be in the trace.
    #[default]
    Unpaired,
    Send(usize),
    Receive(usize),
    /// With whom it may need there, and whether that is certain.
    Meeting(usize, Need, bool),
}

/// Whom a rank may wait for in a collective operation.
#[derive(Clone, Copy)]
pub enum Need {
    Nobody,
    /// Those that have data for it.
    Senders(Pattern),
    /// Those that it has data for. As with a send, only large data makes it wait.
    Receivers,
    ReceivingRoot,
}

/// What a call has needed of other threads.
#[derive(Default)]
pub struct Causes {
    /// The last send or entry into a collective operation.
    pub arrival: Option<(Point, Pattern)>,
    /// The last posting of a receive, or entry into a collective operation, for what it sends.
    pub post: Option<Point>,
    /// The latest `ideal` of all arrivals.
    pub ideal: u64,
    /// What must have come before its end, and has not been seen.
    pub missing: Option<Held>,
    /// Whether something that may have come has not been seen.
    pub may_have_more: bool,
    /// Whether one of its sends has ended with no receive known to be posted.
    pub lacks_post: bool,
    /// Whether it has had any operation whose other side is known, and any other.
    pub has_paired: bool,
    pub has_unpaired: bool,
    /// The most by which it ends before something that it needed.
    pub backward: u64,
}

#[derive(Default)]
pub struct Exchanges {
    pub messages: Messages,
    pub collectives: Collectives,
    /// The node and context of each process in the trace.
    pub processes: FxHashSet<(i32, i32)>,
    /// Lanes that may go on now.
    pub woken: Vec<u32>,
    /// Receives whose posting is not known.
    pub unposted: u64,
}

impl Exchanges {
    /// For an operation of a call that begins at this point. It is to be released.
    pub fn start(&mut self, id: ThreadId, operation: Operation, call: Name, at: Point) -> Held {
        let held = match operation {
            Operation::Send(_, message) => self.transfer(id, message, true).map(|place| {
                let transfer = &mut self.messages.transfers[place];
                transfer.sent = Some(at);
                self.woken.extend(transfer.parked.take());
                Held::Send(place)
            }),
            Operation::Post(_, Some(message)) => self.transfer(id, message, false).map(|place| {
                self.messages.transfers[place].posted = Some(at);
                Held::Receive(place)
            }),
            Operation::Receive(_, message) => {
                self.unposted += 1;
                self.transfer(id, message, false).map(Held::Receive)
            }
            Operation::Join(_, collective, shape) => {
                let place = (self.collectives).join(id, (collective, call), at, &mut self.woken);
                match (place, shape.flow) {
                    (Some(place), Flow::Scan) => {
                        self.collectives.release(place);
                        None
                    }
                    _ => place.map(|place| {
                        Held::Meeting(place, need_of(id, collective, shape), shape.is_certain)
                    }),
                }
            }
            _ => None,
        };
        held.unwrap_or_default()
    }

    fn transfer(&mut self, id: ThreadId, message: Message, is_send: bool) -> Option<usize> {
        (self.processes.contains(&(message.peer, id.context))).then_some(())?;
        self.messages.add(Route::of(id, message, is_send), is_send)
    }

    pub fn release(&mut self, held: Held) {
        match held {
            Held::Unpaired => {}
            Held::Send(place) | Held::Receive(place) => self.messages.release(place),
            Held::Meeting(place, ..) => self.collectives.release(place),
        }
    }

    /// The lane is woken when what is missing has come.
    pub fn park(&mut self, missing: Held, lane: u32) {
        match missing {
            Held::Receive(place) => self.messages.transfers[place].parked = Some(lane),
            Held::Meeting(place, ..) => self.collectives.meetings[place].parked.push(lane),
            Held::Unpaired | Held::Send(_) => {}
        }
    }

    /// For an operation that a call finishes at `exit`.
    pub fn add_causes(&self, held: Held, exit: u64, causes: &mut Causes) {
        causes.has_unpaired |= matches!(held, Held::Unpaired);
        causes.has_paired |= !matches!(held, Held::Unpaired);
        match held {
            Held::Unpaired | Held::Meeting(_, Need::Nobody, _) => {}
            Held::Send(place) => {
                let post = self.messages.transfers[place].posted;
                causes.lacks_post |= post.is_none();
                causes.add_post(post, exit);
            }
            Held::Meeting(place, Need::Receivers, _) => {
                let meeting = &self.collectives.meetings[place];
                causes.add_post(meeting.last.filter(|_| meeting.absent == 0), exit);
            }
            Held::Meeting(place, Need::ReceivingRoot, _) => {
                causes.add_post(self.collectives.meetings[place].root, exit);
            }
            Held::Receive(place) => match self.messages.transfers[place].sent {
                Some(sent) => {
                    causes.backward = causes.backward.max(sent.time.saturating_sub(exit));
                    causes.add(sent, sent.ideal, Pattern::LateSender);
                }
                None => causes.missing = Some(held),
            },
            Held::Meeting(place, Need::Senders(pattern), is_certain) => {
                let meeting = &self.collectives.meetings[place];
                let (cause, is_whole) = match pattern {
                    Pattern::LateBroadcast => (meeting.root, meeting.root.is_some()),
                    _ => (meeting.last, meeting.absent == 0),
                };
                if !is_whole && is_certain {
                    return causes.missing = Some(held);
                }
                causes.may_have_more |= !is_whole;
                match (cause, pattern) {
                    (Some(last), Pattern::Barrier) => {
                        causes.backward = causes.backward.max(last.time.saturating_sub(exit));
                        causes.add(last, meeting.ideal, pattern);
                    }
                    (Some(root), Pattern::LateBroadcast) => causes.add(root, root.ideal, pattern),
                    (Some(last), _) => causes.add(last, meeting.ideal, pattern),
                    (None, _) => {}
                }
            }
        }
    }

    /// A probe has waited for the thread's next message, if that was sent while it ran. Otherwise it
    /// may have been for another message, and the trace does not tell.
    pub fn add_probed(
        &self,
        id: ThreadId,
        message: Message,
        [enter, exit]: [u64; 2],
        causes: &mut Causes,
    ) {
        let sent = self.messages.next_sent(Route::of(id, message, false));
        match sent.filter(|sent| sent.time <= exit) {
            Some(sent) => {
                causes.has_paired = sent.time >= enter;
                causes.add(sent, sent.ideal, Pattern::LateSender);
            }
            None => causes.may_have_more = true,
        }
    }
}

impl Causes {
    /// `None` if it has not been seen yet.
    fn add_post(&mut self, post: Option<Point>, exit: u64) {
        match post {
            Some(post) if post.time > exit => {}
            Some(post) if self.post.is_some_and(|last| last.time > post.time) => {}
            Some(post) => self.post = Some(post),
            None => self.may_have_more = true,
        }
    }

    fn add(&mut self, point: Point, ideal: u64, pattern: Pattern) {
        self.ideal = self.ideal.max(ideal);
        if self.arrival.is_none_or(|last| last.0.time < point.time) {
            self.arrival = Some((point, pattern));
        }
    }
}

fn need_of(id: ThreadId, collective: Collective, shape: Shape) -> Need {
    let is_root = collective.root.map(|root| root == id.node as u32);
    match (shape.flow, is_root) {
        (Flow::Barrier, _) => Need::Senders(Pattern::Barrier),
        (Flow::AllToAll, _) | (Flow::Unknown, None) => Need::Senders(Pattern::AllToAll),
        (Flow::FromRoot | Flow::Unknown, Some(false)) => Need::Senders(Pattern::LateBroadcast),
        (Flow::ToRoot | Flow::Unknown, Some(true)) => Need::Senders(Pattern::EarlyReduce),
        (Flow::FromRoot, Some(true)) => Need::Receivers,
        (Flow::ToRoot, Some(false)) => Need::ReceivingRoot,
        _ => Need::Nobody,
    }
}
