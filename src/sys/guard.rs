//! The boundary between the host and us: no panic leaves, and the host's state stays as it was.

use std::cell::Cell;
use std::ptr;

use super::arch::FloatEnvironment;
use super::jump::Exit;
use super::{cancellation, host, inside, lock};
use crate::warn;

/// For probes, which do no floating-point arithmetic and make no system call of their own.
pub use super::panics::catch as probe;
pub use super::panics::refuse;

thread_local! {
    /// The way out of the innermost `call`, or null.
    static ESCAPE: Cell<*const Exit> = const { Cell::new(ptr::null()) };
}

/// For everything else. Keeps `errno` and the floating-point environment, and puts off signals and
/// cancellation. If the work is given up, the result is the type's default.
#[inline]
pub fn call<R: Default>(work: impl FnOnce() -> R) -> R {
    let _inside = inside::enter();
    let (exit, held) = (Exit::closed(), lock::Holding::now());
    let result = preserving(&exit, || exit.around(work));
    result.unwrap_or_else(|| {
        held.release_others();
        R::default()
    })
}

/// As `call`, but open to signals and with no frame of its own: for work that may wait long for
/// another process, and for a checker that tells errors apart by their innermost frames.
#[inline]
pub fn call_openly<R: Default>(work: impl FnOnce() -> R) -> R {
    cancellation::without(|| preserving(ptr::null(), || probe(work)))
}

#[inline]
fn preserving<R>(escape: *const Exit, work: impl FnOnce() -> R) -> R {
    let _environment = FloatEnvironment::set_aside();
    let outer = ESCAPE.replace(escape);
    let result = host::keeping_errno(work);
    ESCAPE.set(outer);
    result
}

/// Leaves the innermost `call`, if there is one, as `longjmp` would: Rust would abort the program
/// over an allocation that fails. What the call was changing stays closed to later ones.
#[cold]
pub(super) fn abandon_for_lack_of_memory() {
    // SAFETY: the exit is that of a `call` in progress on this thread. A `Shared` value or a
    // recorder that the call has borrowed stays marked as in use.
    unsafe {
        if let Some(exit) = ESCAPE.get().as_ref() {
            warn!("a call was given up half way: the process is out of memory");
            exit.take();
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_the_default_result_and_errno_is_kept() {
        let errno = || std::io::Error::last_os_error().raw_os_error();
        std::fs::remove_file("/").unwrap_err();
        let result: i32 = super::call(|| {
            std::fs::remove_file("/no/such/file").unwrap_err();
            panic!("on purpose");
        });
        assert_eq!((result, errno()), (0, Some(libc::EISDIR)));
    }

    #[test]
    fn an_allocation_that_fails_ends_only_the_call_and_frees_its_locks() {
        let length: usize = super::call(|| {
            let _held = crate::sys::lock::OUTPUT.hold();
            std::hint::black_box(Vec::<u8>::with_capacity(1 << 60)).capacity()
        });
        assert_eq!((length, crate::sys::lock::holds_any()), (0, false));
    }
}
