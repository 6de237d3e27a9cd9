//! TAU's names for files, which a process takes unless `stems` says otherwise.

use crate::settings;
use crate::sys::process;

/// The folder of one metric among several.
pub fn metric_folder(metric: &str) -> String {
    format!("MULTI__{metric}")
}

pub fn thread_file(stem: &str, thread: u32) -> String {
    format!("{stem}.{}.{}.{thread}", process::node(), process::context())
}

/// The file that holds all threads.
pub fn merged() -> String {
    let prefix = settings::get().merged_prefix.as_deref();
    let prefix = prefix
        .map(|prefix| format!("{prefix}-"))
        .unwrap_or_default();
    format!("{prefix}tauprofile.xml")
}
