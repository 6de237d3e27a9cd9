//! Tells the user of a bad buffer, and ends the job if that was asked for.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tau::diagnose::memchecker::MpiCheck;
use tau::measure::threads;
use tau::{message, settings};

use super::buffer::Place;
use crate::mpi;

const MOST_REPORTS: u64 = 200;

/// The byte at `address`, in the fragment `place`, is at fault.
pub struct Fault<'a> {
    pub place: Place<'a>,
    pub address: usize,
}

/// Names a call, with this process's rank and the calling thread's timers.
pub struct Origin<'a>(pub &'a str);

impl fmt::Display for Origin<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let rank = mpi::get().map_or(0, |mpi| mpi.rank(mpi.comm_world));
        let session = threads::current().and_then(|owner| owner.enter_to_tidy());
        let running = session.iter().flat_map(|session| session.running().skip(1));
        let names: Vec<&str> = running
            .map(|timer| timer.label().text().trim_end())
            .collect();
        write!(out, "{} on rank {rank}", self.0)?;
        match names.is_empty() {
            true => write!(out, " (no timer running)"),
            false => write!(out, " (in {})", names.join(" => ")),
        }
    }
}

impl Fault<'_> {
    pub fn report(&self, function: &str, problem: fmt::Arguments) {
        static REPORTS: AtomicU64 = AtomicU64::new(0);
        let (place, buffer) = (self.place, self.place.buffer);
        let offset = buffer.offset_of(self.address);
        // The timers come last, since a long line is cut short.
        match REPORTS.fetch_add(1, Relaxed) {
            ..MOST_REPORTS => message::say(format_args!(
                "the byte at offset {offset} of the {buffer} {problem}; {place}; {}",
                Origin(function)
            )),
            MOST_REPORTS => message::say(format_args!("further bad MPI buffers are not listed")),
            _ => {}
        }
        if settings::get().memchecker.mpi_check == MpiCheck::Strict {
            message::say(format_args!("aborting, because TAU_MPI_CHECK=strict"));
            std::process::abort();
        }
    }
}
