//! The symbols that `-finstrument-functions` calls, and those that tell of a jump. The wrappers link
//! `module/`, which passes calls on to them.

use std::arch::naked_asm;

use crate::sources::functions::{self, go_on_at};
use crate::sys::arch;

/// Defines a hook that passes on its caller's stack pointer and its own return address too.
macro_rules! hook {
    ($(#[$attribute:meta])* $name:ident, $target:ident) => {
        #[unsafe(naked)]
        $(#[$attribute])*
        pub extern "C" fn $name(function: usize, returns_to: usize) {
            #[cfg(target_arch = "x86_64")]
            naked_asm!(
                ".cfi_startproc", "lea rdx, [rsp + 8]", "mov rcx, [rsp]", "jmp {}", ".cfi_endproc",
                sym functions::$target
            );
            #[cfg(target_arch = "aarch64")]
            naked_asm!(
                ".cfi_startproc", "mov x2, sp", "mov x3, x30", "b {}", ".cfi_endproc",
                sym functions::$target
            );
        }
    };
}

// On x86-64 the symbols are in `quick`. The second pair is for `module/`: libc has hooks that do
// nothing, and they win in a library that an unprofiled program loads.
#[cfg(target_arch = "x86_64")]
hook!(entry, enter);
#[cfg(target_arch = "x86_64")]
hook!(exit, exit);
#[cfg(target_arch = "aarch64")]
const _: () = {
    hook!(
        #[unsafe(no_mangle)]
        __cyg_profile_func_enter,
        enter
    );
    hook!(
        #[unsafe(no_mangle)]
        __cyg_profile_func_exit,
        exit
    );
    hook!(
        #[unsafe(no_mangle)]
        __wrap___cyg_profile_func_enter,
        enter
    );
    hook!(
        #[unsafe(no_mangle)]
        __wrap___cyg_profile_func_exit,
        exit
    );
};

// Cray's `-h func_trace` calls these.
hook!(
    #[unsafe(no_mangle)]
    __pat_tp_func_entry,
    enter
);
hook!(
    #[unsafe(no_mangle)]
    __pat_tp_func_return,
    exit
);

/// The thread goes on with this stack pointer. If that is between `bottom` and `top`, they are the
/// ends of a coroutine's stack.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_hook_jump(stack_pointer: usize, bottom: usize, top: usize) {
    // On AArch64 the first frame is at the very top, since a call pushes nothing.
    let stack = bottom.wrapping_add(1)..top.wrapping_add(1);
    go_on_at(
        stack_pointer,
        stack.contains(&stack_pointer).then_some(stack),
    );
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_hook_longjmp(buffer: *const usize) {
    // SAFETY: the program is about to jump to it.
    go_on_at(unsafe { arch::stack_of_jump(buffer) }, None);
}
