//! Being loaded with a libc of our own: by `dlmopen`, or by a program that was linked with `-static`.
//!
//! In the second case we also get a dynamic loader of our own, which has never been started.

use std::ffi::{CStr, c_char, c_int, c_void};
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
static IS_IN_OWN_NAMESPACE: AtomicBool = AtomicBool::new(false);

/// Call it before anything else.
pub fn detect() {
    unsafe extern "C" fn stop(first: *mut libc::dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
        // SAFETY: the loader describes a module.
        let is_program = unsafe { (*first).dlpi_name.as_ref() }.is_none_or(|&letter| letter == 0);
        IS_IN_OWN_NAMESPACE.store(!is_program, Relaxed);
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

/// Whether `dlmopen` has loaded us. We then have a libc of our own too, but the program's loader.
pub fn is_in_own_namespace() -> bool {
    IS_IN_OWN_NAMESPACE.load(Relaxed)
}

/// If so, ours must make no key for threads' data: it would take a slot that the host's has given out.
pub fn has_second_libc() -> bool {
    is_inside() || is_in_own_namespace()
}

/// As the program itself would find it, or null. Call it at load time, in a namespace of our own.
pub fn hosts_function(name: &CStr) -> *mut c_void {
    type Open = unsafe extern "C" fn(libc::Lmid_t, *const c_char, c_int) -> *mut c_void;
    // SAFETY: `dlmopen` has that type. It is looked up, since to name it makes a static link warn.
    unsafe {
        let open = libc::dlsym(libc::RTLD_DEFAULT, c"dlmopen".as_ptr());
        let program = std::mem::transmute::<*mut c_void, Option<Open>>(open)
            .map(|open| open(libc::LM_ID_BASE, std::ptr::null(), libc::RTLD_LAZY))
            .filter(|program| !program.is_null());
        program.map_or(std::ptr::null_mut(), |it| libc::dlsym(it, name.as_ptr()))
    }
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
