//! Reads at any address without a fault: directly where that is known to be safe, and elsewhere
//! through the kernel, a block at a time. Where a sandbox forbids that, those reads fail.

use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;
use std::ptr;

use crate::sys::{host, peek};

/// Divides the page size, so a block is readable as a whole or not at all.
const BLOCK: usize = 1024;
const BLOCKS: usize = 4;
const NO_BLOCK: usize = 1;

/// Addresses that may be read directly.
#[derive(Clone, Copy, Debug)]
pub struct Mapped {
    start: usize,
    end: usize,
}

impl Mapped {
    pub const NOTHING: Self = Self { start: 0, end: 0 };

    /// # Safety
    /// Whatever is read by way of this value is readable at that time.
    pub unsafe fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    #[inline(always)]
    fn holds(self, address: usize, length: usize) -> bool {
        address >= self.start && address.checked_add(length).is_some_and(|it| it <= self.end)
    }
}

/// Serves one walk: it remembers what it has read.
pub struct Memory {
    stack: Mapped,
    starts: [Cell<usize>; BLOCKS],
    blocks: [UnsafeCell<MaybeUninit<[u8; BLOCK]>>; BLOCKS],
    calls_left: Cell<usize>,
    failures: Cell<usize>,
    thread: Cell<usize>,
}

impl Memory {
    #[inline]
    pub fn new(stack: Mapped, most_calls: usize) -> Self {
        Self {
            stack,
            starts: [const { Cell::new(NO_BLOCK) }; BLOCKS],
            blocks: const { [const { UnsafeCell::new(MaybeUninit::uninit()) }; BLOCKS] },
            calls_left: Cell::new(most_calls),
            failures: Cell::new(0),
            thread: Cell::new(0),
        }
    }

    /// A word that is likely to be on the stack.
    #[inline(always)]
    pub fn word(&self, address: usize) -> Option<usize> {
        self.bytes(address, self.stack).map(usize::from_ne_bytes)
    }

    #[inline(always)]
    pub fn bytes<const N: usize>(&self, address: usize, mapped: Mapped) -> Option<[u8; N]> {
        if mapped.holds(address, N) {
            // SAFETY: whoever made `mapped` vouches for it.
            return Some(unsafe { ptr::with_exposed_provenance::<[u8; N]>(address).read() });
        }
        let mut bytes = [0; N];
        self.fill_through_kernel(address, &mut bytes)?;
        Some(bytes)
    }

    #[inline(always)]
    pub fn fill(&self, address: usize, mapped: Mapped, bytes: &mut [u8]) -> Option<()> {
        if !mapped.holds(address, bytes.len()) {
            return self.fill_through_kernel(address, bytes);
        }
        let source = ptr::with_exposed_provenance(address);
        // SAFETY: whoever made `mapped` vouches for it.
        unsafe { ptr::copy(source, bytes.as_mut_ptr(), bytes.len()) };
        Some(())
    }

    /// The bytes of a C string, as far as they can be read.
    pub fn text(&self, address: usize, mapped: Mapped) -> impl Iterator<Item = u8> {
        let addresses = address..address.saturating_add(libc::PATH_MAX as usize);
        addresses.map_while(move |at| self.bytes(at, mapped).map(|[it]| it).filter(|&it| it != 0))
    }

    /// How many reads have failed.
    pub fn failures(&self) -> usize {
        self.failures.get()
    }

    /// Makes later reads see what is there by then.
    pub fn forget(&self) {
        self.starts.iter().for_each(|start| start.set(NO_BLOCK));
    }

    #[inline(never)]
    fn fill_through_kernel(&self, mut address: usize, mut bytes: &mut [u8]) -> Option<()> {
        while !bytes.is_empty() {
            let within = address % BLOCK;
            let Some(block) = self.block(address - within) else {
                self.failures.set(self.failures.get() + 1);
                return None;
            };
            let (part, rest) = bytes.split_at_mut(bytes.len().min(BLOCK - within));
            // SAFETY: the kernel has filled the block, and the part ends within it.
            unsafe { ptr::copy(block.add(within), part.as_mut_ptr(), part.len()) };
            (address, bytes) = (address.wrapping_add(part.len()), rest);
        }
        Some(())
    }

    fn block(&self, start: usize) -> Option<*const u8> {
        if let Some(known) = self.starts.iter().position(|it| it.get() == start) {
            return Some(self.blocks[known].get().cast());
        }
        let calls_left = self.calls_left.get().checked_sub(1)?;
        self.calls_left.set(calls_left);
        let (name, block) = (
            &self.starts[calls_left % BLOCKS],
            &self.blocks[calls_left % BLOCKS],
        );
        name.set(NO_BLOCK);
        self.copy_block(start, block).then(|| {
            name.set(start);
            block.get().cast_const().cast()
        })
    }

    fn copy_block(&self, start: usize, block: &UnsafeCell<MaybeUninit<[u8; BLOCK]>>) -> bool {
        if self.thread.get() == 0 {
            self.thread.set(host::thread_id() as usize);
        }
        // SAFETY: there is no reference to the block, and the thread is this one.
        unsafe { peek::copy(self.thread.get(), start, block.get().cast(), BLOCK) }
    }
}
