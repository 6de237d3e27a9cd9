//! The start and the end of the job. Each hook runs once, though another tool's wrapper may lead
//! the same call here a second time.

mod channel;
mod clocks;
mod merge;

use std::ffi::{CStr, c_int};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use tau::facade::{guard, job, profiles};

use crate::library::{Mpi, SUCCESS, mpi, pmpi};

static IS_RUNNING: AtomicBool = AtomicBool::new(false);

pub fn init(forward: &mut dyn FnMut() -> c_int) -> c_int {
    let code = job::stepping_aside(forward);
    if code == SUCCESS && !IS_RUNNING.swap(true, Relaxed) {
        guard::call_openly(|| mpi::get().map(started));
    }
    code
}

fn started(mpi: &'static Mpi) {
    let (rank, ranks) = (mpi.rank(mpi.comm_world), mpi.size(mpi.comm_world));
    job::join(rank, ranks, mpi.is_spawned(), processor_name());
    clocks::synchronize_if_asked(mpi);
}

fn processor_name() -> String {
    let (mut name, mut length) = ([0u8; 1024], 0 as c_int);
    // SAFETY: `MPI_MAX_PROCESSOR_NAME` is 256 or less in both families.
    unsafe { pmpi!(Get_processor_name(name.as_mut_ptr(), &raw mut length)) };
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
    name.to_string_lossy().into()
}

pub fn finalize(forward: &mut dyn FnMut() -> c_int) -> c_int {
    if IS_RUNNING.swap(false, Relaxed) {
        guard::call_openly(|| mpi::get().map(ending));
    }
    job::stepping_aside(forward)
}

fn ending(mpi: &'static Mpi) {
    merge::write_if_asked(mpi);
    clocks::synchronize_if_asked(mpi);
}

/// MPI ends the process without running exit handlers.
pub fn abort(forward: &mut dyn FnMut() -> c_int) -> c_int {
    guard::call(profiles::write_before_abort);
    forward()
}
