//! What `diff --fail-above 10` blames, what it lets pass, and what it refuses.

use serde_json::{Value, json};
use tau_format::Profile;
use tau_format::names::samples::THREAD_CPU_KEY;
use tau_format::runs::keys;
use tempfile::TempDir;

use crate::run::*;
use crate::samples::sample;

const WHOLE: &str = "(whole run)";
const BARRIER: &str = "MPI_Barrier()";
const NOTHING: [&str; 0] = [];

type Run = Vec<Profile>;

/// Timers of ten calls each, with their milliseconds, right below the root.
fn rank(number: i32, timers: &[(&str, f64)]) -> Profile {
    let life = 1e3 * timers.iter().map(|timer| timer.1).sum::<f64>();
    let rows = (timers.iter()).map(|&(name, time)| (name, 10, 1e3 * time, 1e3 * time));
    profile(
        number,
        &Vec::from_iter([(ROOT, 1, 0.0, life)].into_iter().chain(rows)),
    )
}

fn serial(timers: &[(&str, f64)]) -> Run {
    vec![rank(0, timers)]
}

/// Each rank solves for its own time, and then waits for the slowest.
fn job(solves: &[f64], others: &[(&str, f64)]) -> Run {
    let slowest = solves.iter().copied().fold(0.0, f64::max);
    let of_rank = |(number, &solve)| {
        let timers = [("solve", solve), (BARRIER, 20.0 + slowest - solve)];
        rank(number, &[&timers, others].concat())
    };
    (0..).zip(solves).map(of_rank).collect()
}

fn with_cpu(profile: Profile, millis: f64) -> Profile {
    with(profile, &[(THREAD_CPU_KEY, &(1e3 * millis).to_string())])
}

/// `a/0`, `a/1` and so on hold the earlier runs, and `b` the later.
fn sides(before: &[Run], after: &[Run]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (side, runs) in [("a", before), ("b", after)] {
        for (number, run) in runs.iter().enumerate() {
            write(&folder.path().join(format!("{side}/{number}")), run);
        }
    }
    folder
}

fn changes(folder: &TempDir, arguments: &str) -> Vec<Value> {
    let arguments = format!("diff {arguments} --fail-above 10 --format json");
    let (status, out, err) = outcome(&mut command(folder, &arguments));
    let all: Value = serde_json::from_str(&out).expect(&err);
    let changes = all["changes"].as_array().unwrap().clone();
    let fails = changes.iter().any(|row| row["fails"] == true);
    assert_eq!(status, i32::from(fails), "{err}");
    changes
}

fn row(folder: &TempDir, name: &str) -> Value {
    let mut all = changes(folder, "a b").into_iter();
    all.find(|row| row["name"] == name).unwrap()
}

fn blamed_in(folder: &TempDir, arguments: &str) -> Vec<String> {
    let failing = changes(folder, arguments)
        .into_iter()
        .filter(|row| row["fails"] == true);
    Vec::from_iter(failing.map(|row| row["name"].as_str().unwrap().into()))
}

fn blamed(before: &[Run], after: &[Run]) -> Vec<String> {
    blamed_in(&sides(before, after), "a b")
}

#[track_caller]
fn assert_refused(folder: &TempDir, arguments: &str, cause: &str) {
    let arguments = format!("diff {arguments} --fail-above 10");
    let (status, out, err) = outcome(&mut command(folder, &arguments));
    assert_eq!(status, 2, "{out}");
    assert_has(&err, cause);
}

#[test]
fn two_checkouts_have_the_same_functions() {
    let run = |folder: &str, line: u32| {
        let name = |file, line| format!("init [{{/{folder}/{file}}} {{{line},0}}]");
        serial(&[(&name("a.c", line), 900.0), (&name("b.c", 2), 100.0)])
    };
    let all = changes(&sides(&[run("v1", 3)], &[run("ci/v2", 40)]), "a b");
    assert_eq!(
        fields(&all.into(), &["percent"]),
        json!([[0.0], [0.0], [0.0], [0.0]])
    );
}

#[test]
fn mpis_start_and_end_and_mere_microseconds_do_not_count() {
    let run = |init, finalize, tiny| {
        let others = [
            ("MPI_Init()", init),
            ("MPI_Finalize()", finalize),
            ("tiny", tiny),
        ];
        job(&[100.0; 2], &others)
    };
    let folder = sides(&[run(200.0, 5.0, 2.0)], &[run(400.0, 60.0, 3.0)]);
    assert_eq!(blamed_in(&folder, "a b"), NOTHING);
    assert_eq!(blamed_in(&folder, "a b --by inclusive"), NOTHING);
    assert_eq!(row(&folder, WHOLE)["after"], 123e3);
    assert_eq!(row(&folder, "MPI_Finalize()")["marks"], "start-up");
}

