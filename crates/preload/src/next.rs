//! The functions that a caller would have reached without this library.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::marker::PhantomData;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;
use core::{mem, ptr};

use libc::sighandler_t;

/// A list that ends with null.
pub type Strings = *const *const c_char;
pub type SetHandler = unsafe extern "C" fn(c_int, sighandler_t) -> sighandler_t;
pub type SetMask = unsafe extern "C" fn(c_int, *const libc::sigset_t, *mut libc::sigset_t) -> c_int;

macro_rules! functions {
    ($($cell:ident: $type:ty = $name:literal;)*) => {
        $(pub static $cell: Next<$type> = Next::named($name);)*

        /// Called at load time, since a signal handler may not look for them.
        pub fn find_all() {
            $($cell.get();)*
        }
    };
}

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
    SIGALTSTACK: unsafe extern "C" fn(*const libc::stack_t, *mut libc::stack_t) -> c_int
        = c"sigaltstack";
    PRCTL: unsafe extern "C" fn(c_int, ...) -> c_int = c"prctl";
    UNSHARE: unsafe extern "C" fn(c_int) -> c_int = c"unshare";
    SETNS: unsafe extern "C" fn(c_int, c_int) -> c_int = c"setns";
}

/// One of glibc's functions, or another library's stand-in for it. `F` is its pointer type.
pub struct Next<F> {
    name: &'static CStr,
    address: AtomicPtr<c_void>,
    signature: PhantomData<F>,
}

impl<F: Copy> Next<F> {
    const fn named(name: &'static CStr) -> Self {
        Self {
            name,
            address: AtomicPtr::new(ptr::null_mut()),
            signature: PhantomData,
        }
    }

    /// `None` only before this library's constructor has run.
    pub fn if_found(&self) -> Option<F> {
        let address = self.address.load(Relaxed);
        // SAFETY: the function of that name has that type.
        (!address.is_null()).then(|| unsafe { mem::transmute_copy(&address) })
    }

    pub fn get(&self) -> F {
        self.if_found().unwrap_or_else(|| self.find())
    }

    #[cold]
    fn find(&self) -> F {
        // SAFETY: the name is a string, and glibc has a function of that name and type.
        unsafe {
            let mut address = libc::dlsym(libc::RTLD_NEXT, self.name.as_ptr());
            // libc comes first if this library is only another's dependency. It can still be
            // reached then, through that library's handle.
            if address.is_null() {
                address = libc::dlsym(libc::RTLD_DEFAULT, self.name.as_ptr());
            }
            self.address.store(address, Relaxed);
            mem::transmute_copy(&address)
        }
    }
}
