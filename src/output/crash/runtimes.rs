//! What is known of other runtimes: which handlers they install unasked, and which they wait for.

use std::ffi::c_int;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::kinds::{Effect, Kind};
use crate::symbols::{self, MemoryMap};
use crate::sys::signal::Action;

/// The libraries of gfortran, UCX and Open MPI that hold their handlers, by how their names start.
/// Python packages add a hash to the name, and vendors a suffix.
const LIBRARIES: [&str; 3] = ["libgfortran", "libucs", "libopen-pal"];
const GFORTRAN_HANDLER: &str = "_gfortrani_backtrace_handler";

/// The last handler that was looked into and its verdict, in the lowest bit. One handler usually
/// serves all the signals.
static LAST: AtomicUsize = AtomicUsize::new(0);

crate::weak! {
    fn Py_IsInitialized() -> c_int;
}

/// Whether a runtime that has not started yet will take the signal only from the default action.
pub fn will_want(kind: &Kind) -> bool {
    kind.number == libc::SIGINT && Py_IsInitialized.is_some_and(|ask| ask() == 0)
}

/// Whether the handler is known to do no more than print a backtrace and die by the signal.
pub fn only_reports(kind: &Kind, handler: usize) -> bool {
    // gfortran takes these two as well. UCX takes SIGHUP, but to log more and go on.
    let is_reported =
        kind.effect == Effect::Crash || [libc::SIGQUIT, libc::SIGXCPU].contains(&kind.number);
    if !is_reported || handler == libc::SIG_IGN {
        return false;
    }
    if LAST.load(Relaxed) >> 1 != handler {
        LAST.store(handler << 1 | usize::from(is_a_runtimes(handler)), Relaxed);
    }
    LAST.load(Relaxed) & 1 != 0
}

fn is_a_runtimes(handler: usize) -> bool {
    let Some(location) = MemoryMap::read().locate(handler) else {
        return false;
    };
    let file = location.module.file_name().unwrap_or_default().as_bytes();
    if (LIBRARIES.iter()).any(|library| file.starts_with(library.as_bytes())) {
        return true;
    }
    // gfortran's runtime may be linked into the program. Symbols are read only if that is likely:
    // few others would handle these signals.
    let handles = |signal| Action::of(signal).handler() == handler;
    [libc::SIGSYS, libc::SIGXFSZ].into_iter().all(handles)
        && symbols::symbol_at(&location).is_some_and(|name| name == GFORTRAN_HANDLER)
}
