//! Sampled profiles, in every view.

use serde_json::json;
use tau_format::{Profile, TimerRow, Values};
use tempfile::TempDir;

use crate::run::*;

const PERIOD: f64 = 10_000.0;

/// Adds all the rows of a stack, whose frames are separated by ` > `.
pub fn sample(profile: &mut Profile, timer: &str, stack: &str, count: u64) {
    let time = count as f64 * PERIOD;
    let mut add = |name: &str, groups: &str, exclusive| {
        let inclusive = time;
        profile.timers.push(TimerRow {
            name: name.to_owned().into(),
            groups: groups.into(),
            calls: count,
            values: [Values {
                exclusive,
                inclusive,
            }]
            .into(),
            ..TimerRow::default()
        });
    };
    let context = format!("[CONTEXT] {}", timer.rsplit(" => ").next().unwrap());
    let mut path = format!("{timer}  => {context} ");
    add(&context, "TAU_SAMPLE_CONTEXT", 0.0);
    add(&path, "TAU_SAMPLE_CONTEXT|TAU_CALLPATH", 0.0);
    let mut frames = stack.split(" > ").peekable();
    while let Some(frame) = frames.next() {
        let (frame, group, own) = match frames.peek() {
            Some(_) => (format!("[UNWIND] {frame}"), "TAU_UNWIND", 0.0),
            None => (format!("[SAMPLE] {frame}"), "TAU_SAMPLE", time),
        };
        path += &format!(" => {frame}");
        add(&frame, group, own);
        add(&path, "TAU_UNWIND|TAU_SAMPLE|TAU_CALLPATH", own);
    }
    profile.normalize();
}

/// A thread that lives for 10 s, and has no timer but the root.
fn thread(rank: i32, number: u32, stacks: &[(&str, u64)]) -> Profile {
    let mut profile = profile(rank, &[(ROOT, 1, 10e6, 10e6)]);
    profile.id.thread = number;
    for (stack, count) in stacks {
        sample(&mut profile, ROOT, stack, *count);
    }
    profile
}

const ASLEEP: (&str, u64) = (
    "progress [{/l/mpi.so} {0}] > poll (blocked) [{/l/c.so} {0}]",
    990,
);

/// `force` takes 70% and 80% of the two ranks' 10 s. Each has two threads that only sleep.
fn two_ranks() -> TempDir {
    let rank = |rank: i32| {
        let more = 100 * rank as u64;
        let wait = 2e6 - more as f64 * PERIOD;
        let timers = [
            (ROOT, 1, 10e6 - wait, 10e6),
            ("MPI_Wait()  ", 9, wait, wait),
        ];
        let mut main = profile(rank, &timers);
        for (timer, stack, count) in [
            (
                ROOT,
                "main [{/s/a.c} {30}] > force [{/s/a.c} {12}]",
                500 + more,
            ),
            (ROOT, "main [{/s/a.c} {31}] > force [{/s/a.c} {14}]", 200),
            (
                ROOT,
                "main [{/s/a.c} {33}] > read (blocked) [{/l/c.so} {0}]",
                48,
            ),
            (ROOT, "main [{/s/a.c} {34}]", 2),
            (
                "MPI_Wait()  ",
                "main [{/s/a.c} {32}] > spin [{/l/mpi.so} {0}]",
                200 - more,
            ),
        ] {
            sample(&mut main, timer, stack, count);
        }
        [main, thread(rank, 1, &[ASLEEP]), thread(rank, 2, &[ASLEEP])]
    };
    folder_of(&[rank(0), rank(1)].concat())
}

