use std::fs;

use serde_json::json;
use tempfile::TempDir;

use crate::run::*;
use crate::scripted_trace::traced;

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

#[test]
fn inferno_draws_each_name_as_a_frame_of_its_own() {
    let names = [
        "level 1",
        "level 2",
        "dt = 0.5",
        "# of steps",
        "a_[k]",
        "--",
        "42",
    ];
    let mut rows = vec![(ROOT, 1, 0.0, 2800.0)];
    rows.extend((names.iter().zip(1..)).map(|(name, it)| (*name, 1, f64::from(100 * it), 0.0)));
    let stacks = tauprof(&folder_of(&[profile(0, &rows)]), "export");
    let (mut options, mut svg) = (inferno::flamegraph::Options::default(), Vec::new());
    inferno::flamegraph::from_lines(&mut options, stacks.lines(), &mut svg).unwrap();
    let svg = String::from_utf8(svg).unwrap().replace("&quot;", "");
    assert_has(&svg, "<title>all (2,800 samples, 100%)");
    for (name, hundreds) in names.iter().zip(1..) {
        assert_has(&svg, &format!("<title>{name} ({hundreds}00 samples"));
    }
}

#[test]
fn the_rows_of_each_kind_count_the_run_once() {
    let rows = [
        ((ROOT, 1, 20.0, 100.0), "TAU_USER"),
        (("f", 1, 80.0, 80.0), "TAU_PHASE"),
        ((".TAU application => f", 1, 80.0, 80.0), "TAU_CALLPATH"),
        (("f [ <n> = <1> ]", 1, 80.0, 80.0), "TAU_PARAM"),
        (("[CALLSITE] f", 1, 80.0, 80.0), "TAU_CALLSITE"),
        (
            (".TAU application => [CALLSITE] f", 1, 80.0, 80.0),
            "TAU_CALLSITE",
        ),
        (("[SAMPLE] g", 1, 70.0, 70.0), "TAU_SAMPLE"),
        (
            ("f => [CONTEXT] f => [SAMPLE] g", 1, 70.0, 70.0),
            "TAU_SAMPLE|TAU_CALLPATH",
        ),
    ];
    let mut profile = profile(0, &rows.map(|row| row.0));
    (profile.timers.iter_mut().zip(rows)).for_each(|(row, given)| row.groups = given.1.into());
    let folder = folder_of(&[profile]);
    let table = tauprof(&folder, "export --format csv");
    let kinds = Vec::from_iter(table.lines().filter_map(|line| line.rsplit(',').next()));
    assert_eq!(
        kinds.join(" "),
        "kind timer timer path detail site site_path sample sample_path"
    );
    let expected = ".TAU application 20\n.TAU application;f 10\n.TAU application;f;g 70\n";
    assert_eq!(tauprof(&folder, "export"), expected);
    let timers = tauprof(&folder, "report --view timers");
    let shares = Vec::from_iter(timers.split_whitespace().filter(|word| word.ends_with('%')));
    assert_eq!(shares, ["80.0%", "20.0%"]);
}

#[test]
fn a_timer_that_is_only_named_like_mpis_hides_no_collective_operation_in_otf2() {
    let events = |name: &str| {
        let folder = traced(&["+halo 0; Barrier 1-2 *1; -halo 3"]);
        let path = folder.path().join("events.0.edf");
        fs::write(
            &path,
            fs::read_to_string(&path).unwrap().replace("halo", name),
        )
        .unwrap();
        tauprof(&folder, "export --format otf2 -o archive");
        fs::read(folder.path().join("archive/traces/0.evt")).unwrap()
    };
    assert_eq!(events("MPI_halo()"), events("halo()"));
}
