//! Who sent how much to whom.

use std::collections::BTreeMap;

use tau_format::{EventKind, Profile};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Flow {
    pub sender: u32,
    pub receiver: u32,
    pub messages: f64,
    pub bytes: f64,
}

#[derive(Default)]
pub struct Traffic {
    /// One more than the highest that was read or named.
    pub ranks: u64,
    /// Once finished, each pair of ranks is there once, in order.
    pub flows: Vec<Flow>,
}

/// The light flows in a square of ranks.
#[derive(Debug, Default, PartialEq)]
pub struct Block {
    pub pairs: u64,
    pub most_messages: f64,
    pub most_bytes: f64,
}

impl Traffic {
    pub fn add(&mut self, profile: &Profile) {
        let Ok(own) = u32::try_from(profile.id.node) else {
            return;
        };
        self.ranks = self.ranks.max(u64::from(own) + 1);
        for row in profile.events.iter().filter(|row| row.count > 0) {
            let (sender, receiver) = match row.kind() {
                EventKind::SentTo(receiver) => (own, receiver),
                EventKind::FetchedFrom(sender) => (sender, own),
                _ => continue,
            };
            self.ranks = self.ranks.max(u64::from(sender.max(receiver)) + 1);
            let messages = row.count as f64;
            self.flows.push(Flow {
                sender,
                receiver,
                messages,
                // The file has a rounded mean.
                bytes: (messages * row.mean).round(),
            });
        }
    }

    pub fn finish(&mut self) {
        let ends = |flow: &Flow| (flow.sender, flow.receiver);
        self.flows.sort_unstable_by_key(ends);
        self.flows.dedup_by(|next, kept| {
            let is_same = ends(next) == ends(kept);
            if is_same {
                kept.messages += next.messages;
                kept.bytes += next.bytes;
            }
            is_same
        });
    }

    /// At most `count` flows: half for their bytes, and half for their messages. The others follow,
    /// by their sender's and their receiver's block of `side` ranks.
    pub fn busiest(&self, count: usize, side: u64) -> (Vec<Flow>, BTreeMap<[u64; 2], Block>) {
        let mut flows = self.flows.clone();
        let mut blocks = BTreeMap::<_, Block>::new();
        if flows.len() > count {
            let half = count / 2;
            flows.select_nth_unstable_by(half, |a, b| b.bytes.total_cmp(&a.bytes));
            flows[half..].select_nth_unstable_by(half, |a, b| b.messages.total_cmp(&a.messages));
            for flow in flows.drain(2 * half..) {
                let place = [flow.sender, flow.receiver].map(|rank| u64::from(rank) / side);
                let block = blocks.entry(place).or_default();
                block.pairs += 1;
                block.most_messages = block.most_messages.max(flow.messages);
                block.most_bytes = block.most_bytes.max(flow.bytes);
            }
            flows.sort_unstable_by_key(|flow| (flow.sender, flow.receiver));
        }
        (flows, blocks)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_busiest_by_either_measure_stay_and_the_rest_are_counted_in_blocks() {
        let flow = |sender, messages, bytes| Flow {
            sender,
            receiver: 5,
            messages,
            bytes,
        };
        let flows = vec![
            flow(0, 2.0, 10.0),
            flow(1, 3.0, 8.0),
            flow(2, 90.0, 1.0),
            flow(3, 1.0, 900.0),
        ];
        let traffic = Traffic { ranks: 6, flows };
        let (kept, blocks) = traffic.busiest(2, 4);
        assert_eq!(kept, traffic.flows[2..]);
        let rest = Block {
            pairs: 2,
            most_messages: 3.0,
            most_bytes: 10.0,
        };
        assert_eq!(blocks, [([0, 1], rest)].into());
    }
}
