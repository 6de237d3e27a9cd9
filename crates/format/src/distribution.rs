//! How a timer's calls or an event's values are spread.

/// An exact minimum and maximum, and counts of the values between them.
#[derive(Clone, Debug, PartialEq)]
pub struct Distribution {
    min: f64,
    max: f64,
    bins: Vec<(f64, u64)>,
}

impl Distribution {
    /// `bins` are (value, count) in any order. `None` when they count nothing.
    pub fn new(min: f64, max: f64, bins: impl IntoIterator<Item = (f64, u64)>) -> Option<Self> {
        let mut bins: Vec<(f64, u64)> = bins.into_iter().filter(|bin| bin.1 > 0).collect();
        bins.sort_by(|a, b| a.0.total_cmp(&b.0));
        (!bins.is_empty()).then_some(Self { min, max, bins })
    }
}
