//! Which blocks have their stacks taken, and how many bytes each then stands for.
//!
//! The bytes that a thread allocates are cut into stretches of one *spacing*, and one byte of each is
//! picked at random. Its block stands for the stretch. That is unbiased, has less scatter than
//! independent picks, and cannot fall into step with a loop. A block of a spacing or more stands for
//! itself. The spacing starts at zero and widens as blocks are taken, so a program with few is exact.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::sizes::LEAST_LARGE;
use crate::settings;
use crate::sys::cell::Counter;

const EXACT_BLOCKS: u64 = 2048;
const FIRST_SPACING: u64 = 64;
const BLOCKS_TO_DOUBLE: u64 = 512;

static TAKEN: AtomicU64 = AtomicU64::new(0);

pub fn spacing() -> u64 {
    TAKEN
        .load(Relaxed)
        .checked_sub(EXACT_BLOCKS)
        .map_or(0, |later| {
            let doublings = (later / BLOCKS_TO_DOUBLE).min(40);
            (FIRST_SPACING << doublings).min(settings::get().heap.widest_spacing)
        })
}

/// The blocks of libraries' constructors leave the program's own as exact as ever.
pub fn start_afresh() {
    TAKEN.store(0, Relaxed);
}

/// One thread's.
#[derive(Default)]
pub struct Choice {
    /// Bytes up to the picked one, and from there to the end of its stretch.
    to_pick: Counter,
    after_pick: Counter,
    /// Smaller blocks may pass quickly.
    quick_below: Counter,
    spacing: Counter,
    random: Counter,
}

#[derive(Clone, Copy)]
pub struct Weight {
    pub bytes: u64,
    pub is_estimate: bool,
}

impl Choice {
    pub fn seeded(seed: u64) -> Self {
        let choice = Self::default();
        choice.random.set(seed);
        choice
    }

    /// Lets a small block pass, unless it is to be taken.
    #[inline(always)]
    pub fn passes(&self, size: u64) -> bool {
        // SAFETY: only its own thread changes it.
        let (below, to_pick) = unsafe { (self.quick_below.get_own(), self.to_pick.get_own()) };
        let passes = size < below && size < to_pick;
        if passes {
            self.to_pick.set(to_pick - size);
        }
        passes
    }

    pub fn weigh(&self, size: u64) -> Option<Weight> {
        let spacing = self.spacing.get();
        let weight = match size < spacing {
            true => Weight {
                bytes: self.picks_in(size) * spacing,
                is_estimate: true,
            },
            false => Weight {
                bytes: size,
                is_estimate: false,
            },
        };
        (weight.bytes > 0 || !weight.is_estimate).then_some(())?;
        TAKEN.fetch_add(1, Relaxed);
        self.follow_spacing();
        Some(weight)
    }

    pub fn follow_spacing(&self) {
        let new = spacing();
        if new != self.spacing.get() {
            self.set_spacing(new);
        }
    }

    fn set_spacing(&self, spacing: u64) {
        self.spacing.set(spacing);
        self.quick_below.set(spacing.min(LEAST_LARGE as u64));
        self.after_pick.set(0);
        self.pick_next();
    }

    fn picks_in(&self, mut size: u64) -> u64 {
        let mut picks = 0;
        while size >= self.to_pick.get() {
            size -= self.to_pick.get();
            self.pick_next();
            picks += 1;
        }
        self.to_pick.sub(size);
        picks
    }

    fn pick_next(&self) {
        let mut random = fastrand::Rng::with_seed(self.random.get());
        let spacing = self.spacing.get().max(1);
        let place = random.u64(1..=spacing);
        self.random.set(random.get_seed());
        self.to_pick.set(self.after_pick.get() + place);
        self.after_pick.set(spacing - place);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_that_repeat_with_the_spacing_each_get_their_share() {
        let (choice, sizes, mut picks) = (Choice::seeded(1), [10, 90, 900], [0; 3]);
        choice.set_spacing(1000);
        for _ in 0..1_000_000 {
            for (size, picks) in sizes.iter().zip(&mut picks) {
                *picks += if choice.passes(*size) {
                    0
                } else {
                    choice.picks_in(*size)
                };
            }
        }
        assert_eq!(picks.iter().sum::<u64>(), 1_000_000);
        for (size, picks) in sizes.into_iter().zip(picks) {
            assert!(
                picks.abs_diff(size * 1000) < size * 40,
                "{picks} for {size}"
            );
        }
    }
}
