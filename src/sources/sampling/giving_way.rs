//! What a running program may do that sampling would disturb.

use std::cell::Cell;

use super::control::set_suspended;
use super::state::{self, Cause};
use super::{roster, watcher};
use crate::sys::{alarm, process};
use crate::warn_once;

thread_local! {
    static IS_ASIDE_FOR_FORK: Cell<bool> = const { Cell::new(false) };
    static HAS_SMALL_STACK: Cell<bool> = const { Cell::new(false) };
}

/// A filter may kill the program for any system call of ours.
pub fn before_sandbox() {
    // Throttling must not start it later, either.
    if !process::is_unannounced_child() {
        state::end_early(Cause::Sandbox);
        roster::all().for_each(|thread| thread.timer.repeat_every(0));
        alarm::turn_off();
        watcher::dismiss();
    }
}

/// The calling thread's signal stack has this size from now on.
pub fn signal_stack_changes(bytes: usize) {
    let is_small = bytes < libc::SIGSTKSZ;
    if state::running().is_some()
        && !process::is_unannounced_child()
        && HAS_SMALL_STACK.replace(is_small) != is_small
    {
        set_suspended(None, is_small);
        if is_small {
            warn_once!("a thread is not sampled while it has a signal stack of only {bytes} bytes");
        }
    }
}

// Python has it since 3.12, and since then warns of a fork if the kernel counts a second thread.
crate::weak! {
    fn PyErr_GetRaisedException();
}

pub fn before_fork() {
    IS_ASIDE_FOR_FORK.set(PyErr_GetRaisedException.is_some() && watcher::step_aside());
}

pub fn after_fork_in_parent() {
    if IS_ASIDE_FOR_FORK.replace(false) {
        watcher::come_back_later();
    }
}
