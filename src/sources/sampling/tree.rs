//! Stacks and their weights, in a tree of frames below the timers that were running.
//!
//! A tree has one writer, which may be a signal handler, and can be read meanwhile. The nodes of all
//! trees come from one table, so memory follows the distinct stacks, up to its size.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::symbols::walk::Code;
use crate::sys::pages;

/// They take 16 MB.
const MOST_NODES: u32 = if cfg!(miri) { 80 } else { 400_000 };
/// The last ones are only for the places of samples, without their callers.
const SPARE_NODES: u32 = MOST_NODES / 8;
const NONE: u32 = 0;

/// Keys that are no code.
pub const INCOMPLETE_STACK: u64 = 1;
pub const OTHER_CALLERS: u64 = 2;

static NODES: OnceLock<&[Node]> = OnceLock::new();
static USED: AtomicU32 = AtomicU32::new(NONE);
/// The first of a list, and above it a count of changes, which tells one list from a later one.
static FREED: AtomicU64 = AtomicU64::new(NONE as u64);

struct Node {
    key: AtomicU64,
    nanos: AtomicU64,
    count: AtomicU32,
    parent: AtomicU32,
    /// The children are a search tree, of which this is the top.
    child: AtomicU32,
    siblings: [AtomicU32; 2],
    /// The tree's next newer node, so parents come before their children.
    next: AtomicU32,
}

/// `false` if there is no address space for the nodes.
pub fn prepare() -> bool {
    // SAFETY: a node is plain numbers.
    let nodes = unsafe { pages::zeroed_table(MOST_NODES as usize + 1) };
    nodes.is_some_and(|nodes| NODES.set(nodes).is_ok())
}

/// No tree may be used again before it is cleared.
pub fn restart_in_child() {
    USED.store(NONE, Relaxed);
    FREED.store(NONE.into(), Relaxed);
}

fn node(number: u32) -> Option<&'static Node> {
    NODES.get()?.get(number as usize).filter(|_| number != NONE)
}

fn take_node(may_be_spare: bool) -> Option<u32> {
    let without_first = |list: u64| Some(changed(list, node(list as u32)?.next.load(Relaxed)));
    let most = MOST_NODES - if may_be_spare { 0 } else { SPARE_NODES };
    match FREED.fetch_update(AcqRel, Acquire, without_first) {
        Ok(list) => Some(list as u32),
        Err(_) => (USED.fetch_update(Relaxed, Relaxed, |used| (used < most).then_some(used + 1)))
            .map(|used| used + 1)
            .ok(),
    }
}

