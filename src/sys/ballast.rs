//! Address space that is claimed while measuring and given back to write the final profile, so that
//! a host which has reached its memory limit leaves room for that. It is not touched, so it adds
//! next to nothing to the resident size.

use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use super::host::keeping_errno;

const BLOCK_BYTES: usize = 4 << 20;
/// More than a row of the profile takes on its way to the file.
const ROW_BYTES: usize = 512;

/// Its first word points to the block before it.
static NEWEST: AtomicPtr<Block> = AtomicPtr::new(ptr::null_mut());
static ROWS: AtomicUsize = AtomicUsize::new(0);

struct Block(*mut Block);

/// Claims room for one more row.
#[inline]
pub fn add_row() {
    if (ROWS.fetch_add(1, Relaxed)).is_multiple_of(BLOCK_BYTES / ROW_BYTES) {
        keeping_errno(add_block);
    }
}

#[cold]
fn add_block() {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let kind = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: a new anonymous mapping touches no memory that is in use, and is ours to write.
    unsafe {
        let block = libc::mmap(ptr::null_mut(), BLOCK_BYTES, access, kind, -1, 0);
        if block != libc::MAP_FAILED {
            libc::madvise(block, BLOCK_BYTES, libc::MADV_NOHUGEPAGE);
            _ = NEWEST.fetch_update(Release, Relaxed, |previous| {
                block.cast::<Block>().write(Block(previous));
                Some(block.cast())
            });
        }
    }
}

pub fn release() {
    let mut block = NEWEST.swap(ptr::null_mut(), Acquire);
    while !block.is_null() {
        // SAFETY: the swap made the list ours, and each block is a whole mapping.
        unsafe {
            let previous = (*block).0;
            libc::munmap(block.cast(), BLOCK_BYTES);
            block = previous;
        }
    }
}
