use serde_json::json;
use tempfile::TempDir;

use crate::run::*;

/// From `a` to `b`, `solve` moves in its file and gets 10% slower, and `tiny` gets three times slower.
fn two_runs(metadata_after: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let before = [
        (ROOT, 1, 99.0, 1000.0),
        ("solve [{a.c} {1}]", 4, 500.0, 500.0),
        ("old", 1, 400.0, 400.0),
        ("tiny", 1, 1.0, 1.0),
    ];
    let after = [
        (ROOT, 1, 99.0, 652.0),
        ("solve [{a.c} {7}]", 4, 550.0, 550.0),
        ("tiny", 1, 3.0, 3.0),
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
        ["(whole run)", -34.8],
        ["old", -100.0],
        ["solve [{a.c}]", 10.0],
        ["tiny", 200.0],
        [ROOT, 0.0]
    ]);
    assert_eq!(fields(changes, &["name", "percent"]), expected);
    assert_has(
        &tauprof(&folder, "diff a b"),
        "gone -400 µs 400 µs 0 1 to 0 old +10.0% +50.0 µs 500 µs 550 µs solve",
    );
}

#[test]
fn only_a_slowdown_that_matters_fails() {
    let folder = two_runs(&[]);
    for (arguments, status) in [
        ("a b", 0),
        ("a b --fail-above 9.5%", 1),
        ("a b --fail-above 10", 0),
        ("a b --fail-above 10 --min-share 0", 1),
        ("b a --fail-above 1000", 1),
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
