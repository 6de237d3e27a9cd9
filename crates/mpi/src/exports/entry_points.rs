//! The exported symbols. Each is two instructions that lead to one shared piece of assembly, which
//! hands the arguments and the return address to `dispatch`.
//!
//! That works because every argument of every wrapped function is an integer or a pointer, and so
//! takes one register or one word of the stack.

use std::arch::naked_asm;

use tau::facade::guard;

use super::dispatch::dispatch;
use crate::library::Loaded;

/// Defines a symbol that dispatches to a static `Function`, by its `MPI_` or its `PMPI_` name.
macro_rules! export {
    ($symbol:expr, $function:path, $by_profiling_name:literal) => {
        const _: () = {
            #[unsafe(export_name = $symbol)]
            #[unsafe(naked)]
            unsafe extern "C" fn export() {
                #[cfg(target_arch = "x86_64")]
                ::std::arch::naked_asm!(
                    ".cfi_startproc",
                    "lea r11, [rip + {function} + {bit}]",
                    "jmp {gather}",
                    ".cfi_endproc",
                    function = sym $function,
                    bit = const $by_profiling_name as usize,
                    gather = sym $crate::exports::entry_points::gather,
                );
                #[cfg(target_arch = "aarch64")]
                ::std::arch::naked_asm!(
                    ".cfi_startproc",
                    "adrp x9, {function} + {bit}",
                    "add x9, x9, :lo12:{function} + {bit}",
                    "b {gather}",
                    ".cfi_endproc",
                    function = sym $function,
                    bit = const $by_profiling_name as usize,
                    gather = sym $crate::exports::entry_points::gather,
                );
            }
        };
    };
}
pub(crate) use export;

#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
pub unsafe extern "C" fn gather() {
    naked_asm!(
        ".cfi_startproc",
        "sub rsp, 56",
        ".cfi_adjust_cfa_offset 56",
        "mov [rsp], rdi",
        "mov [rsp + 8], rsi",
        "mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx",
        "mov [rsp + 32], r8",
        "mov [rsp + 40], r9",
        "mov [rsp + 48], rbp",
        "mov rdi, r11",
        "mov rsi, rsp",
        "call {dispatch}",
        "add rsp, 56",
        ".cfi_adjust_cfa_offset -56",
        "ret",
        ".cfi_endproc",
        dispatch = sym dispatch,
    );
}

#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
pub unsafe extern "C" fn gather() {
    naked_asm!(
        ".cfi_startproc",
        "stp x0, x1, [sp, #-80]!",
        ".cfi_def_cfa_offset 80",
        "stp x2, x3, [sp, #16]",
        "stp x4, x5, [sp, #32]",
        "stp x6, x7, [sp, #48]",
        "stp x29, x30, [sp, #64]",
        ".cfi_offset x29, -16",
        ".cfi_offset x30, -8",
        "add x29, sp, #64",
        "mov x0, x9",
        "mov x1, sp",
        "bl {dispatch}",
        "ldp x29, x30, [sp, #64]",
        "add sp, sp, #80",
        ".cfi_def_cfa_offset 0",
        ".cfi_restore x29",
        ".cfi_restore x30",
        "ret",
        ".cfi_endproc",
        dispatch = sym dispatch,
    );
}

/// The modules that came with the program have been bound to these symbols by now.
#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    guard::call(|| Loaded::now().hide_what_mpi_lacks());
}
