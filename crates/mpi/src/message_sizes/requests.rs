//! What is counted when a request starts, finishes or is freed.

use std::ffi::c_int;

use tau::facade::guard;

use super::scratch::Scratch;
use super::{file_io, point_to_point};
use crate::call::Call;
use crate::handles::requests::{Pending, Transfer, any, claim_all, put, take};
use crate::library::{Handle, SUCCESS, Status, Statuses, Word, pmpi};

fn started(call: &Call, pending: &mut Pending) {
    pending.is_active = true;
    if let Transfer::Send(outgoing) = &pending.transfer {
        point_to_point::record_outgoing(call, outgoing);
    }
}

/// The operation is over. It has no status if it failed.
#[inline(always)]
pub fn finished(call: &Call, pending: &mut Pending, status: Option<Status>) {
    if !std::mem::take(&mut pending.is_active) {
        return;
    }
    match (&pending.transfer, status) {
        (Transfer::Receive(comm), Some(status)) => {
            point_to_point::record_awaited(call.mpi, comm, status);
        }
        (&Transfer::FileRead { most_bytes }, Some(status)) => {
            file_io::record_read(status.bytes.min(most_bytes));
        }
        _ => {}
    }
}

pub fn start(call: &mut Call) -> c_int {
    let [request] = call.arguments(0);
    start_array(call, 1, request)
}

pub fn start_all(call: &mut Call) -> c_int {
    let [count, requests] = call.arguments(0);
    start_array(call, count.int(), requests)
}

fn start_array(call: &mut Call, count: c_int, requests: Word) -> c_int {
    if !any() || count <= 0 || requests.is_null() {
        return call.forward();
    }
    let mpi = call.mpi;
    // SAFETY: the array has `count` requests.
    let handle = |index| unsafe { mpi.handle_at(requests, index) };
    // Open MPI may replace a request that it starts, so each is filed anew afterwards.
    let Some(mut scratch) = guard::probe(|| {
        let mut scratch = Scratch::take();
        claim_all(&mut scratch.claims, (0..count as usize).map(handle));
        Some(scratch)
    }) else {
        return call.forward();
    };
    let code = call.forward();
    guard::probe(|| {
        for (index, mut pending) in scratch.claims.drain(..) {
            if code == SUCCESS {
                started(call, &mut pending);
            }
            put(handle(index), pending);
        }
        scratch.keep();
    });
    code
}

/// A receive that is freed counts if its message has arrived by now.
pub fn free(call: &mut Call) -> c_int {
    guard::probe(|| {
        if any()
            // SAFETY: the argument points to a request.
            && let Some(request) = unsafe { call.handle_behind(0) }
            && let Some(mut pending) = take(request)
            && pending.is_active
            && let Some(status) = peek(call, request)
        {
            finished(call, &mut pending, Some(status));
        }
    });
    call.forward()
}

fn peek(call: &Call, request: Handle) -> Option<Status> {
    let room = &mut [[0; 3]];
    let status = Statuses::new(call.mpi, Word(call.mpi.abi.status_ignore), || room);
    let mut is_complete: c_int = 0;
    // SAFETY: the request is live, and the status is read only once MPI has filled it in.
    unsafe {
        let code = pmpi!(Request_get_status(
            request,
            &raw mut is_complete,
            status.address
        ));
        (code == SUCCESS && is_complete != 0).then(|| status.get(0))
    }
}
