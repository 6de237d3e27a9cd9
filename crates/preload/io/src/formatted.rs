//! `printf`, `scanf` and their kin. Each variadic one goes on as its form with a `va_list`.

use core::arch::naked_asm;
use core::ffi::{c_char, c_int, c_void};

use crate::buffers::{Stream, descriptor_of, on_stream};
use crate::measured::counted;
use crate::streams::{stdin, stdout};

type Format = *const c_char;
/// On both processors a `va_list` is passed by its address.
type List = *mut c_void;

#[inline(always)]
unsafe fn print(stream: Stream, real: impl FnOnce() -> c_int) -> c_int {
    // SAFETY: the stream is the call's.
    unsafe {
        on_stream(timer!(Write "fprintf"), stream, real, |bytes| {
            bytes as isize
        })
    }
}

/// The result counts items, so the bytes come from the stream's position.
unsafe fn scan(stream: Stream, format: Format, real: impl FnOnce() -> c_int) -> c_int {
    /// With this much in the buffer, a few numbers cannot take more than one refill.
    const AMPLE: usize = 128;
    // SAFETY: the stream and the format are the call's.
    unsafe {
        if descriptor_of(stream) < 0 {
            return real();
        }
        let may_go_far = (*stream).read_end.wrapping_sub((*stream).read_at) < AMPLE
            || !libc::strpbrk(format, c"s[c".as_ptr()).is_null();
        let before = Position::of(stream, may_go_far);
        let bytes = |_| Position::of(stream, may_go_far).since(&before);
        on_stream(timer!(Read "fscanf"), stream, real, bytes)
    }
}

struct Position {
    /// Negative for a pipe or a terminal, or if it was not asked for.
    in_file: i64,
    /// In the stream's buffer.
    base: usize,
    at: usize,
    end: usize,
}

impl Position {
    /// The place in the file takes a system call.
    ///
    /// # Safety
    /// The stream is open.
    unsafe fn of(stream: Stream, with_place_in_file: bool) -> Self {
        // SAFETY: the caller vouches for the stream, and `errno` is this thread's.
        unsafe {
            let mut in_file = -1;
            if with_place_in_file {
                let errno = *libc::__errno_location();
                in_file = libc::ftello(stream.cast());
                *libc::__errno_location() = errno;
            }
            let (base, at, end) = ((*stream).read_base, (*stream).read_at, (*stream).read_end);
            Self {
                in_file,
                base,
                at,
                end,
            }
        }
    }

    fn since(&self, before: &Self) -> isize {
        let is_refilled = self.at < before.at || self.end != before.end || before.at == before.end;
        match is_refilled {
            _ if before.in_file >= 0 => (self.in_file - before.in_file) as isize,
            true => (before.end - before.at + self.at - self.base) as isize,
            false => (self.at - before.at) as isize,
        }
    }
}

stand_ins! {
    vfprintf: (stream: Stream, format: Format, list: List) -> c_int = |real| print(stream, real);
    __vfprintf_chk: (stream: Stream, level: c_int, format: Format, list: List) -> c_int
        = |real| print(stream, real);
    vprintf: (format: Format, list: List) -> c_int = |real| print(stdout, real);
    __vprintf_chk: (level: c_int, format: Format, list: List) -> c_int = |real| print(stdout, real);
    vdprintf: (file: c_int, format: Format, list: List) -> c_int
        = |real| counted(timer!(Write "dprintf"), file, real, |bytes| bytes as isize);
    __vdprintf_chk: (file: c_int, level: c_int, format: Format, list: List) -> c_int
        = |real| counted(timer!(Write "dprintf"), file, real, |bytes| bytes as isize);
    vfscanf | __isoc99_vfscanf | __isoc23_vfscanf: (stream: Stream, format: Format, list: List) -> c_int
        = |real| scan(stream, format, real);
    vscanf | __isoc99_vscanf | __isoc23_vscanf: (format: Format, list: List) -> c_int
        = |real| scan(stdin, format, real);
}

/// Stable Rust cannot define a variadic function. These do what `va_start` does, for so many named
/// arguments, and pass the list after them.
macro_rules! variadic {
    ($($name:ident($named:literal) as $with_list:ident;)*) => {$(
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            #[cfg(target_arch = "x86_64")]
            naked_asm!(
                ".cfi_startproc",
                "endbr64",
                "sub rsp, 216",
                ".cfi_adjust_cfa_offset 216",
                "mov [rsp + 40], rsi; mov [rsp + 48], rdx; mov [rsp + 56], rcx",
                "mov [rsp + 64], r8; mov [rsp + 72], r9",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
                "movaps [rsp + 80 + 16 * \\n], xmm\\n",
                ".endr",
                "mov dword ptr [rsp], 8 * {named}",
                "mov dword ptr [rsp + 4], 48",
                "lea rax, [rsp + 224]; mov [rsp + 8], rax",
                "lea rax, [rsp + 32]; mov [rsp + 16], rax",
                ".if {named} == 1", "mov rsi, rsp",
                ".elseif {named} == 2", "mov rdx, rsp",
                ".else", "mov rcx, rsp",
                ".endif",
                "call {with_list}",
                "add rsp, 216",
                ".cfi_adjust_cfa_offset -216",
                "ret",
                ".cfi_endproc",
                named = const $named,
                with_list = sym $with_list,
            );
            #[cfg(target_arch = "aarch64")]
            naked_asm!(
                ".cfi_startproc",
                "stp x29, x30, [sp, #-240]!",
                ".cfi_def_cfa_offset 240",
                ".cfi_offset x29, -240",
                ".cfi_offset x30, -232",
                "mov x29, sp",
                "stp x0, x1, [sp, #48]", "stp x2, x3, [sp, #64]",
                "stp x4, x5, [sp, #80]", "stp x6, x7, [sp, #96]",
                "stp q0, q1, [sp, #112]", "stp q2, q3, [sp, #144]",
                "stp q4, q5, [sp, #176]", "stp q6, q7, [sp, #208]",
                "add x9, sp, #240",
                "add x10, sp, #112",
                "stp x9, x10, [sp, #16]",
                "str x9, [sp, #32]",
                "mov w9, #(8 * {named} - 64)",
                "mov w10, #-128",
                "stp w9, w10, [sp, #40]",
                "add x{named}, sp, #16",
                "bl {with_list}",
                "ldp x29, x30, [sp], #240",
                ".cfi_def_cfa_offset 0",
                ".cfi_restore x29",
                ".cfi_restore x30",
                "ret",
                ".cfi_endproc",
                named = const $named,
                with_list = sym $with_list,
            );
        }
    )*};
}

variadic! {
    printf(1) as vprintf;
    __printf_chk(2) as __vprintf_chk;
    fprintf(2) as vfprintf;
    __fprintf_chk(3) as __vfprintf_chk;
    tau_dprintf(2) as vdprintf;
    __dprintf_chk(3) as __vdprintf_chk;
    scanf(1) as vscanf;
    __isoc99_scanf(1) as __isoc99_vscanf;
    __isoc23_scanf(1) as __isoc23_vscanf;
    fscanf(2) as vfscanf;
    __isoc99_fscanf(2) as __isoc99_vfscanf;
    __isoc23_fscanf(2) as __isoc23_vfscanf;
}

tau_preload_common::only_as_glibcs!("dprintf");
