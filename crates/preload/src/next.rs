//! The functions that a caller would have reached without this library.

use core::ffi::{c_char, c_int, c_void};

use libc::sighandler_t;
pub use tau_preload_common::Next;
use tau_preload_common::functions;

/// A list that ends with null.
pub type Strings = *const *const c_char;
pub type ForkHandler = Option<unsafe extern "C" fn()>;
pub type SetHandler = unsafe extern "C" fn(c_int, sighandler_t) -> sighandler_t;
pub type SetMask = unsafe extern "C" fn(c_int, *const libc::sigset_t, *mut libc::sigset_t) -> c_int;

functions! {
    GETENV: unsafe extern "C" fn(*const c_char) -> *mut c_char = c"getenv";
    SIGACTION: unsafe extern "C" fn(c_int, *const libc::sigaction, *mut libc::sigaction) -> c_int
        = c"sigaction";
    BARE_EXIT: unsafe extern "C" fn(c_int) -> ! = c"_exit";
    DAEMON: unsafe extern "C" fn(c_int, c_int) -> c_int = c"daemon";
    EXECV: unsafe extern "C" fn(*const c_char, Strings) -> c_int = c"execv";
    EXECVP: unsafe extern "C" fn(*const c_char, Strings) -> c_int = c"execvp";
    EXECVE: unsafe extern "C" fn(*const c_char, Strings, Strings) -> c_int = c"execve";
    EXECVPE: unsafe extern "C" fn(*const c_char, Strings, Strings) -> c_int = c"execvpe";
    FEXECVE: unsafe extern "C" fn(c_int, Strings, Strings) -> c_int = c"fexecve";
    SIGNAL: SetHandler = c"signal";
    BSD_SIGNAL: SetHandler = c"bsd_signal";
    SSIGNAL: SetHandler = c"ssignal";
    SYSV_SIGNAL: SetHandler = c"sysv_signal";
    ISO_SIGNAL: SetHandler = c"__sysv_signal";
    SIGSET: SetHandler = c"sigset";
    SIGPROCMASK: SetMask = c"sigprocmask";
    PTHREAD_SIGMASK: SetMask = c"pthread_sigmask";
    PTHREAD_CREATE: unsafe extern "C" fn(
        *mut libc::pthread_t, *const libc::pthread_attr_t, *const c_void, *mut c_void
    ) -> c_int = c"pthread_create";
    REGISTER_ATFORK: unsafe extern "C" fn(ForkHandler, ForkHandler, ForkHandler, *mut c_void) -> c_int
        = c"__register_atfork";
    SIGALTSTACK: unsafe extern "C" fn(*const libc::stack_t, *mut libc::stack_t) -> c_int
        = c"sigaltstack";
    PRCTL: unsafe extern "C" fn(c_int, ...) -> c_int = c"prctl";
    UNSHARE: unsafe extern "C" fn(c_int) -> c_int = c"unshare";
    SETNS: unsafe extern "C" fn(c_int, c_int) -> c_int = c"setns";
}
