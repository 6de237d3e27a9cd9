//! The four kinds of throttled rows.

use serde_json::json;
use tau_format::Profile;

use crate::run::*;
use crate::samples::sample;

const COST: [(&str, &str); 2] = [
    ("TAU Probe Cost (ns)", "30"),
    ("TAU Probe Cost Inside Timer (ns)", "15"),
];

/// `main` takes a second, of which `hot`'s row has `time`.
fn run(word: &str, time: f64) -> Profile {
    let rows = [
        ("main", 1, 1e6 - time, 1e6),
        ("hot [THROTTLED]", 500_000, time, time),
        ("main => hot", 500_000, time, time),
    ];
    let mut run = profile(0, &rows);
    run.timers[0].child_calls = 500_000;
    run.timers[1].groups = match word {
        "untimed" => "TAU_DISABLE|TAU_UNTIMED".into(),
        _ => "TAU_DISABLE".into(),
    };
    match word {
        "sampled" => {
            sample(&mut run, "main => hot", "hot", (time / 1e4) as u64);
            with(with(run, &COST), &[("Throttled Time", "sampled")])
        }
        "untimed" => with(with(run, &COST), &[("Throttled Time", "in callers")]),
        "estimated" => with(run, &COST),
        _ => run,
    }
}

#[test]
fn each_kind_has_its_mark_and_none_has_percentiles() {
    for (word, meaning, flags) in [
        (
            "sampled",
            "the time is from samples",
            [true, false, false, false],
        ),
        (
            "untimed",
            "only the first were measured",
            [false, true, false, false],
        ),
        ("estimated", "scaled up", [true, false, true, false]),
        (
            "throttled",
            "only its first calls were counted",
            [false, false, false, true],
        ),
    ] {
        let folder = folder_of(&[run(word, 9e5)]);
        for command in ["report", "report --view tree", "diff . ."] {
            let out = tauprof(&folder, command);
            assert_has(&out, &format!("hot ({word})"));
            assert_has(&out, meaning);
        }
        tauprof(&folder, "html -o page.html");
        let page = std::fs::read_to_string(folder.path().join("page.html")).unwrap();
        assert!(page.contains(meaning), "{word}");
        let timers = &json(&folder, "report --format json --filter hot")["timers"];
        let names = ["sampled", "untimed", "estimated", "throttled"];
        assert_eq!(fields(timers, &names), json!([flags, flags]), "{word}");
        assert_eq!(
            fields(timers, &["call_p50", "call_max"])[0],
            json!([null, null])
        );
    }
}

#[test]
fn a_time_of_some_calls_is_not_divided_by_the_count_of_all() {
    for (word, first) in [("sampled", "hot"), ("untimed", "main")] {
        let folder = folder_of(&[run(word, 1e5)]);
        let all = json(&folder, "report --format json --sort per-call --reverse");
        assert_eq!(all["timers"][0]["name"], first);
    }
}

#[test]
fn only_a_real_slowdown_fails_a_comparison() {
    for (before, after, status) in [
        (run("throttled", 3e4), run("sampled", 9e5), 0),
        (run("sampled", 9e5), run("untimed", 3e4), 0),
        (run("sampled", 8e5), run("sampled", 9e5), 0),
        (run("sampled", 9e5), run("sampled", 8e5), 0),
        (run("sampled", 2e5), run("sampled", 9e5), 1),
        (run("untimed", 3e4), run("untimed", 6e4), 1),
    ] {
        let folder = tempfile::tempdir().unwrap();
        write(&folder.path().join("a"), &[before]);
        write(&folder.path().join("b"), &[after]);
        let (found, out, _) = outcome(&mut command(&folder, "diff a b --fail-above 5"));
        assert_eq!(found, status, "{out}");
    }
}
