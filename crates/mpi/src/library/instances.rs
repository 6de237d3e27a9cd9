//! What keeps MPI running: `MPI_Init`'s world, and sessions.

use std::ffi::c_int;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use tau::facade::sync::Shared;

use super::abi::SUCCESS;
use super::mpi::ask;
use super::{Handle, Mpi, pmpi};

static SESSIONS: Shared<Vec<Handle>> = Shared::new(Vec::new());
static HAS_HAD_SESSION: AtomicBool = AtomicBool::new(false);
static ENDINGS: AtomicU32 = AtomicU32::new(0);

/// MPI is asked, since a program may start it in a way that we do not see.
pub fn has_world() -> bool {
    let (has_started, has_ended): (c_int, c_int) = (ask!(Initialized()), ask!(Finalized()));
    has_started != 0 && has_ended == 0
}

/// A session may allow them whatever it was asked for.
pub fn allow_concurrent_calls(mpi: &Mpi) -> bool {
    let level = || -> c_int { ask!(Query_thread()) };
    has_had_session() || has_world() && level() == mpi.abi.thread_multiple
}

pub fn has_had_session() -> bool {
    HAS_HAD_SESSION.load(Relaxed)
}

pub fn newest_session() -> Option<Handle> {
    SESSIONS.with(|sessions| sessions.last().copied())
}

pub fn note_session(session: Handle) {
    HAS_HAD_SESSION.store(true, Relaxed);
    SESSIONS.with(|sessions| sessions.push(session));
}

/// A session, or else the world, is about to end.
pub fn note_ending(session: Option<Handle>) {
    SESSIONS.with(|sessions| sessions.retain(|&it| Some(it) != session));
    ENDINGS.fetch_add(1, Relaxed);
}

/// A handle that we have got before this last changed may be gone with its instance.
pub fn endings() -> u32 {
    ENDINGS.load(Relaxed)
}