#[test]
fn the_hottest_function_leads_and_idle_threads_dilute_no_share() {
    let folder = two_ranks();
    let out = tauprof(&folder, "report");
    assert_has(
        &out,
        "hottest lines 75.0% 1.8 ██████ 15.0 s 15.0 s 1,500 7.00 s 8.00 s 1 force [a.c] \
         55.0% 2.2 11.0 s 11.0 s 1,100 a.c:12 20.0% 1.8 4.00 s 4.00 s 400 a.c:14 15.0%",
    );
    assert_has(&out, "read [c.so] (blocked)");
    assert_has(&out, "main [a.c] (few)");
    assert_has(&out, "Blocked: 4.8%. No sample covers 5.0% (1.00 s)");
    assert_has(&out, "Left out: 40.0 s that 4 threads spent idle.");
    assert!(!out.contains("poll") && !out.contains("SAMPLE"), "{out}");
    let all = json(&folder, "report --format json");
    assert_eq!(
        fields(
            &all["timers"],
            &["name", "share", "calls", "exclusive_mean"]
        ),
        json!([[ROOT, 0.85, 2, 8.5e6], ["MPI_Wait()", 0.15, 18, 1.5e6]])
    );
    assert_eq!(all["lines"][0]["line"], 12);
    assert_has(&tauprof(&folder, "report --view threads"), "(idle)");
    assert_has(
        &tauprof(&folder, "report --thread 1"),
        "poll [c.so] (blocked)",
    );
    assert_has(
        &tauprof(
            &folder,
            "report --view functions --sort inclusive -n 1 --format csv",
        ),
        "max_rank main,/s/a.c,0.002,",
    );
}

#[test]
fn what_idle_threads_ran_counts_and_a_wait_shows_unless_others_work() {
    let waiting = thread(0, 0, &[("main > join (blocked)", 1000)]);
    let pool = thread(0, 1, &[ASLEEP, ("task", 5)]);
    let worker = thread(0, 2, &[("work", 995)]);
    let shares = |profiles: &[Profile]| {
        let all = json(&folder_of(profiles), "report --format json -n 2");
        fields(&all["functions"], &["name", "own"])
    };
    assert_eq!(
        shares(&[waiting.clone(), pool.clone()]),
        json!([["join", 10e6], ["task", 5e4]])
    );
    assert_eq!(
        shares(&[waiting, pool, worker]),
        json!([["work", 9.95e6], ["task", 5e4]])
    );
}

#[test]
fn a_workers_wait_for_work_is_left_out_however_busy_it_is_but_not_its_io() {
    let main = thread(
        0,
        0,
        &[("main > work", 600), ("main > pthread_join (blocked)", 400)],
    );
    let worker = [
        ("task", 500),
        ("pthread_cond_wait (blocked)", 300),
        ("read (blocked)", 200),
    ];
    let all = json(
        &folder_of(&[main, thread(0, 1, &worker)]),
        "report --format json -n 3",
    );
    assert_eq!(
        fields(&all["functions"], &["name", "own"]),
        json!([["work", 6e6], ["task", 5e6], ["read", 2e6]])
    );
    assert_eq!(all["sampling"]["idle"], 7e6);
}

#[test]
fn a_wait_counts_if_nobody_worked_meanwhile_or_if_it_is_for_a_lock() {
    let hottest = |profiles: &[Profile]| {
        json(&folder_of(profiles), "report --format json")["functions"][0]["name"].clone()
    };
    let main = thread(
        0,
        0,
        &[("main > work", 200), ("main > poll (blocked)", 800)],
    );
    assert_eq!(hottest(&[main, thread(0, 1, &[("task", 200)])]), "poll");

    let busy = thread(0, 0, &[("main > work", 600)]);
    let locked = [
        ("task", 200),
        (
            "f._omp_fn.0 > libgomp.so.1+0x10 (blocked) [{/l/libgomp.so.1} {0}]",
            800,
        ),
    ];
    assert_eq!(
        hottest(&[busy.clone(), thread(0, 1, &locked)]),
        "libgomp.so.1+0x10"
    );

    let pooled = [
        ("task", 200),
        ("libgomp.so.1+0x10 (blocked) [{/l/libgomp.so.1} {0}]", 800),
    ];
    assert_eq!(hottest(&[busy.clone(), thread(0, 1, &pooled)]), "work");

    let mut step = thread(0, 0, &[("main > sleep (blocked)", 990)]);
    step.id.context = 1;
    assert_eq!(hottest(&[busy, step]), "sleep");
}

