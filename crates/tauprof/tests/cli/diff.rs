use serde_json::json;
use tempfile::TempDir;

use crate::run::*;

/// From `a` to `b`, `solve` moves in its file and gets 10% slower, and `tiny` gets nine times slower.
fn two_runs(metadata_after: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let before = [
        (ROOT, 1, 99e3, 1000e3),
        ("solve [{a.c} {1}]", 4, 500e3, 500e3),
        ("old", 1, 400e3, 400e3),
        ("tiny", 1, 1e3, 1e3),
    ];
    let after = [
        (ROOT, 1, 99e3, 658e3),
        ("solve [{a.c} {7}]", 4, 550e3, 550e3),
        ("tiny", 1, 9e3, 9e3),
    ];
    write(&folder.path().join("a"), &[profile(0, &before)]);
    write(
        &folder.path().join("b"),
        &[0, 1].map(|node| with(profile(node, &after), metadata_after)),
    );
    folder
}

#[test]
fn changes_are_listed_by_size() {
    let folder = two_runs(&[]);
    let changes = &json(&folder, "diff a b --format json")["changes"];
    let expected = json!([
        ["(whole run)", -34.2],
        ["old", -100.0],
        ["solve [{a.c}]", 10.0],
        ["tiny", 800.0],
        [ROOT, 0.0]
    ]);
    assert_eq!(fields(changes, &["name", "percent"]), expected);
    assert_has(
        &tauprof(&folder, "diff a b"),
        "gone -400 ms 400 ms 0 1 to 0 old +10.0% +50.0 ms 500 ms 550 ms solve",
    );
}

#[test]
fn only_a_slowdown_that_matters_fails() {
    let folder = tempfile::tempdir().unwrap();
    for (run, solve, tiny) in [("a", 5e6, 1e4), ("b", 5.5e6, 3e4)] {
        let rows = [
            (ROOT, 1, 6e6 - solve - tiny, 6e6),
            ("solve", 4, solve, solve),
            ("tiny", 1, tiny, tiny),
        ];
        write(&folder.path().join(run), &[profile(0, &rows)]);
    }
    for (arguments, status) in [
        ("a b", 0),
        ("a b --fail-above 9.5%", 1),
        ("a b --fail-above 10 --min-share 0", 1),
        ("a b --fail-above 10", 0),
        ("b a --fail-above 100", 1),
        ("b a --fail-above 1000", 0),
        ("a a --fail-above 0", 0),
        ("a b --fail-above 9,5", 2),
        ("a absent --fail-above 5", 2),
    ] {
        assert_eq!(
            outcome(&mut command(&folder, &format!("diff {arguments}"))).0,
            status,
            "{arguments}"
        );
    }
    let (_, closed) = std::io::pipe().unwrap();
    assert_eq!(
        outcome(command(&folder, "diff a b --fail-above 5").stdout(closed)).0,
        1
    );
}

#[test]
fn an_unfinished_run_cannot_pass() {
    let (status, _, err) = outcome(&mut command(
        &two_runs(&[("SIGNAL", "Aborted")]),
        "diff a b --fail-above 50",
    ));
    assert_eq!(status, 2);
    assert_has(&err, "did not finish");
}
