//! Pairs each receive with its send, given both in order of time.
//!
//! As in MPI, messages between two ranks with one tag and communicator do not overtake each other.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use tau_format::ThreadId;
use tau_format::trace::Message;

/// Ends that wait for their other end. Beyond it, new ones get no arrow.
const MOST_WAITING: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Route {
    context: i32,
    from: i32,
    to: i32,
    tag: i32,
    communicator: u32,
}

impl Route {
    pub fn of(thread: ThreadId, message: Message, is_send: bool) -> Self {
        let ends = [message.peer, thread.node];
        Self {
            context: thread.context,
            from: ends[usize::from(is_send)],
            to: ends[usize::from(!is_send)],
            tag: message.tag,
            communicator: message.communicator,
        }
    }
}

/// One route's waiting ends, each with its arrow's number and its time. All are of one kind.
struct Waiting {
    are_sends: bool,
    ends: VecDeque<(u64, u64)>,
}

#[derive(Default)]
pub struct Arrows {
    routes: FxHashMap<Route, Waiting>,
    waiting: usize,
    drawn: u64,
    has_given_up: bool,
    backward: u64,
    /// The most microseconds by which a receive came first, and where.
    worst: Option<(u64, i32, i32)>,
}

impl Arrows {
    pub fn has_send(&self, route: Route) -> bool {
        (self.routes.get(&route)).is_some_and(|waiting| waiting.are_sends)
    }

    /// The number of the arrow that this end belongs to.
    pub fn add(&mut self, route: Route, is_send: bool, time: u64) -> Option<u64> {
        if let Entry::Occupied(mut known) = self.routes.entry(route)
            && known.get().are_sends != is_send
        {
            let (arrow, earlier) = known.get_mut().ends.pop_front()?;
            if known.get().ends.is_empty() {
                known.remove();
            }
            self.waiting -= 1;
            if is_send && earlier < time {
                self.backward += 1;
                self.worst = self.worst.max(Some((time - earlier, route.from, route.to)));
            }
            return Some(arrow);
        }
        // Once an end has been left out, later ones would pair up wrongly.
        self.has_given_up |= self.waiting == MOST_WAITING;
        if self.has_given_up {
            return None;
        }
        self.drawn += 1;
        self.waiting += 1;
        let waiting = self.routes.entry(route).or_insert(Waiting {
            are_sends: is_send,
            ends: VecDeque::with_capacity(1),
        });
        waiting.ends.push_back((self.drawn, time));
        Some(self.drawn)
    }

    /// `saw_all` tells that every message of the ranks concerned has been added.
    pub fn warnings(&self, saw_all: bool) -> Vec<String> {
        let backward = self.worst.map(|(micros, from, to)| {
            format!(
                "{} messages are received before they are sent, by up to {micros} us (from rank \
                 {from} to rank {to}): the hosts' clocks differ. TAU_SYNCHRONIZE_CLOCKS=1 corrects \
                 them as the trace is recorded.",
                self.backward
            )
        });
        let lone = |are_sends| -> usize {
            let routes = self.routes.values();
            (routes.filter(|waiting| waiting.are_sends == are_sends))
                .map(|waiting| waiting.ends.len())
                .sum()
        };
        let unpaired = if self.has_given_up {
            Some(format!(
                "More than {MOST_WAITING} messages were under way at once; later ones have no arrow."
            ))
        } else {
            (saw_all && self.waiting > 0).then(|| {
                format!(
                    "{} sends and {} receives have no other end in the trace, and so no arrow.",
                    lone(true),
                    lone(false)
                )
            })
        };
        backward.into_iter().chain(unpaired).collect()
    }
}
