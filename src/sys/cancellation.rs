//! Putting off `pthread_cancel`.

use std::ffi::c_int;

const ENABLE: c_int = 0;
const DISABLE: c_int = 1;
const DEFERRED: c_int = 0;

unsafe extern "C" {
    pub(super) fn pthread_setcancelstate(state: c_int, old: *mut c_int) -> c_int;
    pub(super) fn pthread_setcanceltype(kind: c_int, old: *mut c_int) -> c_int;
}

fn swap_state(state: c_int) -> c_int {
    let mut old = DISABLE;
    // SAFETY: the state is a valid one, and the pointer is to a local.
    unsafe { pthread_setcancelstate(state, &mut old) };
    old
}

fn swap_kind(kind: c_int) -> c_int {
    let mut old = DEFERRED;
    // SAFETY: the kind is a valid one, and the pointer is to a local.
    unsafe { pthread_setcanceltype(kind, &mut old) };
    old
}

/// Whether the thread was open to it before.
#[derive(Clone, Copy)]
#[must_use]
pub struct PutOff(bool);

pub fn put_off() -> PutOff {
    PutOff(swap_state(DISABLE) == ENABLE)
}

impl PutOff {
    /// An asynchronous one that is due takes effect only after `last`. That may reach no cancellation
    /// point: libc would wait there for its signal, which may be blocked.
    pub fn end_with(self, last: impl FnOnce()) {
        let mut kind = DEFERRED;
        if self.0 {
            kind = swap_kind(DEFERRED);
            swap_state(ENABLE);
        }
        last();
        if kind != DEFERRED {
            swap_kind(kind);
        }
    }
}

/// For work that is not `inside`.
pub fn without<R>(work: impl FnOnce() -> R) -> R {
    struct UntilDrop(PutOff);
    impl Drop for UntilDrop {
        fn drop(&mut self) {
            self.0.end_with(|| {});
        }
    }

    let _put_off = UntilDrop(put_off());
    work()
}
