//! Mixtures that generated programs meet only now and then, each by itself.

use crate::harness::{Link, ProfileExt, Program, ROOT, case, have, stage};

const SOURCE: &str = "torture/mixtures.c";

#[test]
fn a_child_that_measures_only_on_new_threads_has_none_of_its_parents_counts() {
    let launch = case(SOURCE, "child_measures_on_another_thread");
    launch.env("TAU_METRICS", "TIME:CPU_TIME").check(|run| {
        let [time, cpu] = ["TIME", "CPU_TIME"]
            .map(|metric| run.profiles_from(&format!("MULTI__{metric}/child_"))[0]);
        time.has_timers(&[(ROOT, 1, 1), ("around", 1, 0)]);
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
            profile.has_timers(&[(ROOT, 1, 2), ("outside", 1, 0), ("handler", 1, 0)]);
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
fn a_thread_that_is_only_sampled_does_not_take_the_metrics_of_its_writer() {
    let launch = case(SOURCE, "thread_without_probes").env("TAU_SAMPLING", "1");
    launch.env("TAU_METRICS", "TIME:CPU_TIME").check(|run| {
        let root = &run.profile("MULTI__CPU_TIME/profile.0.0.1").timers[0];
        assert_eq!(root.values[0].inclusive, 0.0);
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
    launch.check(|run| assert_eq!(run.main().attribute("TAU Run Ending"), "status 0"));
}

#[test]
fn a_first_function_below_a_script_takes_its_locks_in_order() {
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
        let program = Program::wrapped("torture/scoped.cpp", compiler).flags(&["-O0"]);
        let run = program.launch().env("TAU_SAMPLING", "0").run(Link::Without);
        let names = run
            .main()
            .timers
            .iter()
            .map(|row| row.name.split(" [").next().unwrap().trim());
        assert_eq!(Vec::from_iter(names), [ROOT, "main", "scope", "by name"]);
    }
}
