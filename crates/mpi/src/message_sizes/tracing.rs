//! The records that tie the start of a nonblocking operation to the call that finishes it.

use tau::facade::{measure, message_sizes, settings};
use tau_format::trace::{Request, Stage};

use crate::call::Call;
use crate::library::Handle;

#[inline(always)]
pub fn is_on(call: &Call) -> bool {
    settings::get().trace.is_on && call.is_recorded
}

#[inline(always)]
pub fn request(call: &Call, stage: Stage, request: Handle) {
    if is_on(call) {
        record(stage, request);
    }
}

/// For the request that the call, which succeeded, returned in its last argument.
#[inline(always)]
pub fn new_request(call: &Call, stage: Stage) {
    if is_on(call) {
        // SAFETY: MPI has stored a request there.
        record(stage, unsafe {
            call.mpi.handle_at(call.last_argument(), 0)
        });
    }
}

#[inline(never)]
fn record(stage: Stage, request: Handle) {
    if measure::any_enabled() {
        let handle = request.0 as u64;
        message_sizes::trace_request(Request { stage, handle });
    }
}
