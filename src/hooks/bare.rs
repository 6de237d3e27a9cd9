//! GCC's hooks on x86-64, which `module/` leads to. They keep the program's registers around
//! the work in `sources::functions::bare`.

use std::arch::naked_asm;

use crate::sources::functions::bare;
use crate::sys::arch::{UNSET, WORD_OFFSET};
use crate::sys::bare_hooks::{self, LEGACY_BYTES, STATE_BYTES, STATE_MASK, WORD_KEY};

/// Defines a hook that runs `$quick`, which has no use for an aligned stack. If that leaves something
/// to do, `$in_full` is run too. No register changes, since GCC may know that a function leaves one
/// alone, and does not count the hooks as part of it.
macro_rules! hook {
    ($(#[$attribute:meta])* $name:ident, $quick:ident, $in_full:ident $(, $line:literal)*) => {
        #[unsafe(naked)]
        $(#[$attribute])*
        pub extern "C" fn $name() {
        naked_asm!(
            ".cfi_startproc",
            ".irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11",
            "push \\register",
            ".cfi_adjust_cfa_offset 8",
            ".endr",
            "sub rsp, 16",
            ".cfi_adjust_cfa_offset 16",
            "movups [rsp], xmm15",
            $($line,)*
            "mov rsi, [rip + {offset}]",
            "test rsi, rsi",
            "jz 5f",
            "mov rsi, fs:[rsi]",
            "2:",
            "lea rdi, [rsp + {saved_bytes}]",
            // Code that is not optimised uses vector registers.
            ".if {is_optimised}",
            "call {quick}",
            ".else",
            "mov eax, {untouched}",
            ".endif",
            "test rax, rax",
            "jnz 4f",
            "3:",
            ".cfi_remember_state",
            "movups xmm15, [rsp]",
            "add rsp, 16",
            ".cfi_adjust_cfa_offset -16",
            ".irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax",
            "pop \\register",
            ".cfi_adjust_cfa_offset -8",
            ".endr",
            "ret",
            ".cfi_restore_state",
            "4:",
            "lea rdi, [rsp + {saved_bytes}]",
            "mov rsi, rax",
            "lea rdx, [rip + {in_full}]",
            "call {saving_state}",
            "jmp 3b",
            "5:",
            "call {word_by_key}",
            "mov rsi, rax",
            "jmp 2b",
            ".cfi_endproc",
            saved_bytes = const 9 * 8 + 16,
            is_optimised = const !cfg!(debug_assertions) as u8,
            untouched = const bare::UNTOUCHED,
            offset = sym WORD_OFFSET,
            quick = sym bare::$quick,
            in_full = sym bare::$in_full,
            saving_state = sym saving_state,
            word_by_key = sym word_by_key,
        )
        }
    };
}

hook!(entry, enter, enter_in_full);
hook!(exit, leave, leave_in_full);
// For a call whose end the hook in assembly has timed, but not recorded. It has left the time 104 bytes
// below the return address.
hook!(
    exit_at,
    leave,
    leave_in_full,
    "mov rax, [rsp + {saved_bytes} - 104]",
    "jmp 4f"
);
hook!(
    #[unsafe(no_mangle)]
    Tau_hook_tail_call,
    jump,
    jump_in_full
);
hook!(
    #[unsafe(no_mangle)]
    Tau_hook_landing,
    land,
    land_in_full
);

/// The thread's word where it has no constant offset, or the address of `UNSET`.
#[unsafe(naked)]
extern "C" fn word_by_key() {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_adjust_cfa_offset 8",
        ".cfi_rel_offset rbp, 0",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "and rsp, -16",
        "mov edi, [rip + {key}]",
        "sub edi, 1",
        "jb 2f",
        // It reads a table of the thread's, with no need of vector registers.
        "call [rip + {get}@GOTPCREL]",
        "test rax, rax",
        "jnz 3f",
        "2:",
        "lea rax, [rip + {unset}]",
        "3:",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
        key = sym WORD_KEY,
        get = sym libc::pthread_getspecific,
        unset = sym UNSET,
    );
}

/// Calls the function in `rdx` with two arguments, and keeps the vector and x87 registers.
#[unsafe(naked)]
extern "C" fn saving_state() {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_adjust_cfa_offset 8",
        ".cfi_rel_offset rbp, 0",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "push rdi",
        "push rsi",
        "push rdx",
        "cmp qword ptr [rip + {bytes}], 0",
        "jne 2f",
        "call {measure}",
        "2:",
        "mov rsi, [rip + {bytes}]",
        "mov edi, {mask}",
        "cmp byte ptr [rip + {may_be_narrow}], 0",
        "je 5f",
        "mov ecx, 1",
        "xgetbv",
        "test eax, {mask} - {narrow_mask}",
        "jnz 5f",
        "mov esi, {narrow_bytes}",
        "mov edi, {narrow_mask}",
        "5:",
        "push rdi",
        "sub rsp, rsi",
        "and rsp, -64",
        "cmp rsi, {legacy}",
        "je 4f",
        // `xrstor` wants the rest of the header cleared.
        "xor edx, edx",
        ".irp word, 0, 1, 2, 3, 4, 5, 6, 7",
        "mov [rsp + {legacy} + 8 * \\word], rdx",
        ".endr",
        "mov eax, edi",
        "xsave64 [rsp]",
        "mov rdi, [rbp - 8]",
        "mov rsi, [rbp - 16]",
        "call [rbp - 24]",
        // `xrstor` touches the place of each part that it is asked for, saved or not, and the stack may
        // end before that. So those that were not saved get their initial state from elsewhere.
        "xor edx, edx",
        "mov eax, [rbp - 32]",
        "xrstor64 [rsp]",
        "xor eax, {mask}",
        "jz 3f",
        "xrstor64 [rip + {initial}]",
        "3:",
        ".cfi_remember_state",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_restore_state",
        "4:",
        "fxsave64 [rsp]",
        "mov rdi, [rbp - 8]",
        "mov rsi, [rbp - 16]",
        "call [rbp - 24]",
        "fxrstor64 [rsp]",
        "jmp 3b",
        ".cfi_endproc",
        bytes = sym STATE_BYTES,
        measure = sym bare_hooks::measure_state,
        initial = sym bare_hooks::INITIAL_STATE,
        legacy = const LEGACY_BYTES,
        mask = const STATE_MASK,
        may_be_narrow = sym bare_hooks::MAY_BE_NARROW,
        narrow_mask = const bare_hooks::NARROW_MASK,
        narrow_bytes = const bare_hooks::NARROW_BYTES,
    );
}
