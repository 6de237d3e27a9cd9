//! Names stay text, and a deep chain stays small, in every view and export.

use tau_format::{EventRow, Profile};
use tempfile::TempDir;

use crate::run::*;

const VIEWS: [&str; 10] = [
    "summary",
    "functions",
    "timers",
    "imbalance",
    "sites",
    "tree",
    "phases",
    "threads",
    "events",
    "metadata",
];

fn every_output() -> Vec<String> {
    let reports = VIEWS.iter().flat_map(|view| {
        ["text", "csv"].map(|format| format!("report --view {view} --format {format}"))
    });
    let exports = ["folded", "speedscope", "csv"].map(|format| format!("export --format {format}"));
    (reports
        .chain(exports)
        .chain(["report --format json".into()]))
    .collect()
}

#[test]
fn no_command_lets_a_name_steer_the_terminal() {
    const STEERING: [char; 6] = ['\x1b', '\x07', '\x7f', '\u{9b}', '\u{202e}', '\u{2067}'];
    // The writer would blank some of them, so they are put in afterwards.
    const MARK: &str = "evil~name";
    let rank = |rank| -> Profile {
        let site = format!("[CALLSITE] {MARK} [@] [{MARK}] [{{{MARK}.c}} {{1}}]");
        let sample = format!("{MARK} => [CONTEXT] {MARK} => [SAMPLE] {MARK} [{{{MARK}.c}} {{1}}]");
        let rows = [
            (ROOT, 1, 1.0, 9e3),
            (MARK, 1, 8e3, 8e3),
            (&site, 1, 8e3, 8e3),
            (&sample, 1, 8e3, 8e3),
        ];
        let keys = ["Hostname", "Executable", "SIGNAL", "BACKTRACE(1) 1", MARK];
        let mut profile = with(profile(rank, &rows), &keys.map(|key| (key, MARK)));
        for (row, group) in
            profile.timers[1..]
                .iter_mut()
                .zip(["TAU_PHASE", "TAU_CALLSITE", "TAU_SAMPLE"])
        {
            row.groups = format!("{group}|{MARK}").into();
        }
        profile.events.push(EventRow {
            name: MARK.into(),
            count: 1,
            max: 1.0,
            min: 1.0,
            mean: 1.0,
            sum_of_squares: 1.0,
            values: None,
        });
        profile
    };
    let folder = folder_of(&[rank(0), rank(1)]);
    let steering = String::from_iter(STEERING);
    for file in ["profile.0.0.0", "profile.1.0.0"].map(|name| folder.path().join(name)) {
        let text = std::fs::read_to_string(&file).unwrap();
        std::fs::write(file, text.replace('~', &steering)).unwrap();
    }
    let others = [
        "pprof",
        "pprof -a",
        "pprof -d",
        "pprof -l",
        "diff . .",
        "diff . . --format csv",
        "diff . . --format json",
    ];
    let mistakes = [
        format!("report evil{steering}"),
        format!("report --source evil{steering}"),
    ];
    for arguments in (every_output().into_iter().chain(others.map(String::from))).chain(mistakes) {
        let (_, out, err) = outcome(&mut command(&folder, &arguments));
        let all = out + &err;
        assert!(
            all.contains("evil") && !all.contains(STEERING),
            "{arguments}: {all:?}"
        );
    }
    let report = json(&folder, "report --format json");
    assert_eq!(report["events"][0]["name"], MARK.replace('~', &steering));
}

/// Each function takes 10 µs, and calls the next.
fn chain(depth: usize) -> TempDir {
    let flat = (0..depth).map(|level| (format!("f{level:05}"), level));
    let paths = (1..depth).map(|level| (format!("f{:05} => f{level:05}", level - 1), level));
    let names = Vec::from_iter(flat.chain(paths));
    let rows =
        (names.iter()).map(|(name, level)| (&**name, 1, 10.0, 10.0 * (depth - level) as f64));
    folder_of(&[profile(0, &Vec::from_iter(rows))])
}

#[test]
fn a_chain_twice_as_deep_is_about_twice_as_long_and_keeps_all_its_time() {
    let folders = [1000, 2000].map(chain);
    for arguments in every_output() {
        let [short, long] = folders.each_ref().map(|it| tauprof(it, &arguments).len());
        assert!(
            10 * long < 23 * short,
            "{arguments}: {short} and {long} bytes"
        );
    }
    let (_, stacks, warning) = outcome(&mut command(&folders[0], "export"));
    assert_eq!(stacks.matches(" 10\n").count(), 1000);
    assert!(stacks.lines().all(|line| line.starts_with("f00000")));
    assert!(stacks.ends_with(";f00255;…;f00999 10\n"));
    assert_has(&warning, "keeps its first 256 frames");
    let tree = &json(&folders[0], "report --format json")["tree"];
    assert_eq!(tree[999]["path"], "… => f00998 => f00999");
    assert_eq!(tree[999]["depth"], 999);
}
