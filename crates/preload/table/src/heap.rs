//! What `libtau_heap.so` tells the runtime, which hands this table to `Tau_heap_attach`.

use core::sync::atomic::AtomicUsize;

pub const VERSION: u32 = 1;

/// In place of a size: the block was freed, or is not known.
pub const NO_SIZE: usize = usize::MAX;

/// A call from before there was a runtime.
#[repr(C)]
pub struct EarlyCall {
    pub block: AtomicUsize,
    pub size: AtomicUsize,
}

/// Each function keeps `errno`. No block is null.
#[repr(C)]
pub struct Table {
    pub version: u32,
    pub allocated: extern "C" fn(block: usize, size: usize),
    /// The same, for a block that an inner call may have reported already.
    pub handed_on: extern "C" fn(block: usize, size: usize),
    /// Before the call, since another thread may get the address at once. Returns the block's size.
    pub freeing: extern "C" fn(block: usize) -> usize,
    /// Called once, as the table is taken. The calls stay where they are.
    pub take_early_calls: unsafe extern "C" fn(calls: *const EarlyCall, count: usize),
}
