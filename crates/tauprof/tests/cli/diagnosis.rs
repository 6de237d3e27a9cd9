//! The diagnosis, of runs whose answers are known exactly.

use serde_json::{Value, json};
use tau_format::names::mpi::{self, Frame, SiteEvent};
use tau_format::names::samples::{CORE_WAIT_KEY, THREAD_CORES_KEY};
use tau_format::runs::keys;
use tau_format::{Distribution, EventRow, Profile};

use crate::run::*;
use crate::samples::sample;
use crate::scripted_trace::traced;

const SECOND: f64 = 1e6;

/// A rank that runs for 10 s, and for a second more in `MPI_Init`.
struct Rank(Profile);

impl Rank {
    fn new(number: i32) -> Self {
        let rank = Self(profile(number, &[(ROOT, 1, 11.0 * SECOND, 11.0 * SECOND)]));
        rank.timer("MPI_Init()  ", 1, 1.0)
    }

    /// Its seconds come out of the root's.
    fn timer(mut self, name: &str, calls: u64, seconds: f64) -> Self {
        let time = seconds * SECOND;
        self.0.timers[0].values[0].exclusive -= time;
        self.0
            .timers
            .extend(profile(0, &[(name, calls, time, time)]).timers);
        self
    }

    /// The shortest call takes 2 µs, or its share if that is less.
    fn site(self, call: &str, line: u32, calls: u64, bytes: u64, seconds: f64) -> Self {
        let (call, mean) = (format!("MPI_{call}()  "), seconds * SECOND / calls as f64);
        let frame = Frame {
            function: "solve",
            file: "/src/solver.c",
            line,
        };
        let name = mpi::site(&call, &frame.spelt());
        let Self(mut all) = self.timer(&call, calls, seconds);
        let mut row = all.timers.last().unwrap().clone();
        (row.name, row.groups) = (name.clone().into(), "TAU_CALLSITE | MPI".into());
        all.timers.push(row);
        let event = |event: SiteEvent, min: f64, mean: f64| EventRow {
            name: event.name(&name),
            count: calls,
            min,
            mean,
            max: 2.0 * mean - min,
            ..EventRow::default()
        };
        all.events
            .push(event(SiteEvent::Bytes, bytes as f64, bytes as f64));
        all.events
            .push(event(SiteEvent::Time(Some(bytes)), mean.min(2.0), mean));
        all.normalize();
        Self(all)
    }

    fn works(mut self, function: &str, seconds: f64) -> Self {
        let stack = format!("main [{{/src/main.c}} {{9}}] > {function} [{{/src/mesh.c}} {{212}}]");
        sample(&mut self.0, ROOT, &stack, (100.0 * seconds) as u64);
        self
    }

    fn with(self, pairs: &[(&str, &str)]) -> Self {
        Self(with(self.0, pairs))
    }
}

fn job(ranks: i32, rank: impl Fn(Rank, i32) -> Rank) -> tempfile::TempDir {
    folder_of(&Vec::from_iter(
        (0..ranks).map(|number| rank(Rank::new(number), number).0),
    ))
}

fn diagnosis(folder: &tempfile::TempDir) -> Value {
    json(folder, "report --format json")["diagnosis"].take()
}

fn kinds(folder: &tempfile::TempDir) -> Value {
    let all = diagnosis(folder);
    (all["findings"].as_array().unwrap().iter())
        .map(|it| it["kind"].clone())
        .collect()
}

/// The slow ranks assemble for 6 s, and the others for 2 s and wait.
fn uneven(rank: Rank, is_slow: bool) -> Rank {
    let more = if is_slow { 4.0 } else { 0.0 };
    (rank.site("Allreduce", 88, 1000, 8, 4.1 - more))
        .works("assemble", 2.0 + more)
        .works("relax", 3.9)
}

