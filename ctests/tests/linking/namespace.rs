//! A library that `dlmopen` has given a libc of its own.

use crate::harness::{Launch, Link, ProfileExt, Program, ROOT, stage};

fn launch(host: Program, keys: &str, way_out: &str) -> Launch {
    let library = stage().join("lib/libtau.so");
    (host.launch())
        .args(&[library.to_str().unwrap(), keys, way_out])
        .exits_with(3)
}

fn host(keys: &str, way_out: &str) -> Launch {
    let plain = Program::new("linking/namespace.c").flags(&["-UPROFILING_ON"]);
    launch(plain.links(&[Link::Without]), keys, way_out)
}

#[test]
fn an_exit_through_either_libc_leaves_the_profile_with_its_status() {
    for way_out in ["return", "inner_exit", "quick_exit"] {
        host("0", way_out).check(|run| {
            (run.main()).has_timers(&[(ROOT, 1, 2), ("loaded", 1, 0), ("later", 1, 0)]);
            assert_eq!(run.main().attribute("TAU Run Ending"), "status 3");
        });
    }
}

#[test]
fn a_host_that_is_measured_keeps_the_usual_names() {
    for way_out in ["return", "quick_exit"] {
        launch(Program::new("linking/namespace.c"), "0", way_out)
            .any_stderr()
            .check(|run| run.main().has_timers(&[(ROOT, 1, 1), ("host", 1, 0)]));
    }
}

#[test]
fn an_auditor_may_be_measured() {
    let auditor = Program::new("linking/auditor.c").flags(&["-shared", "-fPIC"]);
    (Program::installed("/bin/echo").launch().args(&["unharmed"]))
        .env("LD_AUDIT", auditor.build(Link::Shared))
        .check(|run| {
            assert_eq!(run.stdout, "unharmed\n");
            run.main().has_timers(&[(ROOT, 1, 1), ("audit", 1, 0)]);
        });
}

#[test]
fn threads_of_either_libc_keep_their_data_and_are_seen_to_end() {
    for keys in ["0", "3", "30"] {
        host(keys, "return").check(|run| {
            for (file, timer) in [("0.0.1", "host's thread"), ("0.0.2", "inner thread")] {
                let thread = run.profile(&format!("profile.{file}"));
                thread.has_timers(&[(ROOT, 1, 1), (timer, 1, 0)]);
                // It lived between two of main's calls.
                let life = thread.timer(ROOT).values[0].inclusive;
                assert!(life <= run.main().timer(ROOT).values[0].exclusive + 2.0);
            }
        });
    }
}

#[test]
fn a_host_that_has_no_key_to_share_is_not_harmed() {
    host("40", "return").check(|run| {
        assert_eq!(run.profile("profile.0.0.1").timer("host's thread").calls, 1);
        assert_eq!(run.profile("profile.0.0.2").timer("inner thread").calls, 1);
    });
}

#[test]
fn a_child_of_the_host_has_its_own_profile_though_the_inner_heap_is_locked() {
    (host("0", "fork").env("MALLOC_ARENA_MAX", "1"))
        .env("TAU_TRACE", "1")
        .env("TAU_PROFILE", "1")
        .any_stderr()
        .check(|run| {
            assert!(run.stderr.lines().all(|it| it.contains("periodic work")));
            let children = run.profiles_from("child_");
            assert_eq!(children.len(), 20);
            for child in children {
                child.has_timers(&[(ROOT, 1, 1), ("child", 1, 0)]);
            }
            assert_eq!(run.main().timer("later").calls, 1);
        });
}

#[test]
fn the_child_of_a_host_without_threads_takes_checkpoints() {
    (host("0", "killed_child").env("TAU_CHECKPOINT_SECONDS", "0.01"))
        .check(|run| assert_eq!(run.profiles_from("child_")[0].timer("child").calls, 1));
}
