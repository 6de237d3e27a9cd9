//! Hardware counters: real ones where there is a PMU, and everywhere those of `mock_pmu.c`.

use std::fs;
use std::process::Command;

use perf_event::Builder;
use perf_event::events::{Hardware, Software};
use tau_format::Profile;

use super::{assert_faults, can_count, case, have_perf, of, unprivileged, values};
use crate::harness::{Launch, Link, ProfileExt, Program, have, machine_has, output_of, stage};

pub fn counter_case(name: &str, metrics: &str) -> Launch {
    (Program::new("metrics/counters.c").case(name)).env("TAU_METRICS", metrics)
}

pub fn with_mock(launch: Launch) -> Launch {
    let mock = Program::new("metrics/mock_pmu.c").flags(&["-shared", "-fPIC"]);
    launch.env("LD_PRELOAD", mock.build(Link::Without))
}

pub fn mocked(name: &str, metrics: &str) -> Launch {
    with_mock(counter_case(name, metrics))
}

pub fn have_rdpmc() -> bool {
    machine_has("x86-64", cfg!(target_arch = "x86_64")) && have_perf()
}

/// Two processors that this process may use.
fn two_processors() -> Option<[String; 2]> {
    // SAFETY: the set is plain bits, and the pointer is to a local of the size given.
    let allowed: Vec<usize> = unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        libc::sched_getaffinity(0, size_of_val(&set), &mut set);
        (0..libc::CPU_SETSIZE as usize)
            .filter(|&cpu| libc::CPU_ISSET(cpu, &set))
            .collect()
    };
    machine_has("two processors", allowed.len() >= 2)
        .then(|| [0, 1].map(|at| allowed[at].to_string()))
}

/// With hardware events on one processor only.
fn on_hybrid(name: &str, metrics: &str) -> Option<Launch> {
    let [with, without] = two_processors().filter(|_| have_perf())?;
    Some(
        mocked(name, metrics)
            .args(&[&with, &without])
            .env("MOCK_CPU", with),
    )
}

fn percent_counted(profile: &Profile, metric: &str) -> f64 {
    let key = format!("TAU Time Counted: {metric}");
    let pair = (profile.metadata.iter()).find(|pair| pair.name == key);
    pair.expect(&key)
        .value
        .strip_suffix('%')
        .unwrap()
        .parse()
        .unwrap()
}

#[test]
fn a_real_pmu_counts_instructions() {
    if machine_has("a PMU", can_count(Hardware::INSTRUCTIONS)) {
        // On a hybrid processor, the generic events are those of the larger cores.
        let cores = fs::read_to_string("/sys/devices/cpu_core/cpus").unwrap_or_default();
        let pinned = ["taskset", "-c", cores.trim()];
        let wrapper = if cores.is_empty() { &[][..] } else { &pinned };
        case("instructions", "PAPI_TOT_INS")
            .under(wrapper)
            .check(|run| {
                let counted = values(run.main(), "loop").inclusive;
                assert!((3e7..1e8).contains(&counted), "{counted}");
            });
    }
}

#[test]
fn without_a_pmu_a_hardware_metric_is_left_out() {
    if have_perf() {
        (mocked("work", "TIME:PAPI_TOT_INS").env("MOCK_COUNTERS", "0"))
            .says(&["PAPI_TOT_INS", "left out", "no PMU"])
            .check(|run| assert_eq!(run.files, ["profile.0.0.0"]));
    }
}

#[test]
fn hardware_events_are_counted_for_each_thread() {
    if have_perf() {
        mocked("threads", "PAPI_TOT_INS:PAPI_TOT_CYC:cycles").check(|run| {
            for metric in ["PAPI_TOT_INS", "PAPI_TOT_CYC", "cycles"] {
                let main = of(run, metric, "profile.0.0.0");
                assert_faults(main, "work", 1000.0, 1000.0);
                assert_faults(of(run, metric, "profile.0.0.1"), "worker", 2000.0, 2000.0);
                assert_faults(of(run, metric, "profile.0.0.2"), "worker", 4000.0, 4000.0);
                assert_eq!(percent_counted(main, metric), 100.0);
            }
        });
    }
}

#[test]
fn hardware_counts_stay_right_across_a_fork() {
    if have_perf() {
        with_mock(case("forks", "PAPI_TOT_INS")).check(|run| {
            assert_faults(run.main(), "main", 5000.0, 5000.0);
            assert_faults(run.profile("profile.1.0.0"), "main", 3000.0, 3000.0);
            assert_faults(run.profile("profile.2.0.0"), "main", 8000.0, 8000.0);
        });
    }
}

#[test]
fn an_event_beyond_the_processors_counters_is_left_out() {
    if have_perf() {
        (mocked("work", "PAPI_TOT_INS:PAPI_TOT_CYC").env("MOCK_COUNTERS", "1"))
            .says(&["PAPI_TOT_CYC", "too few free counters"])
            .check(|run| assert_faults(run.main(), "work", 1000.0, 1000.0));
    }
}

#[test]
fn a_group_that_loses_its_counters_is_left_out() {
    if have_perf() {
        (mocked("counters_taken", "TIME:PAPI_TOT_INS").says(&["PAPI_TOT_INS", "another profiler"]))
            .check(|run| assert_eq!(run.files, ["profile.0.0.0"]));
    }
}

#[test]
fn a_metric_that_never_counted_is_left_out_and_software_events_go_on() {
    let Some(launch) = on_hybrid("never_counted", "PAPI_TOT_INS:task-clock") else {
        return;
    };
    (launch.says(&["PAPI_TOT_INS", "left out", "0% of the time"])).check(|run| {
        assert_eq!(run.main().metrics, ["task-clock"]);
        assert!(values(run.main(), "work").inclusive > 0.0);
        assert_eq!(percent_counted(run.main(), "PAPI_TOT_INS"), 0.0);
        assert_eq!(percent_counted(run.main(), "task-clock"), 100.0);
    });
}

