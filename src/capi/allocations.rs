//! Blocks that the program reports by hand, as `TAU_NEW` and Fortran's `tau_alloc` do.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_int, c_void};

use super::convert;
use crate::measure::probe;
use crate::sources::gauges;
use crate::sys::guard;
use crate::sys::lock::Shared;
use crate::verbose;

/// The size of each block that was reported and is not yet freed, by address.
static SIZES: Shared<BTreeMap<usize, usize>> = Shared::new(BTreeMap::new());

unsafe fn record(action: &str, bytes: usize, file: *const c_char, line: c_int) {
    // SAFETY: the interface's contract.
    let file = String::from_utf8_lossy(unsafe { convert::bytes(file) }.unwrap_or(b"Unknown"));
    let name = format!("Heap {action} <file={file}, line={line}>");
    probe::with_session(|session| {
        (session.event(name.as_bytes()))
            .inspect(|event| session.record_in_context(event, bytes as f64));
    });
    gauges::HEAP.record_here();
}

/// Records a block's size as the context event "Heap Allocate <file=..., line=...>", and the heap
/// as Tau_track_memory_here does. A NULL block is a failed allocation, and is not recorded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_track_memory_allocation(
    block: *const c_void,
    bytes: usize,
    file: *const c_char,
    line: c_int,
) {
    if !block.is_null() {
        guard::call(|| {
            SIZES.with(|sizes| sizes.insert(block.addr(), bytes));
            // SAFETY: the interface's contract.
            unsafe { record("Allocate", bytes, file, line) }
        });
    }
}

/// As Tau_track_memory_allocation, with "Heap Free", for a block that was reported to it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_track_memory_deallocation(
    block: *const c_void,
    file: *const c_char,
    line: c_int,
) {
    guard::call(|| match SIZES.with(|sizes| sizes.remove(&block.addr())) {
        // SAFETY: the interface's contract.
        Some(bytes) => unsafe { record("Free", bytes, file, line) },
        None => verbose!("the block at {block:p} was freed, but its allocation was not reported"),
    });
}