#[test]
fn the_report_opens_with_who_waits_where_for_whom_and_why() {
    let text = tauprof(&job(8, |rank, number| uneven(rank, number == 1)), "report");
    let opening = Vec::from_iter(text.lines().skip(1).take_while(|line| !line.is_empty()));
    assert_eq!(
        opening,
        [
            "Verdict: The run is held back by load imbalance: up to 35% of its 10.0 s can be gained.",
            "Time: compute 64%, MPI 36%, I/O 0% (sampled); apart from these, MPI_Init 1.00 s",
            "Parallel efficiency: 0.64 = load balance 0.65 × communication 0.99",
            "1. Load imbalance, up to 3.50 s (35%): Ranks 0, 2-7 wait 4.00 s for rank 1 in MPI_Allreduce at \
             solver.c:88; rank 1 spends about 4.00 s more than the others in assemble (mesh.c:212). Next: Divide the \
             work more evenly; if it is even already, look for a slow core or slow memory.",
        ]
    );
}

#[test]
fn json_and_csv_have_the_same() {
    let folder = job(3, |rank, number| uneven(rank, number == 1));
    let names = ["ranks", "waiting_ranks", "place", "cause", "estimated"];
    assert_eq!(
        fields(&diagnosis(&folder)["findings"], &names),
        json!([[
            [1],
            [0, 2],
            "MPI_Allreduce at solver.c:88",
            "assemble (mesh.c:212)",
            false
        ]])
    );
    let csv = tauprof(&folder, "report --view diagnosis --format csv");
    assert!(
        csv.lines().nth(1).unwrap().starts_with("slow_rank,"),
        "{csv}"
    );
    let sites = json(&folder, "report --format json")["sites"].take();
    assert_eq!(sites[0]["estimated_wait"], 8_300_000.0 - 3000.0 * 2.0);
}

#[test]
fn a_healthy_run_has_no_finding_however_long_mpi_takes_to_start() {
    let folder = job(4, |rank, _| uneven(rank, true));
    assert_eq!(kinds(&folder), json!([]));
    assert_has(
        &tauprof(&folder, "report"),
        "No bottleneck is found. The hottest place is assemble (mesh.c:212)",
    );
    assert_eq!(diagnosis(&folder)["efficiency"]["parallel"], 0.99);
}

#[test]
fn a_slow_host_is_named_and_more_slow_ranks_than_are_kept_give_the_same_figures() {
    let folder = job(96, |rank, number| {
        uneven(rank, number / 24 == 2).with(&[("Hostname", &format!("node{}", number / 24))])
    });
    assert_has(
        &tauprof(&folder, "report"),
        "A slow host, up to 3.00 s (30%): Ranks 0-47, 72-95 wait 4.00 s for ranks 48-71 on host node2 in \
         MPI_Allreduce at solver.c:88; ranks 48-71 spend about 4.00 s more than the others in assemble",
    );
}

#[test]
fn work_of_one_rank_at_the_end_is_found_though_the_others_wait_in_mpi_finalize() {
    let folder = job(4, |rank, number| match number {
        0 => rank.works("relax", 5.0).works("write_mesh", 5.0),
        _ => rank.works("relax", 5.0).timer("MPI_Finalize()  ", 1, 5.0),
    });
    assert_has(
        &tauprof(&folder, "report"),
        "Ranks 1-3 wait 5.00 s for rank 0 at the end, in MPI_Finalize; only rank 0 spends time in write_mesh (mesh.c:212)",
    );
    assert_eq!(diagnosis(&folder)["shares"]["mpi"], 0.0);
}

#[test]
fn time_in_mpi_on_even_ranks_is_told_by_call_and_size() {
    for (call, calls, bytes, kind) in [
        ("Allreduce", 1000, 8, "moving_imbalance"),
        ("Recv", 1000, 8, "late_sender"),
        ("Send", 1000, 8, "late_receiver"),
        ("Allreduce", 1_000_000, 8, "small_messages"),
        ("Bcast", 1000, 8, "moving_imbalance"),
        // Its shortest call says nothing, since no network moves so much in 2 µs.
        ("Waitall", 1000, 1 << 23, "large_transfers"),
        ("Comm_split", 1000, 8, "communication"),
        ("File_write_at", 100_000, 8, "small_io"),
    ] {
        let folder = job(4, |rank, _| rank.site(call, 5, calls, bytes, 3.0));
        assert_eq!(kinds(&folder), json!([kind]), "{call}");
    }
}

