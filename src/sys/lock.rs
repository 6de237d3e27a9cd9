//! Locks that survive `fork`, signal handlers and `siglongjmp`.
//!
//! There are three, always taken in this order: `OUTPUT`, `REGISTRY`, `HEAP`. All shared state is
//! under one of them, so keeping other threads from them over a fork leaves the child a consistent
//! copy. Holding one is being `inside`, so no handler of the host's runs meanwhile.

use std::cell::UnsafeCell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use super::cpu_timer::Clock;
use super::inside::{self, Inside};
use super::rescue::{self, Role};
use super::{fork_gate, host, masks, panics, process};

const INTERRUPTED: &str = "it interrupted another call on the same thread";

/// Held while files are written.
pub static OUTPUT: Lock = Lock::new(0);
/// Held briefly, to register a name or a thread.
pub static REGISTRY: Lock = Lock::new(1);
pub(super) static HEAP: Lock = Lock::new(2);
static IN_ORDER: [&Lock; 3] = [&OUTPUT, &REGISTRY, &HEAP];

/// A re-entrant lock. Its one word names the holder, so there is no moment at which a thread
/// holds it and cannot tell.
pub struct Lock {
    place: usize,
    holder: AtomicUsize,
    /// The rescuer has waited for it in vain.
    stuck: AtomicBool,
    /// How many of its `Shared` values the holder is using.
    borrows: AtomicUsize,
}

/// Releases the lock on drop, unless the thread held it before.
pub struct Held {
    taken: Option<&'static Lock>,
    _inside: Inside,
}

impl Held {
    fn of(taken: Option<&'static Lock>) -> Self {
        Self {
            taken,
            _inside: inside::enter(),
        }
    }
}

impl Lock {
    const fn new(place: usize) -> Self {
        Self {
            place,
            holder: AtomicUsize::new(0),
            stuck: AtomicBool::new(false),
            borrows: AtomicUsize::new(0),
        }
    }

    /// Out of order it never waits, and gives up the call if the lock is taken. Only a function of
    /// the host's that we call can bring that about, by calling us in turn.
    pub fn hold(&'static self) -> Held {
        let mut backoff = Backoff::default();
        loop {
            match rescue::role() {
                Some(Role::Rescuer) => return self.hold_or_pass(),
                Some(Role::Bystander) if std::ptr::eq(self, &OUTPUT) && !self.may_finish() => {
                    stand_by()
                }
                _ => debug_assert!(self.is_in_order(), "a lock was taken out of order"),
            }
            match self.try_hold() {
                Some(held) => return held,
                None if !self.is_in_order() => panics::refuse(INTERRUPTED),
                None if must_wait_for_fork() => wait_for_fork(!is_own_thread()),
                None if fork_gate::is_in_child() => forget_other_threads(),
                None => _ = backoff.wait(),
            }
        }
    }

    /// For a signal handler. The holder may be waiting for a lock of libc's that the interrupted code holds.
    pub fn hold_within(&'static self, patience: Duration) -> Option<Held> {
        let mut backoff = Backoff::at_most(patience);
        loop {
            match self.try_hold() {
                None if must_wait_for_fork() => wait_for_fork(true),
                None if backoff.wait() => {}
                held => return held,
            }
        }
    }

    /// `None` if another thread holds it, or is forking.
    #[inline]
    pub fn try_hold(&'static self) -> Option<Held> {
        let (mut held, me) = (Held::of(None), host::thread_identity());
        let may_begin = || {
            let holds_another = |lock: &Self| !std::ptr::eq(lock, self) && lock.is_mine();
            fork_gate::obstacle().is_none() || IN_ORDER.into_iter().any(holds_another)
        };
        if self.is_mine() {
            return Some(held);
        }
        may_begin().then_some(())?;
        (self.holder.compare_exchange(0, me, Acquire, Relaxed)).ok()?;
        held.taken = Some(self);
        // A forker closes the gate with every lock held, so whoever has one after that sees it.
        may_begin().then_some(held)
    }

    /// A bystander that stopped now would leave a value closed that the rescuer needs, such as the trace.
    fn may_finish(&self) -> bool {
        self.is_mine() && self.borrows.load(Relaxed) > 0 && !self.stuck.load(Relaxed)
    }

    fn is_in_order(&self) -> bool {
        self.is_mine()
            || !IN_ORDER[self.place + 1..]
                .iter()
                .any(|later| later.is_mine())
    }

    /// The holder may never move again. Going on without the lock is safe, since a `Shared` value
    /// that is in use stays closed, and the rescuer does not use the heap that `HEAP` guards.
    #[cold]
    fn hold_or_pass(&'static self) -> Held {
        let mut backoff = Backoff::at_most(Duration::from_millis(500));
        loop {
            if let Some(held) = self.try_hold() {
                return held;
            }
            if self.stuck.load(Relaxed) || !backoff.wait() {
                self.stuck.store(true, Relaxed);
                return Held::of(None);
            }
        }
    }

    pub(super) fn is_mine(&self) -> bool {
        self.holder.load(Relaxed) == host::thread_identity()
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        if let Some(lock) = self.taken {
            lock.holder.store(0, Release);
        }
    }
}

/// Keeps other threads from the locks until `release_after_fork`. The thread does not stay `inside`:
/// other fork handlers run meanwhile, and may start threads or change the mask. A lone thread keeps
/// none out, so it may even jump out of its fork.
pub fn hold_for_fork() {
    let _inside = inside::enter();
    if fork_gate::is_own() || process::thread_count() != Some(1) {
        // Its holder may be in a call of the host's, and need a lock that another handler has taken.
        let _output = match rescue::role() {
            None => OUTPUT.hold_within(Duration::from_secs(10)),
            Some(_) => Some(OUTPUT.hold()),
        };
        let _others = (REGISTRY.hold(), HEAP.hold());
        fork_gate::close();
    }
}

