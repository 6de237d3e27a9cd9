//! The state of a process that is dying, in which one thread saves what it can.
//!
//! That thread may have been stopped anywhere, and so may any other. It therefore gets a heap of
//! its own and waits only so long for a lock, and the other threads write no more files.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use super::{fork_gate, host};

static RESCUER: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Rescuer,
    Bystander,
}

/// Makes the calling thread the rescuer, unless there is one. There is no way back.
pub fn volunteer() -> Role {
    match RESCUER.compare_exchange(0, host::thread_identity(), SeqCst, SeqCst) {
        Ok(_) => Role::Rescuer,
        Err(_) => Role::Bystander,
    }
}

/// Unlike `role`, it needs no thread-local storage.
pub fn has_begun() -> bool {
    RESCUER.load(SeqCst) != 0
}

/// The calling thread's role, if the process is dying.
#[inline]
pub fn role() -> Option<Role> {
    match RESCUER.load(SeqCst) {
        0 => None,
        rescuer if rescuer == host::thread_identity() => Some(Role::Rescuer),
        _ if fork_gate::is_in_child() => None,
        _ => Some(Role::Bystander),
    }
}

/// A bystander's child lives on, and nobody would come to end it.
pub fn restart_in_child() {
    if RESCUER.load(SeqCst) != host::thread_identity() {
        RESCUER.store(0, SeqCst);
    }
}
