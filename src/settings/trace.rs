//! What the user asks of the trace.

use std::path::PathBuf;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use super::source::Source;
use crate::sys::message;
use crate::sys::message::Reach;

const TRACING_ON: u8 = 1;
const PROFILING_ON: u8 = 2;

/// The switches of the program's files that were compiled with `-DTRACING_ON`.
static BUILT_WITH: AtomicU8 = AtomicU8::new(0);

/// Makes tracing the default. It has effect only before the settings are read.
pub fn note_tracing_build(also_profiling: bool) {
    let profiling = if also_profiling { PROFILING_ON } else { 0 };
    BUILT_WITH.fetch_or(TRACING_ON | profiling, Relaxed);
}

pub struct TraceSettings {
    pub is_on: bool,
    /// Whether a profile is written when `TAU_PROFILE` is not set.
    pub profiles_by_default: bool,
    pub folder: PathBuf,
    /// For all this process's files of records.
    pub most_bytes: Option<usize>,
    pub synchronize_clocks: bool,
}

impl TraceSettings {
    pub fn read(source: &mut Source) -> Self {
        let built_with = BUILT_WITH.load(Relaxed);
        let is_on = source.switch("TAU_TRACE", built_with & TRACING_ON != 0);
        let mut settings = Self {
            is_on,
            profiles_by_default: !is_on || built_with & PROFILING_ON != 0,
            folder: PathBuf::new(),
            most_bytes: None,
            synchronize_clocks: false,
        };
        if is_on {
            let megabytes = source.amount("TAU_TRACE_MAX_MB", 0.0, 0.0, "megabytes");
            settings.most_bytes = (megabytes > 0.0).then_some((megabytes * 1e6).round() as usize);
            settings.folder = source.folder("TRACEDIR");
            settings.synchronize_clocks = source.switch("TAU_SYNCHRONIZE_CLOCKS", false);
            report_other_format(source);
        }
        settings
    }
}

fn report_other_format(source: &Source) {
    let format = source.text("TAU_TRACE_FORMAT");
    if let Some(format) = format.filter(|format| !format.eq_ignore_ascii_case("tau")) {
        message::say_for(
            Reach::Job,
            format_args!(
                "TAU_TRACE_FORMAT={format} is not written: the trace is in TAU's own format, and \
             `tauprof export --format otf2`, or `perfetto`, converts it"
            ),
        );
    }
}
