//! Input past a limit is refused, by a process that has little memory and time.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use crate::run::*;

/// Megabytes of address space, and seconds on a core.
fn capped(folder: &Path, megabytes: u32, file: &str) -> (i32, String, String) {
    let script = format!("ulimit -v {megabytes}000; ulimit -t 60; exec \"$0\" report {file}");
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_tauprof")]);
    outcome(command.current_dir(folder).env_clear())
}

#[track_caller]
fn assert_refused(folder: &Path, megabytes: u32, file: &str, cause: &str) {
    let (status, _, err) = capped(folder, megabytes, file);
    assert_eq!(status, 2, "{file}: {err}");
    assert_has(&err, cause);
}

fn gzipped(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    gzip.write_all(bytes.as_ref()).unwrap();
    gzip.finish().unwrap()
}

const TEXT: &str = "10000000 templated_functions\n# Name Calls Subrs Excl Incl ProfileCalls\n";
const XML: &str = "<profile_xml><thread id=\"a\" node=\"0\" context=\"0\" thread=\"0\"/>\
    <definitions thread=\"a\"><metric id=\"0\"><name>TIME</name></metric>\
    <event id=\"0\"><name>f</name></event></definitions>\
    <profile thread=\"a\"><interval_data metrics=\"0\">\n";

#[test]
fn ten_million_rows_in_a_small_file_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    for (name, start, row) in [
        ("profile.0.0.0.gz", TEXT, "\"f\" 1 0 1 1 0\n"),
        ("tauprofile.xml.gz", XML, "0 1 0 1 1\n"),
    ] {
        let rows = gzipped(row.repeat(100_000)).repeat(100);
        fs::write(folder.path().join(name), [gzipped(start), rows].concat()).unwrap();
        assert_refused(folder.path(), 300, name, "over the limit of 5000000 rows");
    }
}

#[test]
fn a_large_file_a_deep_one_and_a_large_claim_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let mut large = fs::File::create(path("large.0.0.0")).unwrap();
    large.write_all(TEXT.as_bytes()).unwrap();
    large.set_len(2 << 30).unwrap();
    let deep = format!("{TEXT}\"{}f\" 1 0 1 1 0\n", "f => ".repeat(100_000));
    fs::write(path("deep.0.0.0"), deep).unwrap();
    fs::write(path("deep.xml"), [XML, &"<a>".repeat(1_000_000)].concat()).unwrap();
    // The first version, with no header, and then the number of metrics.
    let packed = [1, 1, 0, i32::MAX].map(i32::to_be_bytes);
    let packed = gzipped([b"\0P\0P\0K", packed.as_flattened()].concat());
    fs::write(path("claim.ppk"), packed).unwrap();
    for (name, cause) in [
        ("large.0.0.0", "the file is over the limit of 1024 MiB"),
        ("deep.0.0.0", "over the limit of 100000 frames"),
        ("deep.xml", "over the limit of 64 deep"),
        ("claim.ppk", "over the limit of 1000 metrics"),
    ] {
        assert_refused(folder.path(), 100, name, cause);
    }
}

#[test]
fn running_out_of_memory_below_the_limits_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let rows = "\"f\" 1 0 1 1 0\n".repeat(2_000_000);
    fs::write(folder.path().join("profile.0.0.0"), [TEXT, &rows].concat()).unwrap();
    assert_refused(folder.path(), 100, ".", "out of memory");
}
