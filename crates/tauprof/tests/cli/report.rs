use std::process::Stdio;

use serde_json::json;
use tau_format::{Distribution, EventRow, Profile};

use crate::run::*;

/// `solve` takes 1, 2 and 6 ms. Its 300 calls take 10, 20 and 60 µs each.
fn three_ranks() -> [Profile; 3] {
    [(0, 1.0), (1, 2.0), (2, 6.0)].map(|(node, factor)| {
        let (solve, wait) = (1000.0 * factor, 7000.0 - 1000.0 * factor);
        let mut profile = profile(
            node,
            &[
                (ROOT, 1, 1000.0, 8000.0),
                ("solve", 100, solve, solve),
                ("wait  ", 500, wait, wait),
            ],
        );
        profile.timers[1].durations =
            Distribution::new(solve / 100.0, solve / 100.0, [(solve / 100.0, 100)]).map(Box::new);
        let (name, values) = ("Bytes".into(), None);
        profile.events = vec![EventRow {
            name,
            count: 2,
            max: factor,
            min: factor,
            mean: factor,
            sum_of_squares: 2.0 * factor * factor,
            values,
        }];
        with(
            profile,
            &[
                ("Hostname", &format!("host{node}")),
                ("Executable", "/bin/app"),
            ],
        )
    })
}

#[test]
fn the_summary_has_shares_percentiles_imbalance_and_events() {
    let folder = folder_of(&three_ranks());
    let (_, out, _) = outcome(command("/", "report").env("PROFILEDIR", folder.path()));
    assert_has(&out, "app: 8.00 ms of TIME, 3 ranks, 3 threads");
    assert_has(
        &out,
        "50.0% ████ 12.0 ms 12.0 ms 1,500 wait 37.5% ███ 9.00 ms 9.00 ms 300 20.0 µs 60.0 µs 60.0 µs solve",
    );
    assert_has(&out, "1.00 ms 3.00 ms 6.00 ms 2.00 2.0 3 solve");
    assert_has(&out, "6 3 2.16 1 6 18 Bytes");
    assert!(!out.contains('\x1b'));
    assert_eq!(
        outcome(command(&folder, "report").env("LC_ALL", "de_DE.UTF-8")).1,
        out
    );
}

#[test]
fn rows_are_sorted_filtered_and_cut() {
    let folder = folder_of(&three_ranks());
    for (options, names) in [
        (
            "--sort calls --reverse",
            json!([[ROOT], ["solve"], ["wait"]]),
        ),
        ("--sort p99", json!([[ROOT], ["solve"], ["wait"]])),
        ("--sort imbalance --top 1", json!([["solve"]])),
        (
            "--filter SOL --filter wai --sort name",
            json!([["solve"], ["wait"]]),
        ),
        ("--rank 2 -n 1", json!([["solve"]])),
        ("--rank 0-1 --metric time -n 1", json!([["wait"]])),
    ] {
        assert_eq!(
            fields(
                &json(&folder, &format!("report --format json {options}"))["timers"],
                &["name"]
            ),
            names,
            "{options}"
        );
    }
    assert_has(
        &tauprof(&folder, "report --view threads"),
        "2 0 host2 8.00 ms ████████ 6.00 ms solve",
    );
    assert_has(
        &tauprof(&folder, "report --view metadata"),
        "/bin/app Hostname host0 (varies)",
    );
    for (options, message) in [
        ("--rank 9", "no thread has"),
        ("--metric X", "no metric \"X\"; it has TIME"),
        ("absent", "absent: No such file"),
    ] {
        let (status, _, err) = outcome(&mut command(&folder, &format!("report {options}")));
        assert_eq!(status, 2);
        assert_has(&err, message);
    }
}

#[test]
fn percentiles_are_left_out_when_one_thread_lacks_them() {
    let mut ranks = three_ranks();
    ranks[2].timers[1].durations = None;
    let report = json(&folder_of(&ranks), "report --format json --filter solve");
    assert_eq!(
        fields(&report["timers"], &["call_p50", "exclusive"]),
        json!([[null, 9000.0]])
    );
}

