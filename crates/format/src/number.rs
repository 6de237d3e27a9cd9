//! Numbers as all three readers take them, in any locale.

use std::io::{self, Write};

pub(crate) fn rounded(value: f64, digits: usize) -> f64 {
    let rounded = format!("{value:.*e}", digits - 1).parse().ok();
    (rounded.filter(|rounded: &f64| rounded.is_finite())).unwrap_or(value)
}

/// A row in the making. `write!` would take several times as long, over very many rows.
#[derive(Default)]
pub(crate) struct Line(Vec<u8>);

impl Line {
    #[inline]
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.0.extend_from_slice(text.as_bytes());
        self
    }

    #[inline]
    pub fn whole(&mut self, number: u64) -> &mut Self {
        match u8::try_from(number) {
            Ok(digit @ 0..10) => self.0.push(b'0' + digit),
            _ => _ = self.text(itoa::Buffer::new().format(number)),
        }
        self
    }

    /// The shortest form of a value, with at most 16 significant digits.
    pub fn number(&mut self, value: f64) -> &mut Self {
        let thousandths = (value * 1e3 + 0.5) as i64;
        if (0..1 << 52).contains(&thousandths) && thousandths as f64 / 1e3 == value {
            // Nearly every time: whole nanoseconds, in microseconds.
            let (whole, part) = (thousandths as u64 / 1000, thousandths as u64 % 1000);
            let [tenths, hundredths, last] = [part / 100, part / 10 % 10, part % 10];
            let digits = [tenths, hundredths, last].map(|digit| b'0' + digit as u8);
            let unneeded = match (part, hundredths, last) {
                (0, ..) => 4,
                (_, 0, 0) => 2,
                (.., 0) => 1,
                _ => 0,
            };
            self.whole(whole).text(".").0.extend_from_slice(&digits);
            self.0.truncate(self.0.len() - unneeded);
        } else {
            _ = self.uncommon_number(value);
        }
        self
    }

    fn uncommon_number(&mut self, value: f64) -> io::Result<()> {
        if value.is_nan() {
            write!(self.0, "NaN")
        } else if value.is_infinite() {
            // Java's spelling: ParaProf drops the rest of the file at C's.
            write!(self.0, "{}Infinity", if value < 0.0 { "-" } else { "" })
        } else if (1e-4..1e16).contains(&value.abs()) {
            write!(self.0, "{}", rounded(value, 16))
        } else {
            write!(self.0, "{:E}", rounded(value, 16))
        }
    }

    pub fn into_string(self) -> String {
        String::from_utf8(self.0).expect("only text and digits were added")
    }

    /// Adds the line end, and is empty again.
    #[inline]
    pub fn write_to(&mut self, out: &mut impl Write) -> io::Result<()> {
        self.0.push(b'\n');
        let written = out.write_all(&self.0);
        self.0.clear();
        written
    }
}

#[cfg(test)]
mod tests {
    use super::Line;

    #[test]
    fn numbers_are_short_and_readable_by_java() {
        let cases = [
            (-0.0, "0"),
            (12.0, "12"),
            (1.5, "1.5"),
            (100.0, "100"),
            (10.101, "10.101"),
            (4e12 + 0.25, "4000000000000.25"),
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
            assert_eq!(Line::default().number(value).0, expected.as_bytes());
        }
    }
}
