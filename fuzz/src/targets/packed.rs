//! A packed profile survives being packed again. Inputs are not gzipped, which the reader allows.

use std::io::Read;

use tau_format::packed::Packer;
use tau_format::{Attribute, Profile, names};

use super::profiles::*;
use crate::scratch;

fn packed(threads: &[Profile]) -> Vec<u8> {
    let mut packer = Packer::new([(); 2].map(|()| tempfile::tempfile().unwrap()));
    threads.iter().for_each(|one| packer.add(one).unwrap());
    let mut bytes = Vec::new();
    packer.finish(&mut bytes).unwrap();
    bytes
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut large = sample(1);
    large.events[0].count = 5_000_000_000;
    let parts = ["long", "long (continued 2)"].map(|name| Attribute::new(name, "part"));
    large.metadata.extend(parts);
    let unzipped = |threads: &[Profile]| {
        let (bytes, mut plain) = (packed(threads), Vec::new());
        (flate2::read::GzDecoder::new(&bytes[..]).read_to_end(&mut plain)).unwrap();
        plain
    };
    vec![unzipped(&[sample(0)]), unzipped(&[sample(0), large])]
}

pub fn check(input: &[u8]) -> bool {
    if !input.starts_with(b"\0P\0P\0K") {
        return false;
    }
    let read = |name, bytes: &[u8]| read_run(&scratch::put(name, bytes), |_| true);
    let Ok(mut threads) = read("run.ppk", input).inspect_err(check_refusal) else {
        return false;
    };
    let mut written = fit_to_write(threads.pop().unwrap());
    written.put_root_first();
    // Counts are stored as floats, and rows like ParaProf's own sums are left out.
    for row in &mut written.timers {
        (row.calls, row.child_calls) = (row.calls as f64 as u64, row.child_calls as f64 as u64);
        row.groups = row.groups.replace("_DERIVED", "").into();
        row.name = names::identity(&row.name)
            .replace("[SUMMARY]", "[SUM]")
            .into();
    }
    let again = read("again.ppk", &packed(std::slice::from_ref(&written))).unwrap();
    assert_rows_came_back(&written, &again[0], |_, times| times);
    true
}
