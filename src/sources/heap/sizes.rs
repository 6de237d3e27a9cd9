//! Each block's size, by its address. An allocator knows only what it has rounded that up to, and a
//! header would change the program's blocks.
//!
//! There is a cell for every 16 bytes. Only the pages of cells that are written take memory.

use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicU16, compiler_fence};

use crate::sys::cell::Counter;
use crate::sys::pages;

const ADDRESS_BITS: u32 = if cfg!(miri) { 20 } else { 48 };
const REGION_BITS: u32 = if cfg!(miri) { 12 } else { 28 };
const GRAIN_BITS: u32 = 4;
const CELLS: usize = 1 << (REGION_BITS - GRAIN_BITS);
/// Each has two sets of cells. The second is for blocks of 8 bytes, which start in mid-grain.
const SETS: usize = 2 << (ADDRESS_BITS - REGION_BITS);

/// A cell is zero, or a size plus one, or this: the size is then in the block's next three cells.
const LARGE: u16 = 0x7fff;
const SAMPLED: u16 = 0x8000;
/// Smaller sizes fit into a cell.
pub const LEAST_LARGE: usize = LARGE as usize - 1;

static TOP: AtomicPtr<AtomicPtr<AtomicU16>> = AtomicPtr::new(ptr::null_mut());

#[derive(Clone, Copy)]
pub struct Block {
    pub size: u64,
    pub is_sampled: bool,
}

/// `false` if there is no address space.
pub fn prepare() -> bool {
    // SAFETY: zeros are null pointers.
    let top = unsafe { pages::zeroed_table::<AtomicPtr<AtomicU16>>(SETS) };
    top.inspect(|top| TOP.store(top.as_ptr().cast_mut(), Release))
        .is_some()
}

#[inline(always)]
pub fn is_prepared() -> bool {
    !TOP.load(Acquire).is_null()
}

#[inline(always)]
fn set_of(address: usize) -> Option<&'static AtomicPtr<AtomicU16>> {
    // Higher bits are tags.
    let index = ((address >> REGION_BITS) * 2 + (address >> 3 & 1)) % SETS;
    let top = TOP.load(Acquire);
    // SAFETY: it is null, or a table of that many that lasts.
    (!top.is_null()).then(|| unsafe { &*top.add(index) })
}

/// `None` if no block has been near the address.
#[inline(always)]
pub fn cell(address: usize) -> Option<Cell> {
    // SAFETY: the table lasts.
    place_of(address).map(|place| Cell(unsafe { place.as_ref() }))
}

/// Unlike a reference to the cell, it gives a right to the whole set.
#[inline(always)]
fn place_of(address: usize) -> Option<NonNull<AtomicU16>> {
    let cells = NonNull::new(set_of(address)?.load(Acquire))?;
    // SAFETY: it is a table of that many.
    Some(unsafe { cells.add((address >> GRAIN_BITS) % CELLS) })
}

/// The set of cells that a thread has last used.
pub struct LastSet {
    /// The bits of an address that choose the set.
    key: Counter,
    /// Where the cell of address zero would be.
    origin: AtomicPtr<AtomicU16>,
}

impl LastSet {
    const KEY_BITS: usize = usize::MAX << REGION_BITS | 8;

    pub fn none() -> Self {
        Self {
            key: Counter::new(1),
            origin: AtomicPtr::default(),
        }
    }

    /// As `cell`, in a third of the instructions.
    ///
    /// # Safety
    /// Only one thread uses it.
    #[inline(always)]
    pub unsafe fn cell(&self, address: usize) -> Option<Cell> {
        // SAFETY: the caller is the writer. `origin` is that of the key's set, which lasts.
        unsafe {
            if (address & Self::KEY_BITS) as u64 == self.key.get_own() {
                return Some(Cell(
                    &*self
                        .origin
                        .load(Relaxed)
                        .wrapping_add(address >> GRAIN_BITS),
                ));
            }
        }
        let place = place_of(address)?;
        self.key.set(1);
        compiler_fence(SeqCst);
        (self.origin).store(place.as_ptr().wrapping_sub(address >> GRAIN_BITS), Relaxed);
        compiler_fence(SeqCst);
        self.key.set((address & Self::KEY_BITS) as u64);
        // SAFETY: the table lasts.
        Some(Cell(unsafe { place.as_ref() }))
    }
}

