//! AArch64.

use std::arch::asm;
use std::sync::atomic::AtomicUsize;

/// The kernel's name for the clock that `counter` reads.
pub const COUNTER_CLOCKSOURCE: &str = "arch_sys_counter";

#[inline(always)]
pub fn counter() -> u64 {
    let ticks;
    // SAFETY: Linux lets user code read the virtual counter.
    unsafe { asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nostack, preserves_flags)) };
    ticks
}

/// Unlike libc's, it leaves `errno` alone, and no other library stands in for it.
///
/// # Safety
/// As for that system call.
pub unsafe fn system_call(number: libc::c_long, arguments: [usize; 6]) -> isize {
    let [a, b, c, d, e, f] = arguments;
    let result;
    // SAFETY: the caller vouches for the call, which changes only `x0`.
    unsafe {
        asm!("svc 0", in("x8") number, inlateout("x0") a as isize => result, in("x1") b,
             in("x2") c, in("x3") d, in("x4") e, in("x5") f, options(nostack));
    }
    result
}

/// The top 16 bits of the number as a float: its exponent, and four bits of its mantissa.
#[inline(always)]
pub fn float_top_bits(number: i64) -> u64 {
    (number as f64).to_bits() >> 48
}

#[inline(always)]
pub fn prepare_to_write<T>(target: &T) {
    // SAFETY: it is a hint.
    unsafe {
        asm!("prfm pstl1keep, [{}]", in(reg) target, options(nostack, readonly, preserves_flags))
    }
}

#[inline(always)]
pub fn store_stack_pointer(word: &AtomicUsize) {
    // SAFETY: it is an atomic store to the word.
    unsafe {
        asm!("mov {0}, sp", "str {0}, [{1}]", out(reg) _, in(reg) word,
             options(nostack, preserves_flags));
    }
}

/// The stack pointer that `longjmp` will go on with.
///
/// # Safety
/// The buffer is one that glibc's `setjmp` has filled.
pub unsafe fn stack_of_jump(buffer: *const usize) -> usize {
    const STACK: usize = 13;
    unsafe extern "C" {
        fn _setjmp();
    }
    let (mut own, mut stack) = ([0usize; 64], 0usize);
    // SAFETY: nobody jumps to our buffer, which shows how glibc scrambles its pointers.
    unsafe {
        asm!("bl {}", "mov x20, sp", sym _setjmp, in("x0") &raw mut own, inout("x20") stack,
             clobber_abi("C"));
        *buffer.add(STACK) ^ own[STACK] ^ stack
    }
}

/// The host's rounding mode, traps and exception flags, put back on drop.
pub struct FloatEnvironment {
    control: u64,
    status: u64,
}

impl FloatEnvironment {
    /// Switches to the default environment: round to nearest, no traps, subnormals kept.
    pub fn set_aside() -> Self {
        let (control, status);
        // SAFETY: an all-zero control register is the default that Rust code assumes.
        unsafe {
            asm!("mrs {}, fpcr", "mrs {}, fpsr", "msr fpcr, xzr",
                 out(reg) control, out(reg) status, options(nostack));
        }
        Self { control, status }
    }
}

impl Drop for FloatEnvironment {
    fn drop(&mut self) {
        // SAFETY: both values were read from these registers.
        unsafe {
            asm!("msr fpcr, {}", "msr fpsr, {}",
                 in(reg) self.control, in(reg) self.status, options(nostack));
        }
    }
}
