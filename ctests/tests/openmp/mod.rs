//! OpenMP with no rebuild: libgomp through the preload library, and LLVM's runtime through OMPT.

mod libraries;

use tau_format::names::openmp::{CLOSING_BARRIER, REGION, TASK, WAIT, WORK};
use tau_format::{Profile, TimerRow};

use crate::harness::{Launch, Link, ProfileExt, Program, Run, have};
use crate::io::{report, rows_of, under_launcher};

const SOURCE: &str = include_str!("constructs.c");

fn each_runtime() -> impl Iterator<Item = &'static str> {
    ["gcc", "clang"]
        .into_iter()
        .filter(|compiler| have(compiler))
}

fn plain(compiler: &str, case: &str) -> Launch {
    let program = Program::new("openmp/constructs.c").compiler(compiler);
    let program = program.flags(&["-O2", "-fopenmp"]).links(&[Link::Without]);
    program
        .case(case)
        .env("OMP_WAIT_POLICY", "passive")
        .env("OMP_CANCELLATION", "true")
}

/// The program prints the same as it does without us.
fn check_each(case: &str, flag: &str, assertions: impl Fn(&Run)) {
    for compiler in each_runtime() {
        let expected = plain(compiler, case).run(Link::Without).stdout;
        under_launcher(plain(compiler, case), flag).check(|run| {
            assert_eq!(run.stdout, expected);
            assertions(run);
        });
    }
}

fn line_of(comment: &str) -> usize {
    let mark = format!("/* {comment} */");
    1 + SOURCE
        .lines()
        .position(|line| line.ends_with(&mark))
        .unwrap()
}

/// Those whose kind starts so. A loop's barrier, whose name starts as the closing one's does, is within the work.
fn flat_rows<'a>(profile: &'a Profile, kind: &str) -> impl Iterator<Item = &'a TimerRow> {
    let start = format!("{kind}{}", if kind == CLOSING_BARRIER { " " } else { "" });
    (profile.timers.iter()).filter(move |row| row.kind().is_flat() && row.name.starts_with(&start))
}

/// The calls and exclusive milliseconds of the rows that are of this kind, and have the line with this comment.
fn sum(profile: &Profile, kind: &str, comment: Option<&str>) -> (u64, f64) {
    let end = comment.map_or(String::new(), |it| {
        format!("constructs.c}} {{{},", line_of(it))
    });
    (flat_rows(profile, kind).filter(|row| row.name.contains(&end))).fold((0, 0.0), |sum, row| {
        (sum.0 + row.calls, sum.1 + row.values[0].exclusive / 1e3)
    })
}

fn sum_over_threads(run: &Run, kind: &str, comment: Option<&str>) -> (u64, f64) {
    let sums = run
        .profiles
        .values()
        .map(|profile| sum(profile, kind, comment));
    sums.fold((0, 0.0), |all, one| (all.0 + one.0, all.1 + one.1))
}

fn inclusive_millis(profile: &Profile, kind: &str) -> f64 {
    flat_rows(profile, kind)
        .map(|row| row.values[0].inclusive / 1e3)
        .sum()
}

/// However late a thread wakes, its work and its wait end with the region.
fn assert_waits_end_with_regions(run: &Run) {
    let whole = inclusive_millis(run.main(), REGION);
    for profile in run.profiles.values() {
        let own = inclusive_millis(profile, WORK) + inclusive_millis(profile, CLOSING_BARRIER);
        assert!(
            own <= whole + 0.01,
            "{own} ms in regions of {whole}: {:?}",
            profile.id
        );
    }
}

