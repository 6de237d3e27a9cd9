//! Collective operations: their sizes, and the barrier that `TAU_COLLECTIVE_SYNC` asks for.

use std::ffi::c_int;
use std::mem::transmute;

use tau::facade::measure::BuiltIn;
use tau::facade::{guard, message_sizes, settings};

use crate::call::{Call, MpiTimer, Operation, Running};
use crate::library::{Handle, Symbol};

/// # Safety
/// `call` is a call of the operation, which has succeeded.
#[inline(always)]
pub unsafe fn record_size(call: &Call, operation: Operation, event: &BuiltIn) {
    // SAFETY: the caller vouches for the call.
    if let Some(bytes) = unsafe { operation.size(call) } {
        message_sizes::collective(event, bytes);
    }
}

#[inline(always)]
pub fn sync_if_asked(call: &Call, operation: Operation) {
    if guard::probe(|| settings::get().collective_sync) {
        wait_for_all(call, operation);
    }
}

/// Tells waiting for the other ranks from the operation itself.
#[cold]
fn wait_for_all(call: &Call, operation: Operation) {
    static SYNC: MpiTimer = MpiTimer::new("MPI Collective Sync  ");
    static BARRIER: Symbol = Symbol::new("PMPI_Barrier\0");
    let comm = operation.comm(call);
    if comm != call.mpi.comm_null
        && !operation.is_among_neighbours()
        && let Some(barrier) = BARRIER.own()
    {
        let _running = SYNC.get().map(Running::start);
        // SAFETY: every rank of the communicator is about to enter a collective operation on it.
        // No guard is around it, so that an error handler's exception reaches the program.
        unsafe { transmute::<usize, unsafe extern "C-unwind" fn(Handle) -> c_int>(barrier)(comm) };
    }
}
