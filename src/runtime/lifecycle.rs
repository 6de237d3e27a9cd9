//! What happens when the library is loaded, and when a thread starts or ends.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::{background, checkpoints, exit, features, fork, on_request, preload};
use crate::measure::threads;
use crate::output::{crash, status, trace};
use crate::run::{self, copies, launch};
use crate::settings;
use crate::sources::{functions, heap, openmp, sampling};
use crate::sys::callbacks::Callbacks;
use crate::sys::{
    arch, guard, message, module, namespace, panics, process, static_host, thread_exit,
    thread_storage,
};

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

extern "C" fn on_load() {
    arch::IS_CONSTRUCTED.store(true, Relaxed);
    guard::call(|| {
        static_host::detect();
        namespace::detect();
        if namespace::is_own() {
            thread_exit::prepare_with_host();
            fork::register_handlers_with_host();
        }
        exit::prepare_at_load();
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
    exit::register_for_quick_exit();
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
