//! Hearing of a thread's end.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

use super::callbacks::CALLBACKS;
use super::{guard, host, static_host};

type Key = libc::pthread_key_t;
type Create = unsafe extern "C" fn(*mut Key, Option<unsafe extern "C" fn(*mut c_void)>) -> c_int;

static HOSTS_CREATE: OnceLock<Create> = OnceLock::new();
static KEY: OnceLock<Key> = OnceLock::new();

thread_local! {
    static HAS_ENDED: Cell<bool> = const { Cell::new(false) };
}

extern "C" fn on_exit(_: *mut c_void) {
    guard::probe(CALLBACKS.thread_ends);
}

/// For a library in its own namespace, at load time.
pub fn find_hosts_functions() {
    let address = static_host::hosts_function(c"pthread_key_create");
    // SAFETY: it is null or the function of that name.
    if let Some(create) = unsafe { mem::transmute::<*mut c_void, Option<Create>>(address) } {
        _ = HOSTS_CREATE.set(create);
    }
}

/// Call it once, before any `watch`.
pub fn prepare() {
    let key = match static_host::has_second_libc() {
        true => HOSTS_CREATE.get().and_then(|&create| key_of_both(create)),
        false => new_key(libc::pthread_key_create),
    };
    if let Some(key) = key {
        _ = KEY.set(key);
    }
}

fn new_key(create: Create) -> Option<Key> {
    let mut key = 0;
    // SAFETY: the pointer is to a local, and the destructor's code is never unloaded.
    (unsafe { create(&mut key, Some(on_exit)) } == 0).then_some(key)
}

/// Two libcs share each thread's slots, and either may end a thread. So the key has to be taken in both.
fn key_of_both(hosts_create: Create) -> Option<Key> {
    /// Later slots are allocated, and one libc would free what the other has given.
    const SLOTS_IN_THREAD: Key = 32;
    let (mut hosts, mut own) = (new_key(hosts_create)?, new_key(libc::pthread_key_create)?);
    while hosts != own && hosts.max(own) < SLOTS_IN_THREAD {
        match hosts < own {
            true => hosts = new_key(hosts_create)?,
            false => own = new_key(libc::pthread_key_create)?,
        }
    }
    (hosts.max(own) < SLOTS_IN_THREAD).then_some(own)
}

/// Has `thread_ends` called as the calling thread ends; if it is ending already, once more.
#[cold]
pub fn watch() {
    if let Some(&key) = KEY.get() {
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
