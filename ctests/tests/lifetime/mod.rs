//! The starts and ends of processes and threads.

use std::time::UNIX_EPOCH;

use crate::harness::{Launch, Link, ProfileExt, Program, ROOT, have};

fn case(name: &str) -> Launch {
    crate::harness::case("lifetime/threads.c", name)
}

#[test]
fn probes_before_and_after_main_are_counted() {
    let program =
        Program::new("lifetime/startup.c").links(&[Link::Static, Link::Shared, Link::FullyStatic]);
    program.launch().check(|run| {
        let names: Vec<&str> = run.main().timers[1..]
            .iter()
            .map(|row| &*row.name)
            .collect();
        assert_eq!(
            names[..4],
            ["first constructor", "constructor", "main", "late atexit"]
        );
        for name in ["early atexit", "destructor", "last destructor"] {
            assert_eq!(run.main().timer(name).calls, 1);
        }
    });
}

#[test]
fn probes_in_static_and_thread_local_objects_are_counted() {
    if !have("c++") {
        return;
    }
    Program::new("lifetime/objects.cpp")
        .compiler("c++")
        .launch()
        .check(|run| {
            let (local, late) = (("thread-local", 2, 0), ("outlives the first probe", 2, 0));
            assert_eq!(run.files, ["profile.0.0.0", "profile.0.0.1"]);
            run.main()
                .has_timers(&[(ROOT, 1, 6), ("global", 2, 0), local, late]);
            run.profile("profile.0.0.1")
                .has_timers(&[(ROOT, 1, 4), local, late]);
        });
}

#[test]
fn probes_in_a_key_destructor_belong_to_their_thread() {
    case("key_destructor").check(|run| {
        assert_eq!(run.files, ["profile.0.0.0", "profile.0.0.1"]);
        run.profile("profile.0.0.1").has_timers(&[
            (ROOT, 1, 2),
            ("task", 1, 0),
            ("clean up", 1, 0),
        ]);
    });
}

#[test]
fn threads_need_no_set_up_and_are_numbered_densely() {
    case("many_threads").check(|run| {
        assert_eq!(run.files.len(), 301);
        for thread in 1..=300 {
            run.profile(&format!("profile.0.0.{thread}"))
                .has_timers(&[(ROOT, 1, thread), ("task", thread, 0)]);
        }
    });
}

#[test]
fn a_threads_timers_end_when_it_does() {
    case("ends_early").check(|run| {
        let thread = run.profile("profile.0.0.1");
        thread.has_timers(&[(ROOT, 1, 1), ("unfinished", 1, 0)]);
        let before_the_sleep = run.main().timer(ROOT).values[0].exclusive;
        assert!(thread.timer(ROOT).values[0].inclusive <= before_the_sleep + 2.0);
    });
}

#[test]
fn the_writing_of_one_threads_profile_is_not_in_the_time_of_the_next() {
    /// A file's time is that of the kernel's last tick.
    const TICK_MICROS: u128 = 20_000;
    case("many_alive_at_exit").check(|run| {
        let written = run.path("profile.0.0.0").metadata().unwrap().modified();
        let written = written.unwrap().duration_since(UNIX_EPOCH).unwrap();
        let last = run.profile("profile.0.0.100");
        let ended: u128 = last.attribute("Ending Timestamp").parse().unwrap();
        assert!(
            ended <= written.as_micros() + TICK_MICROS,
            "{ended} is after {written:?}"
        );
    });
}

#[test]
fn threads_still_running_at_exit_are_written() {
    case("alive_at_exit").check(|run| {
        for file in ["profile.0.0.1", "profile.0.0.2"] {
            let spins = run.profile(file).timer("spin").calls;
            run.profile(file).has_timers(&[
                (ROOT, 1, 1),
                ("endless", 1, spins),
                ("spin", spins, 0),
            ]);
        }
    });
}

#[test]
fn the_main_thread_may_leave_first() {
    case("main_leaves_first").check(|run| {
        run.main().has_timers(&[(ROOT, 1, 1), ("first", 1, 0)]);
        run.profile("profile.0.0.1")
            .has_timers(&[(ROOT, 1, 1), ("last", 1, 0)]);
    });
}

#[test]
fn only_a_child_that_measures_writes_and_under_its_own_name() {
    case("plain_fork").check(|run| {
        let child = format!("child_{}.0.0.0", run.stdout);
        assert_eq!(run.files, [&child, "profile.0.0.0"]);
        run.profile(&child)
            .has_timers(&[(ROOT, 1, 1), ("across", 1, 1), ("child", 1, 0)]);
        assert_eq!(run.profile(&child).attribute("pid"), run.stdout);
        run.main()
            .has_timers(&[(ROOT, 1, 1), ("across", 1, 1), ("parent", 1, 0)]);
    });
}

#[test]
fn a_registered_child_is_a_node_with_or_without_its_parents_data() {
    case("registered_fork").check(|run| {
        assert_eq!(
            run.files,
            ["profile.0.0.0", "profile.10.0.0", "profile.11.0.0"]
        );
        let (without, with) = (run.profile("profile.10.0.0"), run.profile("profile.11.0.0"));
        without.has_timers(&[(ROOT, 1, 1), ("across", 1, 1), ("child", 1, 0)]);
        without.has_events(&[]);
        with.has_timers(&[
            (ROOT, 1, 1),
            ("across", 1, 2),
            ("parent", 1, 0),
            ("child", 1, 0),
        ]);
        with.has_events(&[("inherited", &[1.0])]);
    });
}

#[test]
fn a_child_of_a_threaded_program_inherits_no_lock_and_no_thread() {
    case("fork_with_threads").check(|run| {
        let children = run.profiles_from("child_");
        assert_eq!(children.len(), 20);
        for child in children {
            assert_eq!(child.id.thread, 0);
            child.has_timers(&[(ROOT, 1, 1), ("child", 1, 0)]);
            child.has_events(&[("born", &[1.0])]);
        }
    });
}

#[test]
fn a_key_destructor_can_stop_a_timer_of_its_thread() {
    case("stop_in_key_destructor")
        .check(|run| run.main().has_timers(&[(ROOT, 1, 1), ("life", 1, 0)]));
}

#[test]
fn a_main_thread_that_makes_a_timer_or_an_event_first_is_thread_zero() {
    for arguments in [&[][..], &["event"]] {
        case("main_only_prepares")
            .args(arguments)
            .check(|run| run.main().has_timers(&[(ROOT, 1, 1), ("main", 1, 0)]));
    }
}

#[test]
fn quick_exit_leaves_a_profile() {
    case("quick").check(|run| {
        run.main()
            .has_timers(&[(ROOT, 1, 1), ("running", 1, 1), ("handler", 1, 0)])
    });
}
