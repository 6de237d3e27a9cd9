//! The critical path up to each thread's present moment, as a tree of what was done on the way.
//!
//! A thread that has waited goes on along the path of the one that it waited for, so the path is
//! known when the trace ends, with no walk back. Branches that nobody is on are dropped from time
//! to time, and stretches without a fork are added up. So memory does not follow the trace's length.

use rustc_hash::FxHashMap;

use super::names::Name;

const FEWEST_KEPT: usize = 1 << 14;

/// What is done, and for a thread's root timer the call that it leads up to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Activity {
    pub name: Name,
    pub before: Name,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    Doing(Activity),
    /// For a timeline: the path is on the thread from this time on.
    Stay(u64),
    /// Likewise, of all the stays that are too short to be kept apart, by their grain's start.
    Stays(u64),
}

/// The end of one path. The default is the empty one.
#[derive(Clone, Copy, Default)]
pub struct Tip(u32);

/// A thread's state at some moment.
#[derive(Clone, Copy, Default)]
pub struct Point {
    pub lane: u32,
    pub tip: Tip,
    /// As the thread's clock has it.
    pub time: u64,
    /// When its path came on to this thread.
    pub since: u64,
    /// How long the run would have taken so far, if the network cost nothing.
    pub ideal: u64,
}

#[derive(Clone, Copy)]
struct Node {
    parent: Tip,
    lane: u32,
    part: Part,
    micros: u64,
}

pub type Sums = FxHashMap<(u32, Part), u64>;

pub struct Paths {
    /// Parents come first, and the first stands for the empty path.
    nodes: Vec<Node>,
    limit: usize,
}

impl Default for Paths {
    fn default() -> Self {
        let empty = Node {
            parent: Tip(0),
            lane: 0,
            part: Part::Stay(0),
            micros: 0,
        };
        Self {
            nodes: vec![empty],
            limit: FEWEST_KEPT,
        }
    }
}

impl Paths {
    pub fn extend(&mut self, tip: &mut Tip, lane: u32, part: Part, micros: u64) {
        if micros > 0 {
            let parent = std::mem::replace(tip, Tip(self.nodes.len() as u32));
            self.nodes.push(Node {
                parent,
                lane,
                part,
                micros,
            });
        }
    }

    pub fn is_due_to_shrink(&self) -> bool {
        self.nodes.len() > self.limit
    }

    /// `tips` are all that are still of use.
    pub fn shrink(&mut self, tips: Vec<&mut Tip>) {
        const FORK: u8 = 2;
        let mut uses = vec![0; self.nodes.len()];
        tips.iter().for_each(|tip| uses[tip.0 as usize] = FORK);
        for (place, node) in self.nodes.iter().enumerate().rev() {
            let parent = node.parent.0 as usize;
            uses[parent] = FORK.min(uses[parent] + uses[place].min(1));
        }
        uses[0] = FORK;

        let (mut kept, mut moved) = (Self::default(), vec![Tip(0); self.nodes.len()]);
        for fork in (1..self.nodes.len()).filter(|&place| uses[place] == FORK) {
            let (sums, earlier) = self.sums_back(fork, |place| uses[place] == FORK);
            moved[fork] = moved[earlier];
            for ((lane, part), micros) in sums {
                kept.extend(&mut moved[fork], lane, part, micros);
            }
        }
        kept.limit = FEWEST_KEPT + 2 * (kept.nodes.len() + tips.len());
        tips.into_iter()
            .for_each(|tip| *tip = moved[tip.0 as usize]);
        *self = kept;
    }

    pub fn sums(&self, tip: Tip) -> Sums {
        let mut sums = self.sums_back(tip.0 as usize, |place| place == 0).0;
        sums.retain(|_, micros| *micros > 0);
        sums
    }

    /// With the place that it has stopped before.
    fn sums_back(&self, mut place: usize, is_end: impl Fn(usize) -> bool) -> (Sums, usize) {
        let mut sums = Sums::default();
        loop {
            let node = self.nodes[place];
            *sums.entry((node.lane, node.part)).or_default() += node.micros;
            place = node.parent.0 as usize;
            if is_end(place) {
                return (sums, place);
            }
        }
    }
}
