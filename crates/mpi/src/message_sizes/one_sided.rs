//! One-sided calls. Only their origin knows of them, and counts them when MPI accepts them.

use std::ffi::c_int;

use tau::facade::{measure, message_sizes};

use crate::call::{Call, Data};
use crate::handles::communicators::Communicator;

/// The target's rank and the window are given by their positions among the arguments.
fn record(call: &Call, rank: usize, window: usize, sizes: impl FnOnce() -> [Option<u64>; 2]) {
    let (mpi, [rank], [window]) = (call.mpi, call.arguments(rank), call.arguments(window));
    if rank.int() == mpi.abi.proc_null || !measure::any_enabled() {
        return;
    }
    let peer = Communicator::of_window(mpi, mpi.handle(window)).world_rank(rank.int());
    for (bytes, record) in sizes()
        .into_iter()
        .zip([message_sizes::put, message_sizes::fetched])
    {
        if let Some(bytes) = bytes {
            call.add_bytes(bytes);
            record(peer, bytes);
        }
    }
}

fn bytes_at(call: &Call, first: usize) -> u64 {
    Data::at(call, first).bytes(call.mpi)
}

fn element_bytes(call: &Call, datatype: usize) -> u64 {
    call.mpi
        .bytes(1, call.mpi.handle(call.arguments.get(datatype)))
}

/// With `MPI_NO_OP` nothing is sent, and the origin's arguments may be anything.
fn sends(call: &Call, operation: usize) -> bool {
    call.mpi.handle(call.arguments.get(operation)) != call.mpi.no_op
}

/// `MPI_Put`, `MPI_Accumulate` and their forms with a request.
pub fn put<const WINDOW: usize>(call: &mut Call) -> c_int {
    call.forward_then(|call| record(call, 3, WINDOW, || [Some(bytes_at(call, 0)), None]))
}

pub fn get(call: &mut Call) -> c_int {
    call.forward_then(|call| record(call, 3, 7, || [None, Some(bytes_at(call, 4))]))
}

pub fn get_and_accumulate(call: &mut Call) -> c_int {
    call.forward_then(|call| {
        record(call, 6, 11, || {
            [
                sends(call, 10).then(|| bytes_at(call, 0)),
                Some(bytes_at(call, 7)),
            ]
        });
    })
}

pub fn fetch_and_operate(call: &mut Call) -> c_int {
    call.forward_then(|call| {
        let bytes = || element_bytes(call, 2);
        record(call, 3, 6, || [sends(call, 5).then(bytes), Some(bytes())]);
    })
}

/// The value to compare with is sent too.
pub fn compare_and_swap(call: &mut Call) -> c_int {
    call.forward_then(|call| {
        record(call, 4, 6, || {
            [2, 1].map(|count| Some(count * element_bytes(call, 3)))
        })
    })
}
