//! The lock on the loader's list of modules, around a fork.
//!
//! It stays held in the child if another thread had it. So a fork and our searches wait for each
//! other, and a child looks whether a thread of the program's has left it held.

use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

use crate::sys::cell::Link;
use crate::sys::lock::{self, Backoff};
use crate::sys::{fork_gate, guard, host};

/// How long a search waits for a fork, which may be waiting for the searcher in turn.
const PATIENCE: Duration = Duration::from_millis(500);

/// The forks under way.
static FORKS: AtomicU32 = AtomicU32::new(0);
/// Our threads that hold the lock, or are about to.
static USERS: AtomicU32 = AtomicU32::new(0);
static IS_FORK_STALLED: AtomicBool = AtomicBool::new(false);
static IS_STUCK: AtomicBool = AtomicBool::new(false);
static MUTEX: Link<Mutex> = Link::none();

/// The start of glibc's `pthread_mutex_t`: its state, depth, owner, users and kind.
type Mutex = [AtomicU32; 5];

thread_local! {
    static OWN_FORKS: Cell<u32> = const { Cell::new(0) };
    static IS_USER: Cell<bool> = const { Cell::new(false) };
}

/// Calls `wait` while a thread of ours has the lock, until it says no.
pub fn before_fork(mut wait: impl FnMut() -> bool) {
    OWN_FORKS.set(OWN_FORKS.get() + 1);
    FORKS.fetch_add(1, SeqCst);
    while USERS.load(SeqCst) != 0 {
        // One may have left by a jump, and must not hold up every fork.
        if !wait() {
            return USERS.store(0, SeqCst);
        }
    }
}

pub fn after_fork() {
    OWN_FORKS.set(OWN_FORKS.get() - 1);
    FORKS.fetch_sub(1, SeqCst);
    IS_FORK_STALLED.store(false, SeqCst);
}

/// Where the lock has not been found, any thread that is lost may have held it.
pub fn restart_in_child(has_lost_threads: bool) {
    let is_held = MUTEX.get().map(|[state, ..]| state.load(SeqCst) != 0);
    IS_STUCK.fetch_or(is_held.unwrap_or(has_lost_threads), SeqCst);
    FORKS.store(OWN_FORKS.get(), SeqCst);
    USERS.store(0, SeqCst);
}

/// Runs `work`, which takes the loader's lock, unless that may be held for good. Tells whether it has.
pub(super) fn with_lock(work: impl FnOnce()) -> bool {
    let may_take = !IS_STUCK.load(SeqCst) && !guard::probe(fork_gate::is_in_child);
    may_take.then(hold_off_forks).map(|_user| work()).is_some()
}

/// Whether it is known to be held for good, so that no module can come or go.
pub(super) fn is_stuck() -> bool {
    MUTEX.get().is_some_and(|[state, _, owner, ..]| {
        let is_anothers =
            || state.load(SeqCst) != 0 && owner.load(SeqCst) != host::thread_id() as u32;
        // An earlier fork handler runs before `restart_in_child`.
        IS_STUCK.load(SeqCst) || guard::probe(fork_gate::is_in_child) && is_anothers()
    })
}

/// While it lasts, a fork by another thread waits.
pub(super) struct User {
    is_nested: bool,
}

impl Drop for User {
    fn drop(&mut self) {
        IS_USER.set(self.is_nested);
        leave();
    }
}

fn leave() {
    _ = USERS.fetch_update(SeqCst, SeqCst, |users| users.checked_sub(1));
}

/// For work that takes a lock of libc's, which a fork would leave held in the child.
pub(super) fn hold_off_forks() -> User {
    let holds_up_forks = || OWN_FORKS.get() > 0 || IS_USER.get() || lock::holds_any();
    let mut backoff = Backoff::at_most(PATIENCE);
    loop {
        USERS.fetch_add(1, SeqCst);
        if FORKS.load(SeqCst) == 0 || holds_up_forks() || IS_FORK_STALLED.load(SeqCst) {
            break;
        }
        leave();
        IS_FORK_STALLED.fetch_or(!guard::probe(|| backoff.wait()), SeqCst);
    }
    User {
        is_nested: IS_USER.replace(true),
    }
}

/// No function tells where the lock is. It is the mutex among the loader's variables that this thread
/// holds during a search, and not after it.
pub fn locate(during_search: fn(&mut dyn FnMut(&'static [AtomicU32]))) {
    let own = host::thread_id() as u32;
    let is_own = |mutex: &&Mutex| {
        let [state, _, owner, _, kind] = mutex.each_ref().map(|word| word.load(SeqCst));
        state != 0 && owner == own && kind == libc::PTHREAD_MUTEX_RECURSIVE as u32
    };
    // `dlopen` holds two more.
    let mut held = [None; 4];
    during_search(&mut |variables| {
        let all = (0..variables.len())
            .step_by(2)
            .map_while(|at| variables[at..].first_chunk());
        (held.iter_mut().zip(all.filter(is_own))).for_each(|(place, mutex)| *place = Some(mutex));
    });
    MUTEX.set(held.into_iter().flatten().find(|mutex| !is_own(mutex)));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::symbols::modules;

    #[test]
    fn the_lock_that_is_found_is_the_one_that_a_search_takes() {
        locate(modules::show_loaders_variables);
        let depth = || MUTEX.get().unwrap()[1].load(SeqCst);
        let mut depths = Vec::new();
        modules::search(&mut |_| {
            depths.push(depth());
            modules::search(&mut |_| {
                depths.push(depth());
                true
            });
            true
        });
        assert_eq!(depths, [1, 2]);
    }
}
