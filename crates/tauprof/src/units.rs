//! Numbers for people: three digits and a unit, the same in any locale.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Microseconds,
    Count,
}

impl Unit {
    pub fn of_metric(name: &str) -> Self {
        let name = name.to_ascii_uppercase();
        let is_time = name
            .split('_')
            .any(|word| matches!(word, "TIME" | "GETTIME" | "USEC"));
        match is_time || name == "LINUX_TIMERS" {
            true => Self::Microseconds,
            false => Self::Count,
        }
    }

    pub fn show(self, value: f64) -> String {
        const TIMES: [(f64, &str); 6] = [
            (1e-3, " ns"),
            (1.0, " µs"),
            (1e3, " ms"),
            (1e6, " s"),
            (60e6, " min"),
            (3600e6, " h"),
        ];
        const COUNTS: [(f64, &str); 6] = [
            (1.0, ""),
            (1e3, "k"),
            (1e6, "M"),
            (1e9, "G"),
            (1e12, "T"),
            (1e15, "P"),
        ];
        let size = value.abs();
        if size == 0.0 || !size.is_finite() {
            return (value + 0.0).to_string();
        } else if self == Self::Count && size < 1e5 && value.fract() == 0.0 {
            return grouped(value as i128);
        }
        let steps = if self == Self::Count { COUNTS } else { TIMES };
        match steps.iter().find(|step| size / step.0 < 999.5) {
            Some((step, unit)) if size / step >= 0.001 => three_digits(value / step) + unit,
            None if self == Self::Microseconds && size < 1e18 => {
                grouped((value / 3600e6).round() as i128) + " h"
            }
            _ => format!(
                "{value:.2e}{}",
                if self == Self::Count { "" } else { " µs" }
            ),
        }
    }
}

fn three_digits(value: f64) -> String {
    let decimals = [99.95, 9.995, 0.9995, 0.09995, 0.009995]
        .iter()
        .take_while(|&&bound| value.abs() < bound)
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
    let steps = [(1e3, "kB"), (1e6, "MB"), (1e9, "GB"), (1e12, "TB")];
    match steps.iter().rfind(|step| count as f64 >= 0.9995 * step.0) {
        Some((step, unit)) => format!("{} {unit}", three_digits(count as f64 / step)),
        None => format!("{count} B"),
    }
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