#[test]
fn taus_own_profiles_are_diagnosed_by_their_timers() {
    let folder = job(2, |rank, number| {
        let more = 4.0 * f64::from(number);
        let rank = rank.timer("void force() [{/s/md.c} {40,1}-{90,1}]", 9, 2.0 + more);
        rank.timer("MPI_Recv()  ", 9, 7.0 - more)
    });
    assert_has(
        &tauprof(&folder, "report"),
        "Rank 0 waits 4.00 s for rank 1 in MPI_Recv (late sender); rank 1 spends 4.00 s more than rank 0 in void force (md.c:40).",
    );
    // Without sizes and shortest calls, the rest may be waiting or transfer.
    assert_eq!(kinds(&folder), json!(["communication", "slow_rank"]));
    assert!(diagnosis(&folder)["shares"]["io"].is_null());
}

#[test]
fn on_shared_cores_estimates_are_withheld_and_a_delayed_rank_is_not_blamed() {
    let crowded = job(4, |rank, _| {
        let pairs = [("Hostname", "n1"), ("CPUs Allowed List", "2-3")];
        rank.site("Allreduce", 5, 1000, 8, 3.0).with(&pairs)
    });
    assert_eq!(kinds(&crowded), json!(["shared_cores"]));
    assert_has(
        &tauprof(&crowded, "report"),
        "4 ranks share 2 cores (2-3) of n1",
    );
    assert!(json(&crowded, "report --format json")["sites"][0]["estimated_wait"].is_null());

    let noisy = job(2, |rank, _| {
        (rank.site("Recv", 5, 1000, 8, 1.2).works("relax", 7.9)).with(&[(CORE_WAIT_KEY, "900000")])
    });
    assert_eq!(kinds(&noisy), json!([]));

    let delayed = job(4, |rank, number| {
        let wait = if number == 1 { 4.0 } else { 0.0 };
        let (micros, core) = ((wait * SECOND).to_string(), number.to_string());
        let pairs = [
            ("Hostname", "n1"),
            (CORE_WAIT_KEY, &micros),
            (THREAD_CORES_KEY, &core),
        ];
        rank.site("Allreduce", 5, 1000, 8, 4.0 - wait)
            .works("relax", 6.0)
            .with(&pairs)
    });
    let found = fields(&diagnosis(&delayed)["findings"], &["kind", "ranks", "gain"]);
    assert_eq!(found, json!([["shared_cores", [1], 4.0 * SECOND]]));
}

#[test]
fn ranks_are_compared_only_if_all_are_there_and_end_together() {
    let whole = job(4, |rank, number| uneven(rank, number == 1));
    let lacking = job(3, |rank, number| {
        uneven(rank, number == 1).with(&[(keys::RANKS, "4")])
    });
    let killed = job(2, |mut rank, number| {
        rank.0.timers[0].values[0].inclusive -= 3.0 * SECOND * f64::from(number);
        rank.with(&[(keys::FINAL, "no")])
    });
    for (folder, arguments, reason) in [
        (&whole, "report --rank 0,1", "some are missing"),
        (&lacking, "report", "some are missing"),
        (&killed, "report", "their profiles end at different times"),
    ] {
        let text = tauprof(folder, arguments);
        assert_has(&text, &format!("The ranks are not compared: {reason}."));
        assert!(!text.contains("load "), "{text}");
    }
    assert!(!tauprof(&whole, "report --thread 0").contains("Verdict"));
}

