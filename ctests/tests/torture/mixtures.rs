//! Mixtures that generated programs meet only now and then, each by itself.

use tau_format::Profile;

use crate::harness::{Link, ProfileExt, Program, ROOT, can_build, case, have, stage};
use crate::metrics::have_perf;
use crate::tracing::Thread;

const SOURCE: &str = "torture/mixtures.c";

#[test]
fn a_child_that_measures_only_on_new_threads_has_none_of_its_parents_counts() {
    let program = Program::new(SOURCE).flags(&["-DTAU_PROFILEPARAM"]);
    let launch = program.case("child_measures_on_another_thread");
    launch.env("TAU_METRICS", "TIME:CPU_TIME").check(|run| {
        let [time, cpu] = ["TIME", "CPU_TIME"]
            .map(|metric| run.profiles_from(&format!("MULTI__{metric}/child_"))[0]);
        time.has_timers(&[
            (ROOT, 1, 1),
            ("around", 1, 0),
            ("around [ <n> = <7> ]", 1, 0),
        ]);
        time.has_events(&[]);
        let parents = run.profile("MULTI__TIME/profile.0.0.0").timer("around");
        assert!(time.timer("around").values[0].inclusive <= parents.values[0].inclusive - 200e3);
        assert!(cpu.timers[0].values[0].inclusive <= time.timers[0].values[0].inclusive + 1e3);
    });
}

#[test]
fn a_signal_handler_does_not_ask_malloc_for_the_heaps_size() {
    case(SOURCE, "heap_in_a_handler")
        .env("TAU_TRACK_HEAP", "1")
        .check(|run| {
            let profile = run.main();
            profile.has_timers(&[(ROOT, 1, 3), ("outside", 1, 0), ("handler", 2, 0)]);
            assert_eq!(profile.event("Heap Memory Used (KB) at Entry").count, 1);
            assert!(
                profile
                    .events
                    .iter()
                    .all(|event| event.name.contains(" at E") || event.name.contains("crease"))
            );
        });
}

#[test]
fn a_thread_that_is_only_sampled_has_its_own_cpu_time() {
    let launch = case(SOURCE, "thread_without_probes").env("TAU_SAMPLING", "1");
    launch.env("TAU_METRICS", "TIME:CPU_TIME").check(|run| {
        let profile = run.profile("MULTI__CPU_TIME/profile.0.0.1");
        let by_the_kernel: f64 = profile.attribute("TAU Thread CPU (us)").parse().unwrap();
        assert!(
            by_the_kernel > 0.0
                && (profile.timers[0].values[0].inclusive - by_the_kernel).abs() <= 2.0
        );
    });
}

#[test]
fn a_read_that_is_cancelled_in_a_trace_is_no_mistake_of_the_programs() {
    let tool = format!("{}/bin/tauprof", stage().display());
    let launch = case(SOURCE, "cancelled_read").under(&[&tool, "run", "--io", "--trace", "--"]);
    let run = launch.run(Link::Shared);
    assert_eq!(run.profile("profile.0.0.1").timer("read()").calls, 1);
}

#[test]
fn frequent_statuses_keep_no_process_alive() {
    let program = Program::new(SOURCE).links(&[Link::Shared, Link::FullyStatic]);
    let launch = program
        .case("main_thread_leaves")
        .env("TAU_STATUS_SECONDS", "0.01");
    for checkpoints in ["0", "0.01"] {
        let launch = launch.clone().env("TAU_CHECKPOINT_SECONDS", checkpoints);
        launch.check(|run| assert_eq!(run.main().attribute("TAU Run Ending"), "status 0"));
    }
}

#[test]
fn a_first_function_below_a_script_takes_its_locks_in_order() {
    if !can_build() {
        return;
    }
    let program = Program::new("function_names/calls.c").flags(&["-finstrument-functions"]);
    let run = program
        .launch()
        .env("TAUPROF_RUN", "1:0123456789ab")
        .run(Link::Checked);
    assert!(
        run.main()
            .timers
            .iter()
            .any(|row| row.name.starts_with("main "))
    );
}

#[test]
fn the_headers_own_functions_are_not_instrumented() {
    for compiler in ["c++", "clang++"].into_iter().filter(|it| have(it)) {
        let program =
            Program::wrapped("torture/scoped.cpp", compiler).flags(&["-O0", "-std=c++17"]);
        let run = program.launch().env("TAU_SAMPLING", "0").run(Link::Without);
        let names = run
            .main()
            .timers
            .iter()
            .map(|row| row.name.split(" [").next().unwrap().trim());
        // Clang instruments the standard library's headers too.
        let names = names.filter(|name| {
            !name.contains("std::") && !name.starts_with("operator") && !name.contains("__gnu_cxx")
                || name.contains("tau_detail")
        });
        assert_eq!(Vec::from_iter(names), [ROOT, "main", "scope", "by name"]);
    }
}

#[test]
fn the_heaps_size_is_read_under_a_blocked_signal() {
    let launch = case(SOURCE, "heap_with_a_signal_blocked").env("TAU_TRACK_HEAP", "1");
    launch.check(|run| assert_eq!(run.main().event("Heap Memory Used (KB) at Entry").count, 1));
}

#[test]
fn the_background_thread_gets_no_profile_for_its_allocations() {
    let tool = format!("{}/bin/tauprof", stage().display());
    let launch = case(SOURCE, "heap_with_a_signal_blocked")
        .under(&[&tool, "run", "--memory", "--trace", "--"]);
    assert_eq!(
        Vec::from_iter(launch.run(Link::Shared).profiles.keys()),
        ["profile.0.0.0"]
    );
}

