//! Our profiles and exports in readers that others wrote.

use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use crate::harness::{
    Link, ProfileExt, assert_close, available, case, have, output_of, repository, scratch_folder,
    stage, suite_file,
};

#[test]
fn hatchet_loads_a_call_path_profile() {
    let python = repository().join("target/venv/bin/python");
    if !available("llnl-hatchet in target/venv (see .ci/run)", python.exists()) {
        return;
    }
    let launch = case("paths/paths.c", "tree")
        .env("TAU_CALLPATH", "1")
        .env("TAU_CALLPATH_DEPTH", "100");
    let run = launch.env("PROFILEDIR", "out").run(Link::Static);
    let seen = output_of(
        Command::new(python)
            .arg(suite_file("readers/load_with_hatchet.py"))
            .arg(run.path("out")),
    );
    assert_eq!(seen.lines().count(), 5, "{seen}");
    for line in seen.lines() {
        let [path, calls, time] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let written = run.profile("out/profile.0.0.0").timer(path);
        assert_eq!(calls, written.calls.to_string());
        assert_close(time.parse().unwrap(), written.values[0].inclusive, 1e-9);
    }
}

#[test]
fn speedscope_shows_the_times_of_both_exports() {
    let tool = repository().join("crates/tauprof");
    let is_installed = tool.join("node_modules/speedscope").exists();
    if !(have("node")
        && have("chromium")
        && available("speedscope, which `make lint` installs", is_installed))
    {
        return;
    }
    let folder = scratch_folder();
    let rows = [
        ("main", 100, 1000),
        ("level 1", 200, 900),
        ("level 2", 700, 700),
        ("main => level 1", 200, 900),
        ("level 1 => level 2", 700, 700),
    ];
    let rows =
        rows.map(|(name, own, all)| format!("\"{name}\" 1 1 {own} {all} 0 GROUP=\"TAU_USER\"\n"));
    let head = "5 templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls #\n";
    let text = [head, &rows.concat(), "0 aggregates\n"].concat();
    fs::write(folder.path().join("profile.0.0.0"), text).unwrap();
    let files =
        [("speedscope", "run.speedscope.json"), ("folded", "run.txt")].map(|(format, file)| {
            let mut export = Command::new(stage().join("bin/tauprof"));
            output_of(
                export
                    .args(["export", ".", "--format", format, "-o", file])
                    .current_dir(&folder),
            );
            folder.path().join(file)
        });
    let path = env::var_os("PATH").unwrap();
    let chromium = (env::split_paths(&path).map(|it| it.join("chromium"))).find(|it| it.is_file());
    let tables = output_of(
        Command::new("node")
            .arg(tool.join("tests/readers/speedscope.mjs"))
            .arg(chromium.unwrap())
            .args(files),
    );
    let tables = tables
        .lines()
        .map(|line| serde_json::from_str(line).unwrap());
    assert_eq!(
        Vec::<Value>::from_iter(tables),
        [
            json!([
                ["700.00µs (70%)", "700.00µs (70%)", "level 2"],
                ["900.00µs (90%)", "200.00µs (20%)", "level 1"],
                ["1.00ms (100%)", "100.00µs (10%)", "main"]
            ]),
            json!([
                ["700 (70%)", "700 (70%)", "\"level 2\""],
                ["900 (90%)", "200 (20%)", "\"level 1\""],
                ["1,000 (100%)", "100 (10%)", "main"]
            ])
        ]
    );
}
