//! Numbers for people: three digits and a unit, the same in any locale.

use std::ops::RangeInclusive;

const DIGITS: usize = 3;

/// The sizes in which a quantity is shown, each with its symbol.
type Steps = &'static [(f64, &'static str)];

const TIMES: Steps = &[
    (1e-3, " ns"),
    (1.0, " µs"),
    (1e3, " ms"),
    (1e6, " s"),
    (60e6, " min"),
    (3600e6, " h"),
];
const COUNTS: Steps = &[
    (1.0, ""),
    (1e3, "k"),
    (1e6, "M"),
    (1e9, "G"),
    (1e12, "T"),
    (1e15, "P"),
];
const BYTES: Steps = &[
    (1.0, " B"),
    (1e3, " kB"),
    (1e6, " MB"),
    (1e9, " GB"),
    (1e12, " TB"),
    (1e15, " PB"),
];
const RATES: Steps = &[
    (1.0, " B/s"),
    (1e3, " kB/s"),
    (1e6, " MB/s"),
    (1e9, " GB/s"),
    (1e12, " TB/s"),
];
const KIB: f64 = 1024.0;
const MIB: f64 = KIB * KIB;
const BINARY_BYTES: Steps = &[
    (1.0, " B"),
    (KIB, " KiB"),
    (MIB, " MiB"),
    (MIB * KIB, " GiB"),
    (MIB * MIB, " TiB"),
    (MIB * MIB * KIB, " PiB"),
];

/// What one of a metric's or an event's values stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Count,
    Nanoseconds,
    Microseconds,
    Milliseconds,
    Seconds,
    Bytes,
    Kibibytes,
    Mebibytes,
    Gibibytes,
    MegabytesPerSecond,
}

impl Unit {
    pub fn of_metric(name: &str) -> Self {
        let name = name.to_ascii_uppercase();
        let is_time = name
            .split('_')
            .any(|word| matches!(word, "TIME" | "GETTIME" | "USEC"));
        match &*name {
            "TASK-CLOCK" | "CPU-CLOCK" => Self::Nanoseconds,
            _ if is_time || name == "LINUX_TIMERS" => Self::Microseconds,
            _ => Self::Count,
        }
    }

    /// By what the name has in parentheses. TAU's `KB` and `MB` are binary, but for rates.
    pub fn of_event(name: &str) -> Self {
        // A file's name or a timer's may follow, with parentheses of its own.
        let own =
            ([" : ", " <"].iter()).fold(name, |name, mark| name.split(mark).next().unwrap_or(name));
        let unit = |rest: &str| match rest.split_once(')')?.0 {
            "ns" => Some(Self::Nanoseconds),
            "us" | "µs" | "usec" | "microseconds" => Some(Self::Microseconds),
            "ms" | "msec" | "milliseconds" => Some(Self::Milliseconds),
            "s" | "sec" | "seconds" => Some(Self::Seconds),
            "B" | "bytes" | "Bytes" => Some(Self::Bytes),
            "KB" | "kB" | "KiB" => Some(Self::Kibibytes),
            "MB" | "MiB" => Some(Self::Mebibytes),
            "GB" | "GiB" => Some(Self::Gibibytes),
            "MB/s" => Some(Self::MegabytesPerSecond),
            _ => None,
        };
        (own.split(" (").skip(1).find_map(unit)).unwrap_or(Self::Count)
    }

    /// How large it is in the steps' terms, and the steps.
    pub fn scale(self) -> (f64, Steps) {
        match self {
            Self::Count => (1.0, COUNTS),
            Self::Nanoseconds => (1e-3, TIMES),
            Self::Microseconds => (1.0, TIMES),
            Self::Milliseconds => (1e3, TIMES),
            Self::Seconds => (1e6, TIMES),
            Self::Bytes => (1.0, BYTES),
            Self::Kibibytes => (KIB, BINARY_BYTES),
            Self::Mebibytes => (MIB, BINARY_BYTES),
            Self::Gibibytes => (MIB * KIB, BINARY_BYTES),
            Self::MegabytesPerSecond => (1e6, RATES),
        }
    }

