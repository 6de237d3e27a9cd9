//! Collective operations: their sizes, and the barrier that `TAU_COLLECTIVE_SYNC` asks for.

use std::ffi::c_int;

use tau::measure::event::BuiltIn;
use tau::{guard, settings, traffic};

use crate::call::{Call, MpiTimer};
use crate::operation::Operation;
use crate::pmpi;

/// # Safety
/// `call` is a call of the operation's blocking form.
#[inline(always)]
pub unsafe fn blocking(call: &mut Call, operation: Operation, event: Option<&BuiltIn>) -> c_int {
    if guard::probe(|| settings::get().collective_sync) {
        wait_for_all(call, operation);
    }
    // SAFETY: the caller vouches for the call.
    call.forward_then(|call| unsafe { record_size(call, operation, event) })
}

/// # Safety
/// `call` is a call of the operation's nonblocking form.
#[inline(always)]
pub unsafe fn nonblocking(call: &mut Call, operation: Operation, event: Option<&BuiltIn>) -> c_int {
    // SAFETY: the caller vouches for the call.
    call.forward_then(|call| unsafe { record_size(call, operation, event) })
}

/// # Safety
/// `call` is a call of the operation.
#[inline(always)]
unsafe fn record_size(call: &Call, operation: Operation, event: Option<&BuiltIn>) {
    if let Some(event) = event
        // SAFETY: the caller vouches for the call.
        && let Some(bytes) = unsafe { operation.size(call) }
    {
        traffic::collective(event, bytes);
    }
}

/// Tells waiting for the other ranks from the operation itself.
#[cold]
fn wait_for_all(call: &Call, operation: Operation) {
    static SYNC: MpiTimer = MpiTimer::new("MPI Collective Sync  ");
    let comm = operation.comm(call);
    if comm != call.mpi.comm_null && !operation.is_among_neighbours() {
        let _running = SYNC.start();
        // SAFETY: every rank of the communicator is about to enter a collective operation on it.
        unsafe { pmpi!(Barrier(comm)) };
    }
}
