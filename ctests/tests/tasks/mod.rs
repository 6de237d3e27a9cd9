//! Tasks, and calls that name a thread.

use crate::harness::{Launch, ProfileExt, ROOT};

fn case(name: &str) -> Launch {
    crate::harness::case("tasks/tasks.c", name)
}

#[test]
fn one_thread_starts_a_tasks_timer_and_another_stops_it() {
    case("handed_over").check(|run| {
        assert_eq!(run.files, ["profile.0.0.0", "profile.0.0.1"]);
        run.main().has_timers(&[(ROOT, 1, 1), ("main", 1, 0)]);
        run.profile("profile.0.0.1").has_timers(&[
            (ROOT, 1, 1),
            ("request", 1, 1),
            ("reply", 1, 0),
        ]);
    });
}

#[test]
fn nothing_is_lost_when_threads_share_a_task_or_report_to_a_busy_thread() {
    case("contended").check(|run| {
        let task = run.profile("profile.0.0.1");
        assert_eq!(task.timer("work").calls, 80_000);
        task.has_events(&[("on task", &vec![2.0; 80_000])]);
        run.main()
            .has_timers(&[(ROOT, 1, 20_000), ("own", 20_000, 0)]);
        run.main().has_events(&[("on main", &vec![3.0; 100_000])]);
    });
}

#[test]
fn the_callers_own_number_is_its_thread() {
    case("own_number").check(|run| {
        assert_eq!(run.files, ["profile.0.0.0"]);
        run.main()
            .has_timers(&[(ROOT, 1, 1), ("outer", 1, 1), ("inner", 1, 0)]);
        run.main()
            .has_events(&[("size", &[4.0]), ("size : outer => inner", &[4.0])]);
    });
}

#[test]
fn another_threads_timers_and_wild_numbers_are_refused() {
    case("wrong_numbers")
        .says(&["thread 0 is neither a task nor the calling thread"])
        .says(&["no task or thread -1"])
        .says(&["no task or thread 1000000"])
        .says(&["no task or thread 1:"])
        .check(|run| {
            assert_eq!(run.files, ["profile.0.0.0"]);
            run.main().has_timers(&[(ROOT, 1, 1), ("own", 1, 0)]);
        });
}

#[test]
fn a_number_that_was_never_created_becomes_a_task() {
    case("never_created").check(|run| {
        assert_eq!(run.files.len(), 4);
        let task = run.profile("profile.0.0.2");
        assert_eq!(&*task.timer("kernel").groups, "DEVICE");
        assert_eq!(task.attribute("device"), "gpu 1");
        assert!(run.main().metadata.iter().all(|pair| pair.name != "device"));
    });
}

#[test]
fn each_of_many_tasks_has_its_own_profile() {
    case("many").check(|run| {
        for task in 1..=70 {
            run.profile(&format!("profile.0.0.{task}"))
                .has_events(&[("number", &[task.into()])]);
        }
    });
}

#[test]
fn a_task_can_be_read_and_dumped() {
    case("read_and_dumped").check(|run| {
        assert_eq!(run.profiles_from("early").len(), 1);
        run.profile("early.0.0.1")
            .has_timers(&[(ROOT, 1, 1), ("outer", 1, 3), ("inner", 3, 0)]);
    });
}

#[test]
fn the_exit_calls_stop_timers_and_write_the_profiles() {
    case("exit_calls").check(|run| {
        run.main().has_timers(&[(ROOT, 1, 1), ("main", 1, 0)]);
        run.profile("profile.0.0.1")
            .has_timers(&[(ROOT, 1, 1), ("left running", 1, 0)]);
    });
}

#[test]
fn the_child_of_a_fork_has_tasks_of_its_own() {
    case("forked").check(|run| {
        run.profile("profile.0.0.1")
            .has_events(&[("parent's", &[1.0])]);
        run.profile("profile.1.0.1")
            .has_events(&[("child's", &[2.0])]);
    });
}

#[test]
fn a_purge_forgets_what_other_threads_reported() {
    case("purged").check(|run| run.main().has_events(&[("reported", &[2.0])]));
}

#[test]
fn figures_that_are_set_are_written_and_later_calls_add_to_them() {
    // Times that were set need not add up, and the harness checks that of text profiles.
    let case = case("set_by_hand").env("TAU_PROFILE_FORMAT", "merged");
    case.says(&["cannot be set to -1"]).check(|run| {
        let threads = tau_format::xml::read_file(&run.path("tauprofile.xml")).unwrap();
        let task = &threads[1].profile;
        task.has_timers(&[(ROOT, 1, 5), ("run", 102, 0), ("imported", 7, 3)]);
        let values = task.timer("imported").values[0];
        assert_eq!((values.exclusive, values.inclusive), (5e7, 2e8));
    });
}
