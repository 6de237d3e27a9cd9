//! What `libtau_io.so` tells the runtime, which hands this table to `Tau_io_attach`.

use core::ffi::{c_char, c_int, c_uint, c_void};
use core::sync::atomic::AtomicPtr;

pub const VERSION: u32 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub enum Kind {
    Read,
    Write,
    /// It takes a byte back, which a later read returns again.
    Unread,
    /// It moves no bytes: an open, a close, a seek or a flush.
    Other,
}

/// A function that is timed.
#[repr(C)]
pub struct Function {
    /// Its timer's.
    pub name: *const c_char,
    pub kind: Kind,
    /// For the runtime to keep the timer in.
    pub timer: AtomicPtr<c_void>,
}

// SAFETY: the name is a constant.
unsafe impl Sync for Function {}

/// A call in progress. One that is left by a jump or a cancellation needs no `end`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Call {
    /// Zero if the call is not measured.
    pub file: usize,
    pub began: u64,
}

/// For a call that has no descriptor yet, or is about all of them.
pub const NO_FILE: c_int = c_int::MIN;

/// Each function may be called in a signal handler or in the child of a `vfork`, and keeps `errno`.
#[repr(C)]
pub struct Table {
    pub version: u32,
    pub begin: extern "C" fn(function: &Function, descriptor: c_int) -> Call,
    /// The bytes are negative if the call has failed.
    pub end: unsafe extern "C" fn(function: &Function, call: Call, bytes: isize),
    /// For a call that has written to its file what it has read from another.
    pub end_copy: unsafe extern "C" fn(function: &Function, call: Call, from: c_int, bytes: isize),
    /// The path is null, or a string if the descriptor is not negative.
    pub end_open: unsafe extern "C" fn(
        function: &Function,
        call: Call,
        folder: c_int,
        path: *const c_char,
        descriptor: c_int,
    ),
    pub duplicated: extern "C" fn(old: c_int, new: c_int),
    /// Before the call, since another thread may get the numbers at once.
    pub closing: extern "C" fn(first: c_uint, last: c_uint),
}