#[test]
fn each_thread_has_its_work_and_its_wait_and_the_report_names_the_slowest() {
    check_each("uneven", "--no-kokkos", |run| {
        assert_eq!(
            (run.profiles.len(), sum(run.main(), REGION, Some("sweep")).0),
            (4, 3)
        );
        for (thread, profile) in run.profiles.values().enumerate() {
            let [work, wait] =
                [WORK, CLOSING_BARRIER].map(|kind| sum(profile, kind, Some("sweep")));
            assert_eq!((work.0, wait.0), (3, 3));
            assert_eq!(
                profile.attribute("OpenMP Thread Number"),
                thread.to_string()
            );
            assert!(work.1 >= if thread == 3 { 240.0 } else { 30.0 }, "{work:?}");
            assert!(thread == 3 || wait.1 > work.1, "{wait:?}");
        }
        assert_waits_end_with_regions(run);

        let region = &rows_of(run, "openmp")[0];
        let work = Vec::from_iter(run.profiles.values().map(|it| sum(it, WORK, None).1));
        let imbalance = 1.0 - work.iter().sum::<f64>() / 4.0 / work[3];
        let serial = 1.0
            - inclusive_millis(run.main(), REGION) * 1e3 / run.main().timers[0].values[0].inclusive;
        for (field, expected) in [
            ("imbalance", imbalance),
            ("serial_share", serial),
            ("slowest_thread", 3.0),
        ] {
            assert!(
                (region[field].as_f64().unwrap() - expected).abs() < 0.01,
                "{field}: {region}"
            );
        }
        assert!(report(run, "--view functions").contains("(waiting in OpenMP)"));
        let name = format!("  0.3      sweep:{} [", line_of("sweep"));
        assert!(report(run, "--view summary").contains(&name));
    });
}

#[test]
fn a_trace_has_the_waits_that_the_profile_has() {
    check_each("uneven", "--trace", |run| {
        let in_profile = sum_over_threads(run, CLOSING_BARRIER, None).1;
        run.files
            .iter()
            .filter(|name| name.starts_with("profile."))
            .for_each(|name| {
                std::fs::remove_file(run.path(name)).unwrap();
            });
        let in_trace = rows_of(run, "openmp")[0]["waiting"].as_f64().unwrap() / 1e3;
        assert!(
            (in_trace - in_profile).abs() < 1.0,
            "{in_trace} and {in_profile}"
        );
    });
}

#[test]
fn barriers_critical_sections_and_locks_have_their_lines() {
    check_each("waits", "--no-sampling", |run| {
        let region = format!(" waits:{} [", line_of("waits"));
        for (kind, comment, least) in [
            ("OpenMP_Sync_Region_Barrier", "barrier", 20.0),
            ("OpenMP_Sync_Critical", "critical", 10.0),
            ("OpenMP_Sync_Lock", "lock", 5.0),
        ] {
            let (calls, millis) = sum_over_threads(run, kind, Some(comment));
            assert!(calls == 2 && millis > least, "{kind}: {calls}, {millis}");
            assert!(flat_rows(run.main(), kind).all(|row| row.name.contains(&region)));
        }
        assert_eq!(sum_over_threads(run, "OpenMP_Sync_Lock", None).0, 6);
        assert_eq!(sum_over_threads(run, "OpenMP_Sync_Ordered", None).0, 10);
        let waiting = rows_of(run, "openmp")[0]["waiting"].as_f64().unwrap() / 1e3;
        assert!((waiting - sum_over_threads(run, WAIT, None).1).abs() < 0.01);
    });
}

#[test]
fn each_task_is_counted_and_so_is_a_wait_that_was_a_jump() {
    check_each("tasks", "--no-sampling", |run| {
        assert_eq!(sum_over_threads(run, TASK, Some("task")).0, 510);
        assert_eq!(
            sum_over_threads(run, "OpenMP_Sync_Region_Taskwait", None).0,
            255
        );
        assert!(sum_over_threads(run, "OpenMP_Sync_Region_Taskwait", Some("taskwait")).0 > 0);
        // Clang unrolls the loop, and each copy of the task runs inside the other.
        for profile in run.profiles.values() {
            let whole =
                inclusive_millis(profile, WORK) + inclusive_millis(profile, CLOSING_BARRIER);
            for row in flat_rows(profile, TASK) {
                assert!(row.values[0].inclusive / 1e3 <= whole + 0.01, "{row:?}");
            }
        }
    });
}

