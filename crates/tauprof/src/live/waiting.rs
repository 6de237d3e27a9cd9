//! Who waits for whom, and which waits can never end.
//!
//! Statuses are taken at different moments. So a rank counts as waiting only if it was in its call
//! all through one span of the job's clock, which ends at the oldest status. Whatever is not known is
//! taken to be able to go on: a deadlock is found only where no rank can release another.

use std::time::Duration;

use rustc_hash::FxHashMap;
use tau_format::status::{Call, Communicator, Status, Wait};

use super::groups::Survey;
use super::ranks::Group;
use super::stand::{Kind, blocking_call, leading_thread};

/// The least length of that span. Ranks leave `MPI_Init`, and so start their clocks, closer together.
pub const LONG: Duration = Duration::from_secs(3);

/// In these no rank can finish before all have begun. Where each rank has a count of its own, as in
/// `MPI_Alltoallv`, one that is to get nothing can.
const SYNCHRONIZING: [&str; 8] = [
    "MPI_Allgather",
    "MPI_Allreduce",
    "MPI_Alltoall",
    "MPI_Barrier",
    "MPI_Comm_split",
    "MPI_Comm_split_type",
    "MPI_Finalize",
    "MPI_Reduce_scatter_block",
];

/// A rank, or a set of ranks that many wait for.
#[derive(Default)]
struct Node {
    /// Places among the nodes.
    awaited: Vec<usize>,
    /// How many of them must go on before this one can.
    needed: usize,
}

/// A collective operation that some ranks are waiting in.
pub struct Gathering<'a> {
    pub name: &'a str,
    pub present: Vec<u32>,
    /// The members that are known not to be in it.
    pub missing: Vec<u32>,
    pub is_synchronizing: bool,
    node: usize,
}

pub struct Waiting<'a> {
    survey: &'a Survey<'a>,
    /// The end of the span.
    pub moment: Duration,
    /// For each rank with a status, its call if it is waiting.
    pub calls: Vec<Option<&'a Call>>,
    pub gatherings: Vec<Gathering<'a>>,
    /// Those ranks come first, and then one for all that have no status.
    nodes: Vec<Node>,
}

