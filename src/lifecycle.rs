//! What happens when the library is loaded, when the program forks, and when it exits.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::diagnose::{checkpoint, signals};
use crate::measure::threads;
use crate::sys::lock::{self, Held};
use crate::{background, guard, output, process, sys, tracking};

unsafe extern "C" {
    pub fn __cxa_atexit(
        run: extern "C" fn(*mut c_void),
        with: *mut c_void,
        module: *mut c_void,
    ) -> c_int;
    fn __cxa_at_quick_exit(run: extern "C" fn(*mut c_void), module: *mut c_void) -> c_int;
}

#[used]
#[unsafe(link_section = ".init_array.00000")]
static ON_LOAD: extern "C" fn() = on_load;

/// The lowest number runs last among its module's destructors.
#[used]
#[unsafe(link_section = ".fini_array.00000")]
static ON_UNLOAD: extern "C" fn() = on_unload;

thread_local! {
    /// With no destructor, since registering one would call `malloc`.
    static HELD_OVER_FORK: Cell<Option<ManuallyDrop<[Held; 3]>>> = const { Cell::new(None) };
}

extern "C" fn on_load() {
    guard::call(|| {
        prepare();
        sys::module::pin();
        crate::launch::on_load();
    });
}

/// What cannot wait for the first probe. A probe in an earlier constructor calls it too.
pub fn prepare() {
    static DONE: AtomicBool = AtomicBool::new(false);
    if DONE.swap(true, Relaxed) {
        return;
    }
    process::note_start();
    sys::copies::shared_counter();
    if !cfg!(test) {
        guard::install_panic_message();
    }
    // SAFETY: the handlers' code is never unloaded.
    unsafe {
        libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child));
        __cxa_at_quick_exit(at_exit, ptr::null_mut());
    }
}

/// Starts what the settings ask for, once there is something to measure.
pub fn first_thread_registered() {
    background::resume_in_child();
    tracking::start_from_settings();
    checkpoint::start_from_settings();
}

extern "C" fn before_fork() {
    process::note_fork();
    guard::probe(threads::read_meter);
    HELD_OVER_FORK.set(Some(ManuallyDrop::new(lock::hold_all())));
}

extern "C" fn in_parent() {
    drop(HELD_OVER_FORK.take().map(ManuallyDrop::into_inner));
}

extern "C" fn in_child() {
    in_parent();
    guard::call(restart_in_child);
}

pub fn restart_in_child() {
    process::become_child();
    threads::restart_in_child();
    background::restart_in_child();
    tracking::forget_samples();
    output::restart_in_child();
    crate::trace::restart_in_child();
}

/// A handler registered during `exit`, for no module, runs after every destructor of every module,
/// so that their probes are counted too.
extern "C" fn on_unload() {
    // SAFETY: the handler's code is never unloaded.
    if unsafe { __cxa_atexit(at_exit, ptr::null_mut(), ptr::null_mut()) } != 0 {
        at_exit(ptr::null_mut());
    }
}

extern "C" fn at_exit(_: *mut c_void) {
    if cfg!(test) || process::is_unannounced_child() || !signals::await_verdict() {
        return;
    }
    checkpoint::stop();
    crate::trace::note_exit();
    guard::call(background::stop);
    if !guard::call(crate::launch::has_nothing_to_write) {
        guard::call(tracking::sample_at_exit);
        guard::call(output::write_final);
    }
    signals::await_verdict();
}
