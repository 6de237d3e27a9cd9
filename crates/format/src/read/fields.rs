//! The numbers of a row.

use crate::{EventRow, Values};

pub(crate) struct Fields<'a>(pub std::str::SplitAsciiWhitespace<'a>);

impl Fields<'_> {
    pub fn number(&mut self, what: &str) -> Result<f64, String> {
        let text = self
            .0
            .next()
            .ok_or_else(|| format!("the row ends before its {what}"))?;
        text.parse()
            .map_err(|_| format!("the {what}, \"{text}\", is not a number"))
    }

    pub fn count(&mut self, what: &str) -> Result<u64, String> {
        let text = self.0.clone().next();
        let number = self.number(what)?;
        (text.and_then(|text| text.parse().ok()))
            .or((number >= 0.0 && number.fract() == 0.0).then_some(number as u64))
            .ok_or_else(|| format!("the {what}, {number}, is not a count"))
    }

    pub fn values(&mut self) -> Result<Values, String> {
        Ok(Values {
            exclusive: self.number("exclusive value")?,
            inclusive: self.number("inclusive value")?,
        })
    }

    pub fn event(&mut self, name: &str) -> Result<EventRow, String> {
        Ok(EventRow {
            name: name.into(),
            count: self.count("number of samples")?,
            max: self.number("maximum")?,
            min: self.number("minimum")?,
            mean: self.number("mean")?,
            sum_of_squares: self.number("sum of squares")?,
            values: None,
        })
    }
}
