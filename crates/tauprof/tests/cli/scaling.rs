//! `scaling` on runs whose times follow known laws.

use serde_json::{Value, json};
use tau_format::Profile;
use tau_format::names::mpi::{self, Frame};
use tau_format::names::samples::CORE_WAIT_KEY;
use tau_format::runs::keys;
use tempfile::TempDir;

use crate::run::*;
use crate::samples::sample;

const SIZES: [i32; 5] = [1, 2, 4, 8, 16];
const BCAST: &str = "MPI_Bcast()";

/// Timers right below the root, with their milliseconds.
fn rank(number: i32, timers: &[(&str, f64)]) -> Profile {
    let flat = timers.iter().filter(|it| !it.0.starts_with("[CALLSITE]"));
    let life = 1e3 * flat.map(|timer| timer.1).sum::<f64>();
    let rows = (timers.iter()).map(|&(name, time)| (name, 10, 1e3 * time, 1e3 * time));
    let rows = Vec::from_iter([(ROOT, 1, 0.0, life)].into_iter().chain(rows));
    let mut profile = profile(number, &rows);
    for row in &mut profile.timers {
        if row.name.starts_with("[CALLSITE]") {
            row.groups = "TAU_CALLSITE | MPI".into();
        }
    }
    profile
}

fn site(line: u32) -> String {
    let (function, file) = ("main", "/src/a.c");
    mpi::site(
        BCAST,
        &Frame {
            function,
            file,
            line,
        }
        .spelt(),
    )
}

/// Rank 0 sets up for 100 ms while the others wait, and then all share 1,600 ms. The start grows
/// with the ranks.
fn amdahl(ranks: i32) -> Vec<Profile> {
    let (size, waits) = (f64::from(ranks), site(7));
    let of_rank = |number| {
        let mut timers = vec![
            ("MPI_Init()", 300.0 * size),
            ("solve [{a.c} {20,0}]", 1600.0 / size),
            ("MPI_Finalize()", 50.0),
        ];
        let unnoticed = site(30);
        timers.extend(match number {
            0 => vec![("set_up", 100.0), (BCAST, 0.0), (&*unnoticed, 0.0)],
            _ => vec![(BCAST, 100.0), (&*waits, 100.0)],
        });
        rank(number, &timers)
    };
    (0..ranks).map(of_rank).collect()
}

/// In folders `0`, `1` and so on.
fn study(runs: impl IntoIterator<Item = Vec<Profile>>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (number, run) in runs.into_iter().enumerate() {
        write(&folder.path().join(number.to_string()), &run);
    }
    folder
}

fn stopping(all: &Value) -> Value {
    let parts = all["parts"].as_array().unwrap().iter();
    let parts = parts.filter(|part| !part["stops_at"].is_null()).cloned();
    fields(&parts.collect(), &["kind", "name", "stops_at"])
}

#[track_caller]
fn assert_near(row: &Value, expected: &[(&str, f64)]) {
    for (field, value) in expected {
        let found = row[field].as_f64().unwrap_or(f64::NAN);
        assert!(
            (found - value).abs() < 1e-9 * value.abs().max(1.0),
            "{field}: {row}"
        );
    }
}

#[track_caller]
fn assert_refused(folder: &TempDir, arguments: &str, cause: &str) {
    let (status, out, err) = outcome(&mut command(folder, &format!("scaling {arguments}")));
    assert_eq!((status, &*out), (2, ""));
    assert_has(&err, cause);
}

