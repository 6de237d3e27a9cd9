//! What `libtau_preload.so` may ask of the runtime.
//!
//! The runtime hands its table to `Tau_preload_attach`, which it knows by a weak reference. So it
//! may be in the executable or in any library, and neither side needs the other to be there.

#![no_std]

use core::ffi::c_int;

/// Goes up whenever the table changes. A program may hold the archive of another release, whose
/// table is then not used.
pub const VERSION: u32 = 2;

/// How a program ends without its exit handlers.
#[repr(C)]
pub enum Way {
    Exit,
    Exec,
    /// It goes on in a child.
    Daemon,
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
}

/// The type of `Tau_preload_attach`, which tells whether it will use the table.
pub type Attach = unsafe extern "C" fn(*const Table) -> bool;
