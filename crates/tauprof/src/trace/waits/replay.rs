//! Plays all threads' calls in order of time.
//!
//! A call starts its operations at its entry, and finds at its exit whom it has waited for. What it
//! needed has come by then, except within one microsecond, or where clocks differ. So a call that
//! lacks something first lets the others of its microsecond go, and then is parked until that comes.
//!
//! The order matters only to a call that lacks something. So a lane runs ahead while it can, and its
//! state stays in the processor's cache.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use super::calls::{Call, Shared};
use super::exchanges::Exchanges;
use super::lane::{Lane, Totals};
use super::messages::MOST_UNDER_WAY;
use super::names::Role;
use crate::error::Result;

const MOST_TURNS_AHEAD: u32 = 64;

/// The time, how often the lane has let others go first, and the lane.
type Turn = (u64, u32, u32);

#[derive(Clone, Copy, Default)]
struct Progress {
    call: Call,
    has_begun: bool,
    /// How many calls had begun when it last let others go first.
    yielded_at: Option<u64>,
    /// What it lacks will never come.
    must_go_on: bool,
}

#[derive(Default)]
pub struct Replay {
    pub lanes: Vec<Lane>,
    pub shared: Shared,
    pub exchanges: Exchanges,
    pub totals: Totals,
    progress: Vec<Progress>,
    queue: BinaryHeap<Reverse<Turn>>,
    /// By the time of their exits.
    parked: BTreeSet<(u64, u32)>,
    begun: u64,
}

fn is_early(queue: &BinaryHeap<Reverse<Turn>>, turn: Turn) -> bool {
    queue.peek().is_some_and(|first| first.0 < turn)
}

impl Replay {
    pub fn run(&mut self) -> Result<()> {
        self.progress = vec![Progress::default(); self.lanes.len()];
        for lane in 0..self.lanes.len() as u32 {
            let first = self.next_call(lane)?;
            self.queue.extend(first.map(Reverse));
        }
        while let Some(mut turn) = self.next_turn() {
            let mut ahead = 0;
            while let Some(next) = self.take(turn)? {
                ahead += u32::from(is_early(&self.queue, next));
                if ahead > MOST_TURNS_AHEAD || ahead > 0 && !self.may_run_ahead(next.2) {
                    self.queue.push(Reverse(next));
                    break;
                }
                turn = next;
            }
        }
        Ok(())
    }

    fn may_run_ahead(&self, lane: u32) -> bool {
        let Progress {
            call, has_begun, ..
        } = &self.progress[lane as usize];
        *has_begun || self.lanes[lane as usize].may_begin_early(call)
    }

    fn next_turn(&mut self) -> Option<Turn> {
        let is_stuck = self.queue.is_empty() || self.is_crowded();
        if is_stuck && let Some((time, lane)) = self.parked.pop_first() {
            self.progress[lane as usize].must_go_on = true;
            return Some((time, 0, lane));
        }
        self.queue.pop().map(|first| first.0)
    }

    /// While a lane is parked, messages to it pile up.
    fn is_crowded(&self) -> bool {
        self.exchanges.messages.transfers.len() > MOST_UNDER_WAY / 2
    }

    fn next_call(&mut self, lane: u32) -> Result<Option<Turn>> {
        let call = self.lanes[lane as usize].calls.next(&mut self.shared)?;
        self.progress[lane as usize] = Progress {
            call: call.unwrap_or_default(),
            ..Progress::default()
        };
        Ok(call.map(|call| (call.enter, 0, lane)))
    }

    /// Returns the lane's next turn, unless it has ended, is parked or is in the queue.
    fn take(&mut self, turn @ (_, _, lane): Turn) -> Result<Option<Turn>> {
        if self.progress[lane as usize].has_begun {
            return self.end(turn);
        }
        let next = self.begin(lane);
        if !self.parked.is_empty() && self.is_crowded() {
            self.queue.push(Reverse(next));
            return Ok(None);
        }
        Ok(Some(next))
    }

    fn begin(&mut self, lane: u32) -> Turn {
        if self.totals.paths.is_due_to_shrink() {
            let tips = (self.lanes.iter_mut().map(|lane| &mut lane.now.tip))
                .chain(self.exchanges.messages.tips())
                .chain(self.exchanges.collectives.tips());
            self.totals.paths.shrink(tips.collect());
        }
        let (names, call) = (&self.shared.names, self.progress[lane as usize].call);
        self.lanes[lane as usize].begin(&call, names, &mut self.exchanges, &mut self.totals);
        self.progress[lane as usize].has_begun = true;
        self.begun += 1;
        while let Some(woken) = self.exchanges.woken.pop() {
            let exit = self.progress[woken as usize].call.exit;
            if self.parked.remove(&(exit, woken)) {
                self.queue.push(Reverse((exit, 0, woken)));
            }
        }
        (call.exit, 0, lane)
    }

    fn end(&mut self, turn @ (time, yields, index): Turn) -> Result<Option<Turn>> {
        let (lane, progress) = (
            &mut self.lanes[index as usize],
            &mut self.progress[index as usize],
        );
        let call = progress.call;
        let causes = lane.causes(&call, &self.exchanges);
        if !progress.must_go_on {
            // A send that took no time has not needed its receiver, unless it is synchronous.
            let role = self.shared.names[call.name].role;
            let is_eager = call.exit == call.enter && role == Role::Blocking;
            let lacks = causes.missing.is_some() || causes.may_have_more && !is_eager;
            if lacks && is_early(&self.queue, turn) {
                self.queue.push(Reverse(turn));
                return Ok(None);
            } else if lacks
                && self.queue.peek().is_some_and(|first| first.0.0 <= time)
                && progress.yielded_at.replace(self.begun) != Some(self.begun)
            {
                self.queue.push(Reverse((time, yields + 1, index)));
                return Ok(None);
            }
            if let Some(missing) = causes.missing {
                self.exchanges.park(missing, index);
                self.parked.insert((time, index));
                return Ok(None);
            }
        }
        lane.end(&call, causes, &self.shared.names, &mut self.totals);
        lane.release(&call, &mut self.exchanges);
        self.next_call(index)
    }
}
