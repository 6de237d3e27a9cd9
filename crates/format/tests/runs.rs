//! Which files a path stands for, and whether they are one run.

#![cfg(feature = "read")]

pub mod profiles;

use std::path::Path;

use profiles::*;
use tau_format::read::{Kind, Options, Run};
use tau_format::runs::keys;
use tau_format::{Attribute, Profile, ReadError};
use tempfile::tempdir;

/// Each thread's last profile; or the error, or the sign of a second run.
fn read(path: impl AsRef<Path>) -> Result<Vec<Profile>, ReadError> {
    let mut all = Vec::new();
    let outcome = Run::find(path.as_ref())?.read::<ReadError>(
        Options::default(),
        &|_| true,
        &mut |visit| {
            all.extend(visit.is_last.then(|| visit.profile.clone()));
            Ok(())
        },
    )?;
    outcome.mixture.map_or(Ok(all), Err)
}

fn put_text(folder: impl AsRef<Path>, stem: &str, profile: &Profile) {
    put(
        folder,
        &format!("{stem}.{}", profile.id),
        as_text(profile, 0),
    );
}

fn with(mut profile: Profile, key: &str, value: impl ToString) -> Profile {
    profile.metadata.retain(|pair| pair.name != key);
    profile.metadata.push(Attribute::new(key, value));
    profile
}

fn of_metric(metric: &str, node: i32) -> Profile {
    Profile {
        metrics: vec![metric.into()],
        ..sample(node)
    }
}

#[track_caller]
fn assert_refused(path: impl AsRef<Path>, message: &str) {
    let error = read(path).unwrap_err().to_string();
    assert!(error.contains(message), "{error}");
}

#[test]
fn threads_come_in_order_across_gaps_with_nothing_left_of_earlier_ones() {
    let folder = tempdir().unwrap();
    let unlike = |node: i32| {
        let mut profile = sample(3 * node + 1);
        profile.timers.truncate(1 + node as usize % 4);
        profile.timers[1..].rotate_left(usize::from(node % 4 == 3));
        profile.metadata.truncate(node as usize % 5);
        profile.events.truncate(node as usize % 3);
        profile
    };
    let written: Vec<Profile> = (0..100).map(unlike).collect();
    written
        .iter()
        .for_each(|profile| put_text(&folder, "profile", profile));
    for stray in [
        ".profile.0.0.0.tmp",
        "._profile.1.0.0",
        "profile.0.0.0.bak",
        "libm.so.1.2.3",
    ] {
        put(&folder, stray, "not a profile");
    }
    let comparables = |all: &[Profile]| all.iter().map(comparable).collect::<Vec<_>>();
    assert_eq!(comparables(&read(&folder).unwrap()), comparables(&written));

    put(&folder, "profile.31.0.0", "");
    put(&folder, "profile.250.0.0", "");
    assert_refused(&folder, "profile.31.0.0:1: the file is empty");
}

#[test]
fn a_folder_stands_for_its_most_final_files() {
    let folder = tempdir().unwrap();
    let found = || {
        Run::find(folder.path())
            .map(|run| (run.kind(), run.path().file_name().unwrap().to_owned()))
            .unwrap()
    };
    assert_refused(&folder, "no profile here");
    for date in ["Fri-Jan--1-00:00:01-2027", "Thu-Dec-31-23:59:59-2026"] {
        put_text(&folder, &format!("dump__{date}__"), &sample(0));
    }
    assert_eq!(
        found(),
        (Kind::Dumps, "dump__Fri-Jan--1-00:00:01-2027__".into())
    );
    put(
        &folder,
        "snapshot.0.0.0",
        as_snapshots(&[sample(0), sample(0)]),
    );
    assert_eq!(
        (found().0, read(&folder).unwrap().len()),
        (Kind::Snapshots, 1)
    );
    put_text(&folder, "dump", &sample(5));
    assert_eq!(found(), (Kind::Dumps, "dump".into()));
    let ended = [sample(0), with(sample(0), keys::FINAL, "yes")];
    put(&folder, "snapshot.0.0.0", as_snapshots(&ended));
    assert_eq!(found().0, Kind::Snapshots);
    put(
        &folder,
        "p-tauprofile.xml",
        as_merged(&[sample(1), sample(0)]),
    );
    assert_eq!((found().0, read(&folder).unwrap().len()), (Kind::Merged, 2));

    put_text(&folder, "profile", &sample(7));
    assert_refused(&folder, "more than one set of profiles");
    for (name, node) in [
        ("profile", 7),
        ("profile.7.0.0", 7),
        ("dump", 5),
        ("p-tauprofile.xml", 1),
    ] {
        assert_eq!(read(folder.path().join(name)).unwrap()[0].id.node, node);
    }
}

