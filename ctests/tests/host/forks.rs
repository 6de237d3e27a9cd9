//! Forks in a program whose libraries have fork handlers.

use crate::harness::{Launch, Link, ProfileExt, Program, Run, stage};

fn linked(case: &str) -> Launch {
    Program::new("host/forks.c").case(case)
}

fn launched(case: &str, flags: &[&str]) -> Launch {
    let tauprof = format!("{}/bin/tauprof", stage().display());
    linked(case).under(&[&[&*tauprof, "run"], flags].concat())
}

fn calls_in(run: &Run, prefix: &str, timer: &str) -> u64 {
    let profiles = run.profiles_from(prefix).into_iter();
    let rows = profiles.flat_map(|profile| &profile.timers);
    (rows.filter(|row| row.name == timer).map(|row| row.calls)).sum()
}

#[test]
fn a_handler_may_wait_for_a_thread_that_probes() {
    linked("waiting_for_threads").check(|run| {
        assert_eq!(calls_in(run, "profile.", "helper"), 1);
        assert_eq!(calls_in(run, "child_", "child"), 1);
    });
    let run = launched("waiting_for_threads", &[]).run(Link::Shared);
    let calls = ["profile.", "child_"].map(|prefix| calls_in(&run, prefix, "helper"));
    assert_eq!(calls, [1, 1]);
}

#[test]
fn an_exit_does_not_wait_for_a_fork_that_is_over() {
    let check = |run: &Run| assert_eq!(run.main().timer("main").calls, 1);
    linked("exit_meanwhile").check(check);
    check(&launched("exit_meanwhile", &[]).run(Link::Shared));
}

#[test]
fn our_handlers_leave_the_programs_allocator_alone() {
    let everything = launched("heap_held", &["--io", "--trace"])
        .env("TAU_PROFILE", "1")
        .env("TAU_METRICS", "TIME,CPU_TIME")
        .env("TAU_TRACK_HEAP", "1")
        .env("TAU_CHECKPOINT_SECONDS", "5");
    for launch in [launched("heap_held", &[]), everything] {
        let run = launch.run(Link::Shared);
        let is_childs = |name: &&String| name.contains("child_") && !name.contains("CPU_TIME");
        let children = run.profiles.keys().filter(is_childs);
        assert!(
            children
                .map(|name| run.profile(name).timer("child").calls)
                .eq([1; 3])
        );
    }
}
