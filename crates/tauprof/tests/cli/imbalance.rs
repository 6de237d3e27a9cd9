use serde_json::json;
use tau_format::Profile;

use crate::run::*;

/// All solve for 5 ms. Then rank 0 writes for 5 ms, and the others wait.
fn one_writer(ranks: i32) -> Vec<Profile> {
    let rank = |rank| {
        let mut rows = vec![(ROOT, 1, 0.0, 1e4), ("solve", 1, 5e3, 5e3)];
        match rank {
            0 => rows.extend([
                ("write_output", 1, 4990.0, 4990.0),
                ("MPI_Barrier()", 1, 10.0, 10.0),
            ]),
            _ => rows.push(("MPI_Barrier()", 1, 5e3, 5e3)),
        }
        profile(rank, &rows)
    };
    (0..ranks).map(rank).collect()
}

#[test]
fn work_that_only_one_rank_does_leads_and_those_that_wait_are_not_slowest() {
    for view in ["summary", "imbalance"] {
        let out = tauprof(&folder_of(&one_writer(4)), &format!("report --view {view}"));
        assert_has(
            &out,
            "Slowest Threads Timer 0 1.25 ms 4.99 ms 4.00 0.0 1 write_output",
        );
        assert_has(
            &out,
            "Waits least Waits most Threads Timer 10.0 µs 3.75 ms 5.00 ms 0.0 1.0 4 MPI_Barrier()",
        );
    }
    let report = json(
        &folder_of(&one_writer(2)),
        "report --format json --view imbalance",
    );
    assert_eq!(
        fields(&report["timers"], &["name", "ranks", "imbalance", "wait"]),
        json!([
            ["write_output", 1, 2495.0, false],
            [ROOT, 2, 0.0, false],
            ["solve", 2, 0.0, false],
            ["MPI_Barrier()", 2, 2495.0, true]
        ])
    );
}

#[test]
fn a_ranks_workers_are_not_expected_to_run_what_its_first_thread_does() {
    let threads = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(rank, thread)| {
        let name = ["drive", "assist"][thread as usize];
        let mut profile = profile(rank, &[(ROOT, 1, 0.0, 1e3), (name, 1, 1e3, 1e3)]);
        profile.id.thread = thread;
        profile
    });
    let out = tauprof(&folder_of(&threads), "report --view imbalance");
    assert_has(&out, "1.00 ms 1.00 ms 1.00 ms 1.00 0.0 2 drive");
    let out = tauprof(&folder_of(&threads[..2]), "report --view imbalance");
    assert!(!out.contains("drive"), "{out}");
}

#[test]
fn samples_name_the_uneven_work_and_neither_a_wait_nor_noise() {
    let rank = |rank, samples: &[(&str, &str, u64)]| {
        let names = Vec::from_iter(samples.iter().map(|(timer, function, _)| {
            format!("{timer} => [CONTEXT] {timer} => [SAMPLE] {function} [{{/a.c}} {{1}}]")
        }));
        let mut rows = vec![(ROOT, 1, 2e6, 2e6)];
        let time = |count| count as f64 * 1e4;
        rows.extend(
            (names.iter().zip(samples)).map(|(name, it)| (&**name, it.2, time(it.2), time(it.2))),
        );
        let mut profile = profile(rank, &rows);
        (profile.timers[1..].iter_mut())
            .for_each(|row| row.groups = "TAU_SAMPLE|TAU_CALLPATH".into());
        profile
    };
    let ranks = [
        rank(0, &[(ROOT, "solve", 95), (ROOT, "write_output", 105)]),
        rank(1, &[(ROOT, "solve", 110), ("MPI_Barrier()", "spin", 90)]),
    ];
    let out = tauprof(&folder_of(&ranks), "report --view imbalance");
    assert_has(&out, "Function 0 525 ms 1.05 s 2.00 0 write_output [a.c]");
    assert!(!out.contains("solve") && !out.contains("spin"), "{out}");
}
