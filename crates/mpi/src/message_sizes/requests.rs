//! What is counted when a request starts, finishes or is freed.

use std::ffi::c_int;

use tau::facade::guard;
use tau_format::trace::Stage;

use super::scratch::Scratch;
use super::{collective, file_io, point_to_point, tracing};
use crate::call::Call;
use crate::handles::requests::{Pending, Transfer, any, now, take};
use crate::library::{Handle, SUCCESS, Status, Statuses, Word, pmpi};

fn started(call: &Call, pending: &mut Pending, request: Handle) {
    pending.is_active = true;
    let stage = match &pending.transfer {
        Transfer::Send(outgoing) => {
            point_to_point::record_outgoing(call, outgoing);
            Stage::Send
        }
        Transfer::Collective(joint) if call.is_recorded => {
            collective::record(call, joint);
            Stage::Collective
        }
        Transfer::Receive { .. } => Stage::Receive,
        _ => return,
    };
    tracing::request(call, stage, request);
}

/// The operation is over. It has no status if it failed.
#[inline(always)]
pub fn finished(call: &Call, pending: &mut Pending, status: Option<Status>) {
    let was_active = std::mem::take(&mut pending.is_active);
    let Some(status) = status.filter(|_| was_active) else {
        return;
    };
    match &pending.transfer {
        Transfer::Receive {
            comm,
            most_bytes,
            expected,
        } => {
            let status = expected.unwrap_or(status);
            // MPI may keep it to itself that a message was too long.
            if status.bytes <= *most_bytes {
                point_to_point::record_awaited(call, comm, status);
            }
        }
        &Transfer::FileRead { most_bytes } => {
            file_io::record_read(call, status.bytes.min(most_bytes))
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
    let (mpi, count, then) = (call.mpi, count as usize, now());
    // SAFETY: the array has `count` requests.
    let Some(scratch) = guard::probe(|| Some(unsafe { Scratch::with_copy(mpi, requests, count) }))
    else {
        return call.forward();
    };
    let code = call.forward();
    guard::probe(|| {
        for index in 0..count {
            // SAFETY: so has the copy. Open MPI may replace a request that it starts.
            let [old, new] =
                [scratch.copies(), requests].map(|it| unsafe { mpi.handle_at(it, index) });
            if let Some(mut pending) = take(old, then) {
                if code == SUCCESS {
                    started(call, &mut pending, new);
                }
                pending.put(new);
            }
        }
        scratch.keep(0);
    });
    code
}

/// A receive that is freed counts if its message has arrived by now.
pub fn free(call: &mut Call) -> c_int {
    guard::probe(|| {
        // SAFETY: the argument points to a request.
        let Some(request) = (unsafe { call.handle_behind(0) }) else {
            return;
        };
        tracing::request(call, Stage::Finished, request);
        if any()
            && let Some(mut pending) = take(request, now())
            && pending.is_active
            && !matches!(
                pending.transfer,
                Transfer::Send(_) | Transfer::Collective(_)
            )
            && let Some(status) = peek(call, request)
        {
            finished(call, &mut pending, Some(status));
        }
    });
    call.forward()
}

fn peek(call: &Call, request: Handle) -> Option<Status> {
    let room = &mut [[0; 4]];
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
