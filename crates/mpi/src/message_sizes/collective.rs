//! Collective operations: their sizes, their records in a trace, and the barrier that
//! `TAU_COLLECTIVE_SYNC` asks for.

use std::ffi::c_int;
use std::mem::transmute;

use tau::facade::measure::{self, BuiltIn};
use tau::facade::{guard, message_sizes, settings};
use tau_format::trace::{Collective, Stage, Volume};

use super::tracing;
use crate::call::{Call, MpiTimer, Operation, Running};
use crate::handles::communicators;
use crate::handles::requests::{Joint, Pending, Transfer};
use crate::library::{Handle, Symbol};

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Blocking,
    Nonblocking,
    Persistent,
}

/// `which` is a closure so that each function gets code of its own, behind the guard too.
///
/// # Safety
/// `call` is a call of that operation, in that form.
#[inline(always)]
pub unsafe fn handle(
    call: &mut Call,
    which: impl Fn() -> (Operation, Form, Option<&'static BuiltIn>),
) -> c_int {
    let (operation, form, _) = which();
    if form == Form::Blocking && guard::probe(|| settings::get().collective_sync) {
        wait_for_all(call, operation);
    }
    call.forward_then(|call| {
        let (operation, form, event) = which();
        let joint = Joint {
            // SAFETY: the caller vouches for the call, which has succeeded.
            bytes: unsafe { operation.size(call) },
            event,
            traced: match settings::get().trace.is_on {
                // SAFETY: likewise.
                true => unsafe { for_trace(call, operation) },
                false => None,
            },
        };
        match form {
            Form::Persistent => keep(call, joint),
            _ => record(call, &joint),
        }
        if form == Form::Nonblocking && joint.traced.is_some() {
            tracing::new_request(call, Stage::Collective);
        }
    })
}

#[inline(never)]
fn keep(call: &Call, joint: Joint) {
    Pending::new(Transfer::Collective(joint), true).file(call);
}

/// A rank waits for its neighbours alone, and so those operations have no record.
///
/// # Safety
/// `call` is a call of that operation, and has succeeded.
#[inline(never)]
unsafe fn for_trace(call: &Call, operation: Operation) -> Option<(Collective, Volume)> {
    (!operation.is_among_neighbours()).then_some(())?;
    let (comm, root) = (operation.comm(call), operation.root_if_any(call));
    let collective = communicators::collective(call.mpi, comm, root)?;
    // SAFETY: the caller vouches for the call.
    let buffers = unsafe { operation.buffers(call) };
    let [sent, received] = [buffers.send, buffers.receive]
        .map(|blocks| blocks.total_bytes(call.mpi, &[]).unwrap_or(0));
    Some((collective, Volume { sent, received }))
}

#[inline(always)]
pub fn record(call: &Call, joint: &Joint) {
    if let Some(bytes) = joint.bytes {
        call.add_bytes(bytes);
        if let Some(event) = joint.event {
            message_sizes::collective(event, bytes);
        }
    }
    if let Some((collective, volume)) = joint.traced.filter(|_| measure::any_enabled()) {
        message_sizes::trace_collective(collective, volume);
    }
}

/// Tells waiting for the other ranks from the operation itself.
#[cold]
fn wait_for_all(call: &Call, operation: Operation) {
    static SYNC: MpiTimer = MpiTimer::new("MPI Collective Sync  ");
    static BARRIER: Symbol = Symbol::new("PMPI_Barrier\0");
    let comm = operation.comm(call);
    if comm != call.mpi.comm_null
        && operation != Operation::Barrier
        && !operation.is_among_neighbours()
        && let Some(barrier) = BARRIER.own()
    {
        let _running = SYNC.get().map(|timer| Running::start(timer, None));
        // SAFETY: every rank of the communicator is about to enter a collective operation on it.
        // No guard is around it, so that an error handler's exception reaches the program.
        unsafe { transmute::<usize, unsafe extern "C-unwind" fn(Handle) -> c_int>(barrier)(comm) };
    }
}
