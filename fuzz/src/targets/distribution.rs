//! A stored distribution has the counts that HdrHistogram's own reader finds, and survives being
//! written. An input is its text up to the histogram, and that histogram's counts.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use hdrhistogram::Histogram;
use hdrhistogram::serialization::{Deserializer, Serializer, V2Serializer};
use tau_format::{Profile, text};

use super::profiles::*;
use super::{halves, joined};

const HEADER_BYTES: usize = 40;

fn serialized(values: &[u64]) -> Vec<u8> {
    let (mut histogram, mut bytes) = (Histogram::<u64>::new_with_max(1 << 24, 2).unwrap(), vec![]);
    values.iter().for_each(|&it| histogram.record(it).unwrap());
    V2Serializer::new()
        .serialize(&histogram, &mut bytes)
        .unwrap();
    bytes
}

pub fn seeds() -> Vec<Vec<u8>> {
    let counts = &serialized(&[128, 300, 300, 70_000])[HEADER_BYTES..];
    [
        "min=128 max=70000 hdr=+2^0",
        "min=-9e-300 max=0 zeros=0 hdr=-2^-1023",
    ]
    .map(|text| joined(text, counts))
    .into()
}

fn parse(stored: &str) -> Option<Profile> {
    let file = format!(
        "0 templated_functions\n# <metadata><attribute><name>TAU Distribution (event): e</name>\
         <value>{stored}</value></attribute></metadata>\n0 aggregates\n1 userevents\n#\n\"e\" 2 0 0 0 0\n"
    );
    text::parse("".as_ref(), file.as_bytes()).ok()
}

pub fn check(input: &[u8]) -> bool {
    let (text, counts) = halves(input);
    let text = String::from_utf8_lossy(text).replace(['<', '&'], "");
    let mut bytes = [&serialized(&[])[..HEADER_BYTES], counts].concat();
    bytes[4..8].copy_from_slice(&(counts.len() as u32).to_be_bytes());
    // The library overflows on the most negative count.
    let theirs = (!counts.windows(9).any(|it| it == [0xff; 9]))
        .then(|| {
            Deserializer::new()
                .deserialize::<u64, _>(&mut &bytes[..])
                .ok()
        })
        .flatten();
    let count = theirs.as_ref().map_or(1, Histogram::len);
    let Some(profile) = parse(&format!("n={count} {text}:{}", BASE64.encode(bytes))) else {
        return false;
    };
    let ours = profile.events[0].values.as_deref().unwrap();
    if let Some(theirs) = theirs.filter(|_| text.matches('=').count() == 3)
        && text.ends_with(" hdr=+2^0")
    {
        let bins = theirs.iter_recorded().map(|step| {
            let middle = theirs.median_equivalent(step.value_iterated_to());
            (middle as f64, step.count_at_value())
        });
        assert_eq!(ours.bins(), Vec::from_iter(bins));
    }
    let (written, mut file) = (fit_to_write(profile), Vec::new());
    text::write(&mut file, &written, 0).unwrap();
    let read = text::parse("".as_ref(), &file).unwrap();
    assert_rows_came_back(&written, &read, |_, times| times);
    true
}
