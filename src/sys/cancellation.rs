//! Putting off `pthread_cancel`.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr;

const DISABLE: c_int = 1;
const DEFERRED: c_int = 0;

/// libc's `_pthread_cleanup_buffer`.
type CleanUp = MaybeUninit<[usize; 4]>;

unsafe extern "C" {
    pub(super) fn pthread_setcancelstate(state: c_int, old: *mut c_int) -> c_int;
    pub(super) fn pthread_setcanceltype(kind: c_int, old: *mut c_int) -> c_int;
    pub(super) fn _pthread_cleanup_push(
        buffer: *mut CleanUp,
        routine: extern "C" fn(*mut c_void),
        with: *mut c_void,
    );
    pub(super) fn _pthread_cleanup_pop(buffer: *mut CleanUp, runs_it: c_int);
}

/// The state that was in force.
#[derive(Clone, Copy)]
#[must_use]
pub struct PutOff(c_int);

pub fn put_off() -> PutOff {
    let mut old = DISABLE;
    // SAFETY: the state is a valid one, and the pointer is to a local.
    unsafe { pthread_setcancelstate(DISABLE, &mut old) };
    PutOff(old)
}

impl PutOff {
    /// An asynchronous cancellation that is due takes effect here, as the kind changes. If the state
    /// set it off, glibc would not give `pthread_join` its `PTHREAD_CANCELED`.
    fn end(self) {
        let mut kind = DEFERRED;
        // SAFETY: the state and the kind are those that were in force, and the pointers are to locals.
        unsafe {
            pthread_setcanceltype(DEFERRED, &mut kind);
            pthread_setcancelstate(self.0, &mut 0);
            if kind != DEFERRED {
                pthread_setcanceltype(kind, &mut 0);
            }
        }
    }

    /// Runs `last` even then, before any clean-up of the program's.
    pub fn end_with(self, last: extern "C" fn(*mut c_void)) {
        let mut buffer = CleanUp::uninit();
        // SAFETY: the buffer stays in place until it is popped, or libc unwinds past it.
        unsafe {
            _pthread_cleanup_push(&mut buffer, last, ptr::null_mut());
            self.end();
            _pthread_cleanup_pop(&mut buffer, 0);
        }
        last(ptr::null_mut());
    }
}

/// For work that is not `inside`.
pub fn without<R>(work: impl FnOnce() -> R) -> R {
    struct UntilDrop(PutOff);
    impl Drop for UntilDrop {
        fn drop(&mut self) {
            self.0.end();
        }
    }

    let _put_off = UntilDrop(put_off());
    work()
}
