//! What happens when the program exits.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use tau_format::runs::Ending;

use super::{background, features, sanitizer};
use crate::measure::threads;
use crate::output::{crash, ending};
use crate::run::copies;
use crate::sources::unseen_mpi;
use crate::symbols::modules;
use crate::sys::host::{self, ExitHandler};
use crate::sys::{guard, namespace, process};

type AtExit = unsafe extern "C" fn(ExitHandler, *mut c_void, *mut c_void) -> c_int;
type AtQuickExit = unsafe extern "C" fn(ExitHandler, *mut c_void) -> c_int;

unsafe extern "C" {
    fn __cxa_at_quick_exit(run: ExitHandler, module: *mut c_void) -> c_int;
}

/// libc's own, if another library stands in for it. A sanitizer's may not pass the status on.
static PAST_STAND_IN: OnceLock<AtExit> = OnceLock::new();
/// In a namespace of our own, what the program's libc has told before it runs the destructors.
static HOSTS_STATUS: OnceLock<u8> = OnceLock::new();

/// The lowest number runs last among its module's destructors.
#[used]
#[cfg_attr(not(miri), unsafe(link_section = ".fini_array.00000"))]
static ON_UNLOAD: extern "C" fn() = on_unload;

pub fn prepare_at_load() {
    // SAFETY: the function has that type.
    let hosts_at_exit = || unsafe { namespace::hosts_function::<AtExit>(c"__cxa_atexit") };
    if namespace::is_own() {
        // SAFETY: so has the other, and the handlers' code is never unloaded.
        unsafe {
            // An `exit` from within the namespace runs only its handlers, and no destructor.
            host::__cxa_atexit(at_exit, ptr::null_mut(), ptr::null_mut());
            hosts_at_exit().map(|register| register(note_status, ptr::null_mut(), ptr::null_mut()));
            namespace::hosts_function::<AtQuickExit>(c"__cxa_at_quick_exit")
                .map(|register| register(at_exit, ptr::null_mut()));
        }
        return;
    }
    if is_at_exit_stood_in_for() {
        hosts_at_exit().inspect(|&register| _ = PAST_STAND_IN.set(register));
    }
    sanitizer::listen();
}

fn is_at_exit_stood_in_for() -> bool {
    let [at_exit, in_libc] =
        [host::__cxa_atexit as _, libc::gnu_get_libc_version as _].map(<*const ()>::addr);
    let mut is_apart = false;
    modules::search(&mut |module| {
        is_apart = module.holds(at_exit) != module.holds(in_libc);
        module.holds(at_exit)
    });
    is_apart
}

pub fn register_for_quick_exit() {
    // SAFETY: the handler's code is never unloaded.
    unsafe { __cxa_at_quick_exit(at_exit, ptr::null_mut()) };
}

extern "C" fn on_unload() {
    // The run that ends last gets TAU's file names, and that has to be the program's own.
    if namespace::is_own() {
        return finish(HOSTS_STATUS.get().copied());
    }
    // A handler registered during `exit`, for no module, runs after every destructor of every module,
    // so that their probes are counted too.
    let register = PAST_STAND_IN.get().copied().unwrap_or(host::__cxa_atexit);
    // SAFETY: the handler's code is never unloaded.
    if unsafe { register(at_exit, ptr::null_mut(), ptr::null_mut()) } != 0 {
        at_exit(ptr::null_mut(), 0);
    }
}

extern "C" fn note_status(_: *mut c_void, status: c_int) {
    guard::probe(|| _ = HOSTS_STATUS.set(status as u8));
}

extern "C" fn at_exit(_: *mut c_void, status: c_int) {
    finish(Some(status as u8));
}

/// No cancellation may come between its steps.
fn finish(status: Option<u8>) {
    guard::call_openly(|| {
        if cfg!(test) || process::is_unannounced_child() || !crash::await_verdict() {
            return;
        }
        sanitizer::await_its_exit();
        // Another copy of the runtime may have seen it.
        if copies::shared_counter().load(Relaxed) == 1 && threads::count() > 0 {
            guard::call(unseen_mpi::say_if_started);
        }
        features::each(|feature| feature.at_exit);
        guard::call(background::stop);
        guard::call(|| ending::finish_at_exit(status.map_or(Ending::Announced, Ending::Status)));
        crash::await_verdict();
    });
}