#[test]
fn text_fits_the_width_and_names_cannot_steer_the_terminal() {
    let mut ranks = three_ranks();
    ranks[0].timers[1].name = format!("\x1b[2J{}", "漢".repeat(200)).into();
    let folder = folder_of(&ranks);
    for (view, width) in ["summary", "tree", "threads"]
        .into_iter()
        .flat_map(|view| [(view, 50), (view, 80)])
    {
        let (_, out, _) = outcome(
            command(&folder, &format!("report --view {view}")).env("COLUMNS", width.to_string()),
        );
        assert!(
            out.lines()
                .all(|line| console::measure_text_width(line) <= width),
            "{out}"
        );
        assert!(out.contains("solve") && !out.contains('\x1b'), "{out}");
    }
}

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let folder = folder_of(&three_ranks());
    for arguments in [
        "report",
        "report --format json",
        "report --format csv",
        "pprof",
        "html -o -",
        "export --format csv",
        "diff . .",
        "completions bash",
    ] {
        let (_, writer) = std::io::pipe().unwrap();
        let (status, _, err) = outcome(command(&folder, arguments).stdout(Stdio::from(writer)));
        assert_eq!((status, &*err), (0, ""), "{arguments}");
    }
}

#[test]
fn crashes_checkpoints_and_missing_ranks_are_told() {
    let [first, second, mut last] = three_ranks();
    last.id.node = 4;
    let frames = [
        ("SIGNAL", "Segmentation fault"),
        ("BACKTRACE(    1)   1", "[old]"),
        ("BACKTRACE(    2)   2", "[main]"),
        ("BACKTRACE(    2)   1", "[solve] [a.c:7]"),
    ];
    let folder = folder_of(&[
        with(
            first,
            &[("TAU Profile Final", "no"), ("TAU Dropped Probes", "3")],
        ),
        with(second, &frames),
        last,
    ]);
    let out = tauprof(&folder, "report");
    assert_has(
        &out,
        "(Segmentation fault) on thread 1.0 1 [solve] [a.c:7] 2 [main] Partial: the profile of thread 0.0",
    );
    assert_has(
        &out,
        "3 probes could not be recorded. Partial: there is no profile of rank 2-3.",
    );
    assert_eq!(json(&folder, "report --format json")["partial"], true);
    assert_has(
        &outcome(&mut command(&folder, "report --format csv")).2,
        "Segmentation fault",
    );
}

#[test]
fn a_timer_that_is_mostly_its_probes_is_marked_if_their_cost_is_known() {
    let run = profile(0, &[(ROOT, 1, 980.0, 1000.0), ("tiny", 1000, 20.0, 20.0)]);
    let cost = [
        ("TAU Probe Cost (ns)", "30"),
        ("TAU Probe Cost Inside Timer (ns)", "15"),
    ];
    let ours = folder_of(&[with(run.clone(), &cost)]);
    assert_has(&tauprof(&ours, "report"), "tiny (probe)");
    assert!(!tauprof(&folder_of(&[run]), "report").contains("(probe)"));
}

#[test]
fn long_fortran_names_stay_apart_on_a_narrow_terminal() {
    let names = ["a", "b"].map(|letter| {
        format!("global_field_module::exchange_all_values_{letter}_with_the_neighbours [{{/s/f.f90}} {{3,0}}]")
    });
    let folder = folder_of(&[profile(
        0,
        &[
            (ROOT, 1, 10.0, 70.0),
            (&names[0], 1, 30.0, 30.0),
            (&names[1], 1, 20.0, 20.0),
            (
                "global_field_module::get_north [{/s/f.f90} {9,0}]",
                1,
                10.0,
                10.0,
            ),
        ],
    )]);
    let out = outcome(command(&folder, "report").env("COLUMNS", "80")).1;
    for part in ["_a_with", "_b_with", "::get_north"] {
        assert_has(&out, part);
    }
    assert!(out.lines().all(|line| line.chars().count() <= 80), "{out}");
}

