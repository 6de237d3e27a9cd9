//! The symbols, and the way from each to `route` and back.
//!
//! They have libgomp's versions, and not as their default. So only the loader finds them, and only
//! for code that was linked with libgomp: to the linker and to `dlsym` they are not there.

use core::arch::naked_asm;
use core::ffi::CStr;
use core::mem;

use tau_preload_table::openmp::{Caller, Wait};

/// `GOMP_taskloop` has so many. All are integers or addresses.
const MOST_ARGUMENTS: usize = 11;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Its first arguments are the body and the data.
    Region,
    RegionWithReductions,
    RegionStart,
    RegionEnd,
    /// Its first argument is the body.
    Task,
    Tasks,
    Wait(Wait),
}

pub struct Function {
    pub name: &'static CStr,
    pub role: Role,
    entry: unsafe extern "C" fn(),
}

impl Function {
    pub fn address(&self) -> usize {
        self.entry as usize
    }
}

/// Past the function's own arguments there is whatever lay in their places.
#[repr(C)]
pub struct Call {
    pub arguments: [usize; MOST_ARGUMENTS],
    pub caller: Caller,
}

#[repr(C)]
pub struct Outcome {
    result: usize,
    /// Zero if the call has been made.
    function: usize,
}

impl Outcome {
    /// With the arguments as they are now, as far as they are passed in registers.
    pub fn jump_to(function: usize) -> Self {
        Self {
            result: 0,
            function,
        }
    }
}

impl Call {
    /// # Safety
    /// The function takes these arguments, or the first of them.
    #[inline(always)]
    pub unsafe fn make(&self, function: usize) -> Outcome {
        type W = usize;
        type Function = unsafe extern "C" fn(W, W, W, W, W, W, W, W, W, W, W) -> W;
        let [a, b, c, d, e, f, g, h, i, j, k] = self.arguments;
        Outcome {
            // SAFETY: the caller vouches for it, and a function leaves further arguments alone.
            result: unsafe {
                mem::transmute::<W, Function>(function)(a, b, c, d, e, f, g, h, i, j, k)
            },
            function: 0,
        }
    }
}

macro_rules! functions {
    ($($version:literal $role:expr => $($name:ident)+;)*) => {
        #[allow(non_camel_case_types)]
        enum Index { $($($name,)+)* }

        pub const COUNT: usize = [$($(Index::$name,)+)*].len();

        pub static FUNCTIONS: [Function; COUNT] = [$($(Function {
            name: match CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()) {
                Ok(name) => name,
                Err(_) => unreachable!(),
            },
            role: $role,
            entry: $name,
        },)+)*];

        $($(
            #[unsafe(naked)]
            #[unsafe(export_name = concat!("tau_", stringify!($name)))]
            #[allow(non_snake_case)]
            unsafe extern "C" fn $name() {
                naked_asm!(
                    concat!(".symver tau_", stringify!($name), ", ", stringify!($name), "@", $version),
                    ".cfi_startproc",
                    go_on_with_index!(),
                    ".cfi_endproc",
                    index = const Index::$name as usize,
                    enter = sym enter,
                );
            }
        )+)*
    };
}

#[cfg(target_arch = "x86_64")]
macro_rules! go_on_with_index {
    () => {
        "endbr64; mov r11d, {index}; jmp {enter}"
    };
}

#[cfg(target_arch = "aarch64")]
macro_rules! go_on_with_index {
    () => {
        "mov x9, {index}; b {enter}"
    };
}

