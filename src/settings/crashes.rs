//! The settings for jobs that end badly.

use std::time::Duration;

use tau_format::status::Pace;

use super::source::{Source, boolean, has_launchers_defaults};

pub struct CrashSettings {
    pub track_signals: bool,
    /// Whether that is the user's word, and not only the default.
    pub is_asked_for: bool,
    /// Whether a backtrace is printed for a termination as it is for a crash.
    pub echo_backtrace: bool,
    pub checkpoint_pace: Pace,
    pub status_pace: Pace,
}

impl CrashSettings {
    pub fn read(source: &mut Source) -> Self {
        let is_automatic = has_launchers_defaults();
        let checkpoint_pace = pace(source, "TAU_CHECKPOINT_SECONDS", is_automatic);
        let is_automatic = match checkpoint_pace {
            Pace::Every(_) => is_automatic,
            pace => pace == Pace::Automatic,
        };
        Self {
            track_signals: source.switch("TAU_TRACK_SIGNALS", true),
            is_asked_for: source.raw("TAU_TRACK_SIGNALS").is_some(),
            echo_backtrace: source.switch("TAU_ECHO_BACKTRACE", false),
            checkpoint_pace,
            status_pace: pace(source, "TAU_STATUS_SECONDS", is_automatic),
        }
    }
}

fn pace(source: &mut Source, name: &'static str, is_automatic: bool) -> Pace {
    const SHORTEST: f64 = 0.001;
    const AUTO: &str = "auto";
    let accepted =
        format!("{AUTO}, 0 for none, or seconds from {SHORTEST} to 1e9, with a point for decimals");
    let default = if is_automatic { AUTO } else { "0" };
    let chosen = source.value(name, default.to_owned(), &accepted, |text| {
        if text.eq_ignore_ascii_case(AUTO) {
            return Some(AUTO.into());
        }
        let is_off = boolean(text) == Some(false);
        let seconds: f64 = if is_off { 0.0 } else { text.parse().ok()? };
        (seconds == 0.0 || (SHORTEST..=1e9).contains(&seconds)).then(|| seconds.abs().to_string())
    });
    match chosen.parse() {
        Err(_) => Pace::Automatic,
        Ok(0.0) => Pace::Never,
        Ok(seconds) => Pace::Every(Duration::from_secs_f64(seconds)),
    }
}