#[test]
fn an_idle_thread_keeps_what_the_program_timed() {
    let mut idle = profile(0, &[(ROOT, 1, 9e6, 10e6), ("write", 3, 1e6, 1e6)]);
    idle.id.thread = 1;
    sample(&mut idle, ROOT, "poll (blocked)", 900);
    sample(&mut idle, "write", "write (blocked)", 100);
    let folder = folder_of(&[thread(0, 0, &[("main", 1000)]), idle]);
    assert_eq!(
        tauprof(&folder, "export"),
        format!("{ROOT};main 10000000\nwrite;write (blocked) 1000000\n")
    );
    let out = tauprof(&folder, "report");
    assert_has(&out, "hottest lines 100.0%");
    assert_has(&out, "Timer 90.9%");
}

#[test]
fn short_threads_added_up_do_not_lengthen_the_run() {
    let mut short = profile(0, &[(ROOT, 1, 50e6, 50e6)]);
    short.id.thread = 1;
    sample(&mut short, ROOT, "task", 4000);
    let short = with(short, &[("TAU Threads Folded", "900")]);
    let folder = folder_of(&[thread(0, 0, &[("main", 1000)]), short]);
    assert_has(&tauprof(&folder, "report"), ": 10.0 s of TIME");
}

#[test]
fn stacks_split_their_timers_time_and_add_none() {
    let folder = two_ranks();
    assert_eq!(
        tauprof(&folder, "export"),
        format!(
            "{ROOT} 1000000\n{ROOT};main 40000\n{ROOT};main;force 15000000\n\
             {ROOT};main;read (blocked) 960000\nMPI_Wait();main;spin 3000000\n"
        )
    );
    let speedscope = json(&folder, "export --format speedscope");
    assert_eq!(speedscope["profiles"][0]["endValue"], 20e6);
    assert_has(
        &tauprof(&folder, "report --view tree"),
        "75.0% ██████ 15.0 s 15.0 s 1,500 force",
    );
}

#[test]
fn stacks_hang_below_their_path_and_shrink_to_fit_it() {
    let path = format!("{ROOT} => solve [{{a.c}} {{1,0}}]");
    let mut profile = profile(
        0,
        &[
            (ROOT, 1, 1e6, 1.01e6),
            ("solve [{a.c} {1,0}]", 1, 1e4, 1e4),
            (&path, 1, 1e4, 1e4),
        ],
    );
    sample(&mut profile, &path, "main > solve(int) > sqrt", 2);
    assert_eq!(
        tauprof(&folder_of(&[profile]), "export"),
        format!("{ROOT} 1000000\n{ROOT};solve [{{a.c}} {{1,0}}];sqrt 10000\n")
    );
}

#[test]
fn taus_spellings_read_the_same_and_a_repeated_frame_counts_once() {
    let folder = folder_of(&[thread(
        0,
        0,
        &[
            (
                "[UNRESOLVED] [@] UNRESOLVED /l/c.so > /a.c.5 [@] main [{/a.c} {9}] > walk [{/a.c} {5}] \
                 > UNRESOLVED [@] walk [{/a.c} {5}] > UNRESOLVED /l/m.so",
                600,
            ),
            ("(incomplete stack) > walk [{/a.c} {4}]", 400),
        ],
    )]);
    let all = json(&folder, "report --format json");
    assert_eq!(
        fields(&all["functions"], &["name", "own", "total"]),
        json!([
            ["UNRESOLVED m.so", 6e6, 6e6],
            ["walk", 4e6, 10e6],
            ["main", 0.0, 6e6]
        ])
    );
    assert_eq!(
        fields(&all["lines"], &["line", "total"]),
        json!([[4, 4e6], [5, 6e6], [9, 6e6]])
    );
    assert_has(
        &tauprof(&folder, "report"),
        "40.0% of the run has incomplete stacks",
    );
}

