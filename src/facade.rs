//! All that the MPI wrappers in `crates/mpi` may use of the runtime.

pub use crate::message::say;
pub use crate::{verbose, warn, warn_once};

/// Keeps panics, `errno` and the floating-point environment from the program.
pub mod guard {
    pub use crate::guard::{call, probe, refuse};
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
    pub use crate::measure::event::BuiltIn;
    pub use crate::measure::groups::{MESSAGE as MESSAGE_GROUP, any_enabled};
    pub use crate::measure::probe::{record, record_in_context, start, stop};
    pub use crate::measure::threads::current as current_thread;
    pub use crate::measure::timer::{Description, register as register_timer};
}

pub mod message_sizes {
    pub use crate::traffic::{
        ALL_GATHER, ALL_REDUCE, ALL_TO_ALL, BROADCAST, GATHER, Message, REDUCE, REDUCE_SCATTER,
        SCAN, SCATTER, collective, is_tracked, received, sent,
    };
}

/// This process's place in the job.
pub mod job {
    pub use crate::diagnose::signals::stepping_aside;
    pub use crate::output::metadata::set as set_metadata;
    pub use crate::process::{set_context, set_node, set_node_count};
    pub use crate::sys::host::system_names;
    pub use crate::trace::{Correction, correct_clock, local_nanos};
}

pub mod profiles {
    pub use crate::measure::threads::all as all_threads;
    pub use crate::output::files::save;
    pub use crate::output::{final_profile_of, merged_name, note_merged, write_final};
}

pub mod memchecker {
    pub use crate::diagnose::memchecker::{
        Component, Error, MpiCheck, Outcome, Region, State, select,
    };
}

pub mod symbols {
    pub use crate::diagnose::symbols::{MemoryMap, describe};
}
