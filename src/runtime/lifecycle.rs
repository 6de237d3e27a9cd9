//! What happens when the library is loaded, when a thread starts or ends, and when the program exits.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use tau_format::runs::Ending;

use super::{background, checkpoints, features, fork, on_request, preload};
use crate::measure::threads;
use crate::output::{crash, ending, status, trace};
use crate::run::{self, copies, launch};
use crate::settings;
use crate::sources::{functions, heap, openmp, sampling, unseen_mpi};
use crate::sys::callbacks::Callbacks;
use crate::sys::{
    arch, guard, host, message, module, namespace, panics, process, static_host, thread_exit,
    thread_storage,
};

unsafe extern "C" {
    fn __cxa_at_quick_exit(run: host::ExitHandler, module: *mut c_void) -> c_int;
}

type AtExit = unsafe extern "C" fn(host::ExitHandler, *mut c_void, *mut c_void) -> c_int;
type AtQuickExit = unsafe extern "C" fn(host::ExitHandler, *mut c_void) -> c_int;

/// That of the libc which runs the destructors, if it is not ours.
static HOSTS_AT_EXIT: OnceLock<AtExit> = OnceLock::new();

/// The process is sampled from its start, but may be one of a script's tools. Until it measures
/// something, it says nothing and starts no other feature.
static IS_ON_TRIAL: AtomicBool = AtomicBool::new(false);

static TABLE: Callbacks = Callbacks {
    before_first_thread,
    thread_starts,
    thread_ends,
    first_timer,
    first_event,
    new_code_seen: crash::notice_new_runtime,
    timer_throttled,
    jobs_changed,
    alarm_rings: checkpoints::on_alarm,
    trace_buffer_full: || background::hurry(features::TRACE),
    flush_trace: trace::lend_a_hand,
    before_reading: || features::each(|feature| feature.before_reading),
};

std::arch::global_asm!(
    ".pushsection .data.rel.ro.tau_callbacks,\"aw\"",
    ".p2align 3",
    ".globl tau_callbacks",
    ".hidden tau_callbacks",
    "tau_callbacks: .8byte {}",
    ".popsection",
    sym TABLE,
);

#[used]
#[cfg_attr(not(miri), unsafe(link_section = ".init_array.00000"))]
static ON_LOAD: extern "C" fn() = on_load;

/// The lowest number runs last among its module's destructors.
#[used]
#[cfg_attr(not(miri), unsafe(link_section = ".fini_array.00000"))]
static ON_UNLOAD: extern "C" fn() = on_unload;

extern "C" fn on_load() {
    arch::IS_CONSTRUCTED.store(true, Relaxed);
    guard::call(|| {
        static_host::detect();
        namespace::detect();
        if namespace::is_own() {
            listen_to_both_libcs();
        }
        if copies::is_first() {
            on_request::attach_heap();
        }
        prepare();
        module::pin();
        static_host::warn();
        if !launch::may_be_onlooker() || !copies::is_first() {
        } else if launch::is_launched() {
            // It is timed from its start, even if it makes no call at all.
            threads::current_or_new();
            run::announce_launch();
        } else if (settings::sampling_seems_wanted() && preload::is_present()
            || on_request::is_any_present())
            && !launch::measures()
        {
            IS_ON_TRIAL.store(true, Relaxed);
            message::hold_back(|| _ = threads::current_or_new());
        }
        if copies::is_first() && on_request::is_any_present() {
            threads::current_or_new();
            on_request::start();
        }
        if copies::is_first() {
            super::openmp::attach();
        }
        // Its compiler may have had no hooks, and its samples are then all that there is.
        if copies::is_first() && functions::is_program_wrapped() {
            threads::current_or_new();
        }
    });
}