#[test]
fn a_serial_part_is_named_with_the_line_that_waits_for_it() {
    let folder = study(SIZES.map(amdahl));
    let all = json(&folder, "scaling 4 2 0 1 3 --format json");
    let expected = [
        ("size", 16.0),
        ("time", 200e3),
        ("start_and_end", 4850e3),
        ("speedup", 8.5),
        ("efficiency", 8.5 / 16.0),
        ("lost", 200e3 - 1700e3 / 16.0),
        ("load_balance", 8.5 / 16.0),
        ("communication", 1.0),
        ("computation_scaling", 1.0),
        ("global_efficiency", 8.5 / 16.0),
    ];
    assert_near(&all["sizes"][4], &expected);
    let expected = json!([
        ["timer", BCAST, 2],
        ["site", "MPI_Bcast() in main [a.c:7]", 2],
        ["timer", "set_up", 2]
    ]);
    assert_eq!((stopping(&all), &all["stops_at"]), (expected, &json!(8)));
    assert_eq!(all["model"]["formula"], "1.60 s / p + 100 ms");
    assert_near(
        &all["model"]["terms"][0],
        &[("coefficient", 1600e3), ("power", -1.0)],
    );
    assert!(!all["parts"].to_string().contains("MPI_Init"));

    let text = tauprof(&folder, "scaling .");
    assert_has(
        &text,
        "from 1 rank to 16 ranks, 5 runs At 16 ranks it runs 8.50 times as fast",
    );
    assert_has(&text, "16 200 ms 8.50 0.53 4.85 s");
    assert_has(&text, "16 0.53 0.53 0.53 1.00 1.00 load balance");
    assert_has(&text, "93.8 ms 100 ms 100 ms 2 100 ms set_up");
    assert!(!text.contains("solve"), "{text}");
    let csv = tauprof(&folder, "scaling . --format csv");
    assert_has(
        &csv,
        "timer,solve [{a.c}],16,100000.0,100000.0,100000.0,16.0,1.0,0.0,,1.60 s / p,",
    );
}

#[test]
fn weak_scaling_blames_what_grows() {
    let job = |ranks: i32| {
        let search = 50.0 * f64::from(ranks);
        let timers = [("solve", 950.0), ("search", search), (BCAST, 0.0)];
        (0..ranks).map(|number| rank(number, &timers)).collect()
    };
    let all = json(&study(SIZES.map(job)), "scaling --weak --format json");
    let efficiency = 1000.0 / 1750.0;
    let expected = [
        ("efficiency", efficiency),
        ("speedup", 16.0 * efficiency),
        ("parallel_efficiency", 1.0),
        ("computation_scaling", efficiency),
    ];
    assert_near(&all["sizes"][4], &expected);
    assert_eq!(stopping(&all), json!([["timer", "search", 2]]));
    assert_eq!(all["parts"][0]["model"]["formula"], "50.0 ms × p");
}

#[test]
fn sampled_functions_are_blamed_only_beyond_their_noise() {
    let job = |ranks: i32| {
        let counts = [("solve", 320 / ranks as u64), ("set_up", 60), ("rare", 4)];
        let life = counts.iter().map(|it| 1e4 * it.1 as f64).sum();
        let of_rank = |number| {
            let mut profile = profile(number, &[(ROOT, 1, life, life)]);
            for (function, count) in counts {
                let stack = format!("main [{{a.c}} {{1}}] > {function} [{{a.c}} {{9}}]");
                sample(&mut profile, ROOT, &stack, count);
            }
            profile
        };
        (0..ranks).map(of_rank).collect()
    };
    let all = json(&study([job(1), job(4)]), "scaling 0 1 --format json");
    assert_eq!(stopping(&all), json!([["function", "set_up", 4]]));
    assert_eq!(all["model"], Value::Null);
}

#[test]
fn repeats_give_their_median_and_what_they_overlap_in_is_not_blamed() {
    let job = |(ranks, solve, write)| {
        let timers = [("solve", solve), ("write", write)];
        (0..ranks).map(|number| rank(number, &timers)).collect()
    };
    let runs = [
        (1, 800.0, 100.0),
        (2, 400.0, 90.0),
        (1, 800.0, 100.0),
        (2, 400.0, 100.0),
        (1, 800.0, 1000.0),
        (2, 400.0, 110.0),
    ];
    let all = json(&study(runs.map(job)), "scaling --format json");
    let expected = json!([[1, 3, 900e3, 1800e3], [2, 3, 500e3, 510e3]]);
    assert_eq!(
        fields(&all["sizes"], &["size", "runs", "time", "max"]),
        expected
    );
    assert_eq!(stopping(&all), json!([]));
    assert_eq!(
        all["notices"],
        json!(["The repeats at 1 rank differ by up to 100%."])
    );
}

