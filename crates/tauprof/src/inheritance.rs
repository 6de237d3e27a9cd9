//! What this process was started with, for the program that it becomes.
//!
//! Rust's start-up ignores SIGPIPE and opens `/dev/null` on closed standard descriptors, and its
//! `exec` gives SIGPIPE the default action. The signal mask and other actions pass through.

use std::ffi::c_int;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::OnceLock;

/// Those whose actions this process changes.
const SIGNALS: [c_int; 2] = [libc::SIGPIPE, libc::SIGCHLD];
const DESCRIPTORS: [c_int; 3] = [libc::STDIN_FILENO, libc::STDOUT_FILENO, libc::STDERR_FILENO];

#[derive(Clone, Copy)]
struct Inheritance {
    handlers: [libc::sighandler_t; SIGNALS.len()],
    is_closed: [bool; DESCRIPTORS.len()],
}

static AT_START: OnceLock<Inheritance> = OnceLock::new();

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_RUST: extern "C" fn() = record;

extern "C" fn record() {
    // SAFETY: neither call touches memory.
    AT_START.get_or_init(|| unsafe {
        Inheritance {
            // While SIGCHLD is ignored, a compiler that is asked a question leaves no status.
            handlers: SIGNALS.map(|signal| libc::signal(signal, libc::SIG_DFL)),
            is_closed: DESCRIPTORS.map(|descriptor| libc::fcntl(descriptor, libc::F_GETFD) < 0),
        }
    });
}

/// Makes the command start as it would have in this process's place.
pub fn hand_to(command: &mut Command) -> &mut Command {
    let restore = || {
        if let Some(inherited) = AT_START.get() {
            for (signal, handler) in SIGNALS.into_iter().zip(inherited.handlers) {
                // SAFETY: it is an action that this process had.
                unsafe { libc::signal(signal, handler) };
            }
            for (descriptor, is_closed) in DESCRIPTORS.into_iter().zip(inherited.is_closed) {
                if is_closed {
                    // SAFETY: it touches no memory, and the descriptor stays if `exec` fails.
                    unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
                }
            }
        }
        Ok(())
    };
    // SAFETY: it allocates nothing and takes no lock.
    unsafe { command.pre_exec(restore) }
}
