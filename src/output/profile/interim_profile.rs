//! Profiles that a later writing may replace: checkpoints, and those of a dying process.
//!
//! They take the names and the format of the final profile, and each file changes in one step.

use tau_format::Profile;

use super::{final_profile, observe, snapshots};
use crate::measure::Recorder;
use crate::output::saving;
use crate::run;
use crate::settings::Format;

/// Those that have a profile to write, in order.
pub fn recorders() -> Vec<&'static Recorder> {
    if final_profile::possible_format() == Format::None || run::has_nothing_to_write() {
        return Vec::new();
    }
    let all = final_profile::recorders_to_write();
    if all.is_empty() {
        return all;
    }
    run::settle();
    // Each metric keeps its folder, since later files must take the place of these.
    observe::review_counters(&all, false);
    all
}

/// If so, `save` must get every thread's profile at once.
pub fn is_one_file() -> bool {
    final_profile::possible_format() == Format::Merged
}

/// The label names the snapshot, where there is one.
pub fn save(profiles: &[Profile], label: &str) {
    let format = final_profile::possible_format();
    for profile in profiles {
        // ParaProf prefers a folder's snapshots to its profiles, so a series must keep up.
        let in_snapshot = (format == Format::Snapshot || snapshots::has_series(profile.id))
            && snapshots::end_for_now(profile, label);
        if format == Format::Profile || (format == Format::Snapshot && !in_snapshot) {
            let written = saving::save_text("profile".as_ref(), profile);
            (written.into_iter().flatten()).for_each(final_profile::note_stopgap);
        }
    }
    if format == Format::Merged {
        final_profile::save_merged(profiles);
    }
}
