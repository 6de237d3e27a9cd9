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

crate::only_as_glibcs!("signal, ssignal, sigset");
