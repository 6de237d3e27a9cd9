//! Locks that survive `fork`, and that a signal handler cannot deadlock on.
//!
//! There are three, always taken in this order: `OUTPUT`, `REGISTRY`, `HEAP`. All shared state is
//! under one of them, so taking the three before a fork leaves the child a consistent copy.

use std::cell::UnsafeCell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::rescue::{self, Role};
use super::{guard, host};

/// Held while files are written.
pub static OUTPUT: Lock = Lock::new();
/// Held briefly, to register a name or a thread.
pub static REGISTRY: Lock = Lock::new();
pub(super) static HEAP: Lock = Lock::new();

/// A re-entrant lock. Its one word names the holder, so there is no moment at which a thread
/// holds it and cannot tell.
pub struct Lock {
    holder: AtomicUsize,
    /// The rescuer has waited for it in vain.
    stuck: AtomicBool,
}

/// Releases the lock on drop, unless the thread held it before.
pub struct Held(Option<&'static Lock>);

impl Lock {
    pub(crate) const fn new() -> Self {
        Self {
            holder: AtomicUsize::new(0),
            stuck: AtomicBool::new(false),
        }
    }

    pub fn hold(&'static self) -> Held {
        let mut backoff = Backoff::default();
        loop {
            match rescue::role() {
                Some(Role::Rescuer) => return self.hold_or_pass(),
                Some(Role::Bystander) if std::ptr::eq(self, &OUTPUT) => stand_by(),
                _ => {}
            }
            match self.try_hold() {
                Some(held) => return held,
                None => backoff.wait(),
            }
        }
    }

    /// `None` if another thread holds it.
    #[inline]
    pub fn try_hold(&'static self) -> Option<Held> {
        let me = host::thread_identity();
        match self.holder.compare_exchange(0, me, Acquire, Relaxed) {
            Ok(_) => Some(Held(Some(self))),
            Err(holder) => (holder == me).then_some(Held(None)),
        }
    }

    /// The holder may never move again. Going on without the lock is safe, since a `Shared` value
    /// that is in use stays closed, and the rescuer does not use the heap that `HEAP` guards.
    #[cold]
    fn hold_or_pass(&'static self) -> Held {
        const LONGEST_WAIT_NANOS: u64 = 500_000_000;
        let now = || host::clock_nanos(libc::CLOCK_MONOTONIC);
        let (deadline, mut backoff) = (now() + LONGEST_WAIT_NANOS, Backoff::default());
        loop {
            if let Some(held) = self.try_hold() {
                return held;
            }
            if self.stuck.load(Relaxed) || now() > deadline {
                self.stuck.store(true, Relaxed);
                return Held(None);
            }
            backoff.wait();
        }
    }

    fn is_mine(&self) -> bool {
        self.holder.load(Relaxed) == host::thread_identity()
    }
}

impl Held {
    /// Whether this thread was interrupted while it held the lock.
    pub fn is_nested(&self) -> bool {
        self.0.is_none()
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        if let Some(lock) = self.0 {
            lock.holder.store(0, Release);
        }
    }
}

/// Takes every lock, to be released in reverse order.
pub fn hold_all() -> [Held; 3] {
    let (output, registry) = (OUTPUT.hold(), REGISTRY.hold());
    [HEAP.hold(), registry, output]
}

/// Whether the calling thread, or the code that its signal handler interrupted, holds a lock.
pub fn holds_any() -> bool {
    [&OUTPUT, &REGISTRY, &HEAP].into_iter().any(Lock::is_mine)
}

/// For a thread that will never go on. It keeps `HEAP`, since it may have left the heap in disorder.
fn give_up_all() {
    for lock in [&OUTPUT, &REGISTRY] {
        if lock.is_mine() {
            lock.holder.store(0, Release);
        }
    }
}

/// Waits a little longer each time: spinning, then yielding, then sleeping.
#[derive(Default)]
pub struct Backoff(u32);

impl Backoff {
    pub fn wait(&mut self) {
        self.0 = self.0.saturating_add(1);
        match self.0 {
            ..64 => std::hint::spin_loop(),
            64..128 => std::thread::yield_now(),
            _ => host::nap(),
        }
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

    /// `None` when this thread was interrupted in the middle of using the value.
    pub fn try_with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        struct Borrow<'a>(&'a AtomicBool);
        impl Drop for Borrow<'_> {
            fn drop(&mut self) {
                self.0.store(false, Release);
            }
        }

        let _held = self.lock.hold();
        if self.in_use.swap(true, Acquire) {
            return None;
        }
        let _borrow = Borrow(&self.in_use);
        // SAFETY: the flag was clear, so nothing else borrows the value until `_borrow` drops.
        Some(work(unsafe { &mut *self.value.get() }))
    }

    /// Like `try_with`, but gives up the whole call if the value is in use.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        self.try_with(work)
            .unwrap_or_else(|| guard::refuse("it interrupted another call on the same thread"))
    }
}

/// Whether the caller is a signal handler that has interrupted our allocator.
pub fn heap_is_interrupted() -> bool {
    HEAP.hold().is_nested()
}

/// Keeps a bystander out of the way until the rescuer ends the process.
#[cold]
pub fn stand_by() -> ! {
    give_up_all();
    loop {
        host::sleep(std::time::Duration::from_secs(60));
    }
}
