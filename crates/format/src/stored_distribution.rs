//! A distribution as the value of a metadata pair: figures for people, then HdrHistograms.
//!
//! Each band of values is one histogram, written `hdr=+2^scale:base64`.
//! Histograms with the same sign and scale can be added by any HdrHistogram library.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use hdrhistogram::Histogram;
use hdrhistogram::serialization::{Serializer, V2Serializer};

use crate::Distribution;
#[cfg(feature = "read")]
use crate::bands::{BAND_OCTAVES, Band, DIGITS, STEP_BITS};
use crate::number::{Line, rounded};

impl Distribution {
    /// `None` if a step has more values than the format can count.
    pub(crate) fn encode(&self) -> Option<String> {
        let (mut line, bands) = (Line::default(), self.histograms());
        line.text("n=").whole(self.count());
        line.text(" min=").number(self.min());
        for (key, fraction) in [(" p50=", 0.5), (" p90=", 0.9), (" p99=", 0.99)] {
            let quantile = rounded(self.quantile_by(fraction, |rank| bands.step_at(rank)), 4);
            line.text(key)
                .number(quantile.max(self.min()).min(self.max()));
        }
        line.text(" max=").number(self.max());
        let mut text = line.into_string();
        for (band, histogram) in bands.iter() {
            if band.sign == 0 {
                _ = write!(text, " zeros={}", histogram.len());
            } else {
                let sign = if band.sign < 0 { '-' } else { '+' };
                _ = write!(text, " hdr={sign}2^{}:", band.scale);
                BASE64.encode_string(serialize(histogram)?, &mut text);
            }
        }
        Some(text)
    }
}

fn serialize(histogram: &Histogram<u64>) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    V2Serializer::new().serialize(histogram, &mut bytes).ok()?;
    Some(bytes)
}

#[cfg(feature = "read")]
impl Distribution {
    /// `None` if the text is damaged.
    pub(crate) fn decode(text: &str) -> Option<Self> {
        let (mut count, mut min, mut max, mut bins) = (None, None, None, Vec::new());
        let mut start = 0;
        for end in memchr::memchr_iter(b' ', text.as_bytes()).chain([text.len()]) {
            let field = &text[std::mem::replace(&mut start, end + 1)..end];
            match split_at(field, b'=')? {
                ("n", value) => count = value.parse::<u64>().ok(),
                ("min", value) => min = value.parse().ok(),
                ("max", value) => max = value.parse().ok(),
                ("zeros", value) => bins.push((0.0, value.parse().ok()?)),
                ("hdr", band) => decode_band(band, &mut bins)?,
                _ => {}
            }
        }
        let is_damaged = |it: &Self| Some(it.count()) != count || it.min() > it.max();
        Self::new(min?, max?, bins).filter(|it| !is_damaged(it))
    }
}

/// As `split_once`, which takes longer to start than these few bytes take to search.
#[cfg(feature = "read")]
fn split_at(text: &str, mark: u8) -> Option<(&str, &str)> {
    let at = text.bytes().position(|byte| byte == mark)?;
    Some((&text[..at], &text[at + 1..]))
}

/// The library's own reader allocates whatever a header asks for, and visits every empty step.
#[cfg(feature = "read")]
fn decode_band(band: &str, bins: &mut Vec<(f64, u64)>) -> Option<()> {
    const HEADER_BYTES: usize = 40;
    let (factor, encoded) = split_at(band, b':')?;
    let (sign, scale) = match split_at(factor, b'^')? {
        ("+2", scale) => (1, scale),
        ("-2", scale) => (-1, scale),
        _ => return None,
    };
    let scale = scale
        .parse()
        .ok()
        .filter(|scale| (-1100..=1024).contains(scale))?;
    let bytes = BASE64.decode(encoded).ok()?;
    let (header, mut counts) = bytes.split_at_checked(HEADER_BYTES)?;
    let word = |at: usize, size: usize| {
        (header[at..at + size].iter()).fold(0u64, |word, &byte| word << 8 | u64::from(byte))
    };
    // The cookie, the length of the counts, the digits and the lowest value.
    let expected = (0x1c84_9313, counts.len() as u64, DIGITS.into(), 1);
    ((word(0, 4), word(4, 4), word(12, 4), word(16, 8)) == expected).then_some(())?;
    bins.reserve(counts.len().div_ceil(2));
    let mut index = 0u64;
    while !counts.is_empty() {
        // A negative count stands for that many empty steps.
        let count = next_count(&mut counts)?;
        if count > 0 {
            let value = Band { sign, scale }.value(middle_of_step(index)?);
            bins.push((value, count as u64));
        }
        index = index.checked_add(if count < 0 { count.unsigned_abs() } else { 1 })?;
    }
    Some(())
}

