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
    /// As `Termination`, but programs use it for their own ends, perhaps many times a second. It
    /// means nothing to us while they do.
    Stray,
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

macro_rules! kinds {
    ($($name:ident, $text:literal, $effect:ident;)* [$($offset:literal)*]) => {[
        $(Kind::new(libc::$name, stringify!($name), $text, Effect::$effect),)*
        $(Kind::new(
            FIRST_REAL_TIME + $offset,
            concat!("SIGRTMIN+", $offset),
            concat!("Real-time signal ", $offset),
            Effect::Stray,
        ),)*
    ]};
}

/// glibc keeps the kernel's first two for itself.
pub const FIRST_REAL_TIME: c_int = 34;

/// All that kill by default, and can be handled.
pub static KINDS: [Kind; 53] = kinds! {
    SIGSEGV, "Segmentation fault", Crash;
    SIGBUS, "Bus error", Crash;
    SIGFPE, "Floating point exception", Crash;
    SIGILL, "Illegal instruction", Crash;
    SIGABRT, "Aborted", Crash;
    SIGTRAP, "Trace/breakpoint trap", Crash;
    SIGSYS, "Bad system call", Crash;
    SIGTERM, "Terminated", Termination;
    SIGINT, "Interrupt", Termination;
    SIGHUP, "Hangup", Termination;
    SIGQUIT, "Quit", Termination;
    SIGXCPU, "CPU time limit exceeded", Termination;
    SIGUSR1, "User defined signal 1", Checkpoint;
    SIGUSR2, "User defined signal 2", Stray;
    SIGPIPE, "Broken pipe", Stray;
    SIGALRM, "Alarm clock", Stray;
    SIGSTKFLT, "Stack fault", Stray;
    SIGXFSZ, "File size limit exceeded", Stray;
    SIGVTALRM, "Virtual timer expired", Stray;
    SIGPROF, "Profiling timer expired", Stray;
    SIGIO, "I/O possible", Stray;
    SIGPWR, "Power failure", Stray;
    // The real-time signals.
    [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30]
};

impl Kind {
    const fn new(number: c_int, name: &'static str, text: &'static str, effect: Effect) -> Self {
        Self {
            number,
            name,
            text,
            effect,
            previous: Link::none(),
            was_reset: AtomicBool::new(false),
            one_shot: AtomicUsize::new(0),
        }
    }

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
