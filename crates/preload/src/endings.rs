//! The calls that end a program without running its exit handlers. The runtime hears of each first.

use core::arch::naked_asm;
use core::ffi::{c_char, c_int};

use tau_preload_table::Way;

use crate::next::{self, Strings};
use crate::runtime;

/// `call` returns only if it fails, or in a daemon's child.
fn leaving(way: Way, call: impl FnOnce() -> c_int) -> c_int {
    runtime::get().inspect(|runtime| (runtime.before_leaving)(way, 0));
    let result = call();
    runtime::get().inspect(|runtime| (runtime.has_stayed)());
    result
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _exit(status: c_int) -> ! {
    runtime::get().inspect(|runtime| (runtime.before_leaving)(Way::Exit, status));
    // SAFETY: the call is the program's own.
    unsafe { next::BARE_EXIT.get()(status) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _Exit(status: c_int) -> ! {
    // SAFETY: they are the same call.
    unsafe { _exit(status) }
}

/// libc's own calls between these functions, and to `_exit`, do not come here.
macro_rules! passed_on {
    ($($name:ident($($argument:ident: $type:ty),*): $next:ident, $way:ident;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> c_int {
            // SAFETY: the call is the program's own.
            leaving(Way::$way, || unsafe { next::$next.get()($($argument),*) })
        }
    )*};
}

passed_on! {
    tau_daemon(keeps_folder: c_int, keeps_streams: c_int): DAEMON, Daemon;
    execv(path: *const c_char, arguments: Strings): EXECV, Exec;
    execvp(name: *const c_char, arguments: Strings): EXECVP, Exec;
    execve(path: *const c_char, arguments: Strings, settings: Strings): EXECVE, Exec;
    execvpe(name: *const c_char, arguments: Strings, settings: Strings): EXECVPE, Exec;
    fexecve(file: c_int, arguments: Strings, settings: Strings): FEXECVE, Exec;
}

crate::only_as_glibcs!("daemon");

/// glibc has had it only since 2.34, and there it is the bare system call.
#[unsafe(no_mangle)]
unsafe extern "C" fn execveat(
    folder: c_int,
    path: *const c_char,
    arguments: Strings,
    settings: Strings,
    flags: c_int,
) -> c_int {
    // SAFETY: the call is the program's own.
    leaving(Way::Exec, || unsafe {
        libc::syscall(libc::SYS_execveat, folder, path, arguments, settings, flags) as c_int
    })
}

/// Stable Rust cannot define a variadic function. These put the registers with the list's start
/// just below its rest on the stack, and so have it as an array.
macro_rules! with_list {
    ($($name:ident: $with_array:ident($path:ident, $list:ident) $body:expr;)*) => {$(
        unsafe extern "C" fn $with_array($path: *const c_char, $list: Strings) -> c_int {
            // SAFETY: the list is the program's own.
            leaving(Way::Exec, || unsafe { $body })
        }

        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            #[cfg(target_arch = "x86_64")]
            naked_asm!(
                ".cfi_startproc",
                "pop r11",
                ".cfi_adjust_cfa_offset -8",
                ".cfi_register rip, r11",
                ".irp register, r9, r8, rcx, rdx, rsi, r11",
                "push \\register",
                ".cfi_adjust_cfa_offset 8",
                ".endr",
                ".cfi_offset rip, -48",
                "lea rsi, [rsp + 8]",
                "call {with_array}",
                "mov r11, [rsp]",
                "mov [rsp + 40], r11",
                "add rsp, 40",
                ".cfi_adjust_cfa_offset -40",
                ".cfi_offset rip, -8",
                "ret",
                ".cfi_endproc",
                with_array = sym $with_array,
            );
            #[cfg(target_arch = "aarch64")]
            naked_asm!(
                ".cfi_startproc",
                "stp x30, x1, [sp, #-64]!",
                ".cfi_def_cfa_offset 64",
                ".cfi_offset x30, -64",
                "stp x2, x3, [sp, #16]",
                "stp x4, x5, [sp, #32]",
                "stp x6, x7, [sp, #48]",
                "add x1, sp, #8",
                "bl {with_array}",
                "ldr x30, [sp], #64",
                ".cfi_def_cfa_offset 0",
                ".cfi_restore x30",
                "ret",
                ".cfi_endproc",
                with_array = sym $with_array,
            );
        }
    )*};
}

with_list! {
    execl: execl_with_array(path, list) next::EXECV.get()(path, list);
    execlp: execlp_with_array(name, list) next::EXECVP.get()(name, list);
    execle: execle_with_array(path, list) next::EXECVE.get()(path, list, word_after(list));
}

/// # Safety
/// The list ends with null, and another follows it.
unsafe fn word_after(mut list: Strings) -> Strings {
    // SAFETY: the caller vouches for it.
    unsafe {
        while !list.read().is_null() {
            list = list.add(1);
        }
        list.add(1).read().cast()
    }
}
