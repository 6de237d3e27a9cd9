//! Hearing of a thread's end.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{iter, ptr};

use super::callbacks::CALLBACKS;
use super::{guard, host, namespace, static_host};

type Key = libc::pthread_key_t;
type Create = unsafe extern "C" fn(*mut Key, Option<unsafe extern "C" fn(*mut c_void)>) -> c_int;

static KEY: OnceLock<Key> = OnceLock::new();

thread_local! {
    static HAS_ENDED: Cell<bool> = const { Cell::new(false) };
}

extern "C" fn on_exit(_: *mut c_void) {
    // libc has cleared the key, so a cancellation in the midst of this would leave the end unrecorded.
    guard::call(CALLBACKS.thread_ends);
}

/// Whether the program has another libc than ours. A key of ours would take a slot that it gives out too.
pub fn shares_slots() -> bool {
    static_host::is_inside() || namespace::is_own()
}

/// Call it once, before any `watch`.
pub fn prepare() {
    if !shares_slots() {
        new_key(libc::pthread_key_create).inspect(|&key| _ = KEY.set(key));
    }
}

/// The same in a namespace of our own, at load time. Either libc may end a thread, so the key has to be
/// taken in both.
pub fn prepare_with_host() -> Option<()> {
    type Delete = unsafe extern "C" fn(Key) -> c_int;
    type Get = unsafe extern "C" fn(Key) -> *mut c_void;
    /// Later slots are allocated, and one libc would free what the other has given.
    const SLOTS_IN_THREAD: Key = 32;

    // SAFETY: the functions have these types.
    let (create, delete, get): (Create, Delete, Get) = unsafe {
        (
            namespace::hosts_function(c"pthread_key_create")?,
            namespace::hosts_function(c"pthread_key_delete")?,
            namespace::hosts_function(c"pthread_getspecific")?,
        )
    };
    // A value is stamped with how often its key has been made, and a libc takes any other stamp for stale.
    // SAFETY: the key is ours in both libcs, and its value is put back.
    let is_seen_by_host = |key| unsafe {
        libc::pthread_setspecific(key, ptr::dangling());
        let is_seen = !get(key).is_null();
        libc::pthread_setspecific(key, ptr::null());
        is_seen
    };
    let (mut hosts, mut own) = (Vec::new(), Vec::new());
    let found = iter::from_fn(|| new_key(create))
        .inspect(|&key| hosts.push(key))
        .take_while(|&key| key < SLOTS_IN_THREAD)
        .find(|&key| {
            while own.last() < Some(&key)
                && let Some(next) = new_key(libc::pthread_key_create)
            {
                own.push(next);
            }
            own.contains(&key) && is_seen_by_host(key)
        });
    for (keys, delete) in [(hosts, delete), (own, libc::pthread_key_delete)] {
        for key in keys.into_iter().filter(|&key| Some(key) != found) {
            // SAFETY: the key is one that was just made in that libc.
            unsafe { delete(key) };
        }
    }
    KEY.set(found?).ok()
}

fn new_key(create: Create) -> Option<Key> {
    let mut key = 0;
    // SAFETY: the pointer is to a local, and the destructor's code is never unloaded.
    (unsafe { create(&mut key, Some(on_exit)) } == 0).then_some(key)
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