/// A zigzag LEB128 number, whose ninth byte has eight bits.
#[cfg(feature = "read")]
fn next_count(bytes: &mut &[u8]) -> Option<i64> {
    let mut word = 0u64;
    for shift in (0..=56).step_by(7) {
        let byte = *bytes.split_off_first()?;
        word |= u64::from(if shift < 56 { byte & 0x7f } else { byte }) << shift;
        if byte < 0x80 {
            break;
        }
    }
    Some((word >> 1) as i64 ^ -((word & 1) as i64))
}

#[cfg(feature = "read")]
fn middle_of_step(index: u64) -> Option<u64> {
    let octave = (index >> STEP_BITS).saturating_sub(1);
    (octave <= BAND_OCTAVES as u64)
        .then(|| ((index - (octave << STEP_BITS)) << octave) + (1 << octave) / 2)
}

#[cfg(all(test, feature = "read"))]
mod tests {
    use super::*;

    #[test]
    fn values_of_every_size_come_back_within_half_a_percent() {
        let sizes = [
            5e-324,
            3e-320,
            1e-300,
            0.0039,
            0.004,
            1.0,
            1.01,
            255.9,
            257.0,
            1e9,
            f64::MAX,
        ];
        let values = sizes.iter().flat_map(|size| [*size, -size]).chain([0.0]);
        let stored = Distribution::new(-f64::MAX, f64::MAX, values.zip(1..)).unwrap();
        let read = Distribution::decode(&stored.encode().unwrap()).unwrap();
        assert_eq!((read.min(), read.max()), (-f64::MAX, f64::MAX));
        let [read, stored] = [read, stored].map(|one| {
            let mut bins = one.bins();
            bins.sort_by_key(|bin| bin.1);
            bins
        });
        assert_eq!(read.len(), stored.len());
        for (read, stored) in read.iter().zip(stored) {
            assert!(
                (read.0 - stored.0).abs() <= stored.0.abs() * 0.005,
                "{stored:?}: {read:?}"
            );
            assert_eq!(read.1, stored.1);
        }
    }

    #[test]
    fn a_band_reads_as_the_library_reads_it() {
        let mut written = Histogram::new(DIGITS).unwrap();
        (0..63).for_each(|bit| written.record_n(128 + bit * bit * 2100, 1 << bit).unwrap());
        let bytes = serialize(&written).unwrap();
        let mut library = hdrhistogram::serialization::Deserializer::new();
        let histogram: Histogram<u64> = library.deserialize(&mut &bytes[..]).unwrap();
        let expected: Vec<_> = (histogram.iter_recorded())
            .map(|step| {
                (
                    histogram.median_equivalent(step.value_iterated_to()) as f64,
                    step.count_at_value(),
                )
            })
            .collect();
        let mut bins = Vec::new();
        decode_band(&format!("+2^0:{}", BASE64.encode(bytes)), &mut bins).unwrap();
        assert_eq!((bins.len(), bins), (63, expected));
    }

    #[test]
    fn what_cannot_be_stored_whole_is_not_stored() {
        let huge = Distribution::new(1.0, 1e9, [(1.0, 1), (1e9, 1 << 63)]);
        assert_eq!(huge.unwrap().encode(), None);
    }

    #[test]
    fn a_wrong_count_and_crossed_extremes_are_damage() {
        let text = Distribution::single(2.0).encode().unwrap();
        assert!(
            text.starts_with("n=1 min=2 p50=2 p90=2 p99=2 max=2 hdr=+2^-15:"),
            "{text}"
        );
        assert_eq!(Distribution::decode(&text.replace("n=1", "n=2")), None);
        assert_eq!(Distribution::decode(&text.replace("min=2", "min=3")), None);
    }
}