impl<'a> Waiting<'a> {
    pub fn of(survey: &'a Survey<'a>) -> Self {
        let heard = || survey.job.ranks().iter().zip(&survey.stands);
        let clocks = heard()
            .filter(|it| it.1.kind != Kind::Unheard)
            .map(|it| it.0.clock);
        let moment = clocks.min().unwrap_or_default();
        let call_of = |status: &'a Status| {
            blocking_call(leading_thread(status)?)
                .filter(|call| call.lasted >= status.clock.saturating_sub(moment) + LONG)
        };
        let calls = heard().map(|it| call_of(it.0).filter(|_| it.1.kind == Kind::InMpi));
        let calls = Vec::from_iter(calls);
        let mut new = Self {
            survey,
            moment,
            nodes: Vec::from_iter((0..=calls.len()).map(|_| Node::default())),
            calls,
            gatherings: Vec::new(),
        };
        new.link();
        new
    }

    fn unknown(&self) -> usize {
        self.calls.len()
    }

    pub fn rank(&self, place: usize) -> u32 {
        self.survey.job.statuses[place].rank.unwrap_or_default()
    }

    fn node_of(&self, rank: Option<u32>) -> usize {
        (rank.and_then(|rank| self.survey.place_of(rank))).unwrap_or(self.unknown())
    }

    /// What any of its threads waits for, however briefly.
    fn all_waits(&self, place: usize) -> impl Iterator<Item = &'a Wait> + use<'a> {
        let threads = self
            .survey
            .job
            .ranks()
            .get(place)
            .into_iter()
            .flat_map(|it| &it.threads);
        threads
            .flat_map(|thread| &thread.call)
            .flat_map(|call| &call.waits)
    }

    /// Whether the other side of a message is there. It is then on its way, or has arrived.
    fn is_matched(&self, wait: &Wait, other: usize) -> bool {
        let fits = |send: &Wait, receive: &Wait| match (send, receive) {
            (
                &Wait::Send {
                    to,
                    tag,
                    within: Some(sender),
                },
                &Wait::Receive {
                    from,
                    tag: wanted,
                    within: Some(receiver),
                },
            ) => {
                (sender.id, sender.peers_leader, to)
                    == (receiver.id, receiver.leader, receiver.rank)
                    && from.is_none_or(|from| from == sender.rank)
                    && wanted.is_none_or(|wanted| wanted == tag)
            }
            _ => false,
        };
        self.all_waits(other)
            .any(|theirs| fits(wait, theirs) || fits(theirs, wait))
    }

    fn link(&mut self) {
        let (mut anyones, mut gatherings) = (FxHashMap::default(), FxHashMap::default());
        for place in 0..self.calls.len() {
            let mut awaited = Vec::new();
            for wait in self.calls[place].into_iter().flat_map(|call| &call.waits) {
                let Some(within) = wait.within() else {
                    awaited.push(self.unknown());
                    continue;
                };
                let group = (within.id, within.peers_leader);
                match wait {
                    &Wait::Send { to: peer, .. }
                    | &Wait::Receive {
                        from: Some(peer), ..
                    } => {
                        let other = self.node_of(self.survey.members.peer(within, peer));
                        awaited.extend((!self.is_matched(wait, other)).then_some(other));
                    }
                    Wait::Collective { name, .. } => {
                        let new = || self.add_gathering(name, within);
                        let number = *gatherings.entry((group, &**name)).or_insert_with(new);
                        awaited.push(self.gatherings[number].node);
                    }
                    _ => awaited.push(
                        *anyones
                            .entry(group)
                            .or_insert_with(|| self.add_anyone(group)),
                    ),
                }
            }
            // Of several requests, any one may be the only one that is not yet complete.
            let needed = awaited.len().min(1);
            self.nodes[place] = Node { awaited, needed };
        }
    }

    fn add_anyone(&mut self, group: Group) -> usize {
        let awaited = Vec::from_iter(self.survey.members.all(group).map(|it| self.node_of(it)));
        self.nodes.push(Node { awaited, needed: 1 });
        self.nodes.len() - 1
    }

    fn add_gathering(&mut self, name: &'a str, within: Communicator) -> usize {
        let is_it = |wait: &Wait| matches!(wait, Wait::Collective { name: other, within: Some(it) } if other == name && it.id == within.id);
        let (mut present, mut missing, mut awaited) = (Vec::new(), Vec::new(), Vec::new());
        for rank in self.survey.members.all((within.id, within.peers_leader)) {
            let node = self.node_of(rank);
            match self.all_waits(node).any(is_it) {
                true => present.extend(rank),
                false => {
                    missing.extend(rank);
                    awaited.push(node);
                }
            }
        }
        // A rank may have begun a nonblocking one, and be waiting for something else.
        let is_synchronizing = SYNCHRONIZING.contains(&name.trim_end_matches("_c"));
        let needed = if is_synchronizing {
            awaited.len()
        } else {
            awaited.len().min(1)
        };
        self.nodes.push(Node { awaited, needed });
        present.sort_unstable();
        missing.sort_unstable();
        self.gatherings.push(Gathering {
            name,
            present,
            missing,
            is_synchronizing,
            node: self.nodes.len() - 1,
        });
        self.gatherings.len() - 1
    }

    /// For each node, whether nothing can ever release it.
    fn stuck(&self) -> Vec<bool> {
        let mut waiters = vec![Vec::new(); self.nodes.len()];
        for (place, node) in self.nodes.iter().enumerate() {
            node.awaited
                .iter()
                .for_each(|&other| waiters[other].push(place));
        }
        let mut needed = Vec::from_iter(self.nodes.iter().map(|node| node.needed));
        let mut released = Vec::from_iter((0..needed.len()).filter(|&place| needed[place] == 0));
        while let Some(place) = released.pop() {
            for &waiter in &waiters[place] {
                released.extend((needed[waiter] == 1).then_some(waiter));
                needed[waiter] = needed[waiter].saturating_sub(1);
            }
        }
        needed.into_iter().map(|count| count > 0).collect()
    }

    /// The places of ranks that each wait for the next, and the last for the first.
    pub fn cycle(&self) -> Option<Vec<usize>> {
        let stuck = self.stuck();
        let (mut path, mut seen) = (Vec::new(), FxHashMap::default());
        let mut place = stuck.iter().position(|&it| it)?;
        while !seen.contains_key(&place) {
            seen.insert(place, path.len());
            // A receive from any rank does not wait for its own, unless there is no other.
            let awaited = self.nodes[place]
                .awaited
                .iter()
                .filter(|&&other| stuck[other]);
            let next = *awaited
                .min_by_key(|&other| path.last() == Some(other) && place > self.unknown())?;
            path.push(std::mem::replace(&mut place, next));
        }
        path.drain(..seen[&place]);
        path.retain(|&place| place < self.unknown());
        Some(path)
    }

    /// The first rank that this one's call names, and has no answer from.
    pub fn awaited_by(&self, place: usize) -> Option<u32> {
        let unanswered = |wait: &Wait| {
            let (&Wait::Send { to: peer, .. }
            | &Wait::Receive {
                from: Some(peer), ..
            }) = wait
            else {
                return None;
            };
            let rank = self.survey.members.peer(wait.within()?, peer)?;
            (!self.is_matched(wait, self.node_of(Some(rank)))).then_some(rank)
        };
        self.calls[place]?.waits.iter().find_map(unanswered)
    }

    /// For how long it had been in its call, at the `moment`.
    pub fn waited(&self, place: usize) -> Duration {
        let later = self.survey.job.statuses[place]
            .clock
            .saturating_sub(self.moment);
        self.calls[place].map_or(Duration::ZERO, |call| call.lasted.saturating_sub(later))
    }
}
