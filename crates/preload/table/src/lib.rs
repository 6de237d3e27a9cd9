//! What `libtau_preload.so` may ask of the runtime.
//!
//! The runtime hands its table to `Tau_preload_attach`, which it knows by a weak reference. So it
//! may be in the executable or in any library, and neither side needs the other to be there.

#![no_std]

pub mod fork;
pub mod heap;
pub mod io;
pub mod openmp;

use core::ffi::{c_int, c_void};

/// Goes up whenever the table changes. A program may hold the archive of another release, whose
/// table is then not used.
pub const VERSION: u32 = 3;

/// How a program ends without its exit handlers.
#[repr(C)]
pub enum Way {
    Exit,
    Exec,
    /// It goes on in a child.
    Daemon,
}

/// What a new thread is to run.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Start {
    pub routine: *const c_void,
    pub argument: *mut c_void,
}

/// Each function may be called in a signal handler or in the child of a `vfork`, and keeps `errno`.
#[repr(C)]
pub struct Table {
    pub version: u32,
    /// If the action is the runtime's own, replaces it with the one that it displaced.
    pub hide_action: extern "C" fn(signal: c_int, action: &mut libc::sigaction),
    /// The program has set the signal's action.
    pub action_changed: extern "C" fn(signal: c_int),
    /// The program is about to end. The status is that of an exit.
    pub before_leaving: extern "C" fn(way: Way, status: c_int),
    /// The call that was to end it has returned.
    pub has_stayed: extern "C" fn(),
    /// If the signal is the sampler's, does what `sigaction` would seem to do, and returns true.
    pub swap_action: extern "C" fn(
        signal: c_int,
        new: Option<&libc::sigaction>,
        old: &mut libc::sigaction,
    ) -> bool,
    /// Keeps a change of the mask from blocking the sampler's signal. Returns that signal if the old
    /// mask is to show it, and else zero.
    pub change_mask: extern "C" fn(how: c_int, new: Option<&mut libc::sigset_t>) -> c_int,
    /// For a thread that is about to be made. Null if it is not to be sampled.
    pub thread_ticket: extern "C" fn(start: Start, stack_bytes: usize) -> *mut c_void,
    /// Called once for each ticket: by the new thread, or by its maker if there is none.
    pub redeem_ticket: unsafe extern "C" fn(ticket: *mut c_void, is_new_thread: bool) -> Start,
    /// Before a call that only a process with one thread may make. If it returns true, the next one
    /// follows the call.
    pub watcher_steps_aside: extern "C" fn() -> bool,
    pub watcher_comes_back: extern "C" fn(),
    /// The program is about to restrict its system calls.
    pub before_sandbox: extern "C" fn(),
    /// It is about to give the calling thread a signal stack of under `SIGSTKSZ` bytes, or has given
    /// it a larger one. None is the largest.
    pub signal_stack_changes: extern "C" fn(bytes: usize),
    /// The sampler's signal, or zero.
    pub hidden_signal: extern "C" fn() -> c_int,
}

/// The type of `Tau_preload_attach`, which tells whether it will use the table.
pub type Attach<T = Table> = unsafe extern "C" fn(*const T) -> bool;
