//! Our profiles in a reader that others wrote.

use std::process::Command;

use crate::harness::{
    Link, ProfileExt, assert_close, available, case, output_of, repository, suite_file,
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
