//! What the stand-ins for libgomp's functions tell the runtime.

use core::ffi::c_void;
use core::sync::atomic::AtomicUsize;

/// Goes up whenever the table changes.
pub const VERSION: u32 = 1;

/// Where a thread waits.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Wait {
    /// GCC has one call for an explicit barrier and for that of a static loop or a `single`.
    Barrier,
    ExplicitBarrier,
    WorkshareBarrier,
    RuntimesBarrier,
    Taskwait,
    Taskgroup,
    Lock,
    Critical,
    Atomic,
    Ordered,
}

/// The registers of a function that is in a call, from which its callers can be found.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Caller {
    pub returns_to: usize,
    pub stack_pointer: usize,
    pub frame_pointer: usize,
}

/// The start of the runtime's record of a region. It is given to libgomp in place of the region's
/// data, and the rest of the record follows it.
#[derive(Default)]
#[repr(C)]
pub struct Team {
    /// libgomp reads the first word of the data of a region with task reductions.
    pub first_word: AtomicUsize,
    pub body: AtomicUsize,
    pub data: AtomicUsize,
    /// The address of its library's `omp_get_thread_num`.
    pub thread_number: AtomicUsize,
}

/// A timer that has been started, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Started(pub *const c_void);

#[repr(C)]
pub struct Table {
    pub version: u32,
    /// `body` is the function that the compiler has made of the region. `None` if it is not measured.
    pub region_begins: extern "C" fn(body: usize, caller: &Caller) -> Option<&'static Team>,
    /// Follows each `region_begins` that gave a team, and no other.
    pub region_ends: extern "C" fn(),
    /// The calling thread does its part of the region. If it returns true, `work_ends` follows.
    pub work_begins: unsafe extern "C" fn(team: &'static Team, thread_number: u32) -> bool,
    pub work_ends: extern "C" fn(),
    /// Before GCC 4.9, the opener of a region runs the body itself, between these two calls. The
    /// second tells whether the region that was opened with this stack pointer is measured.
    pub own_part_follows: extern "C" fn(),
    pub own_part_is_over: extern "C" fn(stack_pointer: usize) -> bool,
    /// `function` is the stand-in that was called.
    pub wait_begins: extern "C" fn(wait: Wait, returns_to: usize, function: usize) -> Started,
    pub task_begins: extern "C" fn(body: usize) -> Started,
    pub ends: unsafe extern "C" fn(Started),
}

/// The type of `Tau_openmp_attach`, which tells whether it will use the table.
pub type Attach = unsafe extern "C" fn(*const Table) -> bool;
