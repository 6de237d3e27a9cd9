//! What a trace holds.

use serde_json::Value;

use super::{Thread, tauprof, traced};
use crate::harness::{Link, ProfileExt, Program, ROOT, Run, stage};

const ENTER_ROOT: &str = "+.TAU application";
const LEAVE_ROOT: &str = "-.TAU application";

pub const ORDER: [&str; 14] = [
    ENTER_ROOT,
    "+solve \"A\\x\" (int)",
    "residual=0.125",
    "residual=0",
    "send 3 7 100",
    "Message size sent to all nodes=100",
    "+inner",
    "-inner",
    "receive 70000 100000 2000000000",
    "Message size received from all nodes=2000000000",
    "-solve \"A\\x\" (int)",
    "+left running",
    "-left running",
    LEAVE_ROOT,
];

#[test]
fn everything_is_recorded_in_order_and_exactly_and_no_profile_is_written() {
    for clock in ["auto", "monotonic"] {
        traced("order").env("TAU_CLOCK", clock).check(|run| {
            assert_eq!(run.files, ["events.0.edf", "tautrace.0.0.0.trc"]);
            assert_eq!(Thread::whole(run, "0.0.0").steps, ORDER);
        });
    }
}

#[test]
fn tracing_on_switches_the_trace_on_and_the_profile_off() {
    let built = |flags| Program::new("tracing/tracing.c").flags(flags).case("order");
    let written = |run: &Run| ["tautrace.0.0.0.trc", "profile.0.0.0"].map(|f| run.path(f).exists());
    let alone = built(&["-UPROFILING_ON", "-DTRACING_ON"]);
    alone.check(|run| assert_eq!(written(run), [true, false]));
    let off = alone.env("TAU_TRACE", "0").run(Link::Static);
    assert_eq!(written(&off), [false, true]);
    let both = built(&["-DTRACING_ON"]).run(Link::Static);
    assert_eq!(written(&both), [true, true]);
}

/// Each timer's or event's figures on one thread, by `tauprof report`.
fn figures(run: &Run, path: &str, thread: u32) -> Value {
    let arguments = format!("report {path} --thread {thread} --format json");
    let (status, json, warnings) = tauprof(&run.path("."), &arguments);
    assert_eq!((status, &*warnings), (0, ""));
    serde_json::from_str(&json).unwrap()
}

fn assert_agree(profile: &Value, trace: &Value) {
    let exact = [
        ("timers", &["calls", "child_calls", "groups"][..]),
        ("events", &["count", "min", "max"]),
    ];
    for (kind, fields) in exact {
        let [ours, theirs] = [profile, trace].map(|all| all[kind].as_array().unwrap());
        assert_eq!(ours.len(), theirs.len());
        for row in ours {
            let other = theirs.iter().find(|other| other["name"] == row["name"]);
            let other = other.unwrap();
            (fields.iter()).for_each(|field| assert_eq!(row[field], other[field], "{row}"));
            // The root runs on while the profile is written.
            if kind == "timers" && row["name"] != ROOT {
                let number = |value: &Value| value.as_f64().unwrap();
                let (time, calls) = (number(&row["inclusive"]), number(&row["calls"]));
                let difference = (time - number(&other["inclusive"])).abs();
                assert!(difference <= calls + time * 0.01, "{row}\n{other}");
            }
        }
    }
}

#[test]
fn the_profile_that_a_trace_implies_is_that_of_the_run() {
    let launch = traced("mixed").env("TAU_PROFILE", "1");
    let launch = launch.env("TRACEDIR", "new/folder");
    launch.says(&["overlapped"]).check(|run| {
        assert_eq!(run.main().timer("descend").calls, 61_500);
        for thread in 0..3 {
            let [profile, trace] = [".", "new/folder"].map(|path| figures(run, path, thread));
            assert_agree(&profile, &trace);
        }
    });
}

#[test]
fn a_throttled_timer_leaves_the_trace_and_is_marked() {
    let launch = traced("throttled").env("TAU_THROTTLE", "1");
    let launch = launch.env("TAU_THROTTLE_PERCALL", "1e9");
    launch.env("TAU_THROTTLE_NUMCALLS", "100").check(|run| {
        let thread = Thread::whole(run, "0.0.0");
        assert_eq!(thread.calls("work"), 1);
        assert_eq!(thread.calls("step [THROTTLED]"), 101);
        let report = tauprof(&run.path("."), "report").1;
        assert!(report.contains("only its first calls"), "{report}");
    });
}

#[test]
fn the_profile_that_a_trace_implies_has_the_calls_that_were_only_counted() {
    let launch = traced("throttled")
        .env("TAU_THROTTLE", "1")
        .env("TAU_PROFILE", "1");
    let launch = launch
        .env("TAU_THROTTLE_PERCALL", "1e9")
        .env("TRACEDIR", "trace");
    launch.env("TAU_THROTTLE_NUMCALLS", "100").check(|run| {
        assert_eq!(run.main().timer("step [THROTTLED]").calls, 5000);
        let [profile, trace] = [".", "trace"].map(|path| figures(run, path, 0));
        assert_agree(&profile, &trace);
        let report = tauprof(&run.path("trace"), "report").1;
        assert!(report.contains("step (sampled)"), "{report}");
    });
}

#[test]
fn tasks_are_traced_like_threads() {
    traced("tasks").check(|run| {
        let device = [ENTER_ROOT, "+on the device", "-on the device", LEAVE_ROOT];
        assert_eq!(Thread::whole(run, "0.0.1").steps, device);
        assert_eq!(Thread::whole(run, "0.0.2").steps, [ENTER_ROOT, LEAVE_ROOT]);
    });
}

#[test]
fn an_event_recorded_for_another_thread_is_in_that_thread_in_its_place() {
    traced("guest").check(|run| {
        let expected = ["+before", "-before", "from afar=5", "+after", "-after"];
        assert_eq!(Thread::whole(run, "0.0.0").steps[1..6], expected);
    });
}

#[test]
fn functions_that_the_compiler_instrumented_have_their_names() {
    let program = Program::new("tracing/functions.c").flags(&["-finstrument-functions"]);
    program.launch().env("TAU_TRACE", "1").check(|run| {
        let steps = Thread::whole(run, "0.0.0").steps;
        let names: Vec<_> = steps.iter().filter_map(|s| s.split(' ').next()).collect();
        let expected = ["+main", "+twice", "-twice", "+twice", "-twice", "-main"];
        assert_eq!(names[1..7], expected);
    });
}

#[test]
fn a_node_that_is_set_late_gets_the_records_written_before() {
    traced("late_node").check(|run| {
        assert_eq!(run.files, ["events.5.edf", "tautrace.5.0.0.trc"]);
        let thread = Thread::whole(run, "5.0.0");
        assert_eq!(thread.calls("step"), 1000 * thread.calls("work"));
        assert_eq!(thread.calls("placed"), 1);
    });
}

#[test]
fn a_script_that_tauprof_run_starts_leaves_only_its_program_s_trace() {
    let tool = stage().join("bin/tauprof");
    let script = "\"$0\" order; true";
    let words = [tool.to_str().unwrap(), "run", "--trace", "sh", "-c", script];
    let program = Program::new("tracing/tracing.c").links(&[Link::Shared]);
    program.launch().under(&words).check(|run| {
        let expected = ["events.0.edf", "profile.0.0.0", "tautrace.0.0.0.trc"];
        assert_eq!(run.files, expected);
        assert_eq!(Thread::whole(run, "0.0.0").steps, ORDER);
    });
}
