//! The boundary between the host and us: no panic leaves, and the host's state stays as it was.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use super::arch::FloatEnvironment;
use super::host;
use crate::warn;

/// Why a call was given up, when that is no fault of ours.
struct Refusal(&'static str);

/// Gives up the current call; its guard tells the user why.
#[cold]
pub fn refuse(reason: &'static str) -> ! {
    panic::resume_unwind(Box::new(Refusal(reason)))
}

#[cold]
fn report(payload: Box<dyn Any + Send>) {
    if let Some(Refusal(reason)) = payload.downcast_ref() {
        warn!("a call was not recorded: {reason}");
    }
}

/// Sends the text of a panic through our own capped messages.
pub fn install_panic_message() {
    panic::set_hook(Box::new(|panic| {
        warn!("internal error, please report it; the program goes on: {panic}");
    }));
}

/// For probes, which do no floating-point arithmetic and make no system call of their own.
#[inline(always)]
pub fn probe<R: Default>(work: impl FnOnce() -> R) -> R {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        report(payload);
        R::default()
    })
}

/// For everything else. Keeps `errno` and the floating-point environment, and puts off
/// cancellation. After a panic the result is the type's default: null, zero or nothing.
pub fn call<R: Default>(work: impl FnOnce() -> R) -> R {
    // Out of line, so that no arithmetic is moved across the change of environment.
    #[inline(never)]
    fn apart<R: Default>(work: impl FnOnce() -> R) -> R {
        probe(work)
    }

    let _environment = FloatEnvironment::set_aside();
    host::keeping_errno(|| host::without_cancellation(|| apart(work)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_the_default_result_and_errno_is_kept() {
        let errno = || std::io::Error::last_os_error().raw_os_error();
        std::fs::read("/").unwrap_err();
        let result: i32 = super::call(|| {
            std::fs::read("/no/such/file").unwrap_err();
            panic!("on purpose");
        });
        assert_eq!((result, errno()), (0, Some(libc::EISDIR)));
    }
}