#[test]
fn one_thread_that_never_counted_leaves_no_folder_half_filled() {
    let Some(launch) = on_hybrid("one_thread_never_counted", "TIME:PAPI_TOT_INS") else {
        return;
    };
    (launch.says(&["PAPI_TOT_INS", "left out", "0% of the time"]))
        .check(|run| assert_eq!(run.files, ["profile.0.0.0", "profile.0.0.1"]));
}

#[test]
fn a_rank_keeps_the_folder_of_a_metric_that_never_counted_and_the_report_says_so() {
    let Some(launch) = on_hybrid("never_counted", "TIME:PAPI_TOT_INS") else {
        return;
    };
    let launch = launch.env("PMI_RANK", "0").env("PMI_SIZE", "2");
    launch.says(&["PAPI_TOT_INS", "only 0.0%"]).check(|run| {
        assert_eq!(run.files.len(), 2);
        let mut report = Command::new(stage().join("bin/tauprof"));
        let report = output_of(report.arg("report").arg(run.path("")));
        assert!(report.contains("PAPI_TOT_INS counted only 0.0% of the time"));
    });
}

fn check_partly_counted(launch: Launch) {
    (launch.says(&["PAPI_TOT_INS", "% of the time", "too low"])).check(|run| {
        // Not scaled up.
        assert_faults(run.main(), "work", 1000.0, 1000.0);
        let percent = percent_counted(run.main(), "PAPI_TOT_INS");
        assert!((10.0..45.0).contains(&percent), "{percent}");
    });
}

#[test]
fn a_metric_that_counted_part_of_the_time_says_how_much() {
    if let Some(launch) = on_hybrid("partly_counted", "PAPI_TOT_INS") {
        check_partly_counted(launch);
    }
}

#[test]
fn reading_in_user_space_gives_the_time_counted_too() {
    if let Some(launch) = on_hybrid("partly_counted", "PAPI_TOT_INS").filter(|_| have_rdpmc()) {
        check_partly_counted(launch.env("MOCK_RDPMC", "1"));
    }
}

#[test]
fn under_valgrind_counters_are_read_by_system_call() {
    if have("valgrind") && have_rdpmc() {
        (mocked("work", "PAPI_TOT_INS").env("MOCK_RDPMC", "1"))
            .under(&["valgrind", "-q", "--tool=none"])
            // Valgrind's own faults are counted too.
            .check(|run| assert!(values(run.main(), "work").inclusive >= 1000.0));
    }
}

#[test]
fn a_child_that_ran_no_fork_handler_does_not_touch_the_counters_pages() {
    if have_rdpmc() {
        (mocked("bare_fork", "PAPI_TOT_INS").env("MOCK_RDPMC", "1"))
            .check(|run| assert_eq!(run.main().timer("work").calls, 2));
    }
}

#[test]
fn migrations_are_counted_with_privileges() {
    let in_kernel = Builder::new(Software::CPU_MIGRATIONS)
        .exclude_kernel(false)
        .build();
    if machine_has("leave to count in the kernel", in_kernel.is_ok())
        && let Some([one, other]) = two_processors()
    {
        (counter_case("migrates", "cpu-migrations").args(&[&one, &other]))
            .check(|run| assert_eq!(values(run.main(), "work").inclusive, 10.0));
    }
}

#[test]
fn migrations_are_left_out_without_privileges() {
    let level = fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").unwrap_or_default();
    if machine_has("perf_event_paranoid=2", level == "2\n")
        && let Some(wrapper) = unprivileged()
    {
        (counter_case("work", "cpu-migrations").under(wrapper))
            .says(&["cpu-migrations", "is 2", "perf_event_paranoid=1"])
            .check(|run| assert_eq!(run.main().metrics, ["TIME"]));
    }
}

/// Whether the first processor's entry in the kernel's list has this word.
fn is_made_by(maker: &str) -> bool {
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap();
    processors.lines().take(2).any(|line| line.ends_with(maker))
}

#[test]
fn on_amd_the_presets_of_the_third_level_are_refused() {
    if machine_has("an AMD processor", is_made_by("AuthenticAMD")) && have_perf() {
        (mocked("work", "PAPI_L3_TCM:PAPI_L3_TCA:PAPI_LD_INS:PAPI_L2_TCM"))
            .says(&["PAPI_L3_TCM", "PAPI preset", "AMD"])
            .says(&["PAPI_L3_TCA", "PAPI preset", "AMD"])
            .says(&["PAPI_LD_INS", "PAPI preset", "AMD"])
            .check(|run| assert_eq!(run.main().metrics, ["PAPI_L2_TCM"]));
    }
}

#[test]
fn on_intel_loads_and_stores_are_counted() {
    if machine_has("an Intel processor", is_made_by("GenuineIntel")) && have_perf() {
        mocked("work", "PAPI_LD_INS:PAPI_SR_INS").check(|run| {
            assert_faults(
                of(run, "PAPI_LD_INS", "profile.0.0.0"),
                "work",
                1000.0,
                1000.0,
            );
            assert_faults(
                of(run, "PAPI_SR_INS", "profile.0.0.0"),
                "work",
                1000.0,
                1000.0,
            );
        });
    }
}

#[test]
fn a_preset_of_two_events_is_their_sum() {
    let preset = match is_made_by("GenuineIntel") {
        true => "PAPI_LST_INS",
        false => "PAPI_L1_TCM",
    };
    if have_perf() {
        mocked("work", preset).check(|run| assert_faults(run.main(), "work", 2000.0, 2000.0));
    }
}
