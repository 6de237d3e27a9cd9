//! A library that `dlmopen` has given a libc of its own.

use crate::harness::{Launch, Link, ProfileExt, Program, ROOT, stage};

fn host(keys: &str, way_out: &str) -> Launch {
    let library = stage().join("lib/libtau.so");
    (Program::new("linking/namespace.c").links(&[Link::Without]))
        .launch()
        .args(&[library.to_str().unwrap(), keys, way_out])
        .exits_with(3)
}

#[test]
fn an_exit_through_either_libc_leaves_the_profile_with_its_status() {
    for way_out in ["inner_exit", "quick_exit"] {
        host("0", way_out).check(|run| {
            (run.main()).has_timers(&[(ROOT, 1, 2), ("loaded", 1, 0), ("later", 1, 0)]);
            assert_eq!(run.main().attribute("TAU Run Ending"), "status 3");
        });
    }
    host("0", "return").check(|run| {
        assert_eq!(run.main().timer("destructor").calls, 1);
        assert_eq!(run.main().attribute("TAU Run Ending"), "status 3");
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
fn a_child_of_the_host_has_its_own_profile() {
    host("0", "fork").check(|run| {
        run.profile(&format!("child_{}.0.0.0", run.stdout))
            .has_timers(&[(ROOT, 1, 2), ("child", 1, 0), ("destructor", 1, 0)]);
        assert_eq!(run.main().timer("later").calls, 1);
    });
}