#[test]
fn a_child_keeps_the_metrics_from_before_its_first_probe() {
    for way in ["forks", "leaves"] {
        let launch = case(SOURCE, "child_computes_first").args(&[way]);
        launch.env("TAU_METRICS", "TIME:CPU_TIME").check(|run| {
            let child = run.profiles_from("MULTI__CPU_TIME/child_")[0];
            assert!(
                child.timers[0].values[0].inclusive >= 50e3,
                "{way}: {child:?}"
            );
        });
    }
}

#[test]
fn a_trace_that_is_being_written_at_a_termination_is_completed() {
    for microseconds in (5_000..25_000).step_by(1_000) {
        let launch = case(SOURCE, "terminated_while_tracing").args(&[&microseconds.to_string()]);
        let run = (launch.env("TAU_TRACE", "1").dies_by(libc::SIGTERM)).run(Link::Shared);
        assert!(Thread::whole(&run, "0.0.0").calls("first") == 1);
    }
}

#[test]
fn a_probe_after_a_threads_last_destructor_costs_no_metric_and_is_its_end() {
    let launch = case(SOURCE, "probe_after_the_last_destructor").env("TAU_PROFILE", "1");
    let launch = launch.env("TAU_METRICS", "TIME:CPU_TIME");
    launch.env("TAU_TRACE", "1").check(|run| {
        let late = run.profile("MULTI__CPU_TIME/profile.0.0.1").timer("late");
        assert_eq!(late.calls, 4);
        let [main, thread] = [0, 1].map(|it| run.profile(&format!("MULTI__TIME/profile.0.0.{it}")));
        let time = |profile: &Profile, timer| profile.timer(timer).values[0].inclusive;
        let before_join = time(main, ROOT) - time(main, "after");
        assert!(time(thread, ROOT) <= before_join + 2.0);
        let traced = Thread::whole(run, "0.0.1");
        assert_eq!(traced.calls("late"), 4);
        assert!(traced.microseconds as f64 <= before_join + 2.0);
    });
}

#[test]
fn a_probe_does_not_wait_for_a_fork_that_waits_for_it() {
    let launch = case(SOURCE, "fork_waits_for_a_probe");
    launch.args(&["goes on"]).check(|run| {
        assert_eq!(run.profile("profile.0.0.1").timer("new name").calls, 1);
        assert_eq!(
            run.profiles_from("child_")[0].timer("in the child").calls,
            1
        );
    });
}

#[test]
fn an_exit_does_not_wait_for_a_fork_that_waits_for_it() {
    let tool = format!("{}/bin/tauprof", stage().display());
    let launch = case(SOURCE, "fork_waits_for_a_probe").args(&["exits"]);
    let run = launch.under(&[&tool, "run", "--"]).run(Link::Shared);
    assert_eq!(run.main().timer("first").calls, 1);
}

#[test]
fn the_child_of_a_dying_process_lives_on() {
    // The pipe waits for the child.
    let launch =
        case(SOURCE, "terminated_during_a_fork").under(&["sh", "-c", "\"$@\" | cat", "sh"]);
    launch.any_stderr().check(|run| {
        assert_eq!(run.main().attribute("SIGNAL"), "Terminated");
        let child = run.profiles_from("child_")[0];
        assert_eq!(child.timer("in the child").calls, 1);
    });
}

#[test]
fn exit_handlers_that_run_on_our_thread_have_the_programs_mask_and_stack_size() {
    (case(SOURCE, "exit_handler_after_main_has_left").env("TAU_CHECKPOINT_SECONDS", "60"))
        .check(|run| assert_eq!(run.main().attribute("TAU Run Ending"), "status 0"));
    (case(SOURCE, "exit_handler_after_a_return").env("TAU_TRACE", "1"))
        .env("TAU_PROFILE", "1")
        .under(&["prlimit", "--stack=8388608"])
        .check(|run| assert_eq!(run.profiles_from("child_").len(), 1));
}

#[test]
fn a_metric_that_fails_leaves_no_checkpoint_beside_the_final_files() {
    if !have_perf() {
        return;
    }
    let in_folders = ["MULTI__CPU_TIME/profile.0.0.0", "MULTI__TIME/profile.0.0.0"];
    for (metrics, files) in [
        ("TIME:task-clock", &["profile.0.0.0"][..]),
        ("TIME:CPU_TIME:task-clock", &in_folders),
    ] {
        let launch = case(SOURCE, "counter_closed_after_a_checkpoint").env("TAU_METRICS", metrics);
        (launch.env("TAU_CHECKPOINT_SECONDS", "0.05"))
            .says(&["task-clock", "closed"])
            .check(|run| {
                assert_eq!(Vec::from_iter(run.profiles.keys()), files);
                assert!(!run.path("MULTI__task-clock").exists());
            });
    }
}

#[test]
fn threads_that_probe_after_their_last_destructor_do_not_use_up_descriptors() {
    if have_perf() {
        (case(SOURCE, "many_late_threads").env("TAU_METRICS", "task-clock"))
            .check(|run| assert_eq!(run.profile("profile.0.0.50").timer("late").calls, 4));
    }
}

#[test]
fn a_child_that_makes_no_probe_takes_checkpoints_at_the_chosen_interval() {
    let launch = case(SOURCE, "child_only_computes").env("TAU_SAMPLING", "1");
    let run = (launch.env("TAU_CHECKPOINT_SECONDS", "0.05")).run(Link::Shared);
    let child = run.profiles_from("child_")[0];
    assert!(child.timers.iter().any(|row| row.is_sample()));
}
