//! Message sizes, for programs and libraries that report them by hand.

use std::ffi::c_int;

use crate::measure::names::event::BuiltIn;
use crate::measure::names::groups;
use crate::measure::probe;
use crate::sources::message_sizes::{self, Message};
use crate::sys::guard;
use crate::{settings, warn};

/// A size that is negative has overflowed the caller's `int`, and cannot be recovered.
fn size(bytes: c_int) -> Option<u64> {
    u64::try_from(bytes)
        .inspect_err(|_| warn!("a message size of {bytes} bytes was given; it is not recorded"))
        .ok()
}

pub(super) fn collective(event: &BuiltIn, bytes: c_int) {
    if let Some(bytes) = size(bytes) {
        message_sizes::collective(event, bytes);
    }
}

fn message(tag: c_int, peer: c_int, bytes: c_int) -> Option<Message> {
    groups::any_enabled().then_some(Message {
        peer,
        tag,
        communicator: 0,
        bytes: size(bytes)?,
        is_late: false,
    })
}

/// Makes tracing the default. The header calls it, as the program starts, with -DTRACING_ON.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_built_for_tracing(also_profiling: c_int) {
    settings::note_tracing_build(also_profiling != 0);
}

/// Records the size of a message sent; with TAU_COMM_MATRIX, also under its destination.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_trace_sendmsg(tag: c_int, destination: c_int, bytes: c_int) {
    if let Some(message) = message(tag, destination, bytes) {
        message_sizes::sent(message);
    }
}

/// Records the size of a message received.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_trace_recvmsg(tag: c_int, source: c_int, bytes: c_int) {
    if let Some(message) = message(tag, source, bytes) {
        message_sizes::received(message);
    }
}

/// Records the event "Message size for broadcast".
#[unsafe(no_mangle)]
pub extern "C" fn Tau_bcast_data(bytes: c_int) {
    collective(&message_sizes::BROADCAST, bytes);
}

/// Records the event "Message size for reduce".
#[unsafe(no_mangle)]
pub extern "C" fn Tau_reduce_data(bytes: c_int) {
    collective(&message_sizes::REDUCE, bytes);
}

/// Records the event "Message size for all-to-all".
#[unsafe(no_mangle)]
pub extern "C" fn Tau_alltoall_data(bytes: c_int) {
    collective(&message_sizes::ALL_TO_ALL, bytes);
}

/// Records the event "Message size for scatter".
#[unsafe(no_mangle)]
pub extern "C" fn Tau_scatter_data(bytes: c_int) {
    collective(&message_sizes::SCATTER, bytes);
}

/// Records the event "Message size for gather".
#[unsafe(no_mangle)]
pub extern "C" fn Tau_gather_data(bytes: c_int) {
    collective(&message_sizes::GATHER, bytes);
}

/// Records the event "Message size for all-reduce".
#[unsafe(no_mangle)]
pub extern "C" fn Tau_allreduce_data(bytes: c_int) {
    collective(&message_sizes::ALL_REDUCE, bytes);
}

/// Records the event "Message size for all-gather".
#[unsafe(no_mangle)]
pub extern "C" fn Tau_allgather_data(bytes: c_int) {
    collective(&message_sizes::ALL_GATHER, bytes);
}

/// Records the event "Message size for reduce-scatter".
#[unsafe(no_mangle)]
pub extern "C" fn Tau_reducescatter_data(bytes: c_int) {
    collective(&message_sizes::REDUCE_SCATTER, bytes);
}

/// Records the event "Message size for scan".
#[unsafe(no_mangle)]
pub extern "C" fn Tau_scan_data(bytes: c_int) {
    collective(&message_sizes::SCAN, bytes);
}

/// Records the context event "Message size received in wait".
#[unsafe(no_mangle)]
pub extern "C" fn Tau_wait_data(bytes: c_int) {
    static EVENT: BuiltIn = BuiltIn::new("Message size received in wait");
    if let Some(bytes) = size(bytes) {
        guard::probe(|| probe::record_in_context(EVENT.get(), bytes as f64));
    }
}
