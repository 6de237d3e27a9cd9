//! Tells the user of a bad buffer, and ends the job if that was asked for.
//!
//! A report gives the source line itself. Memcheck shows one stack for all errors whose innermost
//! four frames are the same, and those are ours; AddressSanitizer shows none.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use tau::facade::measure;
use tau::facade::memchecker::MpiCheck;
use tau::facade::sync::Shared;
use tau::facade::{self, say, settings, warn_once};

use super::buffer::Place;
use crate::library::{is_fortran_binding, mpi};

const MOST_REPORTS: usize = 200;

/// What has been reported: each problem once for a line of the program and its timers.
static REPORTED: Shared<BTreeSet<(usize, String, String)>> = Shared::new(BTreeSet::new());
static SOURCE_LINES: Shared<BTreeMap<usize, String>> = Shared::new(BTreeMap::new());

/// The byte at `address`, in the fragment `place`, is at fault.
pub struct Fault<'a> {
    pub place: Place<'a>,
    pub address: usize,
}

/// A call that the thread is making. It is shown with the rank and the running timers.
#[derive(Clone, Copy)]
pub struct Origin {
    pub function: &'static str,
    pub return_address: usize,
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let rank = mpi::get().map_or(0, |mpi| mpi.rank(mpi.comm_world));
        let names = measure::running_timers();
        write!(out, "{} on rank {rank}", self.function)?;
        match names.is_empty() {
            true => write!(out, " (no timer running)"),
            false => write!(out, " (in {})", names.join(" => ")),
        }
    }
}

impl Origin {
    /// An address within the program's call, beyond any Fortran binding.
    fn address(self) -> usize {
        let mut stack = [0usize; 64];
        let is_binding =
            |address| facade::Module::containing(address).is_some_and(|it| is_fortran_binding(&it));
        if is_binding(self.return_address) {
            // SAFETY: the array has room for so many addresses.
            unsafe { libc::backtrace(stack.as_mut_ptr().cast(), stack.len() as _) };
        }
        let beyond = (stack.into_iter())
            .skip_while(|&address| address != self.return_address)
            .find(|&address| address != 0 && !is_binding(address));
        beyond.unwrap_or(self.return_address) - 1
    }
}

fn source_line(address: usize) -> String {
    SOURCE_LINES
        .with(|lines| lines.get(&address).cloned())
        .unwrap_or_else(|| {
            let line = facade::source_line(address).unwrap_or_else(|| format!("{address:#x}"));
            SOURCE_LINES.with(|lines| lines.insert(address, line.clone()));
            line
        })
}

impl Fault<'_> {
    pub fn report(&self, origin: Origin, problem: &str) {
        let (place, buffer) = (self.place, self.place.buffer);
        let offset = buffer.offset_of(self.address);
        let (address, origin) = (origin.address(), origin.to_string());
        let key = (address, origin.clone(), problem.to_owned());
        let is_new = REPORTED.with(|all| (all.len() < MOST_REPORTS).then(|| all.insert(key)));
        match is_new {
            // The timers come last, since a long line is cut short.
            Some(true) => say(format_args!(
                "{}: the byte at offset {offset} of the {buffer} {problem}; {place}; {origin}",
                source_line(address)
            )),
            Some(false) => {}
            None => warn_once!("further bad MPI buffers are not listed"),
        }
        if settings::get().memchecker.mpi_check == MpiCheck::Strict {
            say(format_args!("aborting, because TAU_MPI_CHECK=strict"));
            std::process::abort();
        }
    }
}
