//! Lets the sampler know each thread from its start, and keeps it out of the way of namespaces and
//! sandboxes.

use core::arch::naked_asm;
use core::ffi::{c_int, c_void};
use core::mem::MaybeUninit;

use libc::{pthread_attr_t, pthread_t};
use tau_preload_table::Start;

use crate::{next, runtime};

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(
    thread: *mut pthread_t,
    attributes: *const pthread_attr_t,
    routine: *const c_void,
    argument: *mut c_void,
) -> c_int {
    // SAFETY: the call is the program's own, and `begin` goes on to its routine.
    unsafe {
        let create =
            |routine, argument| next::PTHREAD_CREATE.get()(thread, attributes, routine, argument);
        let Some(runtime) = runtime::get() else {
            return create(routine, argument);
        };
        let ticket = (runtime.thread_ticket)(Start { routine, argument }, stack_bytes(attributes));
        if ticket.is_null() {
            return create(routine, argument);
        }
        let error = create(begin as *const c_void, ticket);
        if error != 0 {
            (runtime.redeem_ticket)(ticket, false);
        }
        error
    }
}

/// # Safety
/// The attributes are null or valid.
unsafe fn stack_bytes(attributes: *const pthread_attr_t) -> usize {
    let (mut bytes, mut defaults) = (0, MaybeUninit::uninit());
    // SAFETY: the caller vouches for them. Fresh ones own nothing, and give the default size.
    unsafe {
        libc::pthread_attr_init(defaults.as_mut_ptr());
        let attributes = if attributes.is_null() {
            defaults.as_ptr()
        } else {
            attributes
        };
        libc::pthread_attr_getstacksize(attributes, &mut bytes);
    }
    bytes
}

unsafe extern "C" fn redeem(ticket: *mut c_void) -> Start {
    // SAFETY: the runtime has issued the ticket.
    unsafe { (runtime::get().unwrap_unchecked().redeem_ticket)(ticket, true) }
}

/// It jumps to the program's routine, so no frame of ours stays on the thread's stack.
#[unsafe(naked)]
unsafe extern "C" fn begin() {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        ".cfi_startproc",
        "endbr64",
        "push rax",
        ".cfi_adjust_cfa_offset 8",
        "call {redeem}",
        "pop rcx",
        ".cfi_adjust_cfa_offset -8",
        "mov rdi, rdx",
        "jmp rax",
        ".cfi_endproc",
        redeem = sym redeem,
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        ".cfi_startproc",
        "str x30, [sp, #-16]!",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset x30, -16",
        "bl {redeem}",
        "ldr x30, [sp], #16",
        ".cfi_def_cfa_offset 0",
        ".cfi_restore x30",
        "mov x16, x0",
        "mov x0, x1",
        "br x16",
        ".cfi_endproc",
        redeem = sym redeem,
    );
}

/// The kernel refuses a new user namespace, among others, to a process with a second thread.
fn with_one_thread(call: impl FnOnce() -> c_int) -> c_int {
    let runtime = runtime::get().filter(|runtime| (runtime.watcher_steps_aside)());
    let result = call();
    runtime.inspect(|runtime| (runtime.watcher_comes_back)());
    result
}

#[unsafe(no_mangle)]
unsafe extern "C" fn unshare(flags: c_int) -> c_int {
    // SAFETY: the call is the program's own.
    with_one_thread(|| unsafe { next::UNSHARE.get()(flags) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn setns(namespace: c_int, kind: c_int) -> c_int {
    // SAFETY: the call is the program's own.
    with_one_thread(|| unsafe { next::SETNS.get()(namespace, kind) })
}

/// A filter that is installed by a bare system call is preceded by the second of these options.
/// The further arguments come in registers, as those of any function do.
#[unsafe(no_mangle)]
unsafe extern "C" fn prctl(option: c_int, a: usize, b: usize, c: usize, d: usize) -> c_int {
    if [libc::PR_SET_SECCOMP, libc::PR_SET_NO_NEW_PRIVS].contains(&option) {
        runtime::get().inspect(|runtime| (runtime.before_sandbox)());
    }
    // SAFETY: the call is the program's own.
    unsafe { next::PRCTL.get()(option, a, b, c, d) }
}
