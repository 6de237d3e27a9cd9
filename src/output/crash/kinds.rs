//! The signals that are handled, and whose they were before.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::sys::cell::Link;
use crate::sys::signal::Action;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// The thread that gets it cannot go on.
    Crash,
    /// It comes from outside, and a moment's delay changes nothing.
    Termination,
    /// It asks for the profile so far.
    Checkpoint,
}

pub struct Kind {
    pub number: c_int,
    pub name: &'static str,
    /// What `strsignal` says in English. A handler may not call it.
    pub text: &'static str,
    pub effect: Effect,
    /// The runtime's handler that ours is in front of.
    pub previous: Link<Action>,
    /// Whether the program has asked for the default action since ours was installed.
    pub was_reset: AtomicBool,
    /// The program's last handler that was to run only once.
    pub one_shot: AtomicUsize,
}

/// Whether the first probe has looked at the signals.
pub static STARTED: AtomicBool = AtomicBool::new(false);

macro_rules! kind {
    ($name:ident, $text:literal, $effect:ident) => {
        Kind {
            number: libc::$name,
            name: stringify!($name),
            text: $text,
            effect: Effect::$effect,
            previous: Link::none(),
            was_reset: AtomicBool::new(false),
            one_shot: AtomicUsize::new(0),
        }
    };
}

pub static KINDS: [Kind; 11] = [
    kind!(SIGSEGV, "Segmentation fault", Crash),
    kind!(SIGBUS, "Bus error", Crash),
    kind!(SIGFPE, "Floating point exception", Crash),
    kind!(SIGILL, "Illegal instruction", Crash),
    kind!(SIGABRT, "Aborted", Crash),
    kind!(SIGTERM, "Terminated", Termination),
    kind!(SIGINT, "Interrupt", Termination),
    kind!(SIGHUP, "Hangup", Termination),
    kind!(SIGQUIT, "Quit", Termination),
    kind!(SIGXCPU, "CPU time limit exceeded", Termination),
    kind!(SIGUSR1, "User defined signal 1", Checkpoint),
];

impl Kind {
    pub fn of(number: c_int) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.number == number)
    }

    /// What was there before our handler.
    pub fn displaced(&self) -> &'static Action {
        self.previous.get().unwrap_or(&Action::DEFAULT)
    }

    /// Puts that back, even over another's handler.
    pub fn restore(&self) {
        self.displaced().install(self.number);
        // A runtime's handler may pass the signal on to ours, which must not pass it back.
        self.previous.set(None);
    }
}
