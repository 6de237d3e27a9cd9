//! Walking the calling thread's stack with the unwinder that C++ and Rust exceptions use.
//!
//! Before glibc 2.35 or GCC 12, it takes the loader's lock for each frame.

use std::ffi::{c_int, c_void};
use std::ops::ControlFlow;

use super::loader_lock;
use crate::sys::host;

unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        argument: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIPInfo(frame: *mut c_void, was_interrupted: *mut c_int) -> usize;
    fn _Unwind_GetCFA(frame: *mut c_void) -> usize;
    fn _Unwind_GetRegionStart(frame: *mut c_void) -> usize;
    fn _Unwind_FindEnclosingFunction(address: *const c_void) -> *const c_void;
}

/// In a static program the unwinder sorts its tables at its first use, with `malloc`. That must
/// not be left for a crash. Without a number, this runs after the tables are registered.
#[used]
#[cfg_attr(not(miri), unsafe(link_section = ".init_array"))]
static ON_LOAD: extern "C" fn() = prepare;

extern "C" fn prepare() {
    if !host::has_loader() {
        has_tables();
    }
}

/// A static program has none during its first constructors and last destructors, and the unwinder
/// would abort.
fn has_tables() -> bool {
    function_at(prepare as *const () as usize).is_some()
}

/// The start of the machine function that holds the address.
pub fn function_at(address: usize) -> Option<usize> {
    let _user = loader_lock::unless_stuck()?;
    // SAFETY: the address is only looked up, as if it were one to return to.
    let start = unsafe { _Unwind_FindEnclosingFunction(address.wrapping_add(1) as *const c_void) };
    (!start.is_null()).then_some(start.addr())
}

pub struct Frame {
    /// Where the function goes on: after its call, or at the instruction that was interrupted.
    pub address: usize,
    /// Whether a signal stopped it.
    pub was_interrupted: bool,
    /// Its stack pointer, which is the top of the frame that it called.
    pub stack: usize,
    /// The start of the machine function.
    pub code: usize,
}

/// Visits each frame, the caller's own first. On a damaged stack it may fault.
#[inline(always)]
pub fn walk<F: FnMut(Frame) -> ControlFlow<()>>(mut visit: F) {
    let Some(_user) = loader_lock::unless_stuck().filter(|_| has_tables()) else {
        return;
    };
    // SAFETY: `pass_on` gets the closure, which outlives the walk.
    unsafe { _Unwind_Backtrace(pass_on::<F>, (&raw mut visit).cast()) };
}

unsafe extern "C" fn pass_on<F: FnMut(Frame) -> ControlFlow<()>>(
    context: *mut c_void,
    visit: *mut c_void,
) -> c_int {
    const GO_ON: c_int = 0;
    const STOP: c_int = 4;
    let mut was_interrupted = 0;
    // SAFETY: the context is the unwinder's, and the argument is the closure that `walk` gave.
    let flow = unsafe {
        (*visit.cast::<F>())(Frame {
            address: _Unwind_GetIPInfo(context, &mut was_interrupted),
            was_interrupted: was_interrupted != 0,
            stack: _Unwind_GetCFA(context),
            code: _Unwind_GetRegionStart(context),
        })
    };
    if flow.is_break() { STOP } else { GO_ON }
}