#[test]
fn metric_folders_are_joined_by_name() {
    let folder = tempdir().unwrap();
    let mut cycles = of_metric("CYCLES", 0);
    cycles.timers.swap(1, 2);
    cycles.timers[2].values[0].exclusive = 7.0;
    put_text(&folder, "MULTI__CYCLES/profile", &cycles);
    put_text(&folder, "MULTI__TIME/profile", &sample(0));
    let joined = read(&folder).unwrap().remove(0);
    assert_eq!(joined.metrics, ["TIME", "CYCLES"]);
    let solve = &joined.timers[1];
    assert_eq!(
        (solve.values[0].exclusive, solve.values[1].exclusive),
        (5049.875, 7.0)
    );
    assert!(solve.durations.is_some());

    // With no row in its place.
    let mut rotated = of_metric("CYCLES", 0);
    rotated.timers.rotate_left(1);
    put_text(&folder, "MULTI__CYCLES/profile", &rotated);
    let rows = read(&folder).unwrap().remove(0).timers;
    let times = |metric: usize| Vec::from_iter(rows.iter().map(|row| row.values[metric].inclusive));
    assert_eq!(times(0), times(1));

    cycles.timers[2].name = "other".into();
    put_text(&folder, "MULTI__CYCLES/profile", &cycles);
    assert_refused(
        &folder,
        "MULTI__CYCLES/profile.0.0.0:5: timer \"other\" is not in",
    );
    put_text(
        &folder,
        "MULTI__CYCLES/profile",
        &with(of_metric("CYCLES", 0), "pid", 9),
    );
    assert_refused(&folder, "MULTI__CYCLES/profile.0.0.0:2: files of two runs");
    put_text(&folder, "MULTI__CYCLES/profile", &of_metric("CYCLES", 1));
    assert_refused(&folder, "MULTI__TIME has no file of this thread");
}

#[test]
fn a_metric_that_a_rank_of_the_run_lacks_is_left_out() {
    let of_run = |metric, node, id: &str| with(of_metric(metric, node), keys::ID, id.repeat(12));
    for lacking in ["profile", "MULTI__TIME/profile"] {
        let folder = tempdir().unwrap();
        for node in [0, 2] {
            put_text(&folder, "MULTI__TIME/profile", &of_run("TIME", node, "a"));
            put_text(
                &folder,
                "MULTI__CYCLES/profile",
                &of_run("CYCLES", node, "a"),
            );
        }
        put_text(&folder, lacking, &of_run("TIME", 1, "a"));
        let found = read(&folder).unwrap();
        let found = Vec::from_iter(found.iter().map(|it| (it.id.node, it.metrics.join(" "))));
        assert_eq!(found, [0, 1, 2].map(|node| (node, "TIME".into())));
        let run = Run::find(folder.path()).unwrap();
        let outcome = run.read::<ReadError>(Options::default(), &|_| true, &mut |_| Ok(()));
        let notices = outcome.unwrap().notices;
        assert!(notices[0].contains("CYCLES is left out, since it has no file of thread 1.0.0"));
        assert_eq!(read(folder.path().join("MULTI__CYCLES")).unwrap().len(), 2);

        put_text(&folder, lacking, &of_run("TIME", 1, "b"));
        assert_refused(&folder, "two runs");
    }
}