#[test]
fn a_functions_source_is_listed_as_text_with_its_times() {
    let folder = folder_of(&[thread(
        0,
        0,
        &[
            ("n::step(int) [{/gone/src/a.c} {2}]", 600),
            (
                "n::step(int) [{/gone/src/a.c} {3}] > init [{/gone/src/a.c} {1}]",
                100,
            ),
            ("init [{/gone/src/b.c} {70}]", 100),
            ("bare [{/l/c.so} {0}]", 100),
        ],
    )]);
    std::fs::create_dir(folder.path().join("src")).unwrap();
    let text = "void step() {\n\tx *= 2; // \x1b[2J\u{202e}\n=init();\n}\n";
    for file in ["src/a.c", "src/b.c"] {
        std::fs::write(folder.path().join(file), text).unwrap();
    }
    let list = |more: &str| tauprof(&folder, &format!("report --source-dir . --source {more}"));
    let out = list("step");
    assert_has(
        &out,
        "6.00 s 6.00 s 600 2 x *= 2; // [2J 0.0% 0 1.00 s 0 3 =init(); 4 }",
    );
    assert!(!out.contains(['\x1b', '\u{202e}', '\t']));
    assert_has(&list("step --format csv"), ",3,'=init();");
    let all = json(&folder, "report --source-dir . --source step --format json");
    assert_eq!(
        fields(&all["source"], &["line", "own"]),
        json!([[1, 0.0], [2, 6e6], [3, 0.0], [4, 0.0]])
    );
    assert_has(&list("init@b.c"), "ends before line 70");
    let out = tauprof(&folder, "report --source step");
    assert_has(&out, "The source is not shown: /gone/src/a.c: No such file");
    assert_has(&out, "6.00 s 600 2");
    for (function, message) in [
        (
            "init",
            "fits 2 functions; name one, such as: init@/gone/src/a.c",
        ),
        ("bare", "has no line numbers"),
        ("absent", "no sample is in a function like"),
    ] {
        let (status, _, err) = outcome(&mut command(
            &folder,
            &format!("report --source {function}"),
        ));
        assert_eq!(status, 2);
        assert_has(&err, message);
    }
}

#[test]
fn a_function_fails_a_comparison_only_beyond_its_noise() {
    let folder = tempfile::tempdir().unwrap();
    for (run, hot, rare, offset) in [("a", 400, 12, 10), ("b", 430, 22, 20), ("c", 700, 12, 30)] {
        let (name, unnamed) = (
            format!("hot [{{/{run}/a.c}} {{1}}]"),
            format!("x.so+0x{offset}"),
        );
        let stacks = [(&*name, hot), ("rare", rare), (&unnamed, 200)];
        write(
            &folder.path().join(run),
            &[thread(0, 0, &stacks), thread(0, 1, &[ASLEEP])],
        );
    }
    write(&folder.path().join("unsampled"), &[thread(0, 0, &[])]);
    let diff = |runs| {
        outcome(&mut command(
            &folder,
            &format!("diff {runs} --fail-above 5"),
        ))
    };
    let (status, out, _) = diff("a b");
    assert_eq!(status, 0, "{out}");
    assert_has(&out, "+83.3% +100 ms 120 ms 220 ms 12 to 22 rare (noise)");
    let (status, out, _) = diff("a c");
    assert_eq!((status, out.matches("(fails)").count()), (1, 1), "{out}");
    assert_has(&out, "400 to 700 hot (fails)");
    let (status, out, _) = diff("unsampled a");
    assert_eq!(status, 0, "{out}");
    assert_has(&out, "Not every run has samples");
    let changes = &json(&folder, "diff a c --format json")["changes"];
    assert_eq!(
        fields(changes, &["name", "kind", "samples_after", "noise"])[2],
        json!(["hot", "function", 700, false])
    );
}
