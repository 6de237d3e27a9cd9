//! All that the MPI wrappers in `crates/mpi` may use of the runtime.

pub use crate::symbols::modules::search;
use crate::symbols::{self, MemoryMap};
pub use crate::symbols::{Closings, Module, Reference, unwind};
pub use crate::sys::message::{Kind, say};
pub use crate::{verbose, warn, warn_once};

/// Keeps panics, `errno` and the floating-point environment from the program.
pub mod guard {
    pub use crate::sys::guard::{call, call_openly, probe, refuse};
}

pub mod settings {
    pub use crate::settings::{Format, SPAWNED_JOB, get, spawned_job};
}

/// State that threads share.
pub mod sync {
    pub use crate::sys::cell::Link;
    pub use crate::sys::host::thread_identity;
    pub use crate::sys::lock::{Backoff, Shared};
}

/// Timers and events.
pub mod measure {
    pub use crate::measure::Timer;
    pub use crate::measure::names::event::BuiltIn;
    pub use crate::measure::names::groups::any_enabled;
    use crate::measure::names::{Description, groups, registry};
    pub use crate::measure::probe::{record, record_in_context, start, stop_if_running};
    use crate::measure::{probe, threads};

    /// A timer in TAU's group for MPI.
    pub fn mpi_timer(name: &str) -> &'static Timer {
        registry::register(&Description {
            mask: groups::MESSAGE,
            groups: b"MPI",
            ..Description::named(name.as_bytes())
        })
    }

    /// For a call that a jump has left.
    pub fn abandon(timer: &Timer) {
        probe::with_session(|session| session.abandon(timer));
    }

    /// The names of this thread's, outermost first and without the application's.
    pub fn running_timers() -> Vec<String> {
        let running = threads::current().map(|owner| owner.recorder().running_now());
        let running = running.iter().flatten().skip(1);
        (running.map(|timer| timer.label().text().trim_end().into())).collect()
    }
}

pub mod call_sites {
    pub use crate::measure::CallSite;
    pub use crate::measure::probe::call_sites::{start, stop};
    pub use crate::sources::call_sites::{Callee, find};
    pub use crate::symbols::walk::Waiting;
}

pub mod message_sizes {
    pub use crate::sources::message_sizes::{
        Message, collective, fetched, is_tracked, needs_peers, put, received, sent,
        trace_collective, trace_request,
    };
}

/// This process's place in the job.
pub mod job {
    pub use crate::output::crash::stepping_aside;
    use crate::output::profile::pairs;
    pub use crate::output::trace::{Correction, correct_clock, local_nanos};
    use crate::run;
    pub use crate::sys::process::node as rank;
    use crate::sys::{guard, process};

    /// The rank and the job's size, if a launcher has told them.
    pub fn launched_as() -> Option<(i32, i32)> {
        let launcher = crate::sys::launcher::found()?;
        Some((launcher.rank, launcher.size?))
    }

    pub fn join(rank: i32, ranks: i32, is_beside_parent: bool, processor: String) {
        crate::sources::unseen_mpi::dismiss();
        process::set_node(rank);
        process::set_node_count(ranks);
        // A spawned job that was given no folder has the same ranks as its parent.
        if is_beside_parent {
            process::set_context(std::process::id() as i32);
        }
        guard::call(run::update_for_mpi);
        pairs::set(0, "MPI Processor Name".into(), processor);
    }
}

/// What lets another thread tell where this rank stands.
pub mod status {
    use tau_format::status::Pace;

    use crate::output::status;
    pub use crate::output::status::{Inspector, Waits, note_thread};
    use crate::sys::callbacks::CALLBACKS;
    pub use crate::sys::peek;

    pub fn is_kept() -> bool {
        status::pace() != Pace::Never
    }

    /// MPI has started, on all ranks at about this moment.
    pub fn begin(inspector: &'static Inspector) {
        status::inspect_with(inspector);
        status::start_clock();
        crate::sys::guard::call(CALLBACKS.jobs_changed);
    }
}

/// The final profiles, for a rank that aborts and for the job's merged file.
pub mod profiles {
    use tau_format::Profile;
    use tau_format::runs::Ending;

    pub use crate::output::mpi_error::write as write_before_error;
    pub use crate::output::profile::note_merged;
    use crate::output::profile::{final_profiles_of, recorders_to_write};
    use crate::output::{ending, saving};
    use crate::run::file_names;
    use crate::sys::files;

    pub fn of_all_threads() -> Vec<Profile> {
        final_profiles_of(&recorders_to_write())
    }

    pub fn save_merged(write: saving::Contents) -> bool {
        saving::save(file_names::merged().as_ref(), write).is_some()
    }

    /// Into the file that another rank is saving.
    pub fn write_part(file: &std::path::Path, offset: u64, bytes: &[u8]) -> std::io::Result<()> {
        files::write(file, files::Target::Existing, offset, bytes)
    }

    pub fn write_before_abort() {
        ending::finish(Ending::MpiAbort);
    }
}

pub mod memchecker {
    pub use crate::memchecker::{Component, Error, Outcome, Region, State, select};
    pub use crate::settings::MpiCheck;
}

/// `file:line` of the code at an address, or else its module and offset.
pub fn source_line(address: usize) -> Option<String> {
    let location = MemoryMap::read().locate(address)?;
    let found = symbols::describe(std::slice::from_ref(&location)).pop()?;
    let place = found.inlined.into_iter().next().unwrap_or(found.place);
    Some(match (place.file, place.line) {
        (Some(file), Some(line)) => format!("{file}:{line}"),
        _ => format!("{}+{:#x}", location.module.display(), found.address),
    })
}
