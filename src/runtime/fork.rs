//! What happens when the program forks.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr;
use std::time::Duration;

use tau_preload_table::fork::{Attach, Table, VERSION};

use super::preload::weak_entry;
use super::{background, features};
use crate::measure::threads;
use crate::run::copies;
use crate::sources::{sampling, unseen_mpi};
use crate::symbols::{closings, descriptions, loader_lock, modules, unwind};
use crate::sys::lock::Backoff;
use crate::sys::{
    alarm, bare_thread, descriptors, fork_gate, guard, lock, namespace, process, rescue,
};

unsafe extern "C" {
    fn __register_atfork(
        before: extern "C" fn(),
        in_parent: extern "C" fn(),
        in_child: extern "C" fn(),
        module: *mut c_void,
    ) -> c_int;
}

weak_entry!(entry: Attach = Tau_fork_attach);

static TABLE: Table = Table {
    version: VERSION,
    before,
    in_parent,
    in_child,
    each_module: descriptions::describe_each,
};

thread_local! {
    static UNDER_WAY: Cell<u32> = const { Cell::new(0) };
}

/// For no module, or `exit` would remove the handlers in the midst of another thread's fork.
pub fn register_handlers() {
    loader_lock::locate(modules::show_loaders_variables);
    unwind::look_at_unwinder();
    // SAFETY: the table is a constant, and neither it nor the code is ever unloaded.
    unsafe {
        if !(entry().filter(|_| copies::is_first())).is_some_and(|attach| attach(&TABLE)) {
            __register_atfork(before, in_parent, in_child, ptr::null_mut());
        }
    }
}

/// In a namespace of our own, at load time. A fork runs the handlers of one libc only.
pub fn register_handlers_with_host() {
    type Handler = extern "C" fn();
    type Register = unsafe extern "C" fn(Handler, Handler, Handler, *mut c_void) -> c_int;
    // SAFETY: the function has that type, and the code is never unloaded.
    unsafe {
        namespace::hosts_function::<Register>(c"__register_atfork")
            .map(|register| register(before, in_parent, in_child, ptr::null_mut()));
    }
}

/// From here to the end of `in_child`, an allocator's own handler may keep `malloc` locked.
extern "C" fn before() {
    UNDER_WAY.set(UNDER_WAY.get() + 1);
    let mut backoff = Backoff::at_most(Duration::from_secs(1));
    guard::probe(|| loader_lock::before_fork(|| backoff.wait()));
    guard::probe(sampling::before_fork);
    guard::probe(threads::read_meter);
    guard::probe(background::before_fork);
    // Or its thread could take a lock after this one has found itself alone.
    guard::probe(alarm::hold);
    guard::probe(lock::hold_for_fork);
}

extern "C" fn in_parent() {
    let Some(others) = UNDER_WAY.get().checked_sub(1) else {
        return;
    };
    UNDER_WAY.set(others);
    guard::probe(loader_lock::after_fork);
    guard::probe(lock::release_after_fork);
    guard::probe(alarm::release);
    guard::probe(sampling::after_fork_in_parent);
}

extern "C" fn in_child() {
    let has_lost_threads = guard::probe(fork_gate::is_in_child);
    guard::probe(rescue::restart_in_child);
    in_parent();
    guard::probe(|| loader_lock::restart_in_child(has_lost_threads));
    if has_lost_threads {
        closings::keep_from_libc();
    }
    guard::call(restart_in_child);
}

pub fn restart_in_child() {
    process::become_child();
    unseen_mpi::dismiss();
    alarm::restart_in_child();
    bare_thread::restart_in_child();
    descriptors::restart_in_child();
    threads::restart_in_child();
    background::restart_in_child();
    features::each(|feature| feature.in_child);
}
