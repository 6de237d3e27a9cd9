//! The sampler's settings.

use std::ffi::c_int;

use super::source::{Source, boolean};
use crate::sys::cpu_timer::Clock;

/// Set by `tauprof run`, under which sampling is on unless a setting says otherwise.
const BY_DEFAULT: &str = "TAUPROF_SAMPLES";

/// These are read only while sampling is on.
pub(super) const NAMES: [&str; 6] = [
    "TAU_EBS_PERIOD",
    "TAU_EBS_RESOLUTION",
    "TAU_EBS_SIGNAL",
    "TAU_EBS_SOURCE",
    "TAU_EBS_UNWIND",
    "TAU_EBS_UNWIND_DEPTH",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Resolution {
    Line,
    Function,
    File,
}

pub struct SamplingSettings {
    pub period_nanos: u64,
    pub clock: Clock,
    /// `None` leaves the choice to the sampler.
    pub signal: Option<c_int>,
    pub resolution: Resolution,
    /// How many callers of each sample are shown.
    pub callers: usize,
}

impl SamplingSettings {
    /// `None` if it is off.
    pub(super) fn read(source: &mut Source) -> Option<Self> {
        let is_default = std::env::var_os(BY_DEFAULT).is_some();
        source.switch("TAU_SAMPLING", is_default).then_some(())?;
        let accepted = "microseconds of CPU time, from 100 to 1e9";
        let micros = source.value("TAU_EBS_PERIOD", 10_000, accepted, |text| {
            (text
                .parse()
                .ok()
                .filter(|micros| (100.0..=1e9).contains(micros)))
            .map(|micros: f64| micros as u64)
        });
        let cpu = Clock::harmless();
        let sources = [
            ("itimer", cpu),
            ("TIME", cpu),
            ("CPU_TIME", cpu),
            ("USER_TIME", Clock::User),
        ];
        let resolutions = [
            ("line", Resolution::Line),
            ("function", Resolution::Function),
            ("function_line", Resolution::Function),
            ("file", Resolution::File),
        ];
        let accepted = "a real-time signal's number, or 0 for any free one";
        let signal = source.value("TAU_EBS_SIGNAL", 0, accepted, |text| {
            let is_fit = |number: &c_int| (libc::SIGRTMIN()..=libc::SIGRTMAX()).contains(number);
            text.parse()
                .ok()
                .filter(|number| *number == 0 || is_fit(number))
        });
        let depth = source.count("TAU_EBS_UNWIND_DEPTH", 0, 1_000_000);
        Some(Self {
            period_nanos: micros * 1000,
            clock: source.choice("TAU_EBS_SOURCE", &sources),
            signal: (signal != 0).then_some(signal),
            resolution: source.choice("TAU_EBS_RESOLUTION", &resolutions),
            callers: match (source.switch("TAU_EBS_UNWIND", true), depth) {
                (false, _) => 0,
                (true, 0) => usize::MAX,
                (true, depth) => depth as usize,
            },
        })
    }
}

/// By the environment alone, for a process that has not read its settings.
pub fn sampling_seems_wanted() -> bool {
    let given = std::env::var("TAU_SAMPLING").ok();
    (given.and_then(|text| boolean(text.trim()))).unwrap_or(std::env::var_os(BY_DEFAULT).is_some())
}
