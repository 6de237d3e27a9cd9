//! x86-64.

use std::arch::{asm, global_asm};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicIsize, AtomicUsize};

/// The kernel's name for the clock that `counter` reads.
pub const COUNTER_CLOCKSOURCE: &str = "tsc";

#[inline(always)]
pub fn counter() -> u64 {
    // SAFETY: every x86-64 processor has the instruction, and it touches no memory.
    unsafe { std::arch::x86_64::_rdtsc() }
}

/// Unlike libc's, it leaves `errno` alone, and no other library stands in for it.
///
/// # Safety
/// As for that system call.
pub unsafe fn system_call(number: libc::c_long, arguments: [usize; 6]) -> isize {
    let [a, b, c, d, e, f] = arguments;
    let result;
    // SAFETY: the caller vouches for the call, which changes only these registers.
    unsafe {
        asm!("syscall", inlateout("rax") number as isize => result, in("rdi") a, in("rsi") b,
             in("rdx") c, in("r10") d, in("r8") e, in("r9") f, out("rcx") _, out("r11") _,
             options(nostack));
    }
    result
}

/// The top 16 bits of the number as a float: its exponent, and four bits of its mantissa.
#[inline(always)]
pub fn float_top_bits(number: i64) -> u64 {
    let bits;
    // SAFETY: it touches only these registers. The compiler takes twice as many instructions.
    // This is the one that a bare hook saves.
    unsafe {
        asm!("cvtsi2sd xmm15, {0}", "pextrw {0:e}, xmm15, 3", inlateout(reg) number => bits,
         out("xmm15") _, options(pure, nomem, nostack, preserves_flags));
    }
    bits
}

#[inline(always)]
pub fn prepare_to_write<T>(target: &T) {
    // SAFETY: it is a hint, which processors that lack it ignore.
    unsafe { asm!("prefetchw [{}]", in(reg) target, options(nostack, readonly, preserves_flags)) }
}

/// One instruction, where the compiler would take two.
#[inline(always)]
pub fn store_stack_pointer(word: &AtomicUsize) {
    // SAFETY: it is an atomic store to the word.
    unsafe { asm!("mov [{}], rsp", in(reg) word, options(nostack, preserves_flags)) }
}

// `thread_local!` calls `__tls_get_addr`, which spills the probe's registers. A TLS descriptor
// keeps them, becomes a constant in an executable, and unlike the initial-exec model cannot
// make a `dlopen` of this library fail.
global_asm!(
    ".pushsection .tdata.tau_thread_word,\"awT\",@progbits",
    ".p2align 3",
    ".globl tau_thread_word",
    ".hidden tau_thread_word",
    ".type tau_thread_word,@object",
    ".size tau_thread_word,8",
    "tau_thread_word: .8byte {}",
    ".popsection",
    sym super::marks::UNSET,
);

#[inline(always)]
fn thread_word_offset() -> usize {
    let offset;
    // SAFETY: this is the psABI's descriptor call, which changes only `rax` and the flags.
    // Before glibc 2.40 its first use in a thread could change the vector registers as well.
    unsafe {
        asm!(
            // Pads nothing, but starts each probe on a cache line, wherever it is linked.
            ".p2align 6,,1",
            "lea rax, [rip + tau_thread_word@TLSDESC]",
            "call [rax + tau_thread_word@TLSCALL]",
            out("rax") offset,
            out("xmm0") _, out("xmm1") _, out("xmm2") _, out("xmm3") _,
            out("xmm4") _, out("xmm5") _, out("xmm6") _, out("xmm7") _,
            out("xmm8") _, out("xmm9") _, out("xmm10") _, out("xmm11") _,
            out("xmm12") _, out("xmm13") _, out("xmm14") _, out("xmm15") _,
        );
    }
    offset
}

/// The word's offset from the thread pointer, once some thread has set its word; else zero. It
/// stays zero if threads have different ones, as they may if this library was loaded late.
pub static WORD_OFFSET: AtomicIsize = AtomicIsize::new(0);

