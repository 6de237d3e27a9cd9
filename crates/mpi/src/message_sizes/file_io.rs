//! The bytes that MPI-IO moves. A read counts what its status reports, which is less than was
//! asked for at the end of a file.
//!
//! `DATA` is the position of the buffer among the arguments: after the file, and the offset if any.

use std::ffi::c_int;
use std::time::Instant;

use tau::facade::guard;
use tau::facade::measure::{self, BuiltIn};

use crate::call::{Call, Data};
use crate::handles::requests::{Pending, Transfer};

static BYTES_READ: BuiltIn = BuiltIn::new("MPI-IO Bytes Read");
static BYTES_WRITTEN: BuiltIn = BuiltIn::new("MPI-IO Bytes Written");
static READ_BANDWIDTH: BuiltIn = BuiltIn::new("MPI-IO Read Bandwidth (MB/s)");
static WRITE_BANDWIDTH: BuiltIn = BuiltIn::new("MPI-IO Write Bandwidth (MB/s)");

pub fn record_read(call: &Call, bytes: u64) {
    call.add_bytes(bytes);
    measure::record_in_context(BYTES_READ.get(), bytes as f64);
}

fn record_written(call: &Call, bytes: u64) {
    call.add_bytes(bytes);
    measure::record_in_context(BYTES_WRITTEN.get(), bytes as f64);
}

fn record_bandwidth(event: &BuiltIn, bytes: u64, start: Option<Instant>) {
    let nanos = start.map_or(0, |start| start.elapsed().as_nanos() as u64);
    if nanos > 0 {
        guard::call(|| measure::record_in_context(event.get(), bytes as f64 * 1e3 / nanos as f64));
    }
}

pub fn read<const DATA: usize>(call: &mut Call) -> c_int {
    let start = guard::probe(|| Some(Instant::now()));
    call.forward_for_status(|call, status| {
        // An empty read may leave the status as it was.
        let bytes = status.bytes.min(Data::at(call, DATA).bytes(call.mpi));
        record_bandwidth(&READ_BANDWIDTH, bytes, start);
        record_read(call, bytes);
    })
}

pub fn write<const DATA: usize>(call: &mut Call) -> c_int {
    let start = guard::probe(|| Some(Instant::now()));
    call.forward_then(|call| {
        let bytes = Data::at(call, DATA).bytes(call.mpi);
        record_bandwidth(&WRITE_BANDWIDTH, bytes, start);
        record_written(call, bytes);
    })
}

pub fn post_read<const DATA: usize>(call: &mut Call) -> c_int {
    call.forward_then(|call| {
        let most_bytes = Data::at(call, DATA).bytes(call.mpi);
        Pending::new(Transfer::FileRead { most_bytes }, false).file(call);
    })
}

/// A nonblocking write, or the beginning of a split one.
pub fn post_write<const DATA: usize>(call: &mut Call) -> c_int {
    call.forward_then(|call| record_written(call, Data::at(call, DATA).bytes(call.mpi)))
}

pub fn end_read(call: &mut Call) -> c_int {
    call.forward_for_status(|call, status| record_read(call, status.bytes))
}
