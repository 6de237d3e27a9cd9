//! Profiles: their rows and metadata, and the files that they go into.

mod assemble;
pub mod checkpoint;
mod dumps;
mod event_rows;
mod figures;
mod final_profile;
mod heap_rows;
mod host_facts;
pub mod interim_profile;
mod io_rows;
mod local_time;
pub mod metadata;
mod observe;
pub mod offsets;
pub mod pairs;
pub mod report;
pub(super) mod sample_frames;
mod sample_rows;
mod selection;
mod site_rows;
mod snapshots;
mod timer_rows;

pub use assemble::{Observation, profile_from, unsampled_profile_of};
pub use dumps::{Threads, dated, dump, dump_timer_names};
pub use event_rows::event_rows;
pub use figures::Figures;
pub use final_profile::{
    final_profiles_of, note_merged, recorders_to_write, write_all, write_thread,
};
pub use observe::{metric_names, read};
pub use offsets::timer_figures;
pub use sample_frames::name_in_a_hurry as name_samples;
pub use selection::Selection;
pub use snapshots::take as take_snapshot;

pub fn restart_in_child() {
    checkpoint::resume();
    metadata::note_ending(&tau_format::runs::Ending::Withdrawn);
    final_profile::restart_in_child();
    pairs::restart_in_child();
    offsets::restart_in_child();
    snapshots::restart_in_child();
}