fn listen_to_both_libcs() {
    thread_exit::prepare_with_host();
    fork::register_handlers_with_host();
    // SAFETY: the functions have these types, and the handler's code is never unloaded.
    unsafe {
        // An `exit` from within the namespace runs only its handlers, and no destructor.
        host::__cxa_atexit(at_exit, ptr::null_mut(), ptr::null_mut());
        namespace::hosts_function(c"__cxa_atexit").inspect(|&it| _ = HOSTS_AT_EXIT.set(it));
        namespace::hosts_function::<AtQuickExit>(c"__cxa_at_quick_exit")
            .map(|register| register(at_exit, ptr::null_mut()));
    }
}

/// What cannot wait for the first probe. A probe in an earlier constructor calls it too.
fn prepare() {
    static DONE: AtomicBool = AtomicBool::new(false);
    if DONE.swap(true, Relaxed) {
        return;
    }
    process::note_start();
    status::start_clock();
    thread_storage::prepare();
    launch::is_launched();
    copies::shared_counter();
    if functions::has_wrapped_module() {
        settings::note_wrapped_build();
    }
    crash::prepare();
    if !cfg!(test) {
        panics::install_panic_message();
    }
    fork::register_handlers();
    // SAFETY: the handler's code is never unloaded.
    unsafe { __cxa_at_quick_exit(at_exit, ptr::null_mut()) };
}

fn before_first_thread() {
    prepare();
    preload::attach();
    copies::take_number();
}

fn thread_starts(thread: u32) {
    crash::thread_starts();
    if thread == 0 && !cfg!(test) {
        run::update();
        guard::call(|| sampling::start(crash::hiding::is_hidden()));
    }
    guard::call(sampling::note_recorder);
    if thread == 0 && !IS_ON_TRIAL.load(Relaxed) {
        start_features();
    } else if thread == 0 {
        jobs_changed();
    }
}

fn jobs_changed() {
    checkpoints::set_alarm();
    background::wake();
}

fn timer_throttled() {
    if !cfg!(test) {
        sampling::start_for_throttling(crash::hiding::is_hidden());
    }
}

fn start_features() {
    features::each(|feature| feature.start);
    jobs_changed();
}

fn thread_ends() {
    if !threads::puts_off_end(sampling::own_start().is_some()) {
        thread_exit::note_end();
        // In this order its samples cover no more than its root does.
        guard::probe(sampling::thread_ends);
        guard::probe(openmp::teams::thread_ends);
        guard::probe(threads::end_current);
        guard::probe(heap::settle_thread);
        crash::thread_ends();
        guard::call(threads::leave_seat);
    }
}

/// A process below the launcher turns out to be a program, and not a script that starts one.
fn first_timer() {
    let was_onlooker = launch::may_be_onlooker();
    launch::note_timer();
    if was_onlooker && threads::count() > 0 {
        crash::thread_starts();
        run::update();
        end_trial();
        jobs_changed();
    }
}

fn first_event() {
    launch::note_event();
    end_trial();
}

fn end_trial() {
    if IS_ON_TRIAL.swap(false, Relaxed) {
        message::say_what_was_held_back();
        start_features();
    }
}

/// A handler registered during `exit`, for no module, runs after every destructor of every module,
/// so that their probes are counted too.
extern "C" fn on_unload() {
    let register = HOSTS_AT_EXIT.get().copied().unwrap_or(host::__cxa_atexit);
    // SAFETY: the handler's code is never unloaded.
    if unsafe { register(at_exit, ptr::null_mut(), ptr::null_mut()) } != 0 {
        at_exit(ptr::null_mut(), 0);
    }
}

extern "C" fn at_exit(_: *mut c_void, status: c_int) {
    if cfg!(test) || process::is_unannounced_child() || !crash::await_verdict() {
        return;
    }
    // Another copy of the runtime may have seen it.
    if copies::shared_counter().load(Relaxed) == 1 && threads::count() > 0 {
        guard::call(unseen_mpi::say_if_started);
    }
    features::each(|feature| feature.at_exit);
    guard::call(background::stop);
    guard::call(|| ending::finish_at_exit(Ending::Status(status as u8)));
    crash::await_verdict();
}