functions! {
    "GOMP_4.0" Role::Region => GOMP_parallel GOMP_parallel_sections GOMP_parallel_loop_static
        GOMP_parallel_loop_dynamic GOMP_parallel_loop_guided GOMP_parallel_loop_runtime;
    "GOMP_4.5" Role::Region => GOMP_parallel_loop_nonmonotonic_dynamic
        GOMP_parallel_loop_nonmonotonic_guided;
    "GOMP_5.0" Role::Region => GOMP_parallel_loop_nonmonotonic_runtime
        GOMP_parallel_loop_maybe_nonmonotonic_runtime;
    "GOMP_5.0" Role::RegionWithReductions => GOMP_parallel_reductions;
    "GOMP_1.0" Role::RegionStart => GOMP_parallel_start GOMP_parallel_sections_start
        GOMP_parallel_loop_static_start GOMP_parallel_loop_dynamic_start
        GOMP_parallel_loop_guided_start GOMP_parallel_loop_runtime_start;
    "GOMP_1.0" Role::RegionEnd => GOMP_parallel_end;
    "GOMP_2.0" Role::Task => GOMP_task;
    "GOMP_4.5" Role::Tasks => GOMP_taskloop GOMP_taskloop_ull;
    "GOMP_1.0" Role::Wait(Wait::Barrier) => GOMP_barrier GOMP_single_copy_start GOMP_single_copy_end;
    "GOMP_4.0" Role::Wait(Wait::Barrier) => GOMP_barrier_cancel;
    "GOMP_1.0" Role::Wait(Wait::WorkshareBarrier) => GOMP_loop_end GOMP_sections_end;
    "GOMP_4.0" Role::Wait(Wait::WorkshareBarrier) => GOMP_loop_end_cancel GOMP_sections_end_cancel;
    "GOMP_5.0" Role::Wait(Wait::WorkshareBarrier) => GOMP_workshare_task_reduction_unregister;
    "GOMP_2.0" Role::Wait(Wait::Taskwait) => GOMP_taskwait;
    "GOMP_5.0" Role::Wait(Wait::Taskwait) => GOMP_taskwait_depend;
    "GOMP_4.0" Role::Wait(Wait::Taskgroup) => GOMP_taskgroup_end;
    "GOMP_1.0" Role::Wait(Wait::Critical) => GOMP_critical_start GOMP_critical_name_start;
    "GOMP_1.0" Role::Wait(Wait::Atomic) => GOMP_atomic_start;
    "GOMP_1.0" Role::Wait(Wait::Ordered) => GOMP_ordered_start;
    "OMP_3.0" Role::Wait(Wait::Lock) => omp_set_lock omp_set_lock_ omp_set_nest_lock omp_set_nest_lock_;
}

/// Puts a `Call` together, and does as `route` says.
#[unsafe(naked)]
unsafe extern "C" fn enter() {
    const _: () = assert!(size_of::<Call>() == 112);
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_adjust_cfa_offset 8",
        "lea rax, [rsp + 16]",
        "push rax",
        ".cfi_adjust_cfa_offset 8",
        ".irp place, -8, 32, 24, 16, 8, 0",
        "push qword ptr [rax + \\place]",
        ".cfi_adjust_cfa_offset 8",
        ".endr",
        ".irp register, r9, r8, rcx, rdx, rsi, rdi, rdi",
        "push \\register",
        ".cfi_adjust_cfa_offset 8",
        ".endr",
        "lea rdi, [rsp + 8]",
        "mov esi, r11d",
        "call {route}",
        "test rdx, rdx",
        "jnz 2f",
        ".cfi_remember_state",
        "add rsp, 120",
        ".cfi_def_cfa_offset 8",
        "ret",
        ".cfi_restore_state",
        "2:",
        "mov r11, rdx",
        ".irp register, rdi, rdi, rsi, rdx, rcx, r8, r9",
        "pop \\register",
        ".cfi_adjust_cfa_offset -8",
        ".endr",
        "add rsp, 64",
        ".cfi_def_cfa_offset 8",
        "jmp r11",
        ".cfi_endproc",
        route = sym super::route,
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        ".cfi_startproc",
        "mov x10, sp",
        "sub sp, sp, #112",
        ".cfi_def_cfa_offset 112",
        "stp x0, x1, [sp]",
        "stp x2, x3, [sp, #16]",
        "stp x4, x5, [sp, #32]",
        "stp x6, x7, [sp, #48]",
        "ldp x0, x1, [x10]",
        "ldr x2, [x10, #16]",
        "stp x0, x1, [sp, #64]",
        "stp x2, x30, [sp, #80]",
        ".cfi_offset x30, -24",
        "stp x10, x29, [sp, #96]",
        "mov x0, sp",
        "mov x1, x9",
        "bl {route}",
        "ldr x30, [sp, #88]",
        "mov x16, x1",
        "cbz x16, 2f",
        "ldp x0, x1, [sp]",
        "ldp x2, x3, [sp, #16]",
        "ldp x4, x5, [sp, #32]",
        "ldp x6, x7, [sp, #48]",
        "2:",
        "add sp, sp, #112",
        ".cfi_def_cfa_offset 0",
        ".cfi_restore x30",
        "cbz x16, 3f",
        "br x16",
        "3:",
        "ret",
        ".cfi_endproc",
        route = sym super::route,
    );
}
