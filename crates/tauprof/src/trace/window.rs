//! The part of a trace that the user asks for.

use crate::error::{Error, Result};

/// Microseconds since the trace began.
#[derive(Clone, Copy)]
pub struct Window {
    pub from: u64,
    pub to: u64,
}

#[derive(clap::Args)]
#[group(id = "window")]
pub struct Args {
    /// Start the timeline this long after the trace's first record, such as 1.5s or 200ms
    #[arg(long, value_name = "TIME", value_parser = parse_micros)]
    from: Option<u64>,
    /// End the timeline this long after the trace's first record
    #[arg(long, value_name = "TIME", value_parser = parse_micros)]
    to: Option<u64>,
}

impl Args {
    pub fn check(&self, is_for_timeline: bool) -> Result<Window> {
        let (from, to) = (self.from.unwrap_or(0), self.to.unwrap_or(u64::MAX));
        if !is_for_timeline && self.from.or(self.to).is_some() {
            Err(Error::new(
                "--from and --to are only for a timeline: --format perfetto, otf2 or chrome",
            ))
        } else if from > to {
            Err(Error::new("--from is later than --to"))
        } else {
            Ok(Window { from, to })
        }
    }
}

fn parse_micros(text: &str) -> std::result::Result<u64, &'static str> {
    const UNITS: [(&str, f64); 6] = [
        ("us", 1.0),
        ("ms", 1e3),
        ("s", 1e6),
        ("min", 60e6),
        ("h", 3600e6),
        ("", 1e6),
    ];
    let in_unit = |(unit, micros): &(&str, f64)| {
        let number: f64 = text.trim().strip_suffix(unit)?.trim().parse().ok()?;
        (number >= 0.0).then(|| (number * micros).round() as u64)
    };
    (UNITS.iter().find_map(in_unit))
        .ok_or("expected seconds, or a number with us, ms, s, min or h, such as 1.5s")
}
