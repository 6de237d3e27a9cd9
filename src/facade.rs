//! All that the MPI wrappers in `crates/mpi` may use of the runtime.

pub use crate::symbols::Module;
use crate::symbols::{self, MemoryMap};
pub use crate::sys::message::{Kind, say};
pub use crate::{verbose, warn, warn_once};

/// Keeps panics, `errno` and the floating-point environment from the program.
pub mod guard {
    pub use crate::sys::guard::{call, call_openly, probe, refuse};
}

pub mod settings {
    pub use crate::settings::{Format, get};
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
    pub use crate::measure::probe::{record, record_in_context, start, stop};
    use crate::measure::threads;

    /// A timer in TAU's group for MPI.
    pub fn mpi_timer(name: &str) -> &'static Timer {
        registry::register(&Description {
            mask: groups::MESSAGE,
            groups: b"MPI",
            ..Description::named(name.as_bytes())
        })
    }

    /// The names of this thread's, outermost first and without the application's.
    pub fn running_timers() -> Vec<String> {
        let running = threads::current().map(|owner| owner.recorder().running_now());
        let running = running.iter().flatten().skip(1);
        (running.map(|timer| timer.label().text().trim_end().into())).collect()
    }
}

pub mod message_sizes {
    pub use crate::sources::message_sizes::{Message, collective, is_tracked, received, sent};
}

/// This process's place in the job.
pub mod job {
    pub use crate::output::crash::stepping_aside;
    use crate::output::profile::pairs;
    pub use crate::output::trace::{Correction, correct_clock, local_nanos};
    use crate::run;
    use crate::sys::{guard, process};

    pub fn join(rank: i32, ranks: i32, is_spawned: bool, processor: String) {
        crate::sources::unseen_mpi::dismiss();
        process::set_node(rank);
        process::set_node_count(ranks);
        // A spawned job has a world of its own, whose ranks are also its parent's.
        if is_spawned {
            process::set_context(std::process::id() as i32);
        }
        guard::call(run::update_for_mpi);
        pairs::set(0, "MPI Processor Name".into(), processor);
    }

    pub fn host_name() -> String {
        rustix::system::uname().nodename().to_string_lossy().into()
    }
}

/// The final profiles, for a rank that aborts and for the job's merged file.
pub mod profiles {
    use tau_format::Profile;
    use tau_format::runs::Ending;

    pub use crate::output::profile::note_merged;
    use crate::output::profile::{final_profiles_of, recorders_to_write};
    use crate::output::{ending, saving};
    use crate::run::file_names;

    pub fn of_all_threads() -> Vec<Profile> {
        final_profiles_of(&recorders_to_write())
    }

    pub fn save_merged(write: saving::Contents) -> bool {
        saving::save(file_names::merged().as_ref(), write).is_some()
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
