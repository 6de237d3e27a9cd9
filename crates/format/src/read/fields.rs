//! The numbers of a row.

use std::sync::Arc;

use super::{digits, quoted};
use crate::{EventRow, TimerRow, Values, names};

/// What is left of a row: numbers between blanks, up to the end of the line.
pub(crate) struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    #[inline(always)]
    fn skip_blanks(&mut self) {
        while let [b' ' | b'\t', rest @ ..] = self.0 {
            self.0 = rest;
        }
    }

    #[inline(always)]
    pub fn is_empty(&mut self) -> bool {
        self.skip_blanks();
        // In XML, a CR alone ends a line too.
        matches!(self.0, [] | [b'\n' | b'\r', ..])
    }

    /// Passes the first `length` bytes, if they are a whole field.
    #[inline(always)]
    fn take(&mut self, length: usize) -> bool {
        match &self.0[length..] {
            [b' ', rest @ ..] => self.0 = rest,
            rest @ ([] | [b'\n' | b'\r' | b'\t', ..]) => self.0 = rest,
            _ => return false,
        }
        true
    }

    fn next(&mut self) -> &'a [u8] {
        self.skip_blanks();
        let length = self.0.iter().take_while(|byte| !byte.is_ascii_whitespace());
        self.0.split_off(..length.count()).unwrap_or_default()
    }

    #[inline(always)]
    pub fn number(&mut self, what: &str) -> Result<f64, String> {
        match digits::decimal(self.0) {
            Some((value, length)) if self.take(length) => Ok(value),
            _ => self.any_number(what),
        }
    }

    fn any_number(&mut self, what: &str) -> Result<f64, String> {
        let field = self.next();
        parse(field).ok_or_else(|| complaint(field, what, "a number"))
    }

    #[inline(always)]
    pub fn count(&mut self, what: &str) -> Result<u64, String> {
        match digits::whole(self.0) {
            (value, length @ 1..) if self.take(length) => Ok(value),
            _ => self.any_count(what),
        }
    }

    /// TAU prints counts as it does floats.
    fn any_count(&mut self, what: &str) -> Result<u64, String> {
        let is_count =
            |number: &f64| (0.0..=u64::MAX as f64).contains(number) && number.fract() == 0.0;
        let field = self.next();
        (parse(field).or_else(|| Some(parse(field).filter(is_count)? as u64)))
            .ok_or_else(|| complaint(field, what, "a count"))
    }

    /// Replaces all of the row but its name and groups.
    #[inline(always)]
    pub fn timer(&mut self, metrics: usize, row: &mut TimerRow) -> Result<(), String> {
        self.skip_blanks();
        row.calls = self.count("number of calls")?;
        row.child_calls = self.count("number of child calls")?;
        if row.values.len() != metrics {
            row.values.resize(metrics, Values::default());
        }
        for values in &mut row.values {
            values.exclusive = self.number("exclusive value")?;
            values.inclusive = self.number("inclusive value")?;
        }
        row.durations = None;
        Ok(())
    }

    /// Replaces all of the row but its name.
    pub fn event(&mut self, row: &mut EventRow) -> Result<(), String> {
        self.skip_blanks();
        row.count = self.count("number of samples")?;
        row.max = self.number("maximum")?;
        row.min = self.number("minimum")?;
        row.mean = self.number("mean")?;
        row.sum_of_squares = self.number("sum of squares")?;
        row.values = None;
        Ok(())
    }

    #[inline(always)]
    pub fn end(&mut self) -> Result<(), String> {
        match self.is_empty() {
            true => Ok(()),
            false => Err(format!(
                "the row has a field too many: {}",
                quoted(self.next())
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
        text.push_str(&names::decoded(bytes));
    }
}

/// Leaves alone what is right already: counting the groups' users makes the cores wait for each other.
#[inline(always)]
pub(crate) fn set_row_names(row: &mut TimerRow, name: &'static str, groups: &Arc<str>) {
    row.name = name.into();
    if !Arc::ptr_eq(&row.groups, groups) && *row.groups != **groups {
        row.groups = groups.clone();
    }
}

/// The item at `index`, to be written over; a new one just past the end.
#[inline(always)]
pub(crate) fn slot<T: Default>(all: &mut Vec<T>, index: usize) -> &mut T {
    if index == all.len() {
        all.push(T::default());
    }
    &mut all[index]
}

#[cfg(test)]
mod tests {
    use super::Fields;

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config::with_cases(5000))]

        #[test]
        fn a_number_is_what_the_standard_library_makes_of_it(
            field in "[0-9]{0,20}(\\.[0-9]{0,18})?([:/é]|E-?[0-9])?",
            rest in "( 1234567 |\n)?",
        ) {
            let row = format!("{field}{rest}");
            if !field.is_empty() {
                assert_eq!(Fields(row.as_bytes()).number("").ok(), field.parse().ok());
            }
            if let Ok(count) = field.parse() {
                assert_eq!(Fields(row.as_bytes()).count(""), Ok(count));
            }
        }
    }
}
