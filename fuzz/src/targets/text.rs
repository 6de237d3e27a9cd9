//! A text profile reads the same into a profile that held another, and survives being written.

use std::fs;

use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
use tau_format::{Profile, ReadError, text};

use super::fixture;
use super::profiles::*;
use crate::scratch;

pub fn seeds() -> Vec<Vec<u8>> {
    let odd = "2 templated_functions_hw_counters\n# Name Calls Subrs Excl Incl SumExclSqr ProfileCalls \
        # <metadata><attribute><name>b</name><value><![CDATA[x<y]]></value></attribute></metadata>\n\
        \"a\" 5E+09 0 1.5E+16 INF 4 0\n\"a => b\"  1 0 -NAN 2 4 0 GROUP=\"|TAU_USER | TAU_IO\"\n\
        0 aggregates\n0 userevents\n";
    let of_pprof = fixture("crates/tauprof/tests/cli/pprof/profile.0.0.0");
    vec![fixture(SAMPLE), of_pprof, odd.into()]
}

/// One worker then reads all of a run's files.
fn on_one_core<R>(work: impl FnOnce() -> R) -> R {
    let (all, mut one) = (sched_getaffinity(None).unwrap(), CpuSet::new());
    one.set(sched_getcpu());
    sched_setaffinity(None, &one).unwrap();
    let result = work();
    sched_setaffinity(None, &all).unwrap();
    result
}

/// As the last of a run whose other threads are the sample. Their rows are what it is read into.
fn read_after_others(input: &[u8]) -> Result<Profile, ReadError> {
    let folder = scratch::path("run");
    if fs::create_dir(&folder).is_ok() {
        // The first file's size sets that of a batch, here to one file.
        scratch::put("run/profile.0.0.0", vec![b' '; 128 << 10]);
        scratch::put("run/profile.1.0.0", fixture(SAMPLE));
    }
    scratch::put("run/profile.2.0.0", input);
    Ok(on_one_core(|| read_run(&folder, |id| id.node > 0))?.remove(1))
}

pub fn check(input: &[u8]) -> bool {
    let reusing = read_after_others(input);
    let mut profile = match text::read_file(&scratch::path("run/profile.2.0.0")) {
        Ok(profile) => profile,
        Err(error) => {
            check_refusal(&error);
            assert_eq!(reusing.unwrap_err().to_string(), error.to_string());
            return false;
        }
    };
    profile.put_root_first();
    if profile.metrics == ["TIME"] {
        assert_same(&reusing.unwrap(), &profile);
    }
    let (written, mut bytes) = (fit_to_write(profile), Vec::new());
    text::write(&mut bytes, &written, 0).unwrap();
    let read = text::parse("".as_ref(), &bytes).unwrap();
    assert_rows_came_back(&written, &read, |place, [exclusive, inclusive]| {
        let whole = (place == 0).then_some([exclusive.round(), inclusive.ceil()]);
        (whole.unwrap_or([exclusive, inclusive])).map(|time| time.max(0.0))
    });
    true
}