#[test]
fn a_kill_between_the_files_of_two_metrics_loses_neither() {
    let at = |metric, moment: u64, is_final| {
        let profile = with(of_metric(metric, 0), keys::ID, "a".repeat(12));
        with(
            with(profile, "Ending Timestamp", moment),
            keys::FINAL,
            is_final,
        )
    };
    let folder = tempdir().unwrap();
    let mut earlier = at("CYCLES", 1, "no");
    earlier.timers[1].name = "purged since".into();
    earlier.timers.truncate(2);
    put_text(&folder, "MULTI__CYCLES/profile", &earlier);
    put_text(&folder, "MULTI__TIME/profile", &at("TIME", 2, "no"));
    let rows = read(&folder).unwrap().remove(0).timers;
    let times = |metric: usize| Vec::from_iter(rows.iter().map(|row| row.values[metric].inclusive));
    let whole = Vec::from_iter(sample(0).timers.iter().map(|row| row.values[0].inclusive));
    assert_eq!(times(0), whole);
    assert!(times(1)[0] == whole[0] && times(1)[1..].iter().all(|&time| time == 0.0));
    let run = Run::find(folder.path()).unwrap();
    let outcome = run.read::<ReadError>(Options::default(), &|_| true, &mut |_| Ok(()));
    assert!(outcome.unwrap().notices[0].contains("CYCLES/profile.0.0.0, are from another moment"));

    put_text(&folder, "MULTI__TIME/profile", &at("TIME", 1, "no"));
    assert_refused(&folder, "it has 2 timers");

    earlier.metrics = vec!["TIME".into()];
    put_text(&folder, "MULTI__TIME/profile", &earlier);
    put_text(&folder, "MULTI__CYCLES/profile", &at("CYCLES", 2, "no"));
    let rows = read(&folder).unwrap().remove(0).timers;
    assert!(rows.iter().map(|row| row.values[1].inclusive).eq(whole));
}

#[test]
fn files_of_two_runs_are_noticed() {
    let mixed_with = |other: Profile| {
        let folder = tempdir().unwrap();
        put_text(&folder, "profile", &sample(0));
        put_text(&folder, "profile", &other);
        read(&folder)
            .err()
            .inspect(|error| {
                assert!(
                    error.line == Some(2) && error.cause.contains("two runs"),
                    "{error}"
                )
            })
            .is_some()
    };
    let mut second_thread = sample(0);
    second_thread.id.thread = 1;
    assert!(!mixed_with(second_thread.clone()));
    assert!(mixed_with(with(second_thread, "pid", 9)));
    assert!(mixed_with(of_metric("CYCLES", 1)));
    assert!(mixed_with(with(sample(1), "TAU Run ID", "00000000000a")));

    let folder = tempdir().unwrap();
    put(
        &folder,
        "tauprofile.xml",
        as_merged(&[sample(0), sample(1)]).repeat(2),
    );
    assert_refused(&folder, "thread 0.0.0 has been read already");
}

#[test]
fn a_gap_in_time_proves_two_runs_only_between_mpi_ranks_of_one_host() {
    // The first rank runs for 6 ms from 1 s.
    let judged = |start: u64, host: &str, last_timer: &'static str| {
        let folder = tempdir().unwrap();
        let later = with(sample(1), "Starting Timestamp", start);
        for mut profile in [
            with(sample(0), "Hostname", "a"),
            with(later, "Hostname", host),
        ] {
            profile.timers[2].name = last_timer.into();
            // As TAU 2.22 lists them.
            profile.timers.swap(0, 2);
            put_text(&folder, "profile", &with(profile, "Ending Timestamp", 0));
        }
        let run = Run::find(folder.path()).unwrap();
        let outcome = run.read::<ReadError>(Options::default(), &|_| true, &mut |visit| {
            assert_eq!(visit.profile.timers[0].name, ".TAU application");
            Ok(())
        });
        outcome
            .map(|it| (it.mixture.is_some(), it.notices.len()))
            .unwrap()
    };
    for (start, host, timer, is_refused, notices) in [
        (1_005_000, "a", "MPI_Finalize()", false, 0),
        (1_007_000, "a", "MPI_Finalize()", true, 0),
        (1_007_000, "a", "work", false, 0),
        (30_000_000, "a", "work", false, 1),
        (30_000_000, "b", "MPI_Finalize()", false, 0),
        (90_000_000, "b", "MPI_Finalize()", false, 1),
    ] {
        assert_eq!(
            judged(start, host, timer),
            (is_refused, notices),
            "{start} {host} {timer}"
        );
    }
}

#[test]
fn metadata_that_older_versions_leave_out_or_take_anew_is_no_second_run() {
    let folder = tempdir().unwrap();
    let bare = Profile {
        metadata: vec![Attribute::new("Timestamp", 7)],
        events: Vec::new(),
        ..sample(0)
    };
    put_text(&folder, "MULTI__TIME/profile", &bare);
    put_text(
        &folder,
        "MULTI__CYCLES/profile",
        &with(of_metric("CYCLES", 0), "Timestamp", 9),
    );
    let joined = read(&folder).unwrap().remove(0);
    assert_eq!((joined.metrics.len(), joined.events.len()), (2, 1));
    assert_eq!(joined.metadata_value("pid"), Some("100"));
}

