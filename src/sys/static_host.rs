//! Being loaded by a program that was linked with `-static`.
//!
//! We then get a libc of our own, and a dynamic loader that has never been started.

use std::ffi::{CStr, c_int, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::{auxiliary_vector, message};

// Its `__tls_get_addr` returns a wild address. A TLS descriptor is served by the program's own
// loader, so the shared libraries are linked to call this in its place. All our thread-local
// variables are in one block, and the argument's second word is an offset into it. On AArch64 the
// compiler uses descriptors anyway.
#[cfg(target_arch = "x86_64")]
std::arch::global_asm!(
    ".pushsection .tbss.tau_tls_anchor,\"awT\",@nobits",
    "tau_tls_anchor: .zero 1",
    ".popsection",
    ".pushsection .text.tau_tls_get_addr,\"ax\"",
    ".globl __wrap___tls_get_addr",
    ".hidden __wrap___tls_get_addr",
    ".type __wrap___tls_get_addr,@function",
    "__wrap___tls_get_addr:",
    ".cfi_startproc",
    "push qword ptr [rdi + 8]",
    ".cfi_adjust_cfa_offset 8",
    "lea rax, [rip + tau_tls_anchor@TLSDESC]",
    "call [rax + tau_tls_anchor@TLSCALL]",
    "pop rdi",
    ".cfi_adjust_cfa_offset -8",
    "lea rdx, [tau_tls_anchor@DTPOFF]",
    "sub rdi, rdx",
    "add rax, fs:[0]",
    "add rax, rdi",
    "ret",
    ".cfi_endproc",
    ".size __wrap___tls_get_addr, . - __wrap___tls_get_addr",
    ".popsection",
);

static IS_INSIDE: AtomicBool = AtomicBool::new(false);

/// Call it before anything else.
pub fn detect() {
    extern "C" fn stop(_: *mut libc::dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
        1
    }

    // A loader that has been started lists at least the first module of our namespace.
    // SAFETY: `stop` does not use the pointer.
    if unsafe { libc::dl_iterate_phdr(Some(stop), std::ptr::null_mut()) } == 0 {
        IS_INSIDE.store(true, Relaxed);
        auxiliary_vector::read();
    }
}

/// Before glibc 2.34 it crashes there until the constructors have returned.
pub fn has_no_dlsym_yet() -> bool {
    // SAFETY: it gives a static string.
    let version = || unsafe { CStr::from_ptr(libc::gnu_get_libc_version()) }.to_bytes();
    is_inside() && version() < b"2.34".as_slice()
}

/// The program's `exit` runs neither our destructors nor the handlers of our libc.
pub fn warn() {
    if is_inside() {
        message::say(format_args!(
            "this program is linked with -static, so the libraries that it loads are not told of \
             its exit, and write no profile; link it without -static"
        ));
    }
}

/// Our libc then crashes if it is asked to start a thread.
pub fn is_inside() -> bool {
    IS_INSIDE.load(Relaxed)
}

// GCC's libraries refer weakly to these, and call all of them once a static program has any. Without
// us it may have had none.
std::arch::global_asm!(
    ".pushsection .data.rel.ro.tau_threading,\"awR\"",
    ".balign 8",
    ".irp name, cancel, cond_broadcast, cond_destroy, cond_init, cond_signal, cond_timedwait, cond_wait, \
        create, detach, equal, getspecific, join, key_create, key_delete, mutex_destroy, mutex_init, \
        mutex_lock, mutex_timedlock, mutex_trylock, mutex_unlock, mutexattr_destroy, mutexattr_init, \
        mutexattr_settype, once, rwlock_rdlock, rwlock_tryrdlock, rwlock_trywrlock, rwlock_unlock, \
        rwlock_wrlock, self, setspecific",
    ".8byte pthread_\\name",
    ".endr",
    ".popsection",
);
