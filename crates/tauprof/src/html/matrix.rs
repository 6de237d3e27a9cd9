//! Who sent how much to whom. Large runs are added up in square blocks of ranks.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tau_format::{EventKind, Profile};

/// Blocks along each side, so that each has a pixel or more.
const MOST_BLOCKS: u64 = 256;

#[derive(Default)]
pub struct Matrix {
    ranks: u64,
    /// A block is `1 << shift` ranks wide.
    shift: u32,
    /// By sender's and receiver's block: messages and bytes.
    blocks: BTreeMap<(u64, u64), (f64, f64)>,
}

impl Matrix {
    pub fn add(&mut self, profile: &Profile) {
        let Ok(sender) = u64::try_from(profile.id.node) else {
            return;
        };
        self.make_room_for(sender);
        for row in profile.events.iter().filter(|row| row.count > 0) {
            if let EventKind::SentTo(receiver) = row.kind() {
                let receiver = u64::from(receiver);
                self.make_room_for(receiver);
                let messages = row.count as f64;
                self.count(
                    (sender >> self.shift, receiver >> self.shift),
                    (messages, messages * row.mean),
                );
            }
        }
    }

    fn count(&mut self, block: (u64, u64), (messages, bytes): (f64, f64)) {
        let sums = self.blocks.entry(block).or_default();
        *sums = (sums.0 + messages, sums.1 + bytes);
    }

    fn make_room_for(&mut self, rank: u64) {
        self.ranks = self.ranks.max(rank + 1);
        while rank >> self.shift >= MOST_BLOCKS {
            self.shift += 1;
            for ((sender, receiver), sums) in std::mem::take(&mut self.blocks) {
                self.count((sender / 2, receiver / 2), sums);
            }
        }
    }

    pub fn to_json(&self) -> Value {
        let cells =
            (self.blocks.iter()).map(|(block, sums)| json!([block.0, block.1, sums.0, sums.1]));
        json!({ "ranks": self.ranks, "block": 1u64 << self.shift, "cells": cells.collect::<Value>() })
    }
}
