//! Walking the calling thread's stack with the unwinder that C++ and Rust exceptions use.
//!
//! Before glibc 2.35 or GCC 12, it takes the loader's lock for each frame. It then keeps clear of
//! forks, and in a child that has that lock held for good it is given another way to the modules.

use std::ffi::{c_int, c_void};
use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::loader_lock::{self, User};
use super::{Module, descriptions, modules};
use crate::sys::{guard, host};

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

static NEEDS_LOADERS_LOCK: AtomicBool = AtomicBool::new(true);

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

/// Call it with no lock of ours held.
pub fn look_at_unwinder() {
    let is_modern =
        || own_module().is_some_and(|it| it.imports().any(|it| it == c"_dl_find_object"));
    NEEDS_LOADERS_LOCK.store(modules::finder().is_none() || !is_modern(), Relaxed);
}

fn own_module() -> Option<Module<'static>> {
    // SAFETY: this code depends on it, so it stays.
    unsafe { Module::running(_Unwind_Backtrace as *const () as usize) }
}

/// What a call of the unwinder has to hold. `None` if it would hang.
fn turn() -> Option<Option<User>> {
    if NEEDS_LOADERS_LOCK.load(Relaxed) && loader_lock::is_stuck() {
        guard::call(lead_past_loader).then_some(())?;
        NEEDS_LOADERS_LOCK.store(false, Relaxed);
    }
    Some((NEEDS_LOADERS_LOCK.load(Relaxed)).then(loader_lock::hold_off_forks))
}

/// Tells whether the unwinder now finds its modules without the loader.
#[cold]
fn lead_past_loader() -> bool {
    let stand_in = descriptions::describe_to_unwinder as *const () as usize;
    own_module().is_some_and(|module| {
        let searches = || (module.references()).filter(|it| it.name == c"dl_iterate_phdr");
        // SAFETY: the module stays, and the stand-in does the same job.
        searches().for_each(|it| unsafe { it.lead_to(stand_in) });
        searches().count() > 0 && searches().all(|it| it.address() == stand_in)
    })
}

/// The start of the machine function that holds the address.
pub fn function_at(address: usize) -> Option<usize> {
    let _turn = turn()?;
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
    let Some(_turn) = turn().filter(|_| has_tables()) else {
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
