//! The lock on the loader's list of modules, around a fork.
//!
//! It stays held in the child if another thread had it. So a fork and our searches wait for each
//! other, and we never take it in the child of a process with several threads.

use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

use crate::sys::guard;
use crate::sys::lock::{self, Backoff};

/// How long a search waits for a fork, which may be waiting for the searcher in turn.
const PATIENCE: Duration = Duration::from_millis(500);

/// The forks under way.
static FORKS: AtomicU32 = AtomicU32::new(0);
/// Our threads that hold the lock, or are about to.
static USERS: AtomicU32 = AtomicU32::new(0);
static IS_FORK_STALLED: AtomicBool = AtomicBool::new(false);
static MAY_BE_STUCK: AtomicBool = AtomicBool::new(false);

thread_local! {
    static OWN_FORKS: Cell<u32> = const { Cell::new(0) };
    static IS_USER: Cell<bool> = const { Cell::new(false) };
}

/// Calls `wait` while a thread of ours has the lock, until it says no.
pub fn before_fork(mut wait: impl FnMut() -> bool) {
    OWN_FORKS.set(OWN_FORKS.get() + 1);
    FORKS.fetch_add(1, SeqCst);
    while USERS.load(SeqCst) != 0 && wait() {}
}

pub fn after_fork(has_lost_threads: bool) {
    if has_lost_threads {
        MAY_BE_STUCK.store(true, SeqCst);
        USERS.store(0, SeqCst);
    }
    OWN_FORKS.set(OWN_FORKS.get() - 1);
    FORKS.fetch_sub(1, SeqCst);
    IS_FORK_STALLED.store(false, SeqCst);
}

/// Runs `work`, which takes the loader's lock, if that is harmless. Tells whether it has.
pub(super) fn with_lock(work: impl FnOnce()) -> bool {
    if MAY_BE_STUCK.load(SeqCst) || OWN_FORKS.get() > 0 {
        return false;
    }
    let leave = || _ = USERS.fetch_update(SeqCst, SeqCst, |users| users.checked_sub(1));
    let holds_up_forks = || IS_USER.get() || lock::holds_any();
    let mut backoff = Backoff::at_most(PATIENCE);
    loop {
        USERS.fetch_add(1, SeqCst);
        if FORKS.load(SeqCst) == 0 || holds_up_forks() {
            break;
        }
        leave();
        if IS_FORK_STALLED.load(SeqCst) || !guard::probe(|| backoff.wait()) {
            IS_FORK_STALLED.store(true, SeqCst);
            return false;
        }
    }
    let was_user = IS_USER.replace(true);
    work();
    IS_USER.set(was_user);
    leave();
    true
}
