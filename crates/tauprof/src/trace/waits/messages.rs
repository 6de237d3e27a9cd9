//! Pairs sends with receives in the order in which both were started, as MPI does.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::paths::{Point, Tip};
use super::slab::Slab;
use crate::trace::arrows::Route;

/// Beyond so many under way, no further message is paired.
pub const MOST_UNDER_WAY: usize = 1 << 20;

#[derive(Default)]
pub struct Transfer {
    pub sent: Option<Point>,
    /// `None` also for a receive whose start is not known.
    pub posted: Option<Point>,
    /// The lane that cannot go on before it is sent.
    pub parked: Option<u32>,
    /// Its two threads, and its route's queue.
    holders: u8,
    /// The receiver has gone on without it: the send has no record.
    is_abandoned: bool,
    next: Option<usize>,
}

/// The transfers of one route that lack their other end. All have the same one.
struct Queue {
    are_sends: bool,
    first: usize,
    last: usize,
}

#[derive(Default)]
pub struct Messages {
    pub transfers: Slab<Transfer>,
    queues: FxHashMap<Route, Queue>,
    pub has_given_up: bool,
}

impl Messages {
    /// The transfer that this end belongs to. It is to be released.
    pub fn add(&mut self, route: Route, is_send: bool) -> Option<usize> {
        while let Entry::Occupied(mut queue) = self.queues.entry(route)
            && queue.get().are_sends != is_send
        {
            let place = queue.get().first;
            match self.transfers[place].next {
                Some(next) => queue.get_mut().first = next,
                None => _ = queue.remove(),
            }
            if !self.transfers[place].is_abandoned {
                return Some(place);
            }
            self.release(place);
        }
        // Once an end has been left out, later ones would pair up wrongly.
        self.has_given_up |= self.transfers.len() >= MOST_UNDER_WAY;
        if self.has_given_up {
            return None;
        }
        let place = self.transfers.add(Transfer {
            holders: 2,
            ..Transfer::default()
        });
        let join = |queue: &mut Queue| {
            self.transfers[std::mem::replace(&mut queue.last, place)].next = Some(place);
        };
        (self.queues.entry(route).and_modify(join)).or_insert(Queue {
            are_sends: is_send,
            first: place,
            last: place,
        });
        Some(place)
    }

    /// The send that the route's next receive will get.
    pub fn next_sent(&self, route: Route) -> Option<Point> {
        self.transfers[self.queues.get(&route)?.first].sent
    }

    pub fn release(&mut self, place: usize) {
        let transfer = &mut self.transfers[place];
        transfer.is_abandoned = transfer.sent.is_none();
        transfer.holders -= 1;
        if transfer.holders == 0 {
            self.transfers.remove(place);
        }
    }

    pub fn tips(&mut self) -> impl Iterator<Item = &mut Tip> {
        (self.transfers.values_mut())
            .flat_map(|it| it.sent.iter_mut().chain(&mut it.posted))
            .map(|point| &mut point.tip)
    }
}
