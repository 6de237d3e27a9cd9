//! The log buckets that durations and values are counted in.

/// Histograms have this many buckets to an octave: the top bits of a float's mantissa.
pub const BUCKET_BITS: u32 = 4;
pub const BUCKETS_PER_OCTAVE: usize = 1 << BUCKET_BITS;
pub const MANTISSA_BITS: u32 = f64::MANTISSA_DIGITS - 1;

/// The value that is off by the same ratio from both ends of a bucket: by 3.1% at most.
pub fn bucket_middle(least: f64, most: f64) -> f64 {
    if least == most {
        least
    } else {
        least * (2.0 / (1.0 + least / most))
    }
}
