//! Gathers the ranks' entries into one collective operation: each rank's nth on a communicator.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use tau_format::ThreadId;
use tau_format::trace::Collective;

use super::names::Name;
use super::paths::{Point, Tip};
use super::slab::Slab;

/// Beyond so many that lack a rank, a communicator's oldest is given up.
const MOST_GATHERING: usize = 1 << 16;
const FEWEST_COMMUNICATORS_KEPT: usize = 1 << 10;

#[derive(Default)]
pub struct Meeting {
    /// The last entry so far, and the root's.
    pub last: Option<Point>,
    pub root: Option<Point>,
    /// The latest `ideal` of all entries.
    pub ideal: u64,
    /// How many ranks have yet to enter.
    pub absent: u32,
    /// The lanes that cannot go on before more have entered.
    pub parked: Vec<u32>,
    call: Name,
    /// The threads that are in it, and its communicator.
    holders: u32,
}

#[derive(Default)]
struct Communicator {
    /// How many operations each rank has entered, and how many are no longer `gathering`.
    entered: FxHashMap<i32, u64>,
    gathered: u64,
    gathering: VecDeque<usize>,
}

#[derive(Default)]
pub struct Collectives {
    pub meetings: Slab<Meeting>,
    /// Whether ranks have met in different calls.
    have_differed: bool,
    communicators: FxHashMap<(i32, [u32; 3]), Communicator>,
    kept_communicators: usize,
}

impl Collectives {
    /// The meeting is to be released. Lanes that may now go on are added to `woken`.
    pub fn join(
        &mut self,
        thread: ThreadId,
        (collective, call): (Collective, Name),
        point: Point,
        woken: &mut Vec<u32>,
    ) -> Option<usize> {
        self.forget_idle_communicators();
        let key = [collective.communicator, collective.leader, collective.ranks];
        let communicator = self.communicators.entry((thread.context, key)).or_default();
        let entered = communicator.entered.entry(thread.node);
        let entered = entered.or_default();
        *entered += 1;
        let turn = (*entered - 1).checked_sub(communicator.gathered)? as usize;
        if turn == communicator.gathering.len() {
            communicator.gathering.push_back(self.meetings.add(Meeting {
                absent: collective.ranks.max(1),
                call,
                holders: 1,
                ..Meeting::default()
            }));
        }
        let place = communicator.gathering[turn];
        let meeting = &mut self.meetings[place];
        self.have_differed |= meeting.call != call;
        meeting.absent -= 1;
        meeting.holders += 1;
        meeting.ideal = meeting.ideal.max(point.ideal);
        if meeting
            .last
            .is_none_or(|last| (last.time, last.lane) < (point.time, point.lane))
        {
            meeting.last = Some(point);
        }
        let is_root = collective.root == Some(thread.node as u32);
        if is_root {
            meeting.root = Some(point);
        }
        if is_root || meeting.absent == 0 {
            woken.append(&mut meeting.parked);
        }
        // Ranks enter them in order, so one that is complete is the first.
        if (meeting.absent == 0 || communicator.gathering.len() > MOST_GATHERING)
            && let Some(first) = communicator.gathering.pop_front()
        {
            communicator.gathered += 1;
            self.release(first);
        }
        Some(place)
    }

    /// A program may make a communicator in every step. Where nobody is ahead, all can count anew.
    fn forget_idle_communicators(&mut self) {
        if self.communicators.len() > FEWEST_COMMUNICATORS_KEPT + 2 * self.kept_communicators {
            self.communicators.retain(|_, it| !it.gathering.is_empty());
            self.kept_communicators = self.communicators.len();
        }
    }

    pub fn release(&mut self, place: usize) {
        self.meetings[place].holders -= 1;
        if self.meetings[place].holders == 0 {
            self.meetings.remove(place);
        }
    }

    /// Whether the ranks have made the same calls, and with `are_over` as many.
    pub fn agree(&self, are_over: bool) -> bool {
        !self.have_differed && (!are_over || self.meetings.len() == 0)
    }

    pub fn tips(&mut self) -> impl Iterator<Item = &mut Tip> {
        (self.meetings.values_mut())
            .flat_map(|it| it.last.iter_mut().chain(&mut it.root))
            .map(|point| &mut point.tip)
    }
}
