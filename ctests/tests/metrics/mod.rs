//! `TAU_METRICS`: other clocks, and counters against known numbers of page faults.

mod counters;
mod descriptors;
mod messages;

use perf_event::Builder;
use perf_event::events::{Event, Software};
use tau_format::{Profile, Values};

use crate::harness::{Launch, ProfileExt, Program, ROOT, Run, available, have, machine_has};

/// The faults that starting a thread, copying pages after a fork or our own first calls may add.
const STRAY_FAULTS: f64 = 400.0;

fn case(name: &str, metrics: &str) -> Launch {
    let program = Program::new("metrics/metrics.c").flags(&["-DTAU_PROFILEPARAM"]);
    program.case(name).env("TAU_METRICS", metrics)
}

/// Asks the kernel directly, so that a fault in the library cannot pass for a missing counter.
fn can_count(event: impl Event) -> bool {
    Builder::new(event).build().is_ok()
}

pub fn have_perf() -> bool {
    available("perf_event", can_count(Software::PAGE_FAULTS))
}

/// A command that starts a program with no capabilities, so that `perf_event_paranoid` holds for it.
fn unprivileged() -> Option<&'static [&'static str]> {
    // SAFETY: it has no preconditions.
    match unsafe { libc::geteuid() } {
        0 => have("setpriv").then_some(&["setpriv", "--bounding-set=-all", "--inh-caps=-all"]),
        _ => Some(&[]),
    }
}

fn of<'a>(run: &'a Run, metric: &str, file: &str) -> &'a Profile {
    let profile = run.profile(&format!("MULTI__{metric}/{file}"));
    assert_eq!(profile.metrics, [metric]);
    profile
}

fn values(profile: &Profile, timer: &str) -> Values {
    profile.timer(timer).values[0]
}

#[track_caller]
fn assert_faults(profile: &Profile, timer: &str, exclusive: f64, inclusive: f64) {
    let found = values(profile, timer);
    let is_near = |found: f64, made: f64| (made..made + STRAY_FAULTS).contains(&found);
    assert!(
        is_near(found.exclusive, exclusive) && is_near(found.inclusive, inclusive),
        "{timer}: {found:?}"
    );
}

#[test]
fn page_faults_go_to_the_timer_that_caused_them() {
    case("nested_faults", "TIME,page-faults")
        .env("TAU_CALLPATH", "1")
        .check(|run| {
            let faults = of(run, "page-faults", "profile.0.0.0");
            assert_faults(faults, "outer", 5000.0, 8000.0);
            assert_faults(faults, "outer => inner", 3000.0, 3000.0);
            assert_faults(faults, "inner [ <round> = <1> ]", 2000.0, 2000.0);
            assert_faults(
                of(run, "page-faults", "dump.0.0.0"),
                "outer",
                3000.0,
                6000.0,
            );
            let names = |profile: &Profile| -> Vec<String> {
                profile
                    .timers
                    .iter()
                    .map(|row| row.name.to_string())
                    .collect()
            };
            assert_eq!(names(faults), names(of(run, "TIME", "profile.0.0.0")));
            assert_eq!(run.files.len(), 4, "{:?}", run.files);
        });
}

#[test]
fn each_clock_measures_its_own_kind_of_time() {
    case(
        "clocks",
        "linux_timers:CPU_TIME:LOGICAL_CLOCK:context-switches",
    )
    .check(|run| {
        let value = |metric, timer| values(of(run, metric, "profile.0.0.0"), timer);
        assert!(value("LINUX_TIMERS", "sleep").inclusive >= 100_000.0);
        assert!(value("CPU_TIME", "sleep").inclusive < 30_000.0);
        assert!((30_000.0..60_000.0).contains(&value("CPU_TIME", "burn").exclusive));
        assert!(value("context-switches", "sleep").inclusive >= 20.0);
        let steps = ["sleep", "burn", "leaf"].map(|timer| value("LOGICAL_CLOCK", timer));
        assert_eq!(
            steps.map(|v| (v.exclusive, v.inclusive)),
            [(1.0, 1.0), (2.0, 3.0), (1.0, 1.0)]
        );
    });
}

#[test]
fn one_metric_needs_no_folder_and_numbered_counters_name_it_too() {
    case("clocks", "").env("COUNTER1", "CPU_TIME").check(|run| {
        assert_eq!(run.files, ["profile.0.0.0"]);
        assert_eq!(run.main().metrics, ["CPU_TIME"]);
    });
}

