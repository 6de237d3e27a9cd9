//! The settings in force, read once, at the program's first call.

mod checker;
mod crashes;
mod file;
mod heap;
pub mod metrics;
mod rules;
mod sampling;
mod select;
mod source;
mod trace;
mod unsupported;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

pub use checker::{MpiCheck, Wanted};
pub use metrics::{Metric, WALL_CLOCK};
pub use rules::{DEEPEST_STACK, Rules, ThrottleRule};
pub use sampling::{
    Reason, Resolution, SamplingSettings, note_wrapped_build, sampling_seems_wanted,
};
pub use source::boolean;
pub use trace::note_tracing_build;

use crate::sys::lock::Shared;
use crate::sys::message::Reach;
use crate::sys::{guard, message, process};
use checker::CheckerSettings;
use crashes::CrashSettings;
use heap::HeapSettings;
pub use source::{SPAWNED_JOB, spawned_job};
use source::{Source, has_launchers_defaults};
use trace::TraceSettings;

/// Prints a message if `TAU_VERBOSE` is on.
#[macro_export]
macro_rules! verbose {
    ($($text:tt)*) => {
        if $crate::facade::settings::get().verbose {
            $crate::facade::say(format_args!($($text)*))
        }
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Profile,
    Snapshot,
    Merged,
    None,
}

pub struct Settings {
    pub profile_folder: PathBuf,
    /// `Format::None` also when `TAU_PROFILE` is off.
    pub format: Format,
    /// What is written if the trace has to end early, and was to be the only result.
    pub format_without_trace: Format,
    pub label: Option<String>,
    /// Goes before `tauprofile.xml`.
    pub merged_prefix: Option<String>,
    pub rules: Rules,
    pub metrics: metrics::Chosen,
    pub start_disabled: bool,
    pub monotonic_clock: bool,
    pub track_message: bool,
    pub comm_matrix: bool,
    /// How many frames tell one call site from another, if sites are recorded.
    pub call_site_depth: Option<usize>,
    pub collective_sync: bool,
    pub track_footprint: bool,
    pub track_load: bool,
    pub track_openmp: bool,
    pub io_max_files: usize,
    pub heap: HeapSettings,
    pub interrupt_interval: Duration,
    pub metadata: Vec<(String, String)>,
    pub memchecker: CheckerSettings,
    pub selection: Option<tau_select::Selection>,
    pub crashes: CrashSettings,
    pub sampling: Option<SamplingSettings>,
    pub trace: TraceSettings,
    pub verbose: bool,
    /// Every setting's name and value, for the profile's metadata.
    pub in_force: Vec<(&'static str, String)>,
}

/// These are looked for only together with another setting, or in its absence.
const SELDOM_READ: &[&str] = &[
    "TAU_CALLSITE_DEPTH",
    "TAU_SYNCHRONIZE_CLOCKS",
    "TAU_TRACE_FORMAT",
    "TAU_TRACE_MAX_MB",
    "TRACEDIR",
];

static SETTINGS: OnceLock<Settings> = OnceLock::new();

#[inline]
pub fn get() -> &'static Settings {
    SETTINGS.get().unwrap_or_else(read_once)
}

#[cold]
fn read_once() -> &'static Settings {
    static READING: Shared<()> = Shared::new(());
    // The lock keeps a fork, or a call from a signal handler, from finding the cell half filled.
    guard::call(|| READING.with(|()| Some(SETTINGS.get_or_init(|| Settings::read(Source::open())))))
        .unwrap_or_else(|| guard::refuse("the settings are still being read"))
}