#[test]
fn hybrid_efficiencies_are_the_product_of_mpis_and_openmps() {
    let row = |kind: &str| format!("OpenMP_{kind} solve:7 [{{/s/a.c}} {{7,0}}]");
    let (region, work, barrier) = (
        row("Parallel_Region"),
        row("Implicit_Task"),
        row("Sync_Region_Barrier_Implicit"),
    );
    // In seconds: serial, in the region, and the second thread's work there. The rest of 10 is MPI.
    let ranks = [(0, 2.0, 8.0, 4.0), (1, 1.0, 5.0, 5.0)];
    let profiles = ranks.map(|(rank, serial, inside, helped)| {
        let [serial, inside, helped, all] = [serial, inside, helped, 10.0].map(|it| it * SECOND);
        let mpi = all - serial - inside;
        let lead = [
            (ROOT, 1, serial, all),
            ("MPI_Barrier()", 1, mpi, mpi),
            (&region, 1, 0.0, inside),
            (&work, 1, inside, inside),
        ];
        let idle = inside - helped;
        let mut helper = profile(
            rank,
            &[
                (ROOT, 1, all - inside, all),
                (&work, 1, helped, helped),
                (&barrier, 1, idle, idle),
            ],
        );
        helper.id.thread = 1;
        [profile(rank, &lead), helper]
    });
    let text = tauprof(&folder_of(profiles.as_flattened()), "report");
    // The threads work for 10, 4, 6 and 5 s.
    assert_has(
        &text,
        "Time: compute 62%, MPI 20%, OpenMP idling 18%, I/O not measured \
         Parallel efficiency: 0.62 = load balance 0.62 × communication 1.00 \
         Of that: MPI 0.80 = load balance 0.80 × communication 1.00; OpenMP 0.78 = load balance 0.78 × communication 1.00",
    );
    assert_has(
        &text,
        "In the region at a.c:7, the others wait for thread 0 of rank 0",
    );
}

#[test]
fn a_rare_long_call_is_blamed_on_the_innermost_timer_and_recursion_is_none() {
    let run = |inclusive: f64| {
        let rows = [
            (ROOT, 1, 0.0, 10e6),
            ("step", 1000, 1e6, 10e6),
            ("remesh", 1000, 9e6, inclusive),
        ];
        let mut profile = profile(0, &rows);
        for (row, [usual, long]) in profile.timers[1..]
            .iter_mut()
            .zip([[6e3, 4.001e6], [5e3, 4e6]])
        {
            row.durations = Distribution::new(usual, long, [(usual, 999), (long, 1)]).map(Box::new);
        }
        fields(
            &diagnosis(&folder_of(&[profile]))["findings"],
            &["kind", "place"],
        )
    };
    assert_eq!(run(9e6), json!([["rare_long_call", "remesh"]]));
    assert_eq!(run(4e6), json!([["rare_long_call", "step"]]));
}

#[test]
fn at_most_five_findings_are_given_with_the_largest_gain_first() {
    let names = Vec::from_iter((0..7).map(|number| format!("f{number}")));
    let mut all = profile(0, &[(ROOT, 1, 0.0, 50e6)]);
    for (name, power) in names.iter().zip(0..) {
        let long = 2.6e6 * 1.3f64.powi(power);
        let mut row = profile(0, &[(name, 100, long, long)]).timers.remove(0);
        row.durations = Distribution::new(1.0, long, [(1.0, 99), (long, 1)]).map(Box::new);
        all.timers.push(row);
    }
    let places = fields(&diagnosis(&folder_of(&[all]))["findings"], &["place"]);
    assert_eq!(places, json!([["f6"], ["f5"], ["f4"], ["f3"], ["f2"]]));
}

