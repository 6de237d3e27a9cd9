//! Tells the runtime of each block. Libraries' constructors allocate before it has started, and their
//! calls wait in a log.

use core::ffi::c_void;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use tau_preload_common::Attached;
use tau_preload_table::Attach;
use tau_preload_table::heap::{EarlyCall, NO_SIZE, Table, VERSION};

/// Only the pages that are used take memory.
const MOST_EARLY_CALLS: usize = 1 << 19;

static RUNTIME: Attached<Table> = Attached::none();
static EARLY_COUNT: AtomicUsize = AtomicUsize::new(0);
static EARLY_CALLS: [EarlyCall; MOST_EARLY_CALLS] = [const {
    EarlyCall {
        block: AtomicUsize::new(0),
        size: AtomicUsize::new(0),
    }
}; MOST_EARLY_CALLS];

const _: Attach<Table> = Tau_heap_attach;

#[unsafe(no_mangle)]
unsafe extern "C" fn Tau_heap_attach(table: *const Table) -> bool {
    // SAFETY: the runtime vouches for its table, and gets no more calls than there are.
    unsafe {
        let is_taken = RUNTIME.offer(table, VERSION);
        if is_taken {
            ((*table).take_early_calls)(
                EARLY_CALLS.as_ptr(),
                EARLY_COUNT.load(Acquire).min(MOST_EARLY_CALLS),
            );
        }
        is_taken
    }
}

#[cold]
#[inline(never)]
fn log(block: usize, size: usize) {
    if let Some(call) = EARLY_CALLS.get(EARLY_COUNT.fetch_add(1, Relaxed)) {
        call.size.store(size, Relaxed);
        call.block.store(block, Release);
    }
}

#[inline(always)]
pub fn allocated(block: *mut c_void, size: usize) -> *mut c_void {
    match RUNTIME.get() {
        _ if block.is_null() => {}
        Some(runtime) => (runtime.allocated)(block.addr(), size),
        None => log(block.addr(), size),
    }
    block
}

#[inline(always)]
pub fn handed_on(block: *mut c_void, size: usize) -> *mut c_void {
    match RUNTIME.get() {
        _ if block.is_null() => {}
        Some(runtime) => (runtime.handed_on)(block.addr(), size),
        None => log(block.addr(), size),
    }
    block
}

/// Returns the block's size, or `NO_SIZE`.
#[inline(always)]
pub fn freeing(block: *mut c_void) -> usize {
    match RUNTIME.get() {
        _ if block.is_null() => {}
        Some(runtime) => return (runtime.freeing)(block.addr()),
        None => log(block.addr(), NO_SIZE),
    }
    NO_SIZE
}
