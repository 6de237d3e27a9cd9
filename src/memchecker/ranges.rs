//! A set of addresses, kept as disjoint ranges.

use std::collections::BTreeMap;

use super::Region;

/// Each range's end, by its start.
pub struct Ranges(BTreeMap<usize, usize>);

impl Ranges {
    pub const fn new() -> Self {
        Self(BTreeMap::new())
    }

    pub fn insert(&mut self, region: Region) {
        self.remove(region.clone());
        self.0.insert(region.start, region.end);
    }

    /// Takes the region out of the set, and gives the parts of it that were in, in order.
    pub fn remove(&mut self, region: Region) -> Vec<Region> {
        let mut touched: Vec<Region> = (self.0.range(..region.end).rev())
            .map(|(&start, &end)| start..end)
            .take_while(|range| range.end > region.start)
            .collect();
        touched.reverse();
        for range in &mut touched {
            self.0.remove(&range.start);
            if range.start < region.start {
                self.0.insert(range.start, region.start);
                range.start = region.start;
            }
            if range.end > region.end {
                self.0.insert(region.end, range.end);
                range.end = region.end;
            }
        }
        touched
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    proptest! {
        #[test]
        fn it_agrees_with_a_plain_set(
            steps in prop::collection::vec((any::<bool>(), 0..60usize, 1..20usize), 0..40)
        ) {
            let (mut ranges, mut plain) = (super::Ranges::new(), BTreeSet::new());
            for (inserts, start, length) in steps {
                let region = start..start + length;
                if inserts {
                    ranges.insert(region.clone());
                    plain.extend(region);
                } else {
                    let removed: Vec<_> = ranges.remove(region.clone()).into_iter().flatten().collect();
                    let expected: Vec<_> = region.filter(|address| plain.remove(address)).collect();
                    prop_assert_eq!(removed, expected);
                }
            }
        }
    }
}
