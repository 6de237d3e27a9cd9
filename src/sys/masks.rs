//! The calling thread's signal mask, as the kernel has it: one word.
//!
//! libc's wrappers would not hold off `pthread_cancel`'s signal.

use std::ffi::c_int;
use std::ptr;

use super::arch::system_call;

/// glibc's 33 makes every thread follow a `setuid`, and a thread that we start would keep it blocked.
pub const ALL: u64 = !of(&[33]);
/// glibc lets no program block it. We do, and so does glibc as a thread ends.
pub const CANCEL: u64 = of(&[32]);
const BYTES: usize = size_of::<u64>();

pub const fn of(signals: &[c_int]) -> u64 {
    match signals {
        [] => 0,
        [first, rest @ ..] => 1 << (*first - 1) | of(rest),
    }
}

/// Returns the mask that was in force.
fn change(how: c_int, mask: u64) -> u64 {
    let mut old = 0u64;
    let [mask, at] = [&raw const mask, &raw mut old].map(<*const u64>::expose_provenance);
    // SAFETY: both are words.
    unsafe {
        system_call(
            libc::SYS_rt_sigprocmask,
            [how as usize, mask, at, BYTES, 0, 0],
        )
    };
    old
}

pub fn set(mask: u64) {
    change(libc::SIG_SETMASK, mask);
}

/// Puts the old mask back on drop.
pub struct Blocked(u64);

pub fn block(mask: u64) -> Blocked {
    Blocked(add(mask))
}

/// Returns the mask that was in force.
pub fn add(mask: u64) -> u64 {
    change(libc::SIG_BLOCK, mask)
}

impl Drop for Blocked {
    fn drop(&mut self) {
        set(self.0);
    }
}

/// A thread started inside `work` inherits the mask, and so never takes the host's signals.
pub fn blocking_all<R>(work: impl FnOnce() -> R) -> R {
    let _blocked = block(ALL);
    work()
}

/// A closed pipe or a file-size limit makes our write fail, and does not kill the host.
pub fn without_write_signals<R>(work: impl FnOnce() -> R) -> R {
    const SIGNALS: u64 = of(&[libc::SIGPIPE, libc::SIGXFSZ]);
    let (_blocked, mut hosts_own) = (block(SIGNALS), 0u64);
    // SAFETY: the pointer is to a word.
    unsafe { libc::syscall(libc::SYS_rt_sigpending, &mut hosts_own, BYTES) };
    let result = work();
    let (ours, at_once) = (SIGNALS & !hosts_own, libc::timespec::default());
    let no_details = ptr::null_mut::<libc::siginfo_t>();
    // SAFETY: the set is a word, and the time is initialised.
    while unsafe {
        libc::syscall(
            libc::SYS_rt_sigtimedwait,
            &ours,
            no_details,
            &at_once,
            BYTES,
        )
    } > 0
    {}
    result
}

/// The part of libc's set that the kernel has a use for.
pub fn word_of(set: &mut libc::sigset_t) -> &mut u64 {
    // SAFETY: the set is an array of such words.
    unsafe { &mut *ptr::from_mut(set).cast() }
}