    pub fn show(self, value: f64) -> String {
        self.show_digits(value, DIGITS)
    }

    pub fn show_digits(self, value: f64, digits: usize) -> String {
        let (factor, steps) = self.scale();
        let (value, size) = (value * factor, (value * factor).abs());
        let symbol = (steps.iter().find(|step| step.0 == 1.0)).map_or("", |step| step.1);
        let whole_below = match self {
            Self::Count => 10f64.powi(digits.max(5) as i32),
            _ if steps == TIMES => 0.0,
            _ => 1e3,
        };
        if !size.is_finite() || size == 0.0 && steps == TIMES {
            return (value + 0.0).to_string();
        } else if size < whole_below && value.fract() == 0.0 {
            return grouped(value as i128) + symbol;
        }
        match steps.iter().find(|step| size / step.0 < 999.5) {
            Some((step, symbol)) if size / step >= 0.001 => rounded(value / step, digits) + symbol,
            None if steps == TIMES && size < 1e18 => {
                grouped((value / 3600e6).round() as i128) + " h"
            }
            _ => format!("{value:.0$e}{symbol}", digits - 1),
        }
    }
}

/// `TIME` has several other names.
pub fn is_wall_clock(metric: &str) -> bool {
    let found = || tau_metrics::find(metric, |_| String::new());
    metric == "TIME" || matches!(found(), Ok((_, tau_metrics::Source::WallClock)))
}

/// How many digits tell the values in a range apart: two of them show where in it one lies.
pub fn digits_for(range: RangeInclusive<f64>) -> usize {
    /// Files keep little more of a mean.
    const MOST: f64 = 9.0;
    let (min, max) = range.into_inner();
    let shared = (min.abs().max(max.abs()) / (max - min)).log10().floor();
    match shared >= 2.0 && shared + 2.0 <= MOST {
        true => shared as usize + 2,
        false => DIGITS,
    }
}

/// For a value from 0.001 to 999.
fn rounded(value: f64, digits: usize) -> String {
    let rounds_up = 1.0 - 0.5 / 10f64.powi(digits as i32);
    let is_below = |bound: &&f64| value.abs() < *bound * rounds_up;
    let decimals = digits - DIGITS
        + [1e2, 1e1, 1.0, 0.1, 0.01]
            .iter()
            .take_while(is_below)
            .count();
    format!("{value:.decimals$}")
}

/// With commas between the thousands.
pub fn grouped(number: impl Into<i128>) -> String {
    let number = number.into();
    let mut text = number.to_string();
    let first = usize::from(number < 0) + 1;
    for place in (first..text.len().saturating_sub(2)).rev().step_by(3) {
        text.insert(place, ',');
    }
    text
}

pub fn bytes(count: u64) -> String {
    Unit::Bytes.show(count as f64)
}

pub fn percent(fraction: f64) -> String {
    format!("{:.1}%", 100.0 * fraction)
}

/// `1 rank`, `2 ranks`.
pub fn counted(count: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        grouped(count),
        if count == 1 { "" } else { "s" }
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_get_three_digits_and_a_unit() {
        let times = [
            0.0, 0.0123, 1.0, 999.4, 999.6, -2500.0, 90e6, 3600e6, 7.2e13,
        ];
        let shown = [
            "0", "12.3 ns", "1.00 µs", "999 µs", "1.00 ms", "-2.50 ms", "90.0 s", "60.0 min",
            "20,000 h",
        ];
        assert_eq!(times.map(|time| Unit::Microseconds.show(time)), shown);
        let counts = [
            8.0,
            -1024.0,
            0.75,
            0.0123,
            1e-9,
            123_456.0,
            5e9,
            1e300,
            f64::NAN,
        ];
        let shown = [
            "8", "-1,024", "0.750", "0.0123", "1.00e-9", "123k", "5.00G", "1.00e300", "NaN",
        ];
        assert_eq!(counts.map(|count| Unit::Count.show(count)), shown);
        assert_eq!(
            [999, -100, 1_234_567].map(grouped),
            ["999", "-100", "1,234,567"]
        );
    }
}
