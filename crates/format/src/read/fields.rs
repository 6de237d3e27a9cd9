//! The numbers of a row.

use super::quoted;
use crate::{EventRow, Values};

/// What is left of a row: numbers between blanks.
pub(crate) struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.trim_ascii_start().is_empty()
    }

    /// The next field; and its value, if it is a plain integer, as most are.
    #[inline]
    fn next(&mut self) -> (&'a [u8], Option<u64>) {
        const DIGITS_THAT_FIT: usize = 19;
        let rest = self.0.trim_ascii_start();
        let (mut digits, mut value) = (0, 0u64);
        while let Some(digit @ b'0'..=b'9') = rest.get(digits) {
            value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
            digits += 1;
        }
        let more = rest[digits..]
            .iter()
            .take_while(|byte| !byte.is_ascii_whitespace())
            .count();
        let field;
        (field, self.0) = rest.split_at(digits + more);
        (
            field,
            (more == 0 && (1..=DIGITS_THAT_FIT).contains(&digits)).then_some(value),
        )
    }

    #[inline]
    pub fn number(&mut self, what: &str) -> Result<f64, String> {
        match self.next() {
            (_, Some(whole)) => Ok(whole as f64),
            (field, None) => parse(field).ok_or_else(|| complaint(field, what, "a number")),
        }
    }

    #[inline]
    pub fn count(&mut self, what: &str) -> Result<u64, String> {
        let is_count =
            |number: &f64| (0.0..=u64::MAX as f64).contains(number) && number.fract() == 0.0;
        match self.next() {
            (_, Some(whole)) => Ok(whole),
            // TAU prints counts as it does floats.
            (field, None) => parse(field)
                .or_else(|| Some(parse(field).filter(is_count)? as u64))
                .ok_or_else(|| complaint(field, what, "a count")),
        }
    }

    #[inline]
    pub fn values(&mut self) -> Result<Values, String> {
        Ok(Values {
            exclusive: self.number("exclusive value")?,
            inclusive: self.number("inclusive value")?,
        })
    }

    pub fn event(&mut self, name: String) -> Result<EventRow, String> {
        Ok(EventRow {
            name,
            count: self.count("number of samples")?,
            max: self.number("maximum")?,
            min: self.number("minimum")?,
            mean: self.number("mean")?,
            sum_of_squares: self.number("sum of squares")?,
            values: None,
        })
    }

    #[inline]
    pub fn end(&self) -> Result<(), String> {
        match self.is_empty() {
            true => Ok(()),
            false => Err(format!(
                "the row has a field too many: {}",
                quoted(self.0.trim_ascii())
            )),
        }
    }
}

fn parse<T: std::str::FromStr>(field: &[u8]) -> Option<T> {
    std::str::from_utf8(field).ok()?.parse().ok()
}

#[cold]
fn complaint(field: &[u8], what: &str, expected: &str) -> String {
    match field {
        [] => format!("the row ends before its {what}"),
        _ => format!("the {what}, {}, is not {expected}", quoted(field)),
    }
}

/// Keeps the string's memory, and skips decoding when the last file had the same text here.
#[inline]
pub(crate) fn set_text(text: &mut String, bytes: &[u8]) {
    if text.as_bytes() != bytes {
        text.clear();
        text.push_str(&String::from_utf8_lossy(bytes));
    }
}
