use serde_json::json;
use tempfile::TempDir;

use crate::run::*;

/// Paths two frames deep. `root` calls `a` and `b;`, both call `c`, and `c` calls `d`.
fn two_deep() -> TempDir {
    let rows = [
        ("root", 1, 1.0, 63.0),
        ("a", 1, 2.0, 30.0),
        ("b;", 1, 4.0, 32.0),
        ("c", 2, 24.0, 56.0),
        ("d", 2, 32.0, 32.0),
        ("root => a", 1, 2.0, 30.0),
        ("root => b;", 1, 4.0, 32.0),
        ("a => c", 1, 8.0, 28.0),
        ("b;  => c", 1, 16.0, 28.0),
        ("c => d", 2, 32.0, 32.0),
    ];
    folder_of(&[profile(0, &rows)])
}

#[test]
fn short_paths_are_joined_only_where_one_caller_is_possible() {
    let expected = "root 1\nroot;b: 4\nroot;b:;c 16\nroot;a 2\nroot;a;c 8\n… => c;d 32\n";
    assert_eq!(tauprof(&two_deep(), "export --format folded"), expected);
    let tree = &json(&two_deep(), "report --format json --filter a")["tree"];
    assert_eq!(
        fields(tree, &["path", "inclusive"]),
        json!([["root", 63.0], ["root => a", 30.0]])
    );
}

#[test]
fn recursion_and_rows_that_only_lead_to_each_other_count_once() {
    let rows = [
        ("f", 3, 7.0, 7.0),
        ("f => f", 2, 6.0, 6.0),
        ("x => y", 1, 8.0, 8.0),
        ("y => x", 1, 16.0, 16.0),
    ];
    let out = tauprof(&folder_of(&[profile(0, &rows)]), "export");
    assert_eq!(out, "… => f;f 6\nf 1\ny 8\ny;x 16\n");
}

#[test]
fn speedscope_gets_a_weighted_sample_for_each_path() {
    let file = json(&two_deep(), "export --format speedscope");
    let frames = json!([["root"], ["b;"], ["c"], ["a"], ["… => c"], ["d"]]);
    assert_eq!(fields(&file["shared"]["frames"], &["name"]), frames);
    assert_eq!(
        fields(
            &file["profiles"],
            &["unit", "endValue", "samples", "weights"]
        ),
        json!([[
            "microseconds",
            63.0,
            [[0], [0, 1], [0, 1, 2], [0, 3], [0, 3, 2], [4, 5]],
            [1.0, 4.0, 16.0, 2.0, 8.0, 32.0]
        ]])
    );
}