#[test]
fn one_slow_rank_is_blamed_and_not_those_that_wait() {
    let mut solves = [1000.0; 8];
    let before = job(&solves, &[]);
    solves[5] = 1150.0;
    let folder = sides(&[before], &[job(&solves, &[])]);
    assert_eq!(blamed_in(&folder, "a b"), [WHOLE, "solve"]);
    let solve = row(&folder, "solve");
    assert_eq!(
        json!([solve["percent"], solve["slowest_thread"]]),
        json!([15.0, "5.0"])
    );
    assert_eq!(row(&folder, BARRIER)["marks"], "waits");
}

#[test]
fn more_communication_is_blamed() {
    let run = |call, calls, time| {
        let mut run = serial(&[("solve", 1000.0), (call, time)]);
        run[0].timers[2].calls = calls;
        run
    };
    let more = |call| blamed(&[run(call, 10, 50.0)], &[run(call, 20, 100.0)]);
    assert_eq!(more(BARRIER), [BARRIER]);
    assert_eq!(more("MPI_Test()"), NOTHING);
    assert_eq!(
        blamed(&[run(BARRIER, 10, 50.0)], &[run(BARRIER, 10, 400.0)]),
        [WHOLE]
    );
}

#[test]
fn call_sites_and_paths_are_not_counted_again() {
    let plain = job(&[1000.0; 2], &[]);
    let mut with_sites = plain.clone();
    for profile in &mut with_sites {
        let site = "[CALLSITE] MPI_Barrier() [@] [main] [{/a.c} {7}]";
        for (name, groups) in [
            (site.into(), "TAU_CALLSITE | MPI"),
            (format!("{ROOT} => {site}"), "TAU_CALLPATH | TAU_CALLSITE"),
            (format!("{ROOT} => {BARRIER}"), "TAU_CALLPATH | MPI"),
        ] {
            let mut row = profile.timers[2].clone();
            (row.name, row.groups) = (name.into(), groups.into());
            profile.timers.push(row);
        }
    }
    let all = changes(&sides(&[plain], &[with_sites]), "a b");
    assert_eq!(
        fields(&all.into(), &["name", "after"]),
        json!([
            [WHOLE, 1020e3],
            [ROOT, 0.0],
            ["solve", 1e6],
            [BARRIER, 20e3]
        ])
    );
}

#[test]
fn threads_and_ranks_that_do_something_else_change_nothing() {
    let pool = |solve, helpers| {
        let mut run = serial(&[("solve", solve)]);
        for thread in 1..=helpers {
            run.push(rank(0, &[("log", 0.001)]));
            run[thread as usize].id.thread = thread;
        }
        run
    };
    let folder = sides(&[pool(200.0, 1)], &[pool(400.0, 4)]);
    assert_eq!(row(&folder, "solve")["percent"], 100.0);
    let ranks = |count| {
        let part = |number| if number == 0 { "read" } else { BARRIER };
        Vec::from_iter((0..count).map(|number| rank(number, &[(part(number), 500.0)])))
    };
    let folder = sides(&[ranks(4)], &[ranks(2)]);
    assert_eq!(row(&folder, "read")["percent"], 0.0);
    assert_eq!(blamed_in(&folder, "a b"), NOTHING);
}

#[test]
fn a_refactoring_fails_only_if_it_is_slower() {
    let before = [("rest", 3000.0), ("solve", 1000.0), ("norm", 300.0)];
    let blamed_for = |after: &[(&str, f64)]| {
        blamed(
            &[serial(&before)],
            &[serial(&[&before[..1], after].concat())],
        )
    };
    let norm = before[2];
    for after in [
        &[("first", 300.0), ("second", 230.0), norm][..],
        &[("solve", 400.0), ("part", 600.0), norm],
        &[("renamed", 1050.0), norm],
        &[("solve", 1290.0)],
    ] {
        assert_eq!(blamed_for(after), NOTHING, "{after:?}");
    }
    assert_eq!(blamed_for(&[("renamed", 1300.0), norm]), ["renamed"]);
    assert_eq!(blamed_for(&[before[1], norm, ("added", 200.0)]), ["added"]);
    assert_eq!(blamed_for(&[("solve", 1200.0), ("norm", 50.0)]), ["solve"]);
}

#[test]
fn a_renamed_routine_hides_no_slowdown_of_another() {
    let run = |name, solve| [serial(&[(name, 8000.0), ("solve", solve)])];
    assert_eq!(blamed(&run("old", 1e3), &run("new", 1500.0)), ["solve"]);
    assert_eq!(blamed(&run("old", 1e3), &run("new", 1050.0)), NOTHING);
    let with_inlined = [serial(&[("old", 8000.0), ("solve", 1e3), ("norm", 500.0)])];
    assert_eq!(blamed(&with_inlined, &run("new", 1550.0)), NOTHING);
}

