//! Where the time went.

use tau_format::names::samples::{INCOMPLETE_STACK, THREAD_CPU_KEY, THREADS_FOLDED_KEY};

use super::{has_samples, launched, milliseconds_in, plain, spends, tool};
use crate::harness::{Launch, Link, ProfileExt, Program, ROOT, Run, assert_close, is_emulated};

fn program() -> Program {
    Program::new("sampling/shares.c")
}

fn run(case: &str) -> Run {
    launched(program(), case, &[]).run(Link::Without)
}

fn linked(case: &str) -> Launch {
    program().case(case).env("TAU_SAMPLING", "1")
}

fn names(run: &Run) -> impl Iterator<Item = &str> {
    run.main().timers.iter().map(|row| &*row.name)
}

#[test]
fn an_unmodified_program_is_split_by_function_and_line() {
    let run = run("split");
    spends(run.main(), &["main", "light", "burn"], 200.0);
    spends(run.main(), &["main", "heavy", "burn"], 600.0);
    run.main().has_timers(&[(ROOT, 1, 0)]);

    let source = include_str!("burn.h").lines();
    let line = 1 + source.take_while(|it| !it.contains("hot line")).count();
    let is_hot = |name: &&str| {
        name.starts_with("[SAMPLE] burn [{") && name.ends_with(&format!("burn.h}} {{{line}}}]"))
    };
    let hot = run.main().timer(names(&run).find(is_hot).unwrap());
    assert!(hot.values[0].exclusive > 600e3 && &*hot.groups == "TAU_SAMPLE");

    let running = (run.main().timers.iter())
        .filter(|row| &*row.groups == "TAU_SAMPLE" && !row.name.contains("(blocked)"));
    let cpu = run.main().attribute(THREAD_CPU_KEY).parse().unwrap();
    // An emulator spends some of that time before the first sample can be taken. On a busy machine, the
    // last sample may come several ticks before the end.
    let margin = if is_emulated() { 0.1 } else { 0.05 };
    assert_close(
        running.map(|row| row.values[0].exclusive).sum(),
        cpu,
        margin,
    );
}

#[test]
fn a_program_that_is_given_to_the_loader_is_sampled() {
    let mappings = std::fs::read_to_string("/proc/self/maps").unwrap();
    let loader = (mappings.split_whitespace()).find(|word| word.contains("/ld-"));
    let run = launched(program(), "split", &[loader.unwrap()]).run(Link::Without);
    spends(run.main(), &["main", "heavy", "burn"], 600.0);
}

#[test]
fn a_sleep_is_shown_with_its_stack() {
    let run = run("asleep");
    spends(run.main(), &["light"], 200.0);
    assert_close(
        milliseconds_in(run.main(), &["main", "nap", "usleep"]),
        600.0,
        0.3,
    );
    assert!(names(&run).any(|name| name.starts_with("[SAMPLE] usleep (blocked)")));
}

#[test]
fn samples_hang_under_the_running_timer_and_add_nothing_to_it() {
    let links = [Link::Static, Link::Shared, Link::FullyStatic, Link::Checked];
    let launch = program().links(&links).case("timed");
    (launch.env("TAU_SAMPLING", "1").env("TAU_CALLPATH", "1")).check(|run| {
        let time = |name: &str| run.main().timer(name).values[0].inclusive / 1e3;
        assert_close(time("outer => inner => [CONTEXT] inner"), 600.0, 0.1);
        assert_close(time("[CONTEXT] outer"), 200.0, 0.25);
        spends(run.main(), &["main", "heavy"], 600.0);
    });
    linked("timed").check(|run| _ = run.main().timer("inner => [CONTEXT] inner"));
}

#[test]
fn a_deep_stack_is_whole_and_a_caller_counts_once() {
    let run = run("deep");
    let path = [&["main"][..], &["descend"; 151], &["light"]].concat();
    spends(run.main(), &path, 200.0);
    let is_flat = |name: &&str| name.starts_with("[UNWIND] descend");
    for name in names(&run).filter(is_flat) {
        assert!(run.main().timer(name).values[0].inclusive < 300e3);
    }
}

#[test]
fn threads_that_never_call_us_are_sampled() {
    spends(
        run("blocking_thread").profile("profile.0.0.1"),
        &["heavy"],
        600.0,
    );
    spends(
        run("in_destructor").profile("profile.0.0.1"),
        &["light"],
        200.0,
    );
    linked("unseen_thread").check(|run| {
        let worker = run.profile("profile.0.0.1");
        assert_close(
            milliseconds_in(worker, &["c11_worker", "heavy"]),
            600.0,
            0.3,
        );
    });
}

