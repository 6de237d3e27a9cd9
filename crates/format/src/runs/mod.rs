//! Runs: whose files are whose, and what a folder keeps of each run that wrote to it.
//!
//! The runtime and the tool share this. `docs/reference/file-formats.md` describes the layout.

mod id;
pub mod layout;
mod life;
#[cfg(feature = "read")]
mod list;
mod record;
pub mod secrets;

pub use id::RunId;
pub use life::{Life, Machine, Process};
#[cfg(feature = "read")]
pub use list::{Book, Listed, Outcome, ResultFile, list, run_at_top};
pub use record::{Ending, Member, Record, Side};

use crate::Profile;

/// The keys of a profile's metadata that describe its run.
pub mod keys {
    pub const ID: &str = "TAU Run ID";
    pub const LABEL: &str = "TAU Run Label";
    pub const RANKS: &str = "TAU Run Ranks";
    pub const ENDING: &str = "TAU Run Ending";
    pub const COMMAND: &str = "Command Line";
    /// Whether the run had ended when the profile was written: `yes` or `no`.
    pub const FINAL: &str = "TAU Profile Final";
    /// Only if the program has set a `pid` of its own.
    pub const PROCESS: &str = "TAU Process ID";
    pub const SIGNAL_THREAD: &str = "TAU Signal Thread";
}

pub fn pid_of(profile: &Profile) -> Option<u64> {
    let pid = (profile.metadata_value(keys::PROCESS)).or_else(|| profile.metadata_value("pid"));
    pid?.trim().parse().ok()
}

/// The one that ended the process. In a run of ours, a `SIGNAL` that names no thread is the program's own pair.
pub fn signal_of(profile: &Profile) -> Option<&str> {
    let has = |key| profile.metadata_value(key).is_some();
    (profile.metadata_value("SIGNAL")).filter(|_| !has(keys::ID) || has(keys::SIGNAL_THREAD))
}