#[test]
fn a_path_with_time_but_no_call_stays_in_the_tree_and_the_exports() {
    let folder = folder_of(&[profile(
        0,
        &[
            ("main", 1, 10.0, 1000.0),
            ("begin", 1, 5.0, 20.0),
            ("solve", 1, 685.0, 985.0),
            ("step", 3, 300.0, 300.0),
            ("main => begin", 1, 5.0, 20.0),
            ("main => begin => solve", 1, 15.0, 15.0),
            ("main => solve", 0, 670.0, 970.0),
            ("main => solve => step", 3, 300.0, 300.0),
        ],
    )]);
    assert_eq!(
        tauprof(&folder, "export --format folded"),
        "main 10\nmain;solve 670\nmain;solve;step 300\nmain;begin 5\nmain;begin;solve 15\n"
    );
    let speedscope = json(&folder, "export --format speedscope");
    assert_eq!(speedscope["profiles"][0]["endValue"], 1000.0);
    assert_has(
        &tauprof(&folder, "report --view tree"),
        "970 µs 670 µs 0 solve",
    );
    assert_has(
        &tauprof(&folder, "export --format csv"),
        "main => solve,TAU_USER,TIME,0,0,670",
    );
    let by_call = json(&folder, "report --format json --sort per-call");
    assert_eq!(by_call["timers"][7]["name"], "main => solve");
    let listing = tauprof(&folder, "pprof").to_lowercase();
    assert!(
        !listing.contains("inf") && !listing.contains("nan"),
        "{listing}"
    );
}

#[test]
fn a_mixture_of_runs_is_refused_unless_allowed() {
    let [first, second, _] = three_ranks();
    let folder = folder_of(&[
        with(first, &[("TAU Run ID", "00000000000a")]),
        with(second, &[("TAU Run ID", "00000000000b")]),
    ]);
    let (status, out, err) = outcome(&mut command(&folder, "report"));
    assert_eq!((status, &*out), (2, ""));
    assert_has(&err, "profile.1.0.0:2: files of two runs are mixed");
    assert_has(&tauprof(&folder, "report --allow-mixed"), "two runs");
    assert_has(&outcome(&mut command(&folder, "pprof")).2, "two runs");
}

#[test]
fn csv_keeps_formulas_as_text() {
    let folder = folder_of(&[profile(
        0,
        &[
            ("=1+1", 1, 4.0, 9.0),
            ("@a,\"b\"", 1, 3.0, 3.0),
            (" -2", 1, 2.0, 2.0),
        ],
    )]);
    for arguments in [
        "report --format csv",
        "export --format csv",
        "diff . . --format csv",
    ] {
        let out = tauprof(&folder, arguments);
        assert!(
            ["'=1+1,", "\"'@a,\"\"b\"\"\",", "'-2,"]
                .iter()
                .all(|cell| out.contains(cell)),
            "{out}"
        );
    }
}

#[test]
fn phases_hold_their_timers() {
    let rows = [
        (ROOT, 1, 10.0, 100.0),
        ("step", 2, 5.0, 65.0),
        ("f", 3, 85.0, 85.0),
        (".TAU application => step", 2, 5.0, 65.0),
        ("step => f", 2, 60.0, 60.0),
        (".TAU application => f", 1, 25.0, 25.0),
    ];
    let mut run = profile(0, &rows);
    run.timers[..2]
        .iter_mut()
        .for_each(|row| row.groups = "TAU_PHASE".into());
    let folder = folder_of(&[run]);
    let found = fields(
        &json(&folder, "report --format json")["phases"],
        &["phase", "name", "exclusive"],
    );
    assert_eq!(
        found,
        json!([
            [ROOT, "f", 25.0],
            [ROOT, ROOT, 10.0],
            ["step", "f", 60.0],
            ["step", "step", 5.0]
        ])
    );
    assert_has(
        &tauprof(&folder, "report --view phases"),
        "65.0 µs 65.0 µs 2 step 60.0%",
    );
}
