//! What the figures of a throttled timer's row are worth. That depends on what wrote the profile.

use crate::{Profile, TimerRow};

/// Metadata: what a start and a stop take. TAU records no such thing.
pub const PROBE_COST_KEY: &str = "TAU Probe Cost (ns)";
/// Metadata: one of the two values below.
pub const THROTTLED_TIME_KEY: &str = "Throttled Time";
pub const TIME_IS_SAMPLED: &str = "sampled";
pub const TIME_IS_IN_CALLERS: &str = "in callers";

/// What became of a throttled timer's later calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Throttling {
    /// They were counted, and their time is from samples.
    Sampled,
    /// They were counted, and a few were timed to stand for all.
    Estimated,
    /// They were counted, and their value is in their callers'.
    InCallers,
    /// TAU's way: they were neither counted nor measured.
    CutOff,
}

impl Throttling {
    /// Whether the row's value is only that of its first calls.
    pub fn is_partial(self) -> bool {
        matches!(self, Self::InCallers | Self::CutOff)
    }
}

impl Profile {
    /// For a row that is throttled, and the place of a metric.
    pub fn throttling(&self, row: &TimerRow, metric: usize) -> Throttling {
        match self.metadata_value(THROTTLED_TIME_KEY) {
            _ if row.has_group("TAU_UNTIMED") => Throttling::InCallers,
            Some(TIME_IS_SAMPLED) if self.wall_clock() == Some(metric) => Throttling::Sampled,
            Some(_) => Throttling::InCallers,
            None if self.metadata_value(PROBE_COST_KEY).is_some() => Throttling::Estimated,
            None => Throttling::CutOff,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Attribute;

    #[test]
    fn only_the_wall_clock_is_sampled() {
        let profile = Profile {
            metrics: vec!["PAPI_TOT_CYC".into(), "TIME".into()],
            metadata: vec![Attribute::new(THROTTLED_TIME_KEY, TIME_IS_SAMPLED)],
            ..Profile::default()
        };
        assert_eq!(
            [0, 1].map(|metric| profile.throttling(&TimerRow::default(), metric)),
            [Throttling::InCallers, Throttling::Sampled]
        );
    }
}
