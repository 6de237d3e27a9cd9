//! The sampler's settings.

use std::ffi::c_int;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::source::{Source, boolean};
use crate::sys::cpu_timer::Clock;

const DEFAULT_MICROS: u64 = 10_000;

static IS_WRAPPED: AtomicBool = AtomicBool::new(false);

/// Makes sampling the default. It has effect only before the settings are read.
pub fn note_wrapped_build() {
    IS_WRAPPED.store(true, Relaxed);
}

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

#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    /// By a setting, or by the launcher.
    Asked,
    /// The compiler wrappers have built the program.
    Wrapped,
    /// Samples are taken only to find the time of throttled calls, and get no rows.
    Throttling,
}

pub struct SamplingSettings {
    pub reason: Reason,
    pub period_nanos: u64,
    pub clock: Clock,
    /// `None` leaves the choice to the sampler.
    pub signal: Option<c_int>,
    pub resolution: Resolution,
    /// How many callers of each sample are shown.
    pub callers: usize,
}

impl SamplingSettings {
    /// `None` if the user has refused it.
    pub(super) fn read(source: &mut Source) -> Option<Self> {
        let is_launched = super::has_launchers_defaults();
        let given = source.text("TAU_SAMPLING").as_deref().and_then(boolean);
        if !source.switch("TAU_SAMPLING", is_launched || IS_WRAPPED.load(Relaxed)) {
            return given.is_none().then(Self::for_throttling);
        }
        let accepted = "microseconds of CPU time, from 100 to 1e9";
        let micros = source.value("TAU_EBS_PERIOD", DEFAULT_MICROS, accepted, |text| {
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
            reason: match is_launched || given.is_some() {
                true => Reason::Asked,
                false => Reason::Wrapped,
            },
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

    fn for_throttling() -> Self {
        Self {
            reason: Reason::Throttling,
            period_nanos: DEFAULT_MICROS * 1000,
            clock: Clock::harmless(),
            signal: None,
            resolution: Resolution::Line,
            callers: 0,
        }
    }
}

/// By the environment alone, for a process that has not read its settings.
pub fn sampling_seems_wanted() -> bool {
    let given = std::env::var("TAU_SAMPLING").ok();
    (given.and_then(|text| boolean(text.trim()))).unwrap_or(super::has_launchers_defaults())
}
