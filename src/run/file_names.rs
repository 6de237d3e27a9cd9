//! TAU's names for files, before a `Destination` has had its say.

use tau_format::runs::layout;

use crate::settings;

/// The folder of one metric among several.
pub fn metric_folder(metric: &str) -> String {
    format!("{}{metric}", layout::METRIC_FOLDER)
}

/// The file that holds all threads.
pub fn merged() -> String {
    match &settings::get().merged_prefix {
        Some(prefix) => format!("{prefix}-{}", layout::MERGED),
        None => layout::MERGED.into(),
    }
}
