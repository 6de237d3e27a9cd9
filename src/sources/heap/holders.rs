//! The stacks that hold the sampled blocks, now and at the peak.
//!
//! Nothing is copied at a peak. A holder that is about to change first looks whether there has been
//! one since its last change, and if so keeps what it has.

use std::hash::BuildHasher;
use std::ops::Range;
use std::ptr;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::choice::{self, Weight};
use super::{sizes, thread, total};
use crate::measure::{MomentsSummary, Path};
use crate::symbols::walk::{self, Code, DEEPEST, Position};
use crate::sys::lock::Shared;
use crate::sys::pages;
use crate::sys::stack::Stack;

/// Later stacks share one holder for each stack of timers.
const MOST_HOLDERS: usize = 50_000;
/// The innermost ones.
const MOST_FRAMES: usize = 32;

static HOLDERS: Shared<Option<Holders>> = Shared::new(None);

#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub bytes: u64,
    /// In parts of `BLOCK`, since a sample may stand for a fraction of one.
    blocks: u64,
    /// Of the blocks' sizes.
    pub squares: u128,
}

impl Amount {
    const BLOCK: u64 = 1 << 8;

    fn of(size: u64, weight: u64) -> Self {
        Self {
            bytes: weight,
            blocks: (weight * Self::BLOCK)
                .checked_div(size)
                .unwrap_or(Self::BLOCK),
            squares: u128::from(weight) * u128::from(size),
        }
    }

    pub fn blocks(&self) -> u64 {
        (self.blocks + Self::BLOCK / 2) / Self::BLOCK
    }

    pub fn add(&mut self, other: Self) {
        self.bytes += other.bytes;
        self.blocks += other.blocks;
        self.squares += other.squares;
    }

    fn take_away(&mut self, other: Self) {
        self.bytes -= other.bytes;
        self.blocks -= other.blocks;
        self.squares -= other.squares;
    }
}

/// What one stack holds.
#[derive(Clone, Copy)]
pub struct Held {
    pub timers: Option<&'static Path>,
    /// The innermost first. `None` for blocks from before the start.
    pub frames: Option<&'static [Code]>,
    /// Whether it has more callers than these.
    pub is_cut: bool,
    pub is_estimate: bool,
    pub now: Amount,
    pub at_peak: Amount,
    /// The least and the greatest block that it has ever had.
    pub sizes: [u64; 2],
    peak_number: u64,
}

impl Held {
    fn catch_up(&mut self) -> &mut Self {
        let number = total::peak_number();
        if self.peak_number != number {
            (self.at_peak, self.peak_number) = (self.now, number);
        }
        self
    }

    fn key(&self) -> Key<'static> {
        (
            self.timers.map(|path| ptr::from_ref(path).addr()),
            self.frames,
            self.is_cut,
            self.is_estimate,
        )
    }
}

type Key<'a> = (Option<usize>, Option<&'a [Code]>, bool, bool);

struct Holders {
    all: Vec<Held>,
    by_key: HashTable<u32>,
    /// For each sampled block, by address: its holder, and the bytes that it stands for.
    blocks: FxHashMap<usize, (u32, u64)>,
    /// A walk takes more than the caller's stack may have left.
    stack: Stack,
}

pub struct Sample {
    pub address: usize,
    pub size: u64,
    pub weight: Weight,
    pub timers: Option<&'static Path>,
}

pub fn prepare() -> bool {
    walk::prepare();
    let new = |stack| Holders {
        all: Vec::new(),
        by_key: HashTable::new(),
        blocks: FxHashMap::default(),
        stack,
    };
    HOLDERS.with(|holders| {
        *holders = Stack::for_work().map(new);
        holders.is_some()
    })
}