pub fn release_after_fork() {
    let _inside = inside::enter();
    if fork_gate::is_in_child() {
        forget_other_threads();
    }
    fork_gate::open();
}

fn must_wait_for_fork() -> bool {
    fork_gate::obstacle().is_some() && !holds_any()
}

fn is_own_thread() -> bool {
    let _inside = inside::enter();
    inside::programs_mask() & masks::CANCEL != 0
}

/// The fork may be waiting for the caller: in another library's handler, or for a lock of `malloc`
/// that a signal has interrupted. So the program's threads pass one that stands still. Nobody waits
/// for one that never ends.
#[cold]
fn wait_for_fork(may_pass: bool) {
    const ROUND: Duration = Duration::from_millis(500);
    const MOST_ROUNDS: usize = 20;
    let Some(fork) = fork_gate::obstacle() else {
        return;
    };
    for _ in 0..MOST_ROUNDS {
        let (before, mut backoff) = (Clock::Whole.read(fork.thread()), Backoff::at_most(ROUND));
        // This is the child, where an earlier handler has started the caller.
        if before.is_none() && Clock::Whole.read(host::thread_id() as u32).is_some() {
            return fork.pass();
        }
        while backoff.wait() {
            if fork_gate::obstacle() != Some(fork) {
                return;
            }
        }
        if may_pass && Clock::Whole.read(fork.thread()) == before {
            return fork.pass();
        }
    }
    fork.end();
}

/// One may have been turning back at the gate, or have passed it. A value that it used stays closed.
#[cold]
fn forget_other_threads() {
    for lock in IN_ORDER.into_iter().filter(|lock| !lock.is_mine()) {
        lock.holder.store(0, Release);
    }
}

/// Whether the calling thread keeps others from a lock.
pub fn holds_any() -> bool {
    fork_gate::is_own() || IN_ORDER.into_iter().any(Lock::is_mine)
}

/// The locks that the calling thread held at one moment.
#[derive(Clone, Copy)]
pub(super) struct Holding([bool; 3]);

impl Holding {
    pub(super) fn now() -> Self {
        Self(IN_ORDER.map(Lock::is_mine))
    }

    /// For a thread that has left its work without dropping anything.
    pub(super) fn release_others(&self) {
        for (lock, was_held) in IN_ORDER.into_iter().zip(self.0) {
            if lock.is_mine() && !was_held {
                lock.holder.store(0, Release);
            }
        }
    }
}

/// Waits a little longer each time: spinning, then yielding, then sleeping.
#[derive(Default)]
pub struct Backoff {
    rounds: u32,
    patience: Option<Duration>,
    since: Option<Instant>,
}

impl Backoff {
    pub fn at_most(patience: Duration) -> Self {
        Self {
            patience: Some(patience),
            ..Self::default()
        }
    }

    /// `false` once its patience has run out.
    #[cfg_attr(test, track_caller)]
    pub fn wait(&mut self) -> bool {
        #[cfg(test)]
        if super::atomic::model::yields() {
            return true;
        }
        self.rounds = self.rounds.saturating_add(1);
        match self.rounds {
            ..64 => std::hint::spin_loop(),
            64..128 => std::thread::yield_now(),
            _ => host::nap(),
        }
        (self.patience)
            .is_none_or(|patience| self.since.get_or_insert_with(Instant::now).elapsed() < patience)
    }
}

/// A value under one of the locks.
pub struct Shared<T> {
    lock: &'static Lock,
    in_use: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: `try_with` is the only access, and it lets one borrower in at a time.
unsafe impl<T: Send> Sync for Shared<T> {}

impl<T> Shared<T> {
    /// A value under `REGISTRY`.
    pub const fn new(value: T) -> Self {
        Self::under(&REGISTRY, value)
    }

    pub const fn under(lock: &'static Lock, value: T) -> Self {
        Self {
            lock,
            in_use: AtomicBool::new(false),
            value: UnsafeCell::new(value),
        }
    }

    /// `None` when the value is in use further up this thread's stack, or was left half changed.
    pub fn try_with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        struct Borrow<'a>(&'a AtomicBool, &'a Lock);
        impl Drop for Borrow<'_> {
            fn drop(&mut self) {
                self.1.borrows.fetch_sub(1, Relaxed);
                self.0.store(false, Release);
            }
        }

        let _held = self.lock.hold();
        if self.in_use.swap(true, Acquire) {
            return None;
        }
        self.lock.borrows.fetch_add(1, Relaxed);
        let _borrow = Borrow(&self.in_use, self.lock);
        // SAFETY: the flag was clear, so nothing else borrows the value until `_borrow` drops.
        Some(work(unsafe { &mut *self.value.get() }))
    }

    /// Like `try_with`, but gives up the whole call if the value is in use.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        self.try_with(work)
            .unwrap_or_else(|| panics::refuse(INTERRUPTED))
    }
}

/// Keeps a bystander out of the way until the rescuer ends the process.
#[cold]
pub fn stand_by() -> ! {
    // It keeps `HEAP`, since it may have left the heap in disorder.
    Holding([false, false, true]).release_others();
    loop {
        host::sleep(std::time::Duration::from_secs(60));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(debug_assertions)]
    #[should_panic = "out of order"]
    fn the_wrong_order_is_caught() {
        let _registry = REGISTRY.hold();
        let _output = OUTPUT.hold();
    }
}
