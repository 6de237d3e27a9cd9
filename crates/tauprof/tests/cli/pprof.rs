//! `expected.txt` has each command's output, which is also that of pprof from TAU 2.35.

use std::os::unix::process::CommandExt;

use crate::run::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/pprof");

#[test]
fn every_flag_gives_pprofs_bytes_under_the_name_pprof() {
    let cases: Vec<&str> = include_str!("pprof/expected.txt")
        .split("$ pprof")
        .skip(1)
        .collect();
    assert_eq!(cases.len(), 16);
    for (flags, expected) in cases.iter().map(|case| case.split_once('\n').unwrap()) {
        let found = outcome(command(FIXTURES, flags).arg0("/usr/bin/pprof"));
        assert_eq!(found, (0, expected.into(), String::new()), "pprof{flags}");
    }
}

#[test]
fn gaps_in_the_numbering_are_passed() {
    let folder = folder_of(&[2, 5].map(|node| profile(node, &[(ROOT, 1, 3000.0, 3000.0)])));
    let (_, out, _) = outcome(command("/", "pprof").env("PROFILEDIR", folder.path()));
    assert_has(
        &out,
        &format!("files in {}/profile.* NODE 2;", folder.path().display()),
    );
    assert_has(&out, "NODE 5;CONTEXT 0;THREAD 0:");
    assert_has(&out, "100.0 6 6 2 0 3000 .TAU application");
}

#[test]
fn a_damaged_file_gives_no_table_and_status_1() {
    let folder = folder_of(&[profile(0, &[(ROOT, 1, 1.0, 1.0)])]);
    std::fs::write(
        folder.path().join("profile.1.0.0"),
        "1 templated_functions\n# Name",
    )
    .unwrap();
    let (status, out, err) = outcome(&mut command(&folder, "pprof"));
    assert_eq!((status, &*out), (1, ""));
    assert_has(&err, "profile.1.0.0:2: the file is cut short");
}
