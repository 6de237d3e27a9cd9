//! A pool of functions, each of which stands for one task's body.
//!
//! libgomp copies a task's data, and writes into it. So a task can be timed only through its body.

use core::arch::naked_asm;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

const COUNT: usize = 2048;
const BYTES: usize = 16;
const GOLDEN_RATIO: usize = 0x9e37_79b9_7f4a_7c15;

/// Once set, each stays. libgomp's locks order that before the thunk's first call.
static BODIES: [AtomicUsize; COUNT] = [const { AtomicUsize::new(0) }; COUNT];

/// `None` if the pool is used up.
#[inline]
pub fn around(body: usize) -> Option<usize> {
    const MOST_TRIES: usize = 64;
    let home = body.wrapping_mul(GOLDEN_RATIO) >> 32;
    let is_its = |&index: &usize| match BODIES[index % COUNT].load(Relaxed) {
        0 => (BODIES[index % COUNT].compare_exchange(0, body, Relaxed, Relaxed))
            .map_or_else(|taken| taken == body, |_| true),
        taken => taken == body,
    };
    Some(pool as *const () as usize + (home..home + MOST_TRIES).find(is_its)? % COUNT * BYTES)
}

#[unsafe(naked)]
unsafe extern "C" fn pool() {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        ".cfi_startproc",
        ".set .Lplace, 0",
        ".rept {count}",
        "endbr64",
        "movq {bodies} + .Lplace(%rip), %rsi",
        ".set .Lplace, .Lplace + 8",
        // A long jump, whatever the distance.
        ".byte 0xe9",
        ".long 4f - . - 4",
        ".endr",
        "4:",
        "jmp {run}",
        ".cfi_endproc",
        count = const COUNT,
        bodies = sym BODIES,
        run = sym super::run_task,
        options(att_syntax),
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        ".cfi_startproc",
        ".set .Lplace, 0",
        ".rept {count}",
        "hint #34",
        "adrp x1, {bodies} + .Lplace",
        "ldr x1, [x1, :lo12:{bodies} + .Lplace]",
        "b {run}",
        ".set .Lplace, .Lplace + 8",
        ".endr",
        ".cfi_endproc",
        count = const COUNT,
        bodies = sym BODIES,
        run = sym super::run_task,
    );
}
