//! Hearing of a thread's end.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;

use super::callbacks::CALLBACKS;
use super::{guard, host};

static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();

thread_local! {
    static HAS_ENDED: Cell<bool> = const { Cell::new(false) };
}

extern "C" fn on_exit(_: *mut c_void) {
    guard::probe(CALLBACKS.thread_ends);
}

/// Call it once, before any `watch`.
pub fn prepare() {
    let mut key = 0;
    // SAFETY: the pointer is to a local, and the destructor's code is never unloaded.
    let is_made = unsafe { libc::pthread_key_create(&mut key, Some(on_exit)) } == 0;
    _ = KEY.set(is_made.then_some(key));
}

/// Has `thread_ends` called as the calling thread ends; if it is ending already, once more.
#[cold]
pub fn watch() {
    if let Some(&Some(key)) = KEY.get() {
        // SAFETY: the key is valid; the value only has to differ from null.
        host::keeping_errno(|| unsafe { libc::pthread_setspecific(key, ptr::dangling()) });
    }
}

pub fn note_end() {
    HAS_ENDED.set(true);
}

/// Whether the calling thread has been taken to have ended. It may never be heard of again.
pub fn has_ended() -> bool {
    HAS_ENDED.get()
}