#[test]
fn short_threads_share_a_profile() {
    let run = run("short_threads");
    let is_folded = |one: &&tau_format::Profile| one.metadata_value(THREADS_FOLDED_KEY).is_some();
    let folded = run.profiles.values().find(is_folded).unwrap();
    let count: usize = folded.attribute(THREADS_FOLDED_KEY).parse().unwrap();
    assert_eq!(count + run.profiles.len() - 2, 500);
    assert_close(milliseconds_in(folded, &["brief"]), 2.0 * count as f64, 0.2);
}

#[test]
fn the_root_of_short_threads_covers_those_that_end_during_the_exit() {
    let run = run("short_threads_during_the_exit");
    let folded = (run.profiles.values()).find(|it| it.metadata_value(THREADS_FOLDED_KEY).is_some());
    let root = folded.unwrap().timer(ROOT).values[0].inclusive;
    assert!(milliseconds_in(folded.unwrap(), &[]) * 1e3 <= root + 2.0);
}

#[test]
fn stacks_go_through_handlers_and_into_coroutines() {
    let in_handler = run("in_handler");
    spends(in_handler.main(), &["main", "on_alarm"], 200.0);
    spends(in_handler.main(), &[INCOMPLETE_STACK], 0.0);
    spends(run("coroutine").main(), &["light"], 200.0);
}

#[test]
fn a_forked_worker_has_its_own_samples() {
    let run = run("forked");
    let [child] = run.profiles_from("child_")[..] else {
        panic!("{:?}", run.files)
    };
    for (profile, light, heavy) in [(run.main(), 200.0, 0.0), (child, 0.0, 600.0)] {
        spends(profile, &["light"], light);
        spends(profile, &["heavy"], heavy);
    }
}

#[test]
fn dumps_checkpoints_and_crashes_have_samples() {
    linked("dumped").check(|run| {
        spends(run.profile("dump.0.0.0"), &["light", "burn"], 200.0);
        spends(run.main(), &["light"], 0.0);
        spends(run.main(), &["heavy"], 600.0);
    });
    let crash = launched(program(), "crash", &[]).dies_by(libc::SIGABRT);
    let killed = launched(program(), "killed", &[]).dies_by(libc::SIGKILL);
    for launch in [
        crash.any_stderr(),
        killed.env("TAU_CHECKPOINT_SECONDS", "1"),
    ] {
        launch.check(|run| spends(run.main(), &["light", "burn"], 200.0));
    }
}

#[test]
fn the_program_can_switch_it_off_and_on() {
    linked("switched").check(|run| {
        spends(run.main(), &["light"], 200.0);
        spends(run.main(), &["heavy"], 0.0);
    });
}

#[test]
fn it_is_on_by_default_only_under_tauprof_run() {
    let under = |words: &[&str]| plain(program()).case("coroutine").under(words);
    let (tau_exec, default) = (tool("tau_exec"), || launched(program(), "coroutine", &[]));
    for (launch, is_sampled) in [
        (program().case("timed"), false),
        (under(&[&tau_exec]), false),
        (under(&[&tau_exec, "-ebs"]), true),
        (under(&[&tau_exec]).env("TAU_SAMPLING", "on"), true),
        (default().env("TAU_SAMPLING", "0"), false),
        (default().file("tau.conf", "TAU_SAMPLING=0\n"), false),
        (
            launched(program(), "coroutine", &["--no-sampling"]).env("TAU_SAMPLING", "1"),
            false,
        ),
    ] {
        launch.check(|run| assert_eq!(has_samples(run.main()), is_sampled));
    }
}

#[test]
fn settings_choose_the_rate_the_resolution_and_the_callers() {
    let taken = |run: &Run| {
        run.main()
            .attribute("TAU_EBS_SAMPLES_TAKEN_0")
            .parse()
            .unwrap()
    };
    launched(program(), "split", &["--sample-rate", "20"])
        .check(|run| assert_close(taken(run), 17.0, 0.2));
    let by_function = [
        &tool("tau_exec"),
        "-ebs_period=50000",
        "-ebs_resolution=function",
    ];
    let launch = plain(program()).case("split").under(&by_function);
    launch.env("TAU_EBS_UNWIND", "0").check(|run| {
        assert_close(taken(run), 17.0, 0.2);
        assert!(names(run).all(|name| !name.contains("[UNWIND]")));
        let is_burn = |name: &&str| name.starts_with("[SAMPLE] burn");
        assert!(names(run).find(is_burn).unwrap().ends_with("{0}]"));
    });
    launched(program(), "split", &["--metrics", "CPU_TIME"])
        .says(&["sampling is off", "TIME"])
        .check(|run| assert!(!has_samples(run.main())));
}