fn cell_or_new(address: usize) -> Option<Cell> {
    cell(address).or_else(|| {
        // SAFETY: zeros are empty cells.
        let new = unsafe { pages::zeroed_table::<AtomicU16>(CELLS) }?
            .as_ptr()
            .cast_mut();
        if (set_of(address)?.compare_exchange(ptr::null_mut(), new, AcqRel, Acquire)).is_err() {
            // SAFETY: no other thread has seen them.
            unsafe { pages::give_back(new.cast(), CELLS * size_of::<u16>()) };
        }
        cell(address)
    })
}

/// Only the thread that has the block uses it.
#[derive(Clone, Copy)]
pub struct Cell(&'static AtomicU16);

impl Cell {
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.load(Relaxed) == 0
    }

    #[inline(always)]
    pub fn set_small(self, size: usize) {
        self.0.store(size as u16 + 1, Relaxed);
    }

    /// The size of a block that is neither large nor sampled.
    #[inline(always)]
    pub fn small(self) -> Option<usize> {
        Some(usize::from(self.0.load(Relaxed)).wrapping_sub(1)).filter(|&size| size < LEAST_LARGE)
    }

    #[inline(always)]
    pub fn clear(self) {
        self.0.store(0, Relaxed);
    }
}

/// The cells that hold a large block's size, each with the place of its bits.
fn further(address: usize) -> impl Iterator<Item = (usize, u32)> {
    (0..3).map(move |index| {
        (
            address + ((index + 1) << GRAIN_BITS),
            index as u32 * u16::BITS,
        )
    })
}

/// `None` if there is no address space for it.
pub fn enter(address: usize, size: usize) -> Option<()> {
    let first = cell_or_new(address)?;
    if size < LEAST_LARGE {
        first.set_small(size);
        return Some(());
    }
    further(address).try_for_each(|(address, _)| cell_or_new(address).map(drop))?;
    for (address, shift) in further(address) {
        cell(address)?.0.store((size >> shift) as u16, Relaxed);
    }
    first.0.store(LARGE, Relaxed);
    Some(())
}

pub fn mark_sampled(address: usize) {
    cell(address).inspect(|cell| cell.0.store(cell.0.load(Relaxed) | SAMPLED, Relaxed));
}

pub fn find(address: usize) -> Option<Block> {
    let value = cell(address)?.0.load(Relaxed);
    let part = |(address, shift)| Some(u64::from(cell(address)?.0.load(Relaxed)) << shift);
    Some(Block {
        size: match value & !SAMPLED {
            LARGE => further(address).filter_map(part).sum(),
            small => small.checked_sub(1)?.into(),
        },
        is_sampled: value & SAMPLED != 0,
    })
}

pub fn remove(address: usize) -> Option<Block> {
    let block = find(address)?;
    if block.size >= LEAST_LARGE as u64 {
        further(address)
            .filter_map(|further| cell(further.0))
            .for_each(Cell::clear);
    }
    cell(address)?.clear();
    Some(block)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_block_has_its_size_until_it_is_removed() {
        assert!(prepare());
        let (region, large) = (1 << REGION_BITS, LEAST_LARGE);
        // The cells of the large ones cross into the next region, and two blocks share a grain.
        let blocks = [
            (5 * region, 0),
            (5 * region + 8, 8),
            (5 * region + 16, large - 1),
            (6 * region - 16, large),
            (8 * region - 32, 1 << 40 | 0x1_ffff),
        ];
        for (address, size) in blocks {
            assert!(find(address).is_none() && enter(address, size).is_some());
        }
        let last = LastSet::none();
        for (address, size) in blocks.into_iter().chain(blocks.into_iter().step_by(2)) {
            // SAFETY: only this thread has it.
            let small = unsafe { last.cell(address) }.unwrap().small();
            assert_eq!(small, (size < large).then_some(size));
        }
        for (place, (address, size)) in blocks.into_iter().enumerate() {
            let is_sampled = place % 2 == 0;
            if is_sampled {
                mark_sampled(address);
            }
            let removed = remove(address).map(|it| (it.size, it.is_sampled));
            assert_eq!(removed, Some((size as u64, is_sampled)));
        }
        assert!(
            [6 * region, 8 * region]
                .map(find)
                .iter()
                .all(Option::is_none)
        );
        assert!(blocks.iter().all(|block| find(block.0).is_none()));
    }
}
