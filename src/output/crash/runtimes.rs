//! What is known of other runtimes: which handlers they install unasked, and which they wait for.

use std::ffi::c_int;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::kinds::{Effect, Kind};
use crate::symbols::{self, MemoryMap};
use crate::sys::host;
use crate::sys::signal::{Action, Details};

/// The libraries of gfortran, UCX and Open MPI that hold their handlers, by how their names start.
/// Python packages add a hash to the name, and vendors a suffix.
const LIBRARIES: [&str; 3] = ["libgfortran", "libucs", "libopen-pal"];
const GFORTRAN_HANDLER: &str = "_gfortrani_backtrace_handler";
const INTEL_LIBRARY: &str = "libifcore";
const INTEL_HANDLER: &str = "for__signal_handler";

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    /// It is in none of the libraries, and its symbol has not been looked up.
    Unknown,
    Program,
    Reporter,
    IntelFortran,
}

/// The last handler that was looked into, and its owner in the two lowest bits. One handler usually
/// serves all the signals.
static LAST: AtomicUsize = AtomicUsize::new(0);
static INTELS: AtomicUsize = AtomicUsize::new(0);

crate::weak! {
    fn Py_IsInitialized() -> c_int;
}

/// Whether a runtime that has not started yet will take the signal only from the default action.
pub fn will_want(kind: &Kind) -> bool {
    kind.number == libc::SIGINT && Py_IsInitialized.is_some_and(|ask| ask() == 0)
}

/// Whether the handler is known to do no more than print a backtrace and end the process, but for
/// what it `may_mend`.
pub fn only_reports(kind: &Kind, handler: usize) -> bool {
    use libc::{SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ};
    // gfortran takes these three as well. UCX takes SIGHUP, but to log more and go on.
    let is_reported =
        kind.effect == Effect::Crash || [SIGQUIT, SIGXCPU, SIGXFSZ].contains(&kind.number);
    (is_reported || [SIGTERM, SIGINT].contains(&kind.number) && handler == INTELS.load(Relaxed))
        && handler > libc::SIG_IGN
        && match owner_of(handler) {
            Owner::Reporter => true,
            Owner::IntelFortran => kind.number != libc::SIGTRAP,
            _ => false,
        }
}

/// Intel Fortran's handler raises the limit of a stack that has run into it, and lets the program go
/// on. So it does after an underflow.
pub fn may_mend(kind: &Kind, details: &Details) -> bool {
    const UNDERFLOW_OR_INEXACT: [c_int; 2] = [5, 6];
    const LARGEST_PROBE: usize = 1 << 20;
    let is_in_stack = |address| {
        let [_, stack] = details.position();
        (stack.saturating_sub(LARGEST_PROBE)..host::initial_stack_top()).contains(&address)
    };
    let limit = rustix::process::getrlimit(rustix::process::Resource::Stack);
    kind.previous
        .get()
        .is_some_and(|theirs| theirs.handler() == INTELS.load(Relaxed))
        && match kind.number {
            libc::SIGSEGV => {
                limit.current != limit.maximum && details.fault_address().is_some_and(is_in_stack)
            }
            libc::SIGFPE => UNDERFLOW_OR_INEXACT.contains(&details.info.si_code),
            _ => false,
        }
}

fn owner_of(handler: usize) -> Owner {
    use Owner::{IntelFortran, Program, Reporter, Unknown};
    let locate = || MemoryMap::read().locate(handler);
    let last = LAST.load(Relaxed);
    let mut owner = match last >> 2 == handler {
        true => [Unknown, Program, Reporter, IntelFortran][last & 3],
        false => locate().map_or(Program, |location| {
            let file = location.module.file_name().unwrap_or_default().as_bytes();
            let is = |library: &str| file.starts_with(library.as_bytes());
            match (LIBRARIES.into_iter().any(is), is(INTEL_LIBRARY)) {
                (true, _) => Reporter,
                (_, true) => IntelFortran,
                _ => Unknown,
            }
        }),
    };
    // A Fortran runtime may be linked into the program. Symbols are read only if that is likely.
    let handles = |signals: &[c_int]| {
        signals
            .iter()
            .all(|&one| Action::of(one).handler() == handler)
    };
    if owner == Unknown
        && (handles(&[libc::SIGSYS, libc::SIGXFSZ])
            || handles(&[libc::SIGTERM, libc::SIGILL, libc::SIGABRT]))
    {
        owner = match locate().and_then(|at| symbols::symbol_at(&at)).as_deref() {
            Some(GFORTRAN_HANDLER) => Reporter,
            Some(INTEL_HANDLER) => IntelFortran,
            _ => Program,
        };
    }
    LAST.store(handler << 2 | owner as usize, Relaxed);
    if owner == IntelFortran {
        INTELS.store(handler, Relaxed);
    }
    owner
}
