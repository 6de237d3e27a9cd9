//! The process and its threads: arguments, node, context, fork and metadata.

use std::ffi::{c_char, c_int, c_uint};
use std::{ptr, slice};

use super::convert;
use crate::measure::names::groups;
use crate::measure::{probe, threads};
use crate::output::profile;
use crate::sys::{guard, process};
use crate::{run, runtime, settings, warn};

/// Whether the child of a fork keeps what its parent measured.
pub type TauFork_t = c_uint;
const EXCLUDE_PARENT_DATA: TauFork_t = 0;

/// Applies each `--profile a+b`, and returns the other arguments if there was one.
unsafe fn take_profile_option(
    count: c_int,
    arguments: *mut *mut c_char,
) -> Option<Vec<*mut c_char>> {
    Tau_register_thread();
    if arguments.is_null() || count < 2 {
        return None;
    }
    // SAFETY: the interface's contract.
    let arguments = unsafe { slice::from_raw_parts(arguments, count as usize) };
    // SAFETY: the interface's contract.
    let text = |argument: &*mut c_char| unsafe { convert::bytes(*argument) }.unwrap_or_default();
    let mut kept = vec![arguments[0]];
    let mut rest = arguments[1..].iter().peekable();
    while let Some(argument) = rest.next() {
        if !text(argument).eq_ignore_ascii_case(b"--profile") {
            kept.push(*argument);
        } else if let Some(list) = rest.next_if(|next| !text(next).starts_with(b"-")) {
            groups::enable_only(groups::listed(text(list)));
        }
    }
    (kept.len() < arguments.len()).then_some(kept)
}

/// If the arguments hold `--profile a+b`, enables only the groups so named. Calling it is optional.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_init(argc: c_int, argv: *mut *mut c_char) {
    // SAFETY: the interface's contract.
    guard::call(|| drop(unsafe { take_profile_option(argc, argv) }));
}

/// As Tau_init, and takes the option out of the arguments. Either pointer may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_init_ref(argc: *mut c_int, argv: *mut *mut *mut c_char) {
    // SAFETY: the interface's contract.
    guard::call(|| unsafe {
        let (Some(argc), Some(argv)) = (argc.as_mut(), argv.as_mut()) else {
            return Tau_register_thread();
        };
        if let Some(mut kept) = take_profile_option(*argc, *argv) {
            *argc = kept.len() as c_int;
            kept.push(ptr::null_mut());
            *argv = kept.leak().as_mut_ptr();
        }
    });
}

/// Readers do not find files with a negative number in their name.
fn is_usable(what: &str, number: c_int) -> bool {
    if number < 0 {
        warn!("the {what} cannot be {number}: it must be 0 or more; the call is ignored");
    }
    number >= 0
}

/// Sets the N of `profile.N.C.T`. Without it, the node is the launcher's rank, or else 0.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_set_node(node: c_int) {
    guard::probe(|| {
        // TAU_SET_NODE must not have the last word.
        settings::get();
        let is_news = is_usable("node", node) && process::choose_node(node);
        renumbered(is_news);
    });
}

/// Sets the C of `profile.N.C.T`.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_set_context(context: c_int) {
    guard::probe(|| {
        renumbered(is_usable("context", context) && process::set_context(context));
    });
}

/// The number comes first, so that a process whose first call this is begins under the right one.
fn renumbered(is_news: bool) {
    Tau_register_thread();
    if is_news {
        guard::call(run::update);
    }
}

/// Gives the calling thread its number and starts its root timer, as its first probe would.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_register_thread() {
    guard::probe(threads::current_or_new);
}

/// Returns the T of the calling thread's `profile.N.C.T`.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_get_tid() -> c_int {
    guard::probe(|| threads::current_or_new().map_or(0, |owner| owner.recorder().thread() as c_int))
}

/// The same as Tau_get_tid.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_get_thread() -> c_int {
    Tau_get_tid()
}

/// The same as Tau_get_tid.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_get_local_tid() -> c_int {
    Tau_get_tid()
}

/// A thread keeps the number that it was given. Asking for another gets a message.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_set_thread(thread: c_int) {
    let own = Tau_get_tid();
    if thread != own {
        warn!(
            "thread {own} cannot become thread {thread}: threads are numbered by their first \
             probe; TAU_CREATE_TASK gives a number that any thread can record under"
        );
    }
}

/// Returns the N of `profile.N.C.T`.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_get_node() -> c_int {
    guard::probe(|| {
        // TAU_SET_NODE may have a say.
        settings::get();
        process::node()
    })
}

/// Returns the C of `profile.N.C.T`.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_get_context() -> c_int {
    guard::probe(process::context)
}

/// Starts the calling thread's root timer, `.TAU application`, if it is not running.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_create_top_level_timer_if_necessary() {
    probe::with_session(|_| ());
}

/// If only the root timer is running on the calling thread, stops it and writes the thread's file.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_stop_top_level_timer_if_necessary() {
    guard::call(|| {
        let Some(owner) = threads::current() else {
            return;
        };
        if probe::with_session(|session| session.running().count() == 1) {
            threads::end_current();
            profile::write_thread(owner.recorder());
        }
    });
}

/// Call it first thing in the child of a fork, to give the child a node and files of its own.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_register_fork(node: c_int, operation: TauFork_t) {
    guard::call(|| {
        if !is_usable("node", node) {
            return;
        }
        if process::is_unannounced_child() {
            runtime::restart_in_child();
        }
        let is_child = process::is_unregistered_child();
        if is_child && operation != EXCLUDE_PARENT_DATA && !threads::keep_inherited() {
            warn!(
                "TAU_INCLUDE_PARENT_DATA came after the child's first probe, which dropped the \
                 parent's data; call TAU_REGISTER_FORK right after fork"
            );
        }
        probe::with_session(|_| ());
        process::register_child(node);
        run::update();
    });
}

/// Adds a pair to the calling thread's metadata, or replaces it. Thread 0's go into every file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_metadata(name: *const c_char, value: *const c_char) {
    // SAFETY: the interface's contract.
    let given = unsafe {
        (
            convert::required(name, "a metadata name"),
            convert::required(value, "a metadata value"),
        )
    };
    if let (Some(name), Some(value)) = given {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        guard::call(|| profile::pairs::set(Tau_get_tid() as u32, text(name), text(value)));
    }
}
