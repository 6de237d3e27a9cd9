//! The settings for jobs that end badly.

use std::time::Duration;

use super::source::{Source, boolean};

pub struct CrashSettings {
    pub track_signals: bool,
    /// Whether that is the user's word, and not only the default.
    pub is_asked_for: bool,
    /// Whether a backtrace is printed for a termination as it is for a crash.
    pub echo_backtrace: bool,
    /// Zero for none.
    pub checkpoint_interval: Duration,
}

impl CrashSettings {
    pub fn read(source: &mut Source) -> Self {
        const SHORTEST: f64 = 0.001;
        let accepted =
            format!("0 for none, or seconds from {SHORTEST} to 1e9, with a point for decimals");
        let seconds = source.value("TAU_CHECKPOINT_SECONDS", 0.0, &accepted, |text| {
            let is_off = boolean(text) == Some(false);
            let seconds: f64 = if is_off { 0.0 } else { text.parse().ok()? };
            (seconds == 0.0 || (SHORTEST..=1e9).contains(&seconds)).then_some(seconds.abs())
        });
        Self {
            track_signals: source.switch("TAU_TRACK_SIGNALS", true),
            is_asked_for: source.raw("TAU_TRACK_SIGNALS").is_some(),
            echo_backtrace: source.switch("TAU_ECHO_BACKTRACE", false),
            checkpoint_interval: Duration::from_secs_f64(seconds),
        }
    }
}
