//! One row of a timeline, in a number of blocks that does not follow the trace's length.

use rustc_hash::FxHashMap;

/// The time that a row shows, and how finely.
#[derive(Clone, Copy)]
pub struct Grain {
    pub from: u64,
    pub to: u64,
    /// Shorter pieces are merged with their neighbours, so a row has at most two blocks in this time.
    pub micros: u64,
}

impl Grain {
    pub fn clamp(self, time: u64) -> u64 {
        time.clamp(self.from, self.to)
    }

    pub fn start_of(self, time: u64) -> u64 {
        time - (time - self.from) % self.micros.max(1)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Block {
    pub from: u64,
    pub to: u64,
    /// Of merged pieces, the one with the most time: an unmarked one, if there is any.
    pub key: u64,
    pub pieces: u64,
    /// The microseconds of the marked pieces.
    pub marked: u64,
}

pub struct Strip {
    grain: Grain,
    blocks: Vec<Block>,
    /// The pieces of the last block, while more may be merged into it.
    merged: FxHashMap<u64, (bool, u64)>,
}

impl Strip {
    pub fn new(grain: Grain) -> Self {
        Self {
            grain,
            blocks: Vec::new(),
            merged: FxHashMap::default(),
        }
    }

    /// Pieces come in order of time.
    pub fn add(&mut self, key: u64, from: u64, to: u64, is_marked: bool) {
        let (from, to) = (self.grain.clamp(from), self.grain.clamp(to));
        if to <= from {
            return;
        }
        let is_short = to - from < self.grain.micros;
        let has_room = |last: &Block| from - last.from < self.grain.micros;
        if !is_short || self.merged.is_empty() || !self.blocks.last().is_some_and(has_room) {
            self.close();
            self.blocks.push(Block {
                from,
                key,
                ..Block::default()
            });
        }
        if let Some(last) = self.blocks.last_mut() {
            (last.to, last.pieces) = (to, last.pieces + 1);
            last.marked += if is_marked { to - from } else { 0 };
        }
        if is_short {
            self.merged.entry(key).or_insert((!is_marked, 0)).1 += to - from;
        }
    }

    fn close(&mut self) {
        let most = (self.merged.drain()).max_by_key(|&(key, weight)| (weight, key));
        if let Some((last, (key, _))) = self.blocks.last_mut().zip(most) {
            last.key = key;
        }
    }

    pub fn finish(mut self) -> Vec<Block> {
        self.close();
        self.blocks
    }
}