fn changed(list: u64, first: u32) -> u64 {
    (list | u64::from(u32::MAX)).wrapping_add(1) | u64::from(first)
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Weight {
    pub nanos: u64,
    pub count: u64,
}

impl std::ops::AddAssign for Weight {
    fn add_assign(&mut self, other: Self) {
        self.nanos += other.nanos;
        self.count += other.count;
    }
}

/// One node of a tree that has been read.
pub struct Branch {
    pub number: u32,
    /// `None` for a context.
    pub parent: Option<u32>,
    pub key: u64,
    pub weight: Weight,
}

#[derive(Default)]
pub struct Tree {
    contexts: AtomicU32,
    oldest: AtomicU32,
    newest: AtomicU32,
    /// Where the last weight went.
    last: AtomicU32,
    /// What found no node at all.
    unplaced_nanos: AtomicU64,
    unplaced_count: AtomicU64,
}

impl Tree {
    /// The stack has its innermost frame first.
    pub fn add(&self, context: u64, stack: &[Code], is_complete: bool, weight: Weight) {
        let (leaf, callers) = stack.split_first().unwrap_or((&Code::OUTSIDE, &[]));
        let whole = |top| {
            let frames = callers.iter().rev().chain([leaf]).map(|code| code.0);
            let mut keys = (!is_complete)
                .then_some(INCOMPLETE_STACK)
                .into_iter()
                .chain(frames);
            keys.try_fold(top, |parent, key| self.child(parent, key, false))
        };
        let alone = |top| self.child(self.child(top, OTHER_CALLERS, true)?, leaf.0, true);
        let top = self.child(NONE, context, true);
        let place = top.and_then(|top| whole(top).or_else(|| alone(top)));
        self.last.store(place.unwrap_or(NONE), Relaxed);
        self.add_to_last(weight);
    }

    pub fn is_empty(&self) -> bool {
        self.oldest.load(Relaxed) == NONE && self.unplaced().count == 0
    }

    pub fn last(&self) -> u32 {
        self.last.load(Relaxed)
    }

    /// The keys from there outwards, each with whether it is the context's.
    pub fn last_stack(&self) -> impl Iterator<Item = (bool, u64)> + use<> {
        let parent = |below: &&Node| node(below.parent.load(Relaxed));
        std::iter::successors(node(self.last()), parent)
            .map(|node| (node.parent.load(Relaxed) == NONE, node.key.load(Relaxed)))
    }

    pub fn add_to_last(&self, weight: Weight) {
        self.add_at(self.last(), weight);
    }

    fn add_at(&self, place: u32, Weight { nanos, count }: Weight) {
        match node(place) {
            Some(node) => {
                node.nanos.fetch_add(nanos, Relaxed);
                node.count.fetch_add(count as u32, Relaxed);
            }
            None => {
                self.unplaced_nanos.fetch_add(nanos, Relaxed);
                self.unplaced_count.fetch_add(count, Relaxed);
            }
        }
    }

    fn child(&self, parent: u32, key: u64, may_be_spare: bool) -> Option<u32> {
        // Addresses come in order, and their hashes do not.
        let order = |key: u64| key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut link = node(parent).map_or(&self.contexts, |parent| &parent.child);
        while let Some(found) = node(link.load(Relaxed)) {
            match found.key.load(Relaxed) {
                other if other == key => return Some(link.load(Relaxed)),
                other => link = &found.siblings[usize::from(order(key) > order(other))],
            }
        }
        let number = take_node(may_be_spare)?;
        let new = node(number)?;
        new.key.store(key, Relaxed);
        new.nanos.store(0, Relaxed);
        new.parent.store(parent, Relaxed);
        let [left, right] = &new.siblings;
        for field in [&new.count, &new.child, left, right, &new.next] {
            field.store(0, Relaxed);
        }
        link.store(number, Relaxed);
        let before = node(self.newest.swap(number, Relaxed));
        before
            .map_or(&self.oldest, |before| &before.next)
            .store(number, Release);
        Some(number)
    }

    fn nodes(&self) -> impl Iterator<Item = (u32, &'static Node)> + use<> {
        let at = |link: &AtomicU32| {
            let number = link.load(Acquire);
            Some((number, node(number)?))
        };
        std::iter::successors(at(&self.oldest), move |(_, older)| at(&older.next))
    }

    /// Parents first.
    pub fn branches(&self) -> impl Iterator<Item = Branch> + use<> {
        self.nodes().map(|(number, node)| Branch {
            number,
            parent: Some(node.parent.load(Relaxed)).filter(|&parent| parent != NONE),
            key: node.key.load(Relaxed),
            weight: Weight {
                nanos: node.nanos.load(Relaxed),
                count: node.count.load(Relaxed).into(),
            },
        })
    }

    pub fn unplaced(&self) -> Weight {
        Weight {
            nanos: self.unplaced_nanos.load(Relaxed),
            count: self.unplaced_count.load(Relaxed),
        }
    }

    pub fn forget_weights(&self) {
        for (_, node) in self.nodes() {
            node.nanos.store(0, Relaxed);
            node.count.store(0, Relaxed);
        }
        self.unplaced_nanos.store(0, Relaxed);
        self.unplaced_count.store(0, Relaxed);
    }

    /// Adds all to another tree, and frees the nodes. Nobody else may be using this one.
    pub fn move_into(&self, other: &Self) {
        for (branch, (_, own)) in self.branches().zip(self.nodes()) {
            // Each node's link to its children gives way to its counterpart's number.
            let parent = branch
                .parent
                .and_then(node)
                .map(|it| it.child.load(Relaxed));
            let place = match parent {
                Some(NONE) => None,
                _ => other.child(parent.unwrap_or(NONE), branch.key, true),
            };
            own.child.store(place.unwrap_or(NONE), Relaxed);
            other.add_at(place.unwrap_or(NONE), branch.weight);
        }
        other.add_at(NONE, self.unplaced());
        if let Some(newest) = node(self.newest.load(Relaxed)) {
            _ = FREED.fetch_update(AcqRel, Acquire, |list| {
                newest.next.store(list as u32, Relaxed);
                Some(changed(list, self.oldest.load(Relaxed)))
            });
        }
        self.clear();
    }

    /// Takes over all of another tree, in a time that follows its own size. Nobody may be writing either.
    pub fn inherit(&self, earlier: &Self) {
        self.move_into(earlier);
        for (own, other) in self.links().into_iter().zip(earlier.links()) {
            own.store(other.swap(NONE, Relaxed), Release);
        }
        self.add_at(NONE, earlier.unplaced());
        earlier.forget_weights();
    }

    fn links(&self) -> [&AtomicU32; 4] {
        [&self.contexts, &self.oldest, &self.newest, &self.last]
    }

    /// Lets go of the nodes without freeing them.
    pub fn clear(&self) {
        for field in self.links() {
            field.store(NONE, Relaxed);
        }
        self.forget_weights();
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn add(tree: &Tree, context: u64, stack: &[u64], nanos: u64) {
        let stack = Vec::from_iter(stack.iter().map(|&key| Code(key)));
        tree.add(context, &stack, true, Weight { nanos, count: 1 });
    }

    /// Each path with a weight, outermost first.
    fn paths(tree: &Tree) -> Vec<(Vec<u64>, u64)> {
        let (mut known, mut found) = (BTreeMap::<u32, Vec<u64>>::new(), Vec::new());
        for branch in tree.branches() {
            let mut path = branch
                .parent
                .map_or(Vec::new(), |parent| known[&parent].clone());
            path.push(branch.key);
            found.extend((branch.weight.count > 0).then(|| (path.clone(), branch.weight.nanos)));
            known.insert(branch.number, path);
        }
        found.sort();
        found
    }

    /// One test, since all trees share the table.
    #[test]
    fn no_weight_is_lost_by_folding_or_past_the_cap() {
        assert!(prepare());
        let (short, all) = (Tree::default(), Tree::default());
        for _ in 0..MOST_NODES {
            add(&short, 0, &[12, 11, 10], 5);
            add(&short, 0, &[11, 10], 1);
            add(&short, 7, &[11, 10], 2);
            short.move_into(&all);
        }
        let times = u64::from(MOST_NODES);
        let expected = [
            (vec![0, 10, 11], times),
            (vec![0, 10, 11, 12], 5 * times),
            (vec![7, 10, 11], 2 * times),
        ];
        assert_eq!((paths(&all), short.is_empty()), (expected.into(), true));

        let crowded = Tree::default();
        (100..100 + times).for_each(|caller| add(&crowded, 0, &[12, caller], 1));
        let found = paths(&crowded);
        assert_eq!(found[0].0, [0, OTHER_CALLERS, 12]);
        assert_eq!(found.iter().map(|path| path.1).sum::<u64>(), times);
        (100..100 + times).for_each(|leaf| add(&crowded, 0, &[leaf], 1));
        let placed: u64 = paths(&crowded).iter().map(|path| path.1).sum();
        assert!(placed > times && placed + crowded.unplaced().nanos == 2 * times);
        assert!(crowded.unplaced().count > 0);
    }
}
