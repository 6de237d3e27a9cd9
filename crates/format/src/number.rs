//! Numbers as all three readers take them, in any locale.

use std::fmt;

/// Shows the shortest form of a value, with at most 16 significant digits.
pub(crate) struct Number(pub f64);

impl Number {
    pub fn rounded(value: f64, digits: usize) -> Self {
        let rounded = format!("{value:.*e}", digits - 1).parse().ok();
        Self(
            rounded
                .filter(|rounded: &f64| rounded.is_finite())
                .unwrap_or(value),
        )
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.0;
        let thousandths = (value * 1e3 + 0.5) as u64;
        if value.is_nan() {
            f.write_str("NaN")
        } else if value.is_infinite() {
            // Java's spelling: ParaProf drops the rest of the file at C's.
            f.write_str(if value < 0.0 { "-Infinity" } else { "Infinity" })
        } else if thousandths < 1 << 52 && thousandths as f64 / 1e3 == value {
            // Nearly every time: whole nanoseconds, in microseconds.
            match (thousandths / 1000, thousandths % 1000) {
                (whole, 0) => write!(f, "{whole}"),
                (whole, part) if part % 100 == 0 => write!(f, "{whole}.{}", part / 100),
                (whole, part) if part % 10 == 0 => write!(f, "{whole}.{:02}", part / 10),
                (whole, part) => write!(f, "{whole}.{part:03}"),
            }
        } else if (1e-4..1e16).contains(&value.abs()) {
            write!(f, "{}", Self::rounded(value, 16).0)
        } else {
            write!(f, "{:E}", Self::rounded(value, 16).0)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Number;

    #[test]
    fn numbers_are_short_and_readable_by_java() {
        let cases = [
            (-0.0, "0"),
            (12.0, "12"),
            (1.5, "1.5"),
            (0.05, "0.05"),
            (0.007, "0.007"),
            (-40.0, "-40"),
            (0.1 + 0.2, "0.3"),
            (1.0 / 3.0, "0.3333333333333333"),
            (5e15, "5000000000000000"),
            (1e-300, "1E-300"),
            (f64::MAX, "1.7976931348623157E308"),
            (f64::INFINITY, "Infinity"),
        ];
        for (value, expected) in cases {
            assert_eq!(Number(value).to_string(), expected);
        }
    }
}