#[test]
fn tasks_at_the_closing_barrier_are_work() {
    check_each("late_tasks", "--no-sampling", |run| {
        let (calls, millis) = sum_over_threads(run, TASK, None);
        assert!(calls == 8 && millis >= 200.0);
        assert_waits_end_with_regions(run);
        assert!(rows_of(run, "openmp")[0]["work"].as_f64().unwrap() >= 200e3);
    });
}

#[test]
fn reductions_detached_tasks_teams_and_cancellation_give_the_same_results() {
    check_each("reductions", "--no-kokkos", |run| {
        assert!(sum_over_threads(run, TASK, None).0 >= 38);
    });
    check_each("cancelled", "--no-kokkos", |run| {
        assert_eq!(sum_over_threads(run, WORK, None).0, 15);
        assert_waits_end_with_regions(run);
    });
}

#[test]
fn nested_teams_share_a_few_profiles() {
    check_each("nested", "--no-kokkos", |run| {
        assert!(run.profiles.len() < 40, "{}", run.profiles.len());
        for (kind, comment, calls) in [
            (REGION, "outer", 200),
            (REGION, "inner", 400),
            (WORK, "inner", 800),
        ] {
            assert_eq!(
                sum_over_threads(run, kind, Some(comment)).0,
                calls,
                "{kind} {comment}"
            );
        }
        assert_eq!(
            flat_rows(run.main(), REGION)
                .filter(|row| row.name.contains(" (nested) ["))
                .count(),
            1
        );
    });
}

#[test]
fn a_helper_that_is_left_out_does_not_go_on_waiting() {
    check_each("shrinking", "--no-sampling", |run| {
        let large = flat_rows(run.main(), REGION)
            .find(|row| row.calls == 1)
            .unwrap();
        let (calls, millis) = sum(run.profile("profile.0.0.2"), CLOSING_BARRIER, Some("large"));
        assert!(
            calls == 1 && millis <= large.values[0].inclusive / 1e3,
            "{millis}"
        );
    });
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_helpers_samples_are_below_the_callers_of_the_region() {
    check_each("paths", "--no-kokkos", |run| {
        for profile in run.profiles.values() {
            let stacks = (profile.timers.iter())
                .filter(|row| row.name.contains("] kernel [") && row.name.contains(" => "));
            let stacks = Vec::from_iter(stacks.map(|row| &*row.name));
            for caller in ["] from_left [", "] from_right ["] {
                assert!(
                    stacks.iter().any(|it| it.contains(caller)),
                    "{caller}: {stacks:#?}"
                );
            }
            let is_whole = |stack: &&str| {
                stack.contains("] main [")
                    && !stack.contains("start_thread")
                    && !stack.contains("GOMP")
            };
            assert!(stacks.iter().all(is_whole), "{stacks:#?}");
        }
    });
}

#[test]
fn a_child_of_a_fork_has_its_own_regions() {
    under_launcher(plain("gcc", "forked"), "--no-sampling").check(|run| {
        assert_eq!(run.stdout, "0\n");
        let children = run.profiles_from("child_");
        assert_eq!((children.len(), sum(children[0], REGION, None).0), (1, 1));
    });
}

#[test]
fn no_share_is_given_for_regions_that_may_have_run_side_by_side() {
    under_launcher(plain("gcc", "two_openers"), "--no-sampling").check(|run| {
        let region = &rows_of(run, "openmp")[0];
        assert!(region["share"].is_null() && region["serial_share"].is_null());
        assert!(
            region["threads"] == 4 && region["slowest_openmp_thread"] == 3,
            "{region}"
        );
    });
}

#[test]
fn a_terminated_program_has_its_regions_named() {
    let launch = under_launcher(plain("gcc", "terminated"), "--no-kokkos");
    (launch.dies_by(libc::SIGTERM).any_stderr())
        .check(|run| assert_eq!(sum_over_threads(run, WORK, Some("sweep")).0, 4));
}

#[test]
fn it_can_be_switched_off() {
    for compiler in each_runtime() {
        let launch =
            under_launcher(plain(compiler, "tasks"), "--no-sampling").env("TAU_TRACK_OPENMP", "0");
        launch.check(|run| assert_eq!((run.profiles.len(), run.main().timers.len()), (1, 1)));
    }
}
