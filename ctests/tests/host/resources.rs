//! The program's descriptors and its memory are its own.

use std::fs;

use crate::harness::{Launch, Link, ProfileExt, Program, can_build, repository};
use crate::tracing::Thread;

fn case(name: &str) -> Launch {
    let links = [Link::Static, Link::Shared, Link::Checked];
    Program::new("host/resources.c").links(&links).case(name)
}

fn writing_all_the_time(name: &str) -> Launch {
    (case(name).env("TAU_TRACE", "1").env("TAU_PROFILE", "1")).env("TAU_CHECKPOINT_SECONDS", "0.01")
}

#[test]
fn a_program_may_close_any_descriptor_and_write_to_closed_ones() {
    for (name, steps) in [
        ("closes_descriptors", 900_000),
        ("prints_to_closed_streams", 300_000),
    ] {
        writing_all_the_time(name).check(|run| {
            assert_eq!(Thread::whole(run, "0.0.0").calls("step"), steps);
            assert_eq!(run.main().timer("step").calls, steps as u64);
        });
    }
}

#[test]
fn we_keep_no_copy_of_the_programs_descriptors() {
    writing_all_the_time("closes_a_pipe")
        .check(|run| assert_eq!(run.main().timer("step").calls, 1));
}

#[test]
fn only_one_module_opens_files() {
    const WAYS: [&str; 10] = [
        "File::open",
        "File::create",
        "File::options",
        "OpenOptions",
        "fs::read",
        "fs::write",
        "fs::copy",
        "fs::open",
        "libc::open",
        "remove_dir_all",
    ];
    let mut left =
        Vec::from(["src", "crates/mpi/src", "crates/metrics/src"].map(|at| repository().join(at)));
    let mut openers = Vec::new();
    while let Some(path) = left.pop() {
        if path.is_dir() {
            left.extend(
                fs::read_dir(path)
                    .unwrap()
                    .map(|entry| entry.unwrap().path()),
            );
            continue;
        }
        let text = fs::read_to_string(&path).unwrap();
        let code = text
            .split("#[cfg(test)]\nmod tests")
            .next()
            .unwrap()
            .replace("fs::read_link", "")
            .replace("fs::readlink", "");
        let opens = |way: &&str| {
            code.match_indices(way)
                .any(|(at, _)| !code[..at].ends_with(char::is_alphanumeric))
        };
        if WAYS.iter().any(opens) && !path.ends_with("tests.rs") {
            openers.push(
                path.strip_prefix(repository())
                    .unwrap()
                    .display()
                    .to_string(),
            );
        }
    }
    openers.sort();
    // The first is only in test builds.
    assert_eq!(
        openers,
        [
            "src/sys/atomic/model.rs",
            "src/sys/auxiliary_vector.rs",
            "src/sys/bare_thread.rs",
            "src/sys/files.rs"
        ]
    );
}

#[test]
fn without_memory_new_rows_are_dropped_and_the_old_ones_are_written() {
    for what in ["timers", "events", "contexts", "pairs"] {
        let launch = case(&format!("too_many_{what}")).any_stderr();
        // With much memory, the reserve's fixed part no longer hides a claim that is too small.
        for (megabytes, link) in [("30", Link::Checked), ("250", Link::Static)] {
            if link == Link::Checked && !can_build() {
                continue;
            }
            let run = launch.clone().args(&[megabytes]).run(link);
            assert!(run.stderr.contains("out of memory"));
            assert!(
                run.stderr
                    .lines()
                    .all(|line| line.contains("memory") && !line.contains("half"))
            );
            let profile = run.main();
            assert_eq!(profile.timer("early").calls, 2);
            match what {
                "timers" => assert_eq!(profile.timer("row 1000").calls, 2),
                "pairs" => assert_eq!(profile.attribute("row 1000"), "value"),
                _ => assert_eq!(profile.event("row 1000").mean, 51.0),
            }
        }
    }
}

#[test]
fn a_program_that_takes_all_memory_leaves_its_whole_profile() {
    (case("program_takes_all_memory").args(&["60"])).check(|run| {
        assert_eq!(
            (run.main().timers.len(), run.main().events.len()),
            (20_002, 20_000)
        );
        assert_eq!(run.main().timer("early").calls, 2);
    });
}

#[test]
fn replacing_a_pair_takes_no_more_memory() {
    (case("replaces_a_pair").args(&["60"]))
        .check(|run| assert_eq!(run.main().attribute("key"), "short"));
}