/// The word, if it can be had without the loader's help.
#[inline(always)]
pub fn known_thread_word() -> Option<*const ()> {
    let (offset, word): (isize, _);
    // SAFETY: the offset is that of every thread's copy of the word. The compiler would find it
    // through a pointer, which in an ifunc resolver may not have been relocated.
    unsafe {
        asm!("mov {}, [rip + {}]", out(reg) offset, sym WORD_OFFSET,
             options(nostack, readonly, preserves_flags));
        (offset != 0).then_some(())?;
        asm!("mov {}, fs:[{}]", lateout(reg) word, in(reg) offset,
             options(nostack, readonly, preserves_flags));
    }
    Some(word)
}

/// `false` in an ifunc resolver at the program's start. libc has then not yet taken the program's
/// name from its arguments.
#[inline(always)]
pub fn has_thread_storage() -> bool {
    let (name, is_constructed): (*const *const u8, u32);
    // SAFETY: each pointer is null until it is valid.
    unsafe {
        asm!("mov {}, [rip + program_invocation_name@GOTPCREL]", "movzx {:e}, byte ptr [rip + {}]",
             out(reg) name, out(reg) is_constructed, sym super::marks::IS_CONSTRUCTED,
             options(nostack, readonly, preserves_flags));
        is_constructed != 0 || (!name.is_null() && !(*name).is_null() && **name != 0)
    }
}

fn constant_word_offset() -> Option<isize> {
    let (descriptor, offset): (isize, isize);
    // SAFETY: as above. In an executable the linker puts the offset in place of the descriptor.
    // Otherwise that is two words, of which the second is the offset if there is only one.
    unsafe {
        asm!(
            "lea rax, [rip + tau_thread_word@TLSDESC]",
            "mov r12, rax",
            "call [rax + tau_thread_word@TLSCALL]",
            out("rax") offset, out("r12") descriptor, clobber_abi("C"),
        );
        (descriptor == offset || *(descriptor as *const isize).add(1) == offset).then_some(offset)
    }
}

/// The stack pointer that `longjmp` will go on with.
///
/// # Safety
/// The buffer is one that glibc's `setjmp` has filled.
pub unsafe fn stack_of_jump(buffer: *const usize) -> usize {
    let secret: usize;
    // SAFETY: the caller vouches for the buffer. glibc scrambles its pointers with this word.
    unsafe {
        asm!("mov {}, fs:[0x30]", out(reg) secret, options(nostack, readonly, preserves_flags));
        (*buffer.add(6)).rotate_right(17) ^ secret
    }
}

#[inline(always)]
pub fn thread_word() -> *const () {
    let word;
    // SAFETY: the offset is that of this thread's copy of the word.
    unsafe {
        asm!("mov {0}, fs:[{0}]", inlateout(reg) thread_word_offset() as *const () => word,
             options(nostack, readonly, preserves_flags));
    }
    word
}

pub fn set_thread_word(word: *const ()) {
    WORD_OFFSET.store(constant_word_offset().unwrap_or(0), Relaxed);
    // SAFETY: the offset is that of this thread's copy of the word.
    unsafe {
        asm!("mov fs:[{}], {}", in(reg) thread_word_offset(), in(reg) word,
             options(nostack, preserves_flags));
    }
}

/// The host's rounding mode, traps and exception flags, put back on drop.
pub struct FloatEnvironment(u32);

impl FloatEnvironment {
    const DEFAULT_MXCSR: u32 = 0x1f80;

    /// Switches to the default environment: round to nearest, no traps, subnormals kept.
    pub fn set_aside() -> Self {
        let mut saved = 0u32;
        // SAFETY: both operands are valid words, and the default is what Rust code assumes.
        unsafe {
            asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut saved,
                 in(reg) &Self::DEFAULT_MXCSR, options(nostack));
        }
        Self(saved)
    }
}

impl Drop for FloatEnvironment {
    fn drop(&mut self) {
        // SAFETY: the word came from `stmxcsr`.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &self.0, options(nostack)) }
    }
}
