//! Limits, failures, forks and signals.

use std::fs;

use tau_format::trace::Ending;
use tau_format::trace::record::BYTES;

use super::{Thread, traced};
use crate::harness::{Link, ProfileExt, Program, have};

#[test]
fn memory_does_not_grow_with_the_run() {
    traced("long_run").check(|run| {
        let bytes = fs::metadata(run.path("tautrace.0.0.0.trc")).unwrap().len();
        assert!(bytes as usize > 2 * 1_700_000 * BYTES);
    });
}

#[test]
fn ended_threads_keep_no_buffer_and_no_descriptor() {
    traced("many_threads").check(|run| {
        assert_eq!(run.files.len(), 302);
        assert_eq!(Thread::whole(run, "0.0.150").calls("step"), 4000);
    });
}

#[test]
fn the_size_limit_ends_every_thread_cleanly() {
    let launch = traced("busy").env("TAU_TRACE_MAX_MB", "0.1");
    let launch = launch.env("TAU_PROFILE", "1");
    launch.says(&["TAU_TRACE_MAX_MB=0.1"]).check(|run| {
        let [idle, busy] = ["0.0.0", "0.0.1"].map(|id| Thread::of(run, id));
        assert_eq!([idle.ending, busy.ending], [Some(Ending::SizeLimit); 2]);
        assert_eq!(idle.calls("idle"), 1);
        let size = |id| fs::metadata(run.path(&format!("tautrace.{id}.trc"))).map(|f| f.len());
        let total = size("0.0.0").unwrap() + size("0.0.1").unwrap();
        assert!((99_000..=100_000).contains(&total), "{total}");
        assert_eq!(run.profile("profile.0.0.1").timer("step").calls, 200_000);
    });
}

#[test]
fn a_slow_disk_loses_nothing() {
    traced("slow_disk").check(|run| {
        let calls = ["0.0.0", "0.0.1"].map(|id| Thread::whole(run, id).calls("step"));
        assert_eq!(calls, [100_000; 2]);
    });
}

#[test]
fn a_full_disk_or_a_file_size_limit_leaves_a_valid_trace_and_a_message() {
    for (limit, cause) in [("disk", "No space"), ("file", "too large")] {
        let launch = traced("no_room").args(&[limit]);
        let launch = launch.says(&["the trace ends here", "tautrace.0.0.0.trc", cause]);
        launch.check(|run| {
            let thread = Thread::of(run, "0.0.0");
            assert_eq!(thread.ending, Some(Ending::Failure));
            assert!(thread.calls("step") > 0 && run.stdout == "went on\n");
            assert!(run.main().timer("step").calls > 100_000);
            let bytes = fs::metadata(run.path("tautrace.0.0.0.trc")).unwrap().len();
            assert!(
                limit == "file" || bytes < 1_700_000,
                "no room was given back"
            );
        });
    }
}

#[test]
fn a_folder_that_cannot_be_made_sends_the_trace_to_the_temporary_one() {
    let launch = traced("busy").file("file", "").env("TRACEDIR", "file/out");
    launch.says(&["file/out", "tmp/tau-profile-"]).check(|run| {
        assert_eq!(
            Thread::read(&run.path(&run.files[2])).calls("step"),
            200_000
        );
    });
}

#[test]
fn each_child_of_a_fork_has_a_trace_of_its_own() {
    traced("forks").check(|run| {
        assert_eq!(run.files.len(), 6, "{:?}", run.files);
        assert_eq!(Thread::whole(run, "0.0.0").calls("step"), 30_000);
        let registered = Thread::whole(run, "1.0.0");
        assert_eq!(registered.steps[1], "+across");
        assert_eq!(registered.calls("step"), 50_000);
        let is_plain = |name: &&String| name.starts_with("child_") && name.ends_with(".trc");
        let plain = Thread::read(&run.path(run.files.iter().find(is_plain).unwrap()));
        assert_eq!(plain.steps[1..3], ["+across", "+in a plain child"]);
    });
}

#[test]
fn the_writer_does_not_outlive_the_last_thread() {
    traced("main_exits_first").check(|run| {
        assert_eq!(Thread::whole(run, "0.0.1").calls("step"), 50_000);
    });
}

#[test]
fn a_thread_that_is_busy_at_exit_has_a_whole_trace() {
    traced("exit_while_busy").check(|run| assert!(Thread::whole(run, "0.0.1").calls("step") > 0));
}

#[test]
fn a_thread_that_is_busy_at_a_sanitizers_report_has_a_whole_trace() {
    if have("clang") {
        let program = Program::new("tracing/tracing.c").compiler("clang");
        let program = (program.flags(&["-fsanitize=address"])).links(&[Link::Static]);
        (program.case("overrun_while_busy").env("TAU_TRACE", "1"))
            .env("TAU_THROTTLE", "0")
            .env("ASAN_OPTIONS", "abort_on_error=1")
            .under(&["setarch", "-R"])
            .any_stderr()
            .dies_by(libc::SIGABRT)
            .check(|run| assert!(Thread::whole(run, "0.0.1").calls("step") > 0));
    }
}

#[test]
fn a_fatal_signal_loses_nothing() {
    for signal in [libc::SIGSEGV, libc::SIGTERM] {
        let launch = traced("signalled").args(&[&signal.to_string()]);
        let launch = launch.env("TAU_TRACK_SIGNALS", "1").any_stderr();
        launch.dies_by(signal).check(|run| {
            let thread = Thread::whole(run, "0.0.0");
            assert_eq!((thread.calls("doomed"), thread.calls("step")), (1, 50_000));
        });
    }
}

#[test]
fn sigkill_leaves_a_valid_trace_that_says_it_is_unfinished() {
    traced("killed").dies_by(libc::SIGKILL).check(|run| {
        let thread = Thread::of(run, "0.0.0");
        assert_eq!(thread.ending, Some(Ending::Unfinished));
        assert!(thread.calls("step") > 6000);
    });
}
