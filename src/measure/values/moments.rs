//! Whole numbers, summed without a histogram. So no store's address depends on the value.

use crate::sys::cell::Counter;

#[derive(Default)]
pub struct Moments {
    count: Counter,
    sum: Counter,
    /// The least significant word first.
    squares: [Counter; 2],
    /// Inverted, so that zero stands for none.
    least: Counter,
    most: Counter,
}

/// A copy of them.
#[derive(Clone, Copy, Default)]
pub struct MomentsSummary {
    pub count: u64,
    pub sum: u64,
    pub squares: u128,
    pub least: u64,
    pub most: u64,
}

impl Moments {
    #[inline(always)]
    pub fn record(&self, value: u64) {
        self.add(value, u128::from(value) * u128::from(value));
        self.least.set(self.least.get().max(!value));
        self.most.set(self.most.get().max(value));
    }

    /// Whether `record_usual` may have the value: it is between the extremes so far.
    #[inline(always)]
    pub fn is_usual(&self, value: u32) -> bool {
        // SAFETY: only the writer asks.
        unsafe {
            u64::from(value) <= self.most.get_own() && !u64::from(value) <= self.least.get_own()
        }
    }

    #[inline(always)]
    pub fn record_usual(&self, value: u32) {
        self.add(
            value.into(),
            u128::from(u64::from(value) * u64::from(value)),
        );
    }

    #[inline(always)]
    fn add(&self, value: u64, square: u128) {
        self.count.add(1);
        self.sum.add(value);
        // SAFETY: only the writer adds.
        let (low, carry) = unsafe { self.squares[0].get_own() }.overflowing_add(square as u64);
        self.squares[0].set(low);
        if carry || square >> 64 != 0 {
            self.squares[1].add((square >> 64) as u64 + u64::from(carry));
        }
    }

    fn squares(&self) -> u128 {
        u128::from(self.squares[1].get()) << 64 | u128::from(self.squares[0].get())
    }

    pub fn forget(&self) {
        let others = [&self.count, &self.sum, &self.least, &self.most];
        (self.squares.iter().chain(others)).for_each(|counter| counter.set(0));
    }

    pub fn summary(&self) -> MomentsSummary {
        MomentsSummary {
            count: self.count.get(),
            sum: self.sum.get(),
            squares: self.squares(),
            least: !self.least.get(),
            most: self.most.get(),
        }
    }
}

/// How long the calls that gave an event its values took.
#[derive(Default)]
pub struct Timing {
    pub ticks: Moments,
    /// Each call's value for `RATE_TICKS` ticks.
    pub rates: Moments,
}

impl Timing {
    pub const RATE_TICKS: u64 = 1 << 24;

    #[inline(always)]
    pub fn record(&self, amount: Option<u64>, ticks: u64) {
        self.ticks.record(ticks);
        if let Some(amount) = amount.filter(|&amount| amount > 0) {
            (self.rates).record(amount.saturating_mul(Self::RATE_TICKS) / ticks.max(1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn squares_carry_into_their_top_word() {
        let (moments, most) = (Moments::default(), u64::from(u32::MAX));
        let values = [most, 3, most, 1 << 40, (1 << 40) + most, most];
        values.iter().for_each(|&value| moments.record(value));
        assert_eq!(
            [2, 3, u32::MAX].map(|it| moments.is_usual(it)),
            [false, true, true]
        );
        moments.record_usual(u32::MAX);
        let (all, found) = (values.into_iter().chain([most]), moments.summary());
        let squares = all.clone().map(|value| u128::from(value).pow(2)).sum();
        assert_eq!(
            (found.count, found.sum, found.squares),
            (7, all.sum(), squares)
        );
        assert_eq!((found.least, found.most), (3, values[4]));
    }
}
