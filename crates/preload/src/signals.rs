//! Keeps the runtime's signal handlers out of the program's sight.
//!
//! Programs decide by what they find: Python takes SIGINT only from the default action, and many
//! handlers call the one before them. So they are told of the action that the runtime displaced.

use core::ffi::c_int;
use core::mem;

use libc::{SIG_ERR, sighandler_t};

use crate::next::{self, Next, SetHandler};
use crate::runtime;

#[unsafe(no_mangle)]
unsafe extern "C" fn sigaction(
    number: c_int,
    new: *const libc::sigaction,
    old: *mut libc::sigaction,
) -> c_int {
    // SAFETY: the call is the program's own.
    let result = unsafe { next::SIGACTION.get()(number, new, old) };
    if let Some(runtime) = runtime::get().filter(|_| result == 0) {
        // SAFETY: it is null, or has just been filled.
        if let Some(old) = unsafe { old.as_mut() } {
            (runtime.hide_action)(number, old);
        }
        if !new.is_null() {
            (runtime.action_changed)(number);
        }
    }
    result
}

/// A handler that has found no other to call often ends so.
#[unsafe(no_mangle)]
unsafe extern "C" fn _exit(status: c_int) -> ! {
    runtime::get().inspect(|runtime| (runtime.before_bare_exit)());
    // SAFETY: the call is the program's own.
    unsafe { next::BARE_EXIT.get()(status) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _Exit(status: c_int) -> ! {
    // SAFETY: they are the same call.
    unsafe { _exit(status) }
}

/// libc's versions of these do not go through the `sigaction` above.
unsafe fn set_handler(next: &Next<SetHandler>, number: c_int, new: sighandler_t) -> sighandler_t {
    // SAFETY: the call is the program's own.
    let handler = unsafe { next.get()(number, new) };
    let Some(runtime) = runtime::get().filter(|_| handler != SIG_ERR) else {
        return handler;
    };
    // SAFETY: all zeros is a valid action.
    let mut old: libc::sigaction = unsafe { mem::zeroed() };
    old.sa_sigaction = handler;
    (runtime.hide_action)(number, &mut old);
    (runtime.action_changed)(number);
    old.sa_sigaction
}

macro_rules! handler_setters {
    ($($name:ident: $next:ident,)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(number: c_int, new: sighandler_t) -> sighandler_t {
            // SAFETY: the call is the program's own.
            unsafe { set_handler(&next::$next, number, new) }
        }
    )*};
}

handler_setters! {
    tau_signal: SIGNAL,
    tau_ssignal: SSIGNAL,
    tau_sigset: SIGSET,
    bsd_signal: BSD_SIGNAL,
    sysv_signal: SYSV_SIGNAL,
    __sysv_signal: ISO_SIGNAL,
}

// A library may have a variable or a function of its own with one of these names. So ours have
// glibc's version, and not as their default: only a reference to glibc's finds them.
macro_rules! only_as_glibcs {
    ($version:literal) => {
        core::arch::global_asm!(
            ".irp name, signal, ssignal, sigset",
            concat!(".symver tau_\\name, \\name@", $version),
            ".endr",
        );
    };
}

#[cfg(target_arch = "x86_64")]
only_as_glibcs!("GLIBC_2.2.5");
#[cfg(target_arch = "aarch64")]
only_as_glibcs!("GLIBC_2.17");
