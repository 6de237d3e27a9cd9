//! For `make miri`, which can run no assembly: one thread's view of a machine without signals.

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicIsize, AtomicU64, AtomicUsize};

pub const COUNTER_CLOCKSOURCE: &str = "none";
pub static WORD_OFFSET: AtomicIsize = AtomicIsize::new(0);

pub fn counter() -> u64 {
    static TICKS: AtomicU64 = AtomicU64::new(1);
    TICKS.fetch_add(1, Relaxed)
}

/// # Safety
/// None is made.
pub unsafe fn system_call(_: libc::c_long, _: [usize; 6]) -> isize {
    -libc::ENOSYS as isize
}

pub fn float_top_bits(number: i64) -> u64 {
    (number as f64).to_bits() >> 48
}

pub fn prepare_to_write<T>(_: &T) {}

pub fn store_stack_pointer(word: &AtomicUsize) {
    word.store((&raw const word).addr(), Relaxed);
}

/// # Safety
/// The buffer is not read.
pub unsafe fn stack_of_jump(_: *const usize) -> usize {
    unreachable!("Miri has no `longjmp`")
}

pub struct FloatEnvironment;

impl FloatEnvironment {
    pub fn set_aside() -> Self {
        Self
    }
}

/// In place of `jump`'s. It keeps the stack, and has no way out.
#[unsafe(no_mangle)]
unsafe extern "C" fn tau_call(
    argument: *mut c_void,
    function: unsafe extern "C" fn(*mut c_void),
    _stack_top: *mut u8,
    _frame: *mut *mut c_void,
) {
    // SAFETY: the argument is the function's own.
    unsafe { function(argument) }
}

#[unsafe(no_mangle)]
extern "C" fn pthread_setcancelstate(_: c_int, _: *mut c_int) -> c_int {
    0
}

#[unsafe(no_mangle)]
extern "C" fn pthread_setcanceltype(_: c_int, _: *mut c_int) -> c_int {
    0
}

#[unsafe(no_mangle)]
extern "C" fn _pthread_cleanup_push(_: *mut c_void, _: extern "C" fn(*mut c_void), _: *mut c_void) {
}

#[unsafe(no_mangle)]
extern "C" fn _pthread_cleanup_pop(_: *mut c_void, _: c_int) {}

#[unsafe(no_mangle)]
extern "C" fn sigaltstack(_: *const libc::stack_t, _: *mut libc::stack_t) -> c_int {
    0
}
