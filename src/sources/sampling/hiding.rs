//! With the preload library, the program can neither see the sampler's signal nor take it away.
//!
//! Its action, and whether each thread blocks it, are only noted. If the program turns out to use
//! the signal itself, they are made real, and sampling ends.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, AtomicUsize};

use super::roster;
use super::state::{self, IS_STOPPED, Setup};
use crate::sys::signal::{self, Action, Details};
use crate::sys::{host, inside, masks, process};
use crate::warn_once;

static HANDLER: AtomicUsize = AtomicUsize::new(libc::SIG_DFL);
static FLAGS: AtomicI32 = AtomicI32::new(0);
static MASK: AtomicU64 = AtomicU64::new(0);
static IS_GIVEN_BACK: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_BLOCKED: Cell<bool> = const { Cell::new(false) };
}

pub fn hidden() -> Option<c_int> {
    state::hidden_signal().filter(|_| !IS_GIVEN_BACK.load(Relaxed))
}

fn programs_action() -> Action {
    let mut action = Action::DEFAULT.with_handler(HANDLER.load(Relaxed));
    action.0.sa_flags = FLAGS.load(Relaxed);
    *masks::word_of(&mut action.0.sa_mask) = MASK.load(Relaxed);
    action
}

/// For `sigaction`. Returns the action that the program had set, if this is the sampler's signal.
pub fn swap_action(signal: c_int, new: Option<Action>) -> Option<Action> {
    (hidden() == Some(signal)).then_some(())?;
    let old = programs_action();
    match new {
        // The child of a `vfork` has actions of its own and no timers, but shares our notes.
        Some(new) if process::is_unannounced_child() => new.install(signal),
        Some(mut new) => {
            FLAGS.store(new.0.sa_flags, Relaxed);
            MASK.store(*masks::word_of(&mut new.0.sa_mask), Relaxed);
            HANDLER.store(new.handler(), Relaxed);
        }
        None => {}
    }
    Some(old)
}

/// For `sigprocmask`. Takes the signal out of a change that would block it, and returns it if
/// the old mask is to have it.
pub fn change_mask(how: c_int, new: Option<&mut u64>) -> Option<c_int> {
    let signal = state::hidden_signal().filter(|_| !inside::is_inside())?;
    let (bit, was_blocked) = (masks::of(&[signal]), IS_BLOCKED.get());
    if let Some(new) = new {
        let is_blocked = match (how, *new & bit != 0) {
            (libc::SIG_SETMASK, has_it) => has_it,
            (libc::SIG_BLOCK, true) => true,
            (libc::SIG_UNBLOCK, true) => false,
            _ => was_blocked,
        };
        IS_BLOCKED.set(is_blocked && hidden().is_some());
        if is_blocked && how != libc::SIG_UNBLOCK {
            *new = if IS_BLOCKED.get() {
                *new & !bit
            } else {
                *new | bit
            };
        }
    }
    was_blocked.then_some(signal)
}

/// Whether the calling thread has asked for the signal to be blocked.
pub(super) fn is_blocked() -> bool {
    IS_BLOCKED.get()
}

/// For a thread that begins to be sampled, and is `inside`. Tells whether the signal can reach it.
pub(super) fn let_through(setup: &Setup, was_blocked_by_creator: bool) -> bool {
    let (bit, mask) = (masks::of(&[setup.signal]), inside::programs_mask());
    if setup.is_hidden {
        IS_BLOCKED.set(IS_BLOCKED.get() || was_blocked_by_creator || mask & bit != 0);
        inside::set_programs_mask(mask & !bit);
    }
    inside::programs_mask() & bit == 0
}

/// For a signal that no timer of ours has sent.
#[cold]
#[inline(never)]
pub(super) fn pass_on(setup: &Setup, details: &Details) {
    let (signal, action) = (setup.signal, programs_action());
    let is_blocked = setup.is_hidden && IS_BLOCKED.get();
    let is_ignored = signal == libc::SIGURG || action.handler() == libc::SIG_IGN && !is_blocked;
    if is_ignored {
        return;
    }
    IS_STOPPED.store(true, Relaxed);
    roster::all().for_each(|thread| thread.timer.repeat_every(0));
    host::keeping_errno(|| {
        if is_blocked {
            // Another thread may be waiting for it.
            details.block_on_return(signal);
            IS_BLOCKED.set(false);
            signal::send_again(details.info);
        } else {
            IS_GIVEN_BACK.store(true, Relaxed);
            let is_default = action.handler() == libc::SIG_DFL;
            (if is_default {
                &setup.displaced
            } else {
                &action
            })
            .install(signal);
            signal::send_to_self(signal, Some(details.info));
        }
        if is_blocked || action.handler() != libc::SIG_DFL {
            warn_once!(
                "sampling ends here: the program uses signal {signal} itself; set TAU_EBS_SIGNAL to \
                 another"
            );
        }
    });
}