#[test]
fn only_a_series_last_snapshot_gathers_all_its_metadata() {
    let step = |pid: u32, step: u32| Profile {
        metadata: vec![
            Attribute::new("pid", pid),
            Attribute::new("step", step),
            Attribute::new(format!("residual {step}"), 1),
        ],
        ..sample(0)
    };
    let folder = tempdir().unwrap();
    let visits = |file: String| {
        let run = Run::find(&put(&folder, "snapshot.0.0.0", file)).unwrap();
        let mut seen = Vec::new();
        let outcome = run.read::<ReadError>(Options::default(), &|_| true, &mut |visit| {
            let step = visit.profile.metadata_value("step").unwrap().to_owned();
            seen.push(format!(
                "{step} {} {}",
                visit.profile.metadata.len(),
                visit.is_last
            ));
            Ok(())
        });
        outcome.map(|_| seen)
    };
    let series = as_snapshots(&[step(7, 0), step(7, 1), step(7, 2)]);
    assert_eq!(
        visits(series.clone()).unwrap(),
        ["0 3 false", "0 3 false", "2 5 true"]
    );
    let error = visits(series + &as_snapshots(&[step(8, 0)])).unwrap_err();
    assert!(error.to_string().contains("two runs"), "{error}");
}

#[test]
fn a_row_that_is_nearly_as_in_the_files_before_keeps_its_own_name_and_groups() {
    let folder = tempdir().unwrap();
    let written = Vec::from_iter((0..400).map(|rank| {
        let mut profile = sample(rank);
        match rank % 7 {
            0 => profile.timers[1].name = "solve\" 1 0 5 5 0 GROUP=\"TAU_USER".into(),
            1 => profile.timers[1].name = "solver".into(),
            2 => profile.timers[1].groups = "TAU_IO".into(),
            _ => profile.timers[1].child_calls = rank as u64,
        }
        put_text(&folder, "profile", &profile);
        comparable(&profile)
    }));
    assert!(read(&folder).unwrap().iter().map(comparable).eq(written));
}

#[test]
fn another_process_joins_as_a_further_context_in_order_of_thread() {
    let folder = tempdir().unwrap();
    put_text(&folder, "profile", &sample(0));
    put_text(&folder, "profile", &sample(1));
    put_text(&folder, "child_7_profile", &sample(0));
    let (mut run, mut threads) = (Run::find(folder.path()).unwrap(), Vec::new());
    let added = run.add_processes(folder.path(), &["child_7_profile", "absent"]);
    let outcome = run.read::<ReadError>(Options::default(), &|_| true, &mut |visit| {
        threads.push(visit.profile.id.to_string());
        Ok(())
    });
    assert!(outcome.unwrap().mixture.is_none());
    assert_eq!(added, ["child_7_profile"]);
    assert_eq!(threads, ["0.0.0", "0.1.0", "1.0.0"]);
}

#[test]
fn a_summary_tells_its_threads_by_its_means() {
    let statistic = |(name, row)| {
        format!(
            "<derivedprofile derivedentity=\"{name}\"><derivedinterval_data metrics=\"0\">0 {row}\
             </derivedinterval_data></derivedprofile>"
        )
    };
    let statistics = [
        ("total", "24 0 40 80"),
        ("mean_all", "3 0 5 10"),
        ("mean_no_null", "6 0 10 20"),
        ("min_no_null", "1 0 2 3"),
        ("max_no_null", "9 0 20 30"),
    ];
    let file = format!(
        "<profile_xml><definitions thread=\"*\"><metric id=\"0\"><name>TIME</name></metric>\
         <event id=\"0\"><name>a</name></event></definitions>{}</profile_xml>",
        statistics.map(statistic).concat()
    );
    let (folder, mut found) = (tempdir().unwrap(), None);
    let run = Run::find(&put(&folder, "tauprofile.xml", file)).unwrap();
    run.read::<ReadError>(Options::default(), &|_| true, &mut |visit| {
        let (all, total) = (visit.statistics.unwrap(), &visit.profile.timers[0]);
        let own = &all.timers["a"];
        let times = [total.values[0], own.least[0], own.most[0]].map(|it| it.inclusive);
        found = Some((all.threads, own.threads, total.calls, times));
        Ok(())
    })
    .unwrap();
    assert_eq!(found, Some((Some(8), 4, 24, [80.0, 3.0, 30.0])));
}
