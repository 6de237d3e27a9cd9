//! Hearing of a thread's end.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

use super::callbacks::CALLBACKS;
use super::{guard, host, static_host};

type Key = libc::pthread_key_t;
type Create = unsafe extern "C" fn(*mut Key, Option<unsafe extern "C" fn(*mut c_void)>) -> c_int;
type Set = unsafe extern "C" fn(Key, *const c_void) -> c_int;

static HOSTS_FUNCTIONS: OnceLock<(Create, Set)> = OnceLock::new();
static KEY: OnceLock<(Key, Set)> = OnceLock::new();

thread_local! {
    static HAS_ENDED: Cell<bool> = const { Cell::new(false) };
}

extern "C" fn on_exit(_: *mut c_void) {
    guard::probe(CALLBACKS.thread_ends);
}

/// For a library in its own namespace, at load time.
pub fn find_hosts_functions() {
    let names = [c"pthread_key_create", c"pthread_setspecific"];
    let [create, set] = names.map(static_host::hosts_function);
    // SAFETY: each is null or the function of that name.
    let both = unsafe {
        (mem::transmute::<*mut c_void, Option<Create>>(create))
            .zip(mem::transmute::<*mut c_void, Option<Set>>(set))
    };
    if let Some(both) = both {
        _ = HOSTS_FUNCTIONS.set(both);
    }
}

/// Call it once, before any `watch`.
pub fn prepare() {
    let own: (Create, Set) = (libc::pthread_key_create, libc::pthread_setspecific);
    let functions = (!static_host::has_second_libc()).then_some(own);
    let mut key = 0;
    if let Some((create, set)) = functions.or(HOSTS_FUNCTIONS.get().copied())
        // SAFETY: the pointer is to a local, and the destructor's code is never unloaded.
        && unsafe { create(&mut key, Some(on_exit)) } == 0
    {
        _ = KEY.set((key, set));
    }
}

/// Has `thread_ends` called as the calling thread ends; if it is ending already, once more.
#[cold]
pub fn watch() {
    if let Some(&(key, set)) = KEY.get() {
        // SAFETY: the key is valid; the value only has to differ from null.
        host::keeping_errno(|| unsafe { set(key, ptr::dangling()) });
    }
}

pub fn note_end() {
    HAS_ENDED.set(true);
}

/// Whether the calling thread has been taken to have ended. It may never be heard of again.
pub fn has_ended() -> bool {
    HAS_ENDED.get()
}
