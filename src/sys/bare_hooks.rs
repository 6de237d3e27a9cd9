//! What a hook needs on x86-64 if it has to keep every register: a way to the thread's word that
//! runs no code of the loader's, and room for the processor's state.

use std::arch::asm;
use std::arch::x86_64::__cpuid_count;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use super::{arch, guard, host, inside, thread_exit};

/// While there is no `arch::WORD_OFFSET`: a key whose value is the word's, plus one. Else zero.
pub static WORD_KEY: AtomicU32 = AtomicU32::new(0);

/// The parts of the state that hold arguments and results: x87, SSE, AVX and AVX-512.
pub const STATE_MASK: u32 = 0xe7;
/// What `xsave` needs for them, `LEGACY_BYTES` if there is only `fxsave`, or zero if nobody has asked.
pub static STATE_BYTES: AtomicUsize = AtomicUsize::new(0);
pub const LEGACY_BYTES: usize = 512;
/// The parts without AVX-512, whose state takes twice as much again.
pub const NARROW_MASK: u32 = 7;
pub const NARROW_BYTES: usize = 832;
/// Whether the processor has AVX-512, and tells whether that is in use. In a signal handler, whose
/// stack may be small, it seldom is.
pub static MAY_BE_NARROW: AtomicBool = AtomicBool::new(false);

#[repr(align(64))]
pub struct State([u8; 4096]);
/// Its header says that no part is saved in it.
pub static INITIAL_STATE: State = State([0; 4096]);

/// It uses no vector register, since none has been saved yet.
#[unsafe(link_section = ".text.tau_bare")]
pub extern "C" fn measure_state() {
    const HAS_XSAVE: u32 = 1 << 27;
    const TELLS_OF_USE: u32 = 1 << 2;
    const WITH_HEADER: usize = LEGACY_BYTES + 64;
    #[allow(unused_unsafe)]
    // SAFETY: every x86-64 processor has the instruction.
    let ask = |leaf, part| unsafe { __cpuid_count(leaf, part) };
    let mut bytes = LEGACY_BYTES;
    if ask(1, 0).ecx & HAS_XSAVE != 0 {
        bytes = WITH_HEADER;
        let mut parts = ask(0xd, 0).eax & STATE_MASK & !3;
        while parts != 0 {
            let part = ask(0xd, parts.trailing_zeros());
            bytes = bytes.max(part.ebx as usize + part.eax as usize);
            parts &= parts - 1;
        }
        MAY_BE_NARROW.store(
            bytes > NARROW_BYTES
                && bytes <= INITIAL_STATE.0.len()
                && ask(0xd, 1).eax & TELLS_OF_USE != 0,
            Relaxed,
        );
    }
    STATE_BYTES.store(bytes, Relaxed);
}

/// Lets the calling thread's later hooks find its word.
pub fn note_thread() {
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    if arch::WORD_OFFSET.load(Relaxed) != 0
        || !arch::has_thread_word()
        || thread_exit::shares_slots()
    {
        return;
    }
    let make = || {
        let mut key = 0;
        // SAFETY: the pointer is to a local.
        (unsafe { libc::pthread_key_create(&mut key, None) } == 0).then_some(key)
    };
    let known = KEY.get().copied();
    let Some(key) = known.unwrap_or_else(|| guard::call(|| *KEY.get_or_init(make))) else {
        return;
    };
    // SAFETY: the key is valid. Setting it may call `malloc`, whose hooks come back here.
    unsafe {
        if libc::pthread_getspecific(key).is_null() && !inside::is_inside() {
            let _inside = inside::enter();
            host::keeping_errno(|| libc::pthread_setspecific(key, arch::thread_word().cast()));
        }
    }
    WORD_KEY.store(key + 1, Relaxed);
}

/// Whether the processor keeps a copy of each return address, and would fault if one were changed.
pub fn has_shadow_stack() -> bool {
    let mut pointer = 0usize;
    // SAFETY: without a shadow stack the instruction does nothing.
    unsafe { asm!("rdsspq {}", inout(reg) pointer, options(nomem, nostack, preserves_flags)) };
    pointer != 0
}
