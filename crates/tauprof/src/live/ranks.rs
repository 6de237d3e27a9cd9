//! Who the members of each communicator are, from what each rank says of itself.

use rustc_hash::FxHashMap;
use tau_format::status::{Communicator, Status};

use crate::units::grouped;

/// More than any job has. A damaged file could claim any number.
pub const MOST: u32 = 1 << 22;

/// A communicator's number, and the world rank that leads one of its groups.
pub type Group = (u32, u32);

pub struct Members {
    /// `None` where two ranks claim one place, as they may if two communicators share a number.
    world_ranks: FxHashMap<(Group, u32), Option<u32>>,
    sizes: FxHashMap<Group, u32>,
}

impl Members {
    pub fn of(ranks: &[Status]) -> Self {
        let (mut world_ranks, mut sizes) = (FxHashMap::default(), FxHashMap::default());
        for (status, rank) in ranks.iter().filter_map(|it| Some((it, it.rank?))) {
            for place in &status.communicators {
                let group = (place.id, place.leader);
                sizes.insert(group, place.size.min(MOST));
                let known = world_ranks.entry((group, place.rank)).or_insert(Some(rank));
                known.take_if(|other| *other != rank);
            }
        }
        Self { world_ranks, sizes }
    }

    fn member(&self, group: Group, rank: u32) -> Option<u32> {
        match group.0 {
            0 => Some(rank),
            _ => *self.world_ranks.get(&(group, rank))?,
        }
    }

    /// The world rank of one that a call names.
    pub fn peer(&self, within: Communicator, rank: u32) -> Option<u32> {
        self.member((within.id, within.peers_leader), rank)
    }

    /// The world rank of each, with `None` for one that has not been heard from.
    pub fn all(&self, group: Group) -> impl Iterator<Item = Option<u32>> {
        (0..self.sizes.get(&group).copied().unwrap_or(1)).map(move |rank| self.member(group, rank))
    }
}

/// `rank 3`, `ranks 0-2, 7`, or a count with the first few. They are in order.
pub fn listed(ranks: &[u32]) -> String {
    const MOST_SPANS: usize = 3;
    let spans = Vec::from_iter(ranks.chunk_by(|a, b| a + 1 == *b).take(MOST_SPANS + 1));
    let spell = |span: &&[u32]| match span {
        [first, .., last] => format!("{first}-{last}"),
        _ => span[0].to_string(),
    };
    let shown = Vec::from_iter(spans.iter().take(MOST_SPANS).map(spell)).join(", ");
    match ranks.len() {
        1 => format!("rank {shown}"),
        _ if spans.len() <= MOST_SPANS => format!("ranks {shown}"),
        count => format!("{} ranks ({shown}, …)", grouped(count as u64)),
    }
}
