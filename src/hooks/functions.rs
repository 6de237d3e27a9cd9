//! The symbols that `-finstrument-functions` calls.

use std::arch::naked_asm;

use crate::sources::functions::{enter, exit};

/// Defines a hook that passes on its caller's stack pointer and its own return address too.
macro_rules! hook {
    ($name:ident, $target:ident) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        pub extern "C" fn $name(function: usize, returns_to: usize) {
            #[cfg(target_arch = "x86_64")]
            naked_asm!(
                ".cfi_startproc", "lea rdx, [rsp + 8]", "mov rcx, [rsp]", "jmp {}", ".cfi_endproc",
                sym $target
            );
            #[cfg(target_arch = "aarch64")]
            naked_asm!(
                ".cfi_startproc", "mov x2, sp", "mov x3, x30", "b {}", ".cfi_endproc",
                sym $target
            );
        }
    };
}

hook!(__cyg_profile_func_enter, enter);
hook!(__cyg_profile_func_exit, exit);
// libc has hooks that do nothing, and they win in a library that an unprofiled program loads.
// The compiler wrappers have the linker send a shared library's calls to these names.
hook!(__wrap___cyg_profile_func_enter, enter);
hook!(__wrap___cyg_profile_func_exit, exit);
