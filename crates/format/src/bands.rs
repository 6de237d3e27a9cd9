//! HdrHistograms of floats.
//!
//! An HdrHistogram holds positive integers. So the values are split by sign and into fixed bands of
//! 16 octaves, and each band is one histogram of `|value| / 2^scale`.

use std::cmp::Ordering;

use hdrhistogram::Histogram;

/// Two digits are 128 steps to an octave: a value is within 0.4% of its step's middle.
pub(crate) const DIGITS: u8 = 2;
pub(crate) const STEP_BITS: i32 = 7;
pub(crate) const BAND_OCTAVES: i32 = 16;

/// `value * 2^power`, in two steps since the factor itself may be no float.
#[inline]
fn scaled(value: f64, power: i32) -> f64 {
    let factor = |power: i32| f64::from_bits(((1023 + power) as u64) << 52);
    value * factor(power / 2) * factor(power - power / 2)
}

/// The scale of the band that holds a positive value. One band is centred on 1.
#[inline]
fn scale_of(size: f64) -> i32 {
    let exponent_of = |normal: f64| (normal.to_bits() >> 52) as i32 - 1023;
    let exponent = match size.is_normal() {
        true => exponent_of(size),
        false => exponent_of(scaled(size, 64)) - 64,
    };
    exponent - (exponent + BAND_OCTAVES / 2).rem_euclid(BAND_OCTAVES) - STEP_BITS
}

/// An integer in the step whose middle is nearest. A band's first octave has steps of one, which
/// are their own middles; further up, rounding could carry a value into the next step.
#[inline]
fn in_step(in_band: f64) -> u32 {
    let last_unit_step = (2 << STEP_BITS) - 1;
    ((in_band + 0.5) as u32)
        .min(last_unit_step)
        .max(in_band as u32)
}

/// What a histogram's integers are multiplied by: `sign * 2^scale`. Zeros have a band to themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Band {
    pub sign: i32,
    pub scale: i32,
}

impl Band {
    /// With the value's integer. What is not finite counts as the largest float.
    #[inline]
    fn of(value: f64) -> (Self, u64) {
        if value == 0.0 {
            return (Self { sign: 0, scale: 0 }, 0);
        }
        let size = value.abs().min(f64::MAX);
        let (sign, scale) = (if value < 0.0 { -1 } else { 1 }, scale_of(size));
        (Self { sign, scale }, in_step(scaled(size, -scale)).into())
    }

    pub fn value(self, whole: u64) -> f64 {
        f64::from(self.sign) * scaled(whole as f64, self.scale).min(f64::MAX)
    }

    /// By the values they hold.
    fn order(self, other: Self) -> Ordering {
        (self.sign, self.sign * self.scale).cmp(&(other.sign, other.sign * other.scale))
    }
}

/// The values that a histogram does not tell apart.
pub(crate) struct Step {
    band: Band,
    lowest: u64,
    width: u64,
}

impl Step {
    fn around(whole: u64, band: Band, histogram: &Histogram<u64>) -> Self {
        Self {
            band,
            lowest: histogram.lowest_equivalent(whole),
            width: histogram.equivalent_range(whole),
        }
    }

    pub fn middle(&self) -> f64 {
        self.band.value(self.lowest + self.width / 2)
    }

    pub fn holds(&self, value: f64) -> bool {
        let (band, whole) = Band::of(value);
        band == self.band && (self.lowest..self.lowest + self.width).contains(&whole)
    }
}

/// In increasing order of their values.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Bands(Vec<(Band, Histogram<u64>)>);

/// The library fails only on bounds, and every band has the same.
const FITS: &str = "a band's integers fit its histogram";

impl Bands {
    #[inline]
    fn histogram(&mut self, band: Band, highest: u64) -> &mut Histogram<u64> {
        let known = self.0.iter().position(|known| known.0 == band);
        let place = known.unwrap_or_else(|| self.insert(band, highest));
        &mut self.0[place].1
    }

    fn insert(&mut self, band: Band, highest: u64) -> usize {
        let mut histogram = Histogram::new_with_max(highest.max(2), DIGITS).expect(FITS);
        histogram.auto(true);
        let place = self.0.partition_point(|known| known.0.order(band).is_lt());
        self.0.insert(place, (band, histogram));
        place
    }

    #[inline]
    pub fn record(&mut self, value: f64, count: u64) {
        let (band, whole) = Band::of(value);
        (self.histogram(band, whole).record_n(whole, count)).expect(FITS);
    }

    pub fn add(&mut self, other: &Self) {
        for (band, theirs) in &other.0 {
            (self.histogram(*band, theirs.max()).add(theirs)).expect(FITS);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Band, Histogram<u64>)> {
        self.0.iter()
    }

    /// The middle and the count of each step that has values.
    pub fn bins(&self) -> impl Iterator<Item = (f64, u64)> {
        self.iter().flat_map(|(band, histogram)| {
            histogram.iter_recorded().map(|found| {
                let step = Step::around(found.value_iterated_to(), *band, histogram);
                (step.middle(), found.count_at_value())
            })
        })
    }

    /// The step of the `rank`th least value, from one.
    pub fn step_at(&self, mut rank: u64) -> Option<Step> {
        for (band, histogram) in self.iter() {
            let count = histogram.len();
            if rank <= count {
                let by_size = if band.sign < 0 {
                    count - rank + 1
                } else {
                    rank
                };
                // Halfway to the rank below, since the library rounds up.
                let whole = histogram.value_at_quantile((by_size as f64 - 0.5) / count as f64);
                return Some(Step::around(whole, *band, histogram));
            }
            rank -= count;
        }
        None
    }
}