#[test]
fn work_may_be_handed_to_a_routine_that_was_there_before() {
    let timed = |solve, dot, calls| {
        let mut run = serial(&[("rest", 9000.0), ("solve", solve), ("dot", dot)]);
        run[0].timers[3].calls = calls;
        [run]
    };
    let before = timed(1e3, 300.0, 10);
    assert_eq!(blamed(&before, &timed(400.0, 600.0, 500)), NOTHING);
    assert_eq!(blamed(&before, &timed(900.0, 600.0, 500)), ["dot"]);

    let sampled = |solve, dot, caller: &str| {
        let mut profile = rank(0, &[("all", 1e5)]);
        sample(&mut profile, "all", "solve", solve);
        sample(&mut profile, "all", &format!("{caller} > dot"), dot);
        [vec![profile]]
    };
    let blamed_below = |caller| blamed(&sampled(5000, 1000, caller), &sampled(1000, 2000, caller));
    assert_eq!(blamed_below("solve"), NOTHING);
    assert_eq!(blamed_below("other"), ["dot"]);
}

#[test]
fn a_run_that_has_failed_is_refused() {
    let good = || vec![serial(&[("read", 20.0), ("solve", 1000.0)])];
    let ended = |timers: &[(&str, f64)], ending| {
        vec![vec![with(rank(0, timers), &[(keys::ENDING, ending)])]]
    };
    let all = [("read", 20.0), ("solve", 500.0)];
    for (after, cause) in [
        (ended(&all, "status 3"), "status 3"),
        (ended(&all[..1], "status 0"), "never came to solve"),
        (vec![serial(&all[..1])], "never came to solve"),
        (vec![serial(&[all[1], ("MPI_Abort()", 1.0)])], "MPI_Abort"),
    ] {
        assert_refused(&sides(&good(), &after), "a b", cause);
    }
    assert_refused(&sides(&ended(&all, "status 3"), &good()), "a b", "status 3");
    assert_eq!(blamed(&good(), &ended(&all, "status 0")), NOTHING);

    let whole = job(&[100.0; 3], &[("MPI_Init()", 1.0), ("MPI_Finalize()", 1.0)]);
    let lacking = vec![whole[0].clone(), whole[2].clone()];
    let unfinished = job(&[100.0; 3], &[("MPI_Init()", 1.0)]);
    for (after, cause) in [
        (lacking, "2 of its 3 ranks"),
        (unfinished, "never came to MPI_Finalize"),
    ] {
        assert_refused(&sides(std::slice::from_ref(&whole), &[after]), "a b", cause);
    }
}

/// Runs on a machine that takes these multiples of the usual time.
fn paced(paces: [f64; 3], solve: f64) -> [Run; 3] {
    let timers = [
        ("solve", solve),
        ("a", 200.0),
        ("b", 150.0),
        ("c", 100.0),
        ("d", 50.0),
    ];
    paces.map(|pace| serial(&timers.map(|(name, time)| (name, pace * time))))
}

#[test]
fn the_machines_pace_neither_fails_nor_hides_a_routine() {
    let (fast, slow) = ([1.0, 1.2, 1.1], [1.15, 1.45, 1.25]);
    assert_eq!(blamed(&paced(fast, 1e3), &paced(slow, 1e3)), NOTHING);
    assert_eq!(blamed(&paced(slow, 1e3), &paced(fast, 1150.0)), ["solve"]);
}

#[test]
fn a_program_that_is_slower_throughout_fails() {
    for (before, after) in [
        ([1.0, 1.01, 1.02], [1.15, 1.16, 1.17]),
        ([1.0, 1.3, 1.1], [2.6, 2.0, 2.2]),
    ] {
        assert_eq!(
            blamed(&paced(before, 1e3), &paced(after, 1e3))[..2],
            [WHOLE, "solve"]
        );
    }
}

#[test]
fn scatter_is_no_slowdown_but_is_told_of() {
    let runs = |times: [f64; 3]| times.map(|time| serial(&[("solve", time)]));
    let folder = sides(
        &runs([1000.0, 1010.0, 990.0]),
        &runs([1000.0, 1600.0, 1010.0]),
    );
    let (status, _, err) = outcome(&mut command(&folder, "diff a b --fail-above 10"));
    assert_eq!(status, 0);
    assert_has(&err, "2 changes over 10% may be noise");
}

