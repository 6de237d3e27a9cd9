//! Numbers in bulk. A table is an object of columns, and a column of numbers is one string.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Map, Value};
use tau_format::Distribution;

/// A letter for the narrowest type that holds them all exactly, then their little-endian bytes in base64.
pub fn packed(values: &[f64]) -> String {
    macro_rules! pack_as {
        ($($letter:literal $type:ty),*) => {$(
            if values.iter().all(|&value| value as $type as f64 == value || (value as $type as f64).is_nan()) {
                let bytes = values.iter().flat_map(|&value| (value as $type).to_le_bytes());
                return format!("{}{}", $letter, BASE64.encode(Vec::from_iter(bytes)));
            }
        )*};
    }
    pack_as!('B' u8, 'H' u16, 'I' u32, 'f' f32);
    let bytes = values.iter().flat_map(|value| value.to_le_bytes());
    format!("d{}", BASE64.encode(Vec::from_iter(bytes)))
}

pub struct Table<'a, Row> {
    rows: &'a [Row],
    columns: Map<String, Value>,
}

impl<'a, Row> Table<'a, Row> {
    pub fn of(rows: &'a [Row]) -> Self {
        let columns = Map::new();
        Self { rows, columns }
    }

    pub fn optional(mut self, name: &str, of: impl Fn(&'a Row) -> Option<f64>) -> Self {
        let values = Vec::from_iter(self.rows.iter().map(|row| of(row).unwrap_or(f64::NAN)));
        self.columns.insert(name.into(), packed(&values).into());
        self
    }

    pub fn number(self, name: &str, of: impl Fn(&'a Row) -> f64) -> Self {
        self.optional(name, |row| Some(of(row)))
    }

    pub fn flag(self, name: &str, of: impl Fn(&'a Row) -> bool) -> Self {
        self.number(name, |row| of(row).into())
    }

    /// Text, or any other JSON.
    pub fn with<T: Into<Value>>(mut self, name: &str, of: impl FnMut(&'a Row) -> T) -> Self {
        (self.columns).insert(name.into(), self.rows.iter().map(of).collect());
        self
    }

    pub fn done(self) -> Value {
        self.columns.into()
    }
}

/// The least, p50, p90, p99 and the most; a blank; and the counts of bars of equal width: on a
/// logarithmic scale, if the values are all positive.
pub fn histogram(distribution: &Distribution) -> String {
    const BARS: usize = 32;
    let (min, max) = (distribution.min(), distribution.max());
    let scale = |value: f64| if min > 0.0 { value.ln() } else { value };
    let mut counts = vec![0.0; if min < max { BARS } else { 1 }];
    let last = counts.len() - 1;
    for (value, count) in distribution.bins() {
        let fraction = (scale(value.max(min)) - scale(min)) / (scale(max) - scale(min));
        counts[((fraction * BARS as f64) as usize).min(last)] += count as f64;
    }
    let figures = [0.0, 0.5, 0.9, 0.99, 1.0].map(|fraction| distribution.quantile(fraction));
    format!("{} {}", packed(&figures), packed(&counts))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_value_is_changed_to_save_room() {
        let types = [255.0, 256.0, 65_536.0, -1.0, f64::NAN, 0.1, 5e9 + 1.0];
        let letters = types.map(|value| packed(&[1.0, value])[..1].to_owned());
        assert_eq!(letters.concat(), "BHIffdd");
        assert_eq!(packed(&[1.0, 256.0]), "HAQAAAQ==");
    }
}