#[test]
fn a_trace_gives_exact_waits_the_late_ranks_and_the_split_of_communication() {
    let folder = traced(&[
        "Init 0-0; Allreduce 1000000-3000000 *2 @88; Allreduce 6000000-6000000 *2 @88; Finalize 6000000-6000000",
        "Init 0-0; Allreduce 3000000-3000000 *2 @88; Allreduce 4000000-6000000 *2 @88; Finalize 6000000-6000000",
    ]);
    assert_has(
        &tauprof(&folder, "report"),
        "communication 0.67 MPI's communication, by the trace: serialization 0.67 × transfer 1.00 \
         1. Imbalance that moves between ranks, up to 2.00 s (33%): Ranks 0-1 wait 2.00 s for one another in \
         MPI_Allreduce at heat.c:88: the totals of work are even, but not the work before each call; on the critical \
         path, the work before MPI_Allreduce at heat.c:88 takes 2.00 s more than on the mean rank.",
    );
    assert_eq!(diagnosis(&folder)["findings"][0]["estimated"], false);
}

#[test]
fn a_wait_in_collective_io_is_the_slow_ranks_fault_and_a_ranks_own_io_is_work() {
    let waiting = job(4, |rank, number| {
        let more = if number == 1 { 8.0 } else { 0.0 };
        rank.site("File_write_at_all", 5, 10, 1 << 14, 8.1 - more)
            .works("relax", 1.9 + more)
    });
    assert_eq!(kinds(&waiting), json!(["slow_rank"]));
    let writing = job(4, |rank, number| {
        let more = if number == 1 { 4.0 } else { 0.0 };
        rank.site("File_write_at", 5, 10, 1 << 24, 0.1 + more)
            .site("Barrier", 6, 10, 0, 4.1 - more)
    });
    let found = fields(&diagnosis(&writing)["findings"], &["kind", "ranks"]);
    assert_eq!(found, json!([["slow_io", [1]], ["lone_work", [1]]]));
}

#[test]
fn slow_ranks_with_different_reasons_are_named_apart() {
    let folder = job(8, |rank, number| match number {
        2 => rank.works("relax", 5.0).works("write_log", 5.0),
        5 => rank.works("relax", 5.0).works("remesh", 5.0),
        _ => rank.works("relax", 5.0).site("Barrier", 6, 10, 0, 5.0),
    });
    assert_has(
        &tauprof(&folder, "report"),
        "rank 2 spends about 5.00 s more than the others in write_log (mesh.c:212), and rank 5 spends about 5.00 s \
         more than the others in remesh (mesh.c:212)",
    );
}

#[test]
fn neither_a_gradient_nor_other_code_nor_an_idle_master_is_a_slow_host() {
    let on_host = |rank: Rank, number: i32| rank.with(&[("Hostname", &format!("n{}", number / 8))]);
    let gradient = job(64, |rank, number| {
        let work = 3.0 + f64::from(number) / 10.0;
        on_host(rank, number)
            .works("relax", work)
            .site("Barrier", 6, 10, 0, 10.0 - work)
    });
    let coupled = job(16, |rank, number| match number {
        ..8 => on_host(rank, number).works("atmosphere", 10.0),
        _ => on_host(rank, number)
            .works("ocean", 5.0)
            .site("Barrier", 6, 10, 0, 5.0),
    });
    let farm = job(4, |rank, number| match number {
        0 => rank.site("Recv", 6, 10, 8, 9.9),
        _ => rank.works("relax", 10.0),
    });
    let found = [gradient, coupled, farm].map(|folder| kinds(&folder)[0].take());
    assert_eq!(found, ["slow_rank", "slow_rank", "idle_ranks"]);
}

#[test]
fn waits_add_up_over_kinds_and_uneven_polling_is_told() {
    let both = job(2, |rank, _| {
        rank.site("Recv", 5, 100, 8, 0.9)
            .site("Bcast", 6, 100, 8, 0.8)
    });
    assert_eq!(kinds(&both), json!(["late_sender"]));
    let polling = job(2, |rank, number| {
        rank.site("Test", 5, [9000, 50][number as usize], 0, 0.01)
    });
    assert_has(
        &tauprof(&polling, "report"),
        "Rank 0 polls MPI 9,000 times, and rank 1 only 50.",
    );
}