/// Call it from `inside`. `None` if there is no memory.
///
/// # Safety
/// As for `Position::walk`.
pub unsafe fn add(sample: &Sample, caller: Option<(&Position, Range<usize>)>) -> Option<()> {
    pages::has_room().then_some(())?;
    HOLDERS.try_with(|holders| {
        let Holders {
            all,
            by_key,
            blocks,
            stack,
        } = holders.as_mut()?;
        let place = stack.run_inside(|| {
            let mut frames = [Code::OUTSIDE; DEEPEST];
            let walked = caller.map(|(position, readable)| {
                // SAFETY: the caller vouches for it.
                let mut walk = || unsafe { position.walk(readable.clone(), &mut frames) };
                let mut walked = walk();
                // Before glibc 2.35, a module that was opened late is known only after a miss.
                if walk::refresh() {
                    walked = walk();
                }
                programs_part(&frames[..walked.depth], walked.is_complete)
            });
            holder_for(all, by_key, sample, walked)
        })?;
        blocks.try_reserve(1).ok()?;
        blocks.insert(sample.address, (place, sample.weight.bytes));
        let held = all[place as usize].catch_up();
        held.now.add(Amount::of(sample.size, sample.weight.bytes));
        held.sizes = [
            held.sizes[0].min(sample.size),
            held.sizes[1].max(sample.size),
        ];
        Some(())
    })?
}

/// Without the stand-in and what it has called, and whether callers are missing. The runtime may be
/// in the executable, but the stand-in is always in a library of ours.
fn programs_part(frames: &[Code], is_complete: bool) -> (&[Code], bool) {
    let first_ours = frames.iter().take_while(|code| !code.is_ours()).count();
    let ours = frames[first_ours..]
        .iter()
        .take_while(|code| code.is_ours());
    let frames = &frames[first_ours + ours.count()..];
    (
        &frames[..frames.len().min(MOST_FRAMES)],
        !is_complete || frames.len() > MOST_FRAMES,
    )
}

fn holder_for(
    all: &mut Vec<Held>,
    by_key: &mut HashTable<u32>,
    sample: &Sample,
    walked: Option<(&[Code], bool)>,
) -> u32 {
    let timers = sample.timers.map(|path| ptr::from_ref(path).addr());
    let (frames, is_cut) = walked.unzip();
    let mut key: Key = (
        timers,
        frames,
        is_cut.unwrap_or(false),
        sample.weight.is_estimate,
    );
    let find = |key: &Key| {
        by_key
            .find(FxBuildHasher.hash_one(key), |&place| {
                all[place as usize].key() == *key
            })
            .copied()
    };
    if all.len() >= MOST_HOLDERS && find(&key).is_none() {
        (key.1, key.2) = (Some(&[][..]), true);
    }
    if let Some(place) = find(&key) {
        return place;
    }
    pages::claim(2 * size_of::<Held>());
    let place = all.len() as u32;
    all.push(Held {
        timers: sample.timers,
        frames: key.1.map(|frames| &*frames.to_vec().leak()),
        is_cut: key.2,
        is_estimate: key.3,
        now: Amount::default(),
        at_peak: Amount::default(),
        sizes: [sample.size; 2],
        peak_number: total::peak_number(),
    });
    let hash = |&place: &u32| FxBuildHasher.hash_one(all[place as usize].key());
    by_key.insert_unique(hash(&place), place, hash);
    place
}

/// Call it from `inside`.
pub fn remove(address: usize, size: u64) {
    HOLDERS.try_with(|holders| {
        let holders = holders.as_mut()?;
        let (place, weight) = holders.blocks.remove(&address)?;
        holders.all[place as usize]
            .catch_up()
            .now
            .take_away(Amount::of(size, weight));
        Some(())
    });
}

/// The whole process's heap at one moment.
#[derive(Clone)]
pub struct Snapshot {
    pub in_use: u64,
    pub peak: u64,
    pub peak_ticks: u64,
    pub spacing: u64,
    /// Of each thread: the totals that it has seen.
    pub totals: Vec<MomentsSummary>,
    /// Those that have something, now or at the peak.
    pub holders: Vec<Held>,
}

pub fn snapshot() -> Option<Snapshot> {
    sizes::is_prepared().then_some(())?;
    let in_use = thread::bytes_in_use();
    total::note_peak(in_use);
    let copy = |holders: &mut Option<Holders>| {
        let (peak, all) = (
            total::peak(),
            holders.iter_mut().flat_map(|holders| &mut holders.all),
        );
        let all = all.map(|held| *held.catch_up());
        (
            peak,
            all.filter(|held| held.now.blocks + held.at_peak.blocks > 0)
                .collect(),
        )
    };
    let ((peak, peak_ticks), holders) = HOLDERS
        .try_with(copy)
        .unwrap_or((total::peak(), Vec::new()));
    Some(Snapshot {
        in_use,
        peak,
        peak_ticks,
        spacing: choice::spacing(),
        totals: thread::all()
            .map(|thread| thread.totals.summary())
            .collect(),
        holders,
    })
}