/// The first thread opens a region, in which all share 1,200 ms.
fn hybrid(ranks: i32, threads: u32) -> Vec<Profile> {
    let work = 1200e3 / f64::from(ranks) / f64::from(threads);
    let of_thread = |(number, thread)| {
        let mut rows = vec![
            (ROOT, 1, 0.0, work),
            ("OpenMP_Implicit_Task f:3", 1, work, work),
        ];
        if thread == 0 {
            rows.extend([
                ("OpenMP_Parallel_Region f:3", 1, 0.0, work),
                (BCAST, 1, 0.0, 0.0),
            ]);
        }
        let mut profile = profile(number, &rows);
        (profile
            .timers
            .iter_mut()
            .filter(|row| row.name.starts_with("OpenMP")))
        .for_each(|row| row.groups = "TAU_OPENMP".into());
        profile.id.thread = thread;
        profile
    };
    let all = (0..ranks).flat_map(|rank| (0..threads).map(move |thread| (rank, thread)));
    all.map(of_thread).collect()
}

#[test]
fn a_size_is_ranks_times_threads_or_what_the_user_says() {
    let folder = study([hybrid(1, 1), hybrid(1, 2), hybrid(2, 3), hybrid(2, 1)]);
    let sizes = |arguments| {
        let all = json(&folder, &format!("scaling {arguments} --format json"));
        json!([
            all["over"],
            fields(&all["sizes"], &["size", "efficiency", "global_efficiency"])
        ])
    };
    let expected = json!(["threads", [[1, 1.0, 1.0], [2, 1.0, 1.0], [6, 1.0, 1.0]]]);
    assert_eq!(sizes("0 1 2"), expected);
    assert_eq!(
        sizes("0 1 --sizes 1,4"),
        json!(["size", [[1, 1.0, 1.0], [4, 0.5, 0.5]]])
    );
    assert_refused(&folder, "0 1 3", "so they are no repeats");
    assert_refused(&folder, "0 1 --sizes 1", "one number for each RUN");
    assert_refused(&folder, "0", "at least two sizes");
    assert_refused(&folder, "0 1 0", "given twice");
}

#[test]
fn a_run_that_failed_or_lacks_ranks_is_refused() {
    let changed = |change: fn(Profile) -> Profile| amdahl(2).into_iter().map(change).collect();
    let killed = changed(|profile| with(profile, &[(keys::ENDING, "status 3")]));
    let of_four = changed(|profile| with(profile, &[(keys::RANKS, "4")]));
    let stopped = changed(|mut profile| {
        profile.timers.retain(|row| row.name != "MPI_Finalize()");
        profile
    });
    let folder = study([amdahl(1), killed, of_four, stopped]);
    assert_refused(&folder, "0 1", "status 3");
    assert_refused(&folder, "0 2", "only 2 of its 4 ranks");
    assert_refused(&folder, "0 3", "never came to MPI_Finalize()");
}

#[test]
fn ranks_that_outnumber_cores_get_a_warning() {
    let on_two_cores = |ranks| {
        let pairs = [("Hostname", "n1"), ("CPUs Allowed List", "0-1")];
        amdahl(ranks)
            .into_iter()
            .map(|it| with(it, &pairs))
            .collect()
    };
    let folder = study(SIZES.map(on_two_cores));
    assert_has(&tauprof(&folder, "scaling 0 1 2"), "4 ranks shared 2 cores");
    assert!(!tauprof(&folder, "scaling 0 1").contains("shared"));
    assert_eq!(json(&folder, "scaling --format json")["model"], Value::Null);
}

#[test]
fn ranks_whose_cores_were_taken_by_other_work_get_a_warning() {
    let delayed = |ranks, micros: &str| {
        let of_rank = |number| {
            let mut profile = rank(number, &[("MPI_Barrier()", 1000.0)]);
            sample(&mut profile, ROOT, "solve [{a.c} {7}]", 10);
            with(profile, &[(CORE_WAIT_KEY, micros)])
        };
        (0..ranks).map(of_rank).collect()
    };
    let folder = study([delayed(1, "0"), delayed(2, "50000"), delayed(4, "400000")]);
    assert_has(
        &tauprof(&folder, "scaling 0 2"),
        "4 ranks waited up to 400 ms for a core. Those",
    );
    assert!(!tauprof(&folder, "scaling 0 1").contains("for a core"));
}
