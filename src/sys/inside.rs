//! Whether a thread is inside the profiler's cold code, where the host's signals wait.
//!
//! A handler may call us, or leave by `siglongjmp`. Neither can happen while a lock is held or a
//! table is half changed, since all of that is done inside. Probes stay outside, as two system
//! calls would cost more than they do; `measure` has a guard of its own for them.

use std::cell::Cell;
use std::ffi::c_int;

/// A fault that is blocked kills without running the handler. glibc's 33 makes every thread follow
/// a `setuid`, and a thread that we start would keep it blocked.
const NEVER_BLOCKED: [c_int; 8] = [
    libc::SIGSEGV,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGTRAP,
    libc::SIGSYS,
    libc::SIGABRT,
    33,
];

thread_local! {
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// Leaves on drop, unless the thread was inside already.
pub struct Inside(Option<u64>);

/// Returns the mask that was in force.
fn change_mask(how: c_int, mask: u64) -> u64 {
    let mut old = 0u64;
    // SAFETY: the kernel's masks are one word each. With valid arguments the call cannot fail, so
    // `errno` stays. libc's wrapper would not hold off `pthread_cancel`'s signal.
    unsafe {
        libc::syscall(
            libc::SYS_rt_sigprocmask,
            how,
            &mask,
            &mut old,
            size_of::<u64>(),
        )
    };
    old
}

#[inline]
pub fn enter() -> Inside {
    if is_inside() {
        return Inside(None);
    }
    let open = NEVER_BLOCKED
        .iter()
        .fold(0, |mask, signal| mask | 1 << (signal - 1));
    let hosts = change_mask(libc::SIG_BLOCK, !open);
    IS_INSIDE.set(true);
    Inside(Some(hosts))
}

#[inline]
pub fn is_inside() -> bool {
    IS_INSIDE.get()
}

impl Drop for Inside {
    #[inline]
    fn drop(&mut self) {
        if let Some(hosts) = self.0 {
            IS_INSIDE.set(false);
            change_mask(libc::SIG_SETMASK, hosts);
        }
    }
}
