//! All that the MPI wrappers in `crates/mpi` may use of the runtime.

pub use crate::sys::message::{Kind, say};
pub use crate::{verbose, warn, warn_once};

/// Keeps panics, `errno` and the floating-point environment from the program.
pub mod guard {
    pub use crate::sys::guard::{call, probe, refuse};
}

pub mod settings {
    pub use crate::settings::{Format, get};
}

/// State that threads share.
pub mod sync {
    pub use crate::sys::cell::{Link, List, Listed};
    pub use crate::sys::host::thread_identity;
    pub use crate::sys::lock::{Backoff, REGISTRY, Shared};
}

/// Timers and events.
pub mod measure {
    pub use crate::measure::Timer;
    pub use crate::measure::names::Description;
    pub use crate::measure::names::event::BuiltIn;
    pub use crate::measure::names::groups::{MESSAGE as MESSAGE_GROUP, any_enabled};
    pub use crate::measure::names::registry::register as register_timer;
    pub use crate::measure::probe::{record, record_in_context, start, stop};
    pub use crate::measure::threads::current as current_thread;
}

pub mod message_sizes {
    pub use crate::sources::message_sizes::{
        ALL_GATHER, ALL_REDUCE, ALL_TO_ALL, BROADCAST, GATHER, Message, REDUCE, REDUCE_SCATTER,
        SCAN, SCATTER, collective, is_tracked, received, sent,
    };
}

/// This process's place in the job.
pub mod job {
    pub use crate::output::crash::stepping_aside;
    pub use crate::output::profile::metadata::set as set_metadata;
    pub use crate::output::trace::{Correction, correct_clock, local_nanos};
    pub use crate::sys::host::system_names;
    pub use crate::sys::process::{set_context, set_node, set_node_count};
}

pub mod profiles {
    pub use crate::measure::threads::all as all_threads;
    pub use crate::output::ending::write_final;
    pub use crate::output::files::save;
    pub use crate::output::profile::{final_profile_of, note_merged};
    pub use crate::run::stems::merged as merged_name;
}

pub mod memchecker {
    pub use crate::memchecker::{Component, Error, Outcome, Region, State, select};
    pub use crate::settings::MpiCheck;
}

pub mod symbols {
    pub use crate::symbols::{MemoryMap, describe};
}
