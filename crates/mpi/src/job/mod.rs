//! The start and the end of the job.

mod channel;
mod clocks;
mod errors;
mod merge;
pub mod spawn;
mod status;
mod tree;

use std::ffi::{CStr, c_int};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use tau::facade::{guard, job, profiles, settings, warn};

use self::channel::Channel;
use crate::call::Call;
use crate::handles::SpinLock;
use crate::library::{Group, Mpi, SUCCESS, instances, mpi, pmpi};

/// Each hook runs once, though another tool may pass the same call on a second time.
static IS_RUNNING: AtomicBool = AtomicBool::new(false);
static HAS_JOINED: AtomicBool = AtomicBool::new(false);
/// Only if the settings have the ranks talk among themselves; with whether they merge their profiles.
static CHANNEL: SpinLock<Option<(Channel, bool)>> = SpinLock::new(None);

pub fn init(forward: &mut dyn FnMut() -> c_int) -> c_int {
    let code = job::stepping_aside(forward);
    if code == SUCCESS && !IS_RUNNING.swap(true, Relaxed) {
        guard::call_openly(|| mpi::get().map(started));
    }
    code
}

fn started(mpi: &'static Mpi) {
    let (rank, ranks) = (mpi.rank(mpi.comm_world), mpi.size(mpi.comm_world));
    HAS_JOINED.store(true, Relaxed);
    let is_beside_parent = mpi.parent().is_some() && settings::spawned_job().is_none();
    job::join(rank, ranks, is_beside_parent, processor_name());
    // A single rank needs no help, and its file is more complete at exit.
    let is_merged = settings::get().format == settings::Format::Merged && !is_beside_parent;
    if ranks > 1 && (is_merged || settings::get().trace.synchronize_clocks) {
        match Channel::of_world(mpi) {
            Ok(channel) => {
                clocks::synchronize_if_asked(&channel);
                *CHANNEL.lock() = Some((channel, is_merged));
            }
            Err(error) => warn!("the ranks cannot talk among themselves: {error}"),
        }
    }
    errors::watch(mpi);
    status::begin(mpi, rank, ranks);
}

fn processor_name() -> String {
    let (mut name, mut length) = ([0u8; 1024], 0 as c_int);
    // SAFETY: `MPI_MAX_PROCESSOR_NAME` is 256 or less in every interface.
    unsafe { pmpi!(Get_processor_name(name.as_mut_ptr(), &raw mut length)) };
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
    name.to_string_lossy().into()
}

pub fn finalize(forward: &mut dyn FnMut() -> c_int) -> c_int {
    if IS_RUNNING.swap(false, Relaxed) {
        guard::call_openly(ending);
    }
    guard::call(|| instances::note_ending(None));
    job::stepping_aside(forward)
}

fn ending() {
    let channel = CHANNEL.lock().take();
    if let Some((channel, is_merged)) = channel {
        if is_merged {
            merge::write(&channel);
        }
        clocks::synchronize_if_asked(&channel);
    }
}

pub fn start_session(call: &mut Call) -> c_int {
    let code = job::stepping_aside(|| call.forward());
    if let Some(session) = (code == SUCCESS)
        // SAFETY: MPI has stored the session there.
        .then(|| unsafe { call.handle_behind(2) })
        .flatten()
    {
        guard::call_openly(|| {
            instances::note_session(session);
            errors::watch(call.mpi);
            let ask = || Group::of_job(call.mpi).map(|job| (job.own_rank(), job.size()));
            // That group may take memory for every rank.
            let place = (!HAS_JOINED.swap(true, Relaxed)).then(|| job::launched_as().or_else(ask));
            if let Some((rank, ranks)) = place.flatten() {
                job::join(rank, ranks, false, processor_name());
                status::begin(call.mpi, rank, ranks);
            }
        });
    }
    code
}

pub fn end_session(call: &mut Call) -> c_int {
    // SAFETY: the argument points to a session.
    if let Some(session) = unsafe { call.handle_behind(0) } {
        guard::call(|| instances::note_ending(Some(session)));
    }
    job::stepping_aside(|| call.forward())
}

/// MPI ends the process without running exit handlers.
pub fn abort(forward: &mut dyn FnMut() -> c_int) -> c_int {
    errors::note_abort();
    guard::call(profiles::write_before_abort);
    forward()
}