#[test]
fn each_thread_counts_its_own_even_if_it_is_still_running_at_exit() {
    case("threads", "page-faults").check(|run| {
        assert_faults(run.main(), "main", 0.0, 0.0);
        assert_faults(run.profile("profile.0.0.1"), "worker", 2000.0, 2000.0);
        assert_faults(run.profile("profile.0.0.2"), "worker", 4000.0, 4000.0);
    });
}

#[test]
fn counts_stay_right_across_a_fork() {
    case("forks", "page-faults").check(|run| {
        assert_faults(run.main(), "main", 5000.0, 5000.0);
        assert_faults(run.profile("profile.1.0.0"), "main", 3000.0, 3000.0);
        assert_faults(run.profile("profile.2.0.0"), "main", 8000.0, 8000.0);
    });
}

#[test]
fn a_purge_forgets_counts_too() {
    case("purge", "page-faults").check(|run| assert_faults(run.main(), "main", 1000.0, 1000.0));
}

#[test]
fn what_a_throttled_timers_later_calls_count_stays_with_the_caller() {
    (case("throttled", "page-faults").env("TAU_THROTTLE", "1"))
        .env("TAU_THROTTLE_NUMCALLS", "100")
        .env("TAU_THROTTLE_PERCALL", "1e6")
        .check(|run| {
            let tiny = values(run.main(), "tiny [THROTTLED]");
            assert!((100.0..200.0).contains(&tiny.inclusive), "{tiny:?}");
            assert_eq!(
                run.main().timer("tiny [THROTTLED]").groups.as_ref(),
                "TAU_DISABLE|TAU_UNTIMED"
            );
            assert_faults(run.main(), ROOT, 0.0, 9000.0);
        });
}

#[test]
fn queries_and_snapshots_have_every_metric() {
    case("queries", "TIME:LOGICAL_CLOCK").check(|run| {
        assert_eq!(run.stdout, "2 TIME LOGICAL_CLOCK: 3 2, 3 2\n");
        let (_, snapshot) = &run.xml("snapshot.0.0.0")[0];
        assert_eq!(snapshot.metrics, ["TIME", "LOGICAL_CLOCK"]);
        assert_eq!(snapshot.timer("work").values[1].inclusive, 3.0);
    });
}

#[test]
fn an_unknown_metric_is_left_out_with_a_message() {
    (case("clocks", "PAPI_NO_SUCH").says(&["PAPI_NO_SUCH", "tauprof metrics"]))
        .check(|run| assert_eq!(run.main().metrics, ["TIME"]));
}

#[test]
fn faults_inside_a_system_call_count_even_without_privileges() {
    let Some(wrapper) = unprivileged() else {
        return;
    };
    (case("in_kernel", "page-faults:minor-faults").under(wrapper)).check(|run| {
        for metric in ["page-faults", "minor-faults"] {
            assert_faults(of(run, metric, "profile.0.0.0"), "read", 16384.0, 16384.0);
            assert_faults(of(run, metric, "profile.0.0.1"), "stays", 3000.0, 3000.0);
        }
    });
}

#[test]
fn major_faults_inside_a_system_call_count() {
    case("major_in_kernel", "major-faults").check(|run| {
        let taken: f64 = run.stdout.parse().unwrap();
        if machine_has("a file system that drops cached pages", taken > 0.0) {
            assert_eq!(values(run.main(), "write").inclusive, taken);
        }
    });
}

#[test]
fn the_kernels_clocks_run_on_inside_a_system_call() {
    let Some(wrapper) = unprivileged().filter(|_| have_perf()) else {
        return;
    };
    (case("in_kernel", "CPU_TIME:task-clock:cpu-clock").under(wrapper)).check(|run| {
        let value = |metric| values(of(run, metric, "profile.0.0.0"), "read").inclusive;
        for clock in ["task-clock", "cpu-clock"] {
            assert!(value(clock) / 1e3 > 0.8 * value("CPU_TIME"), "{clock}");
        }
    });
}

#[test]
fn a_thread_that_cannot_be_read_from_outside_does_not_count_as_zero() {
    (case("vanished_thread", "TIME:page-faults").says(&["page-faults", "left out", "/proc"]))
        .check(|run| assert_eq!(run.files, ["profile.0.0.0", "profile.0.0.1"]));
}

#[test]
fn the_child_of_a_vfork_does_not_disturb_the_counts() {
    case("probes_after_vfork", "page-faults:CPU_TIME").check(|run| {
        assert!(values(of(run, "page-faults", "profile.0.0.0"), "spawn").inclusive < 500.0);
        assert!(values(of(run, "CPU_TIME", "profile.0.0.0"), "main").inclusive > 0.0);
    });
}