impl Settings {
    fn read(mut source: Source) -> Self {
        let formats = [
            ("profile", Format::Profile),
            ("snapshot", Format::Snapshot),
            ("merged", Format::Merged),
            ("none", Format::None),
        ];
        let format = source.choice("TAU_PROFILE_FORMAT", &formats);
        let trace = TraceSettings::read(&mut source);
        let is_refused = source.text("TAU_PROFILE").as_deref().and_then(boolean) == Some(false);
        let profiling = source.switch("TAU_PROFILE", trace.profiles_by_default);
        let comm_matrix = source.switch("TAU_COMM_MATRIX", false);
        let has_sites = source.switch("TAU_CALLSITE", has_launchers_defaults());
        let call_site_depth =
            has_sites.then(|| source.count("TAU_CALLSITE_DEPTH", 1, 64).max(1) as usize);
        let wants_sizes = comm_matrix || trace.is_on || has_sites || has_launchers_defaults();
        let interval = source.amount("TAU_INTERRUPT_INTERVAL", 10.0, 0.001, "seconds");
        if source.raw("TAU_SET_NODE").is_some() {
            let node = source.count("TAU_SET_NODE", process::node() as u64, i32::MAX as u64);
            process::choose_node(node as i32);
        }
        let metrics = metrics::Chosen::read(&mut source);
        unsupported::report(&source);
        let settings = Self {
            profile_folder: source.folder("PROFILEDIR"),
            format: if profiling { format } else { Format::None },
            format_without_trace: if is_refused { Format::None } else { format },
            label: (source.text("TAU_RUN_LABEL"))
                .inspect(|label| source.note("TAU_RUN_LABEL", label)),
            merged_prefix: (source.text("TAU_PROFILE_PREFIX"))
                .inspect(|prefix| source.note("TAU_PROFILE_PREFIX", prefix)),
            rules: rules::read(&mut source, metrics.metered_count()),
            metrics,
            start_disabled: source.switch("TAU_DISABLE_INSTRUMENTATION", false),
            monotonic_clock: source.choice("TAU_CLOCK", &[("auto", false), ("monotonic", true)]),
            track_message: source.switch("TAU_TRACK_MESSAGE", wants_sizes) || comm_matrix,
            comm_matrix,
            call_site_depth,
            collective_sync: source.switch("TAU_COLLECTIVE_SYNC", false),
            track_footprint: source.switch("TAU_TRACK_MEMORY_FOOTPRINT", false),
            track_load: source.switch("TAU_TRACK_LOAD", false),
            io_max_files: source.count("TAU_IO_MAX_FILES", 1024, 1 << 20) as usize,
            track_openmp: source.switch("TAU_TRACK_OPENMP", true),
            heap: HeapSettings::read(&mut source),
            interrupt_interval: Duration::from_secs_f64(interval),
            metadata: metadata_pairs(&source.text("TAU_METADATA").unwrap_or_default()),
            memchecker: CheckerSettings::read(&mut source),
            selection: select::read(&mut source),
            crashes: CrashSettings::read(&mut source),
            sampling: SamplingSettings::read(&mut source),
            trace,
            verbose: source.switch("TAU_VERBOSE", false),
            in_force: std::mem::take(&mut source.in_force),
        };
        source.report_misspellings(&[SELDOM_READ, &sampling::NAMES].concat());
        if settings.verbose {
            for (name, value) in &settings.in_force {
                message::say(format_args!("{name}={value}"));
            }
        }
        settings
    }
}

/// Reads `<key=value:key=value>`. A colon that no `key=` follows belongs to the value before it.
fn metadata_pairs(text: &str) -> Vec<(String, String)> {
    let text = text
        .strip_prefix('<')
        .map_or(text, |rest| rest.trim_end_matches('>'));
    let mut pairs: Vec<(String, String)> = Vec::new();
    for part in text.split(':').filter(|part| !part.is_empty()) {
        match (part.split_once('='), pairs.last_mut()) {
            (Some((key, value)), _) => pairs.push((key.trim().into(), value.into())),
            (None, Some((_, value))) => value.extend([":", part]),
            (None, None) => message::say_for(
                Reach::Job,
                format_args!(
                    "TAU_METADATA={text} is not understood at \"{part}\": it takes <key=value:key=value>"
                ),
            ),
        }
    }
    for (_, value) in &mut pairs {
        *value = value.trim().into();
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::metadata_pairs;

    #[test]
    fn metadata_is_split_into_pairs() {
        let expected = [("a", "1"), ("at", "12:30"), ("b c", "x=y")];
        let expected = expected.map(|(key, value)| (key.to_owned(), value.to_owned()));
        assert_eq!(metadata_pairs("<a=1:at=12:30: b c = x=y>"), expected);
        assert_eq!(metadata_pairs("a=1:at=12:30:b c=x=y:"), expected);
    }
}