#[test]
fn waiting_for_a_core_is_not_the_programs_doing() {
    let run = |work: f64, sleep: f64, stretch: f64| {
        let mut profile = rank(0, &[("solve", work * stretch), ("write", sleep)]);
        sample(&mut profile, "solve", "solve", (work / 10.0) as u64);
        sample(
            &mut profile,
            "write",
            "fsync (blocked)",
            (sleep / 10.0) as u64,
        );
        [vec![with_cpu(profile, work)]]
    };
    let (quiet, busy) = (run(2e4, 2e3, 1.0), run(2e4, 2e3, 3.0));
    assert_eq!(blamed(&quiet, &busy), NOTHING);
    assert_eq!(blamed(&busy, &quiet), NOTHING);
    // Under another load the processor has another speed.
    assert_eq!(blamed(&busy, &run(2.4e4, 2e3, 1.0)), NOTHING);
    assert_eq!(blamed(&busy, &run(3.4e4, 2e3, 1.0))[..2], [WHOLE, "solve"]);
    assert_eq!(blamed(&busy, &run(2.4e4, 2e3, 3.0)), ["solve"]);
    assert_eq!(blamed(&quiet, &run(2e4, 6e3, 1.0)), [WHOLE, "write"]);
}

#[test]
fn delays_are_taken_from_both_sides_or_from_neither() {
    let run = |work: f64| [vec![with_cpu(rank(0, &[("solve", 2.0 * work)]), work)]];
    // The later run is too short for its delay to be told.
    assert_eq!(blamed(&run(120.0), &run(95.0)), NOTHING);
    let unsampled = |time| [serial(&[("solve", time)])];
    assert_eq!(blamed(&run(1e3), &unsampled(2e3)), NOTHING);
    assert_eq!(blamed(&run(1e3), &unsampled(3e3)), [WHOLE, "solve"]);
}

#[test]
fn a_far_busier_machine_slows_the_code_itself() {
    let run =
        |work: f64, stretch: f64| [vec![with_cpu(rank(0, &[("solve", work * stretch)]), work)]];
    let folder = sides(&run(1e3, 1.0), &run(1400.0, 10.0));
    let (status, _, err) = outcome(&mut command(&folder, "diff a b --fail-above 10"));
    assert_eq!(status, 0);
    assert_has(
        &err,
        "busier during the later runs, which may hide a slowdown of 135%",
    );
    assert_eq!(blamed(&run(1e3, 1.0), &run(3e3, 10.0)), [WHOLE, "solve"]);
    assert_eq!(
        blamed(&run(1e3, 10.0), &run(1600.0, 10.0)),
        [WHOLE, "solve"]
    );
}

#[test]
fn on_a_busy_machine_a_routine_is_judged_by_its_ratio_to_the_others() {
    let busy = |paces, solve: f64| {
        paced(paces, solve).map(|mut run| {
            let life = run[0].timers[0].values[0].inclusive / 1e3;
            vec![with_cpu(run.remove(0), life / 2.0)]
        })
    };
    let (fast, slow) = ([1.0, 1.01, 1.02], [1.4, 1.41, 1.42]);
    assert_eq!(blamed(&busy(fast, 1e3), &busy(slow, 1e3)), NOTHING);
    assert_eq!(blamed(&busy(slow, 1e3), &busy(fast, 1150.0)), ["solve"]);
    assert_eq!(blamed(&busy(fast, 1e3), &busy([2.0; 3], 1e3))[0], WHOLE);
}

#[test]
fn waiting_for_a_rank_that_has_no_core_is_no_slowdown() {
    let run = |delay: f64| {
        let cpus = [1020.0, 1020.0 + delay];
        let ranks = job(&[1000.0 + delay, 1000.0], &[]).into_iter().zip(cpus);
        [Vec::from_iter(ranks.map(|(rank, cpu)| with_cpu(rank, cpu)))]
    };
    assert_eq!(blamed(&run(0.0), &run(700.0)), NOTHING);
}

#[test]
fn runs_are_named_one_by_one_and_only_once() {
    let runs = |times: [f64; 2]| times.map(|time| serial(&[("solve", time)]));
    let folder = sides(&runs([1000.0, 1002.0]), &runs([1500.0, 1502.0]));
    let named = changes(&folder, "--before a/0 a/1 --after b/0 --after b/1");
    assert_eq!(named, changes(&folder, "a b"));
    assert_eq!(
        json!([named[1]["before"], named[1]["fails"]]),
        json!([1001e3, true])
    );
    assert_refused(&folder, "--before a/0 ./a/0 --after b", "given twice");
    assert_refused(&folder, "a/0 a/1 b/0", "say which is which");
    assert_refused(&folder, "a/0 b/0 --runs 2", "asks for 2 runs");
}
