//! Waits, the critical path and the efficiencies, of traces whose answers are known.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::run::{self, ROOT, assert_has, fields, profile, tauprof, with};
use crate::scripted_trace::{EPOCH, RUN, as_taus, traced};

fn report(folder: &TempDir) -> Value {
    run::json(folder, "report --view waits --format json")
}

fn rows(report: &Value, kind: &str) -> Value {
    let all = report["waits"].as_array().unwrap().iter();
    all.filter(|row| row["kind"] == kind).cloned().collect()
}

/// `late sender in Recv: 0 90 <- 1 90`, with each waiting and each causing rank's microseconds.
fn waits_in(report: &Value) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for row in report["waits"].as_array().unwrap() {
        let text = |field: &str| row[field].as_str().unwrap();
        let share = format!(" {} {}", row["rank"], row["time"]);
        match (text("kind"), lines.last_mut()) {
            ("wait", _) => {
                let call = text("call")["MPI_".len()..].trim_end_matches("()");
                lines.push(format!("{} in {call}:", text("pattern")));
            }
            ("causing", Some(line)) if !line.contains("<-") => *line += &format!(" <-{share}"),
            ("waiting" | "causing", Some(line)) => *line += &share,
            _ => {}
        }
    }
    lines
}

#[track_caller]
fn assert_waits(ranks: &[&str], expected: &[&str]) {
    let report = report(&traced(ranks));
    assert_eq!(waits_in(&report), expected);
    assert_eq!(report["trace"]["notices"], json!([]));
}

fn notices(report: &Value) -> String {
    report["trace"]["notices"].to_string()
}

#[test]
fn a_blocking_message_waits_for_its_later_end() {
    assert_waits(
        &["Recv 10-105 <1", "Send 100-101 >0"],
        &["late sender in Recv: 0 90 <- 1 90"],
    );
    assert_waits(
        &["Recv 100-105 <1", "Send 10-104 >0"],
        &["late receiver in Send: 1 90 <- 0 90"],
    );
    // It has left before its receive is posted.
    assert_waits(&["Recv 100-105 <1", "Send 10-20 >0"], &[]);
    assert_waits(
        &["Sendrecv 10-105 >1 <1", "Sendrecv 100-105 >0 <0"],
        &["late sender in Sendrecv: 0 90 <- 1 90"],
    );
    assert_waits(
        &["Probe 10-101; Recv 101-102 <1", "Send 100 >0"],
        &["late sender in Probe: 0 90 <- 1 90"],
    );
}

#[test]
fn a_cause_is_found_among_the_calls_of_the_same_microsecond() {
    let late = [
        "Send 100 >0:1; Send 100 >0:2; Recv 100 <0",
        "Recv 10-100 <1:2",
        "Ssend 10-100 >1",
    ];
    let waiting = format!("{}; Recv 100 <1:1; Send 100 >1", late[1]);
    assert_waits(&[&waiting, late[0]], &["late sender in Recv: 0 90 <- 1 90"]);
    assert_waits(
        &[late[2], "Send 100 >1:5; Recv 100 <1:5; Recv 100 <0"],
        &["late receiver in Ssend: 0 90 <- 1 90"],
    );
}

#[test]
fn requests_wait_in_the_call_that_finishes_them() {
    // It waits for the last sender, and only then for its receiver.
    assert_waits(
        &[
            "Irecv 0-1 r1; Irecv 1-2 r2; Isend 2-3 >3 s3; Waitall 10-305 f1 <1 f2 <2 f3",
            "Send 200-201 >0",
            "Send 100-101 >0",
            "Recv 300-305 <0",
        ],
        &[
            "late sender in Waitall: 0 190 <- 1 190",
            "late receiver in Waitall: 0 100 <- 3 100",
        ],
    );
    // The receive is posted long before the trace says whose message it gets.
    assert_waits(
        &[
            "Ssend 10-101 >1",
            "Irecv 100-101 r1; Send 200 >1:5; Recv 300 <1:5; Wait 900-901 f1 <0",
        ],
        &["late receiver in Ssend: 0 90 <- 1 90"],
    );
    assert_waits(
        &[
            "Iallreduce 0-1 *2 c1; Wait 40-105 f1",
            "Iallreduce 100-101 *2 c1; Wait 102-105 f1",
        ],
        &["all to all in Wait: 0 60 <- 1 60"],
    );
    // A cancelled receive takes no message, and a persistent request is started again.
    assert_waits(
        &[
            "Irecv 0 r9; Wait 1 f9; Start 2 r1; Wait 10-51 f1 <1; Start 52 r1; Wait 60-81 f1 <1",
            "Start 50 >0 s1; Wait 50 f1; Start 80 >0 s1; Wait 80 f1",
        ],
        &["late sender in Wait: 0 60 <- 1 60"],
    );
}

#[test]
fn messages_pair_up_in_the_order_of_posting() {
    // The second receive is finished first, and has the second message.
    assert_waits(
        &[
            "Irecv 0 r1; Irecv 1 r2; Wait 10-201 f2 <1; Wait 202 f1 <1",
            "Send 100 >0; Send 200 >0",
        ],
        &["late sender in Wait: 0 190 <- 1 190"],
    );
    // Wildcards get whichever comes; tags and communicators keep messages apart.
    assert_waits(
        &[
            "Recv 0-51 <2:7; Recv 60-101 <1:7:3; Recv 102 <1:7; Recv 103 <1:8:3",
            "Send 5 >0:7; Send 6 >0:8:3; Send 100 >0:7:3",
            "Send 50 >0:7",
        ],
        &["late sender in Recv: 0 90 <- 2 50 1 40"],
    );
}

#[test]
fn each_collective_operation_waits_for_those_that_it_needs() {
    let three = |call: &str, record: &str, exits: [u64; 3]| {
        let entries = [10, 40, 100].into_iter().zip(exits);
        let ranks = entries.map(|(enter, exit)| format!("{call} {enter}-{exit} {record}"));
        waits_in(&report(&traced(&Vec::from_iter(ranks))))
    };
    assert_eq!(
        three("Barrier", "*3", [101; 3]),
        ["barrier in Barrier: 0 90 1 60 <- 2 150"]
    );
    assert_eq!(
        three("Alltoallv", "*3", [101; 3]),
        ["all to all in Alltoallv: 0 90 1 60 <- 2 150"]
    );
    // With no data from the last, the first may leave before that has come.
    assert_eq!(
        three("Alltoallv", "*3", [50, 101, 101]),
        ["all to all in Alltoallv: 1 60 0 30 <- 2 60 1 30"]
    );
    assert_eq!(
        three("Bcast", "*3:1", [42, 41, 101]),
        ["late broadcast in Bcast: 0 30 <- 1 30"]
    );
    assert_eq!(
        three("Reduce", "*3:1", [11, 102, 101]),
        ["early reduce in Reduce: 1 60 <- 2 60"]
    );
    // Large data holds up those that give it, as it does a send.
    assert_eq!(
        three("Scatter", "*3:0", [102, 41, 101]),
        ["late receiver in Scatter: 0 90 <- 2 90"]
    );
    assert_eq!(
        three("Gather", "*3:2", [102, 41, 103]),
        ["late receiver in Gather: 0 90 <- 2 90"]
    );
    // The halves of a split share a number, and differ in their leaders.
    assert_waits(
        &[
            "Allreduce 0-21 *2::5:0; Barrier 21-301 *4",
            "Allreduce 0-301 *2::5:1; Barrier 301 *4",
            "Allreduce 20-21 *2::5:0; Barrier 21-301 *4",
            "Allreduce 300-301 *2::5:1; Barrier 301 *4",
        ],
        &[
            "barrier in Barrier: 0 280 2 280 <- 3 560",
            "all to all in Allreduce: 1 300 0 20 <- 3 300 2 20",
        ],
    );
}

#[test]
fn any_thread_may_wait_but_the_efficiencies_need_one_a_rank() {
    let ranks = [
        "Recv 10-101 <1:1 | Recv 20-201 <1:2",
        "Send 100 >0:1 | Send 200 >0:2",
    ];
    let both = report(&traced(&ranks));
    assert_eq!(waits_in(&both), ["late sender in Recv: 0 270 <- 1 270"]);
    assert!(both["trace"]["ideal"].is_null() && notices(&both).contains("Several threads"));
    let one = run::json(
        &traced(&ranks),
        "report --view waits --format json --thread 1",
    );
    assert_eq!(waits_in(&one), ["late sender in Recv: 0 180 <- 1 180"]);

    let workers = report(&traced(&[
        "Recv 10-101 <1 | +spin 0; -spin 900",
        "Send 100 >0",
    ]));
    assert_eq!(
        fields(&json!([workers["trace"]]), &["elapsed", "ideal"]),
        json!([[101, 100]])
    );
}

/// The slow rank alternates, and each operation takes 10 µs.
fn moving_imbalance() -> TempDir {
    traced(&[
        "Init 0-900; +solve 1000; -solve 1100; Allreduce 1100-1110 @88 *2; \
         +solve 1110; -solve 1130; Allreduce 1130-1220 @88 *2; Finalize 1220-9000",
        "Init 0-1000; +solve 1000; -solve 1020; Allreduce 1020-1110 @88 *2; \
         +solve 1110; -solve 1200; Allreduce 1210-1220 @88 *2; Finalize 1220-9000",
    ])
}

#[test]
fn the_path_shows_an_imbalance_that_moves_and_init_counts_in_nothing() {
    let folder = moving_imbalance();
    let found = report(&folder);
    assert_eq!(
        fields(
            &json!([found["trace"]]),
            &[
                "elapsed",
                "ideal",
                "useful_max",
                "load_balance",
                "serialization"
            ]
        ),
        json!([[220, 200, 120, 1.0, 0.6]])
    );
    assert_eq!(
        fields(
            &rows(&found, "path"),
            &["pattern", "timer", "line", "time", "imbalance"]
        ),
        json!([
            ["timer", "solve", null, 190, 75.0],
            ["mpi", null, 88, 20, 0.0],
            ["work before", null, 88, 10, 5.0]
        ])
    );
    let text = tauprof(&folder, "report --view waits");
    assert_has(
        &text,
        "Waiting takes 36.4% of the time of 2 ranks, in the 220 µs",
    );
    assert_has(
        &text,
        "load balance 1.00, serialization 0.60, transfer 0.91",
    );
    assert_has(
        &text,
        "36.4% 160 µs 2 all to all 0-1 0-1 MPI_Allreduce in step [heat.c:88]",
    );
    assert_has(&text, "86.4% 190 µs 115 µs 75.0 µs 0-1 solve");
    let csv = tauprof(
        &folder,
        "report --view waits --format csv --filter allreduce",
    );
    assert_has(
        &csv,
        "causing,all to all,MPI_Allreduce(),step,/src/heat.c,88,,1,,80,",
    );
    assert!(!csv.contains("solve"), "{csv}");
}

#[test]
fn taus_collectives_are_the_worlds_unless_there_is_another_communicator() {
    let taus = |first: [&str; 2]| {
        let ranks = [
            format!("{}; Allreduce 10-101; Irecv 101; Wait 110-201 <1", first[0]),
            format!("{}; Allreduce 100-101; Isend 200 >0; Wait 201", first[1]),
        ];
        report(&as_taus(traced(&ranks)))
    };
    let message = "late sender in Wait: 0 90 <- 1 90";
    let world = taus(["Comm_dup 0"; 2]);
    assert_eq!(
        waits_in(&world),
        [message, "all to all in Allreduce: 0 90 <- 1 90"]
    );
    assert_has(
        &notices(&world),
        "Late receivers are not found for 1 nonblocking receive",
    );
    // A call that one rank makes alone is on `MPI_COMM_SELF`.
    for first in [["Comm_split 0"; 2], ["Barrier 0", ""], ["Allreduce 0", ""]] {
        let unknown = taus(first);
        assert_eq!(waits_in(&unknown), [message]);
        assert_has(
            &notices(&unknown),
            "92.0 µs in MPI_Allreduce. The efficiencies are left out",
        );
        assert!(unknown["trace"]["transfer"].is_null());
    }
}

#[test]
fn a_send_to_a_receive_whose_posting_has_no_record_is_not_taken_for_transfer() {
    let ranks = ["Send 0-101 >1", "Irecv 100 r1; Wait 100-101 f1 <0"];
    assert_waits(&ranks, &["late receiver in Send: 0 100 <- 1 100"]);
    let ranks = ["Send 0-101 >1", "Irecv 100; Wait 200 <0"];
    let taus = report(&as_taus(traced(&ranks)));
    assert_has(
        &notices(&taus),
        "101 µs in MPI_Send. The efficiencies are left out",
    );
}

#[test]
fn a_receive_that_stays_posted_holds_up_nothing() {
    let steps = |call: fn(u64) -> String| String::from_iter((0..40_000).map(|it| call(10 * it)));
    let ranks = [
        format!(
            "Irecv 0 r1; {} Wait 400000-400100 f1 <1:9",
            steps(|at| format!("Recv {at}-{} <1;", at + 9))
        ),
        format!(
            "{} Send 400050 >0:9",
            steps(|at| format!("Send {} >0;", at + 5))
        ),
    ];
    let found = report(&traced(&ranks));
    let expected = [
        "late sender in Recv: 0 200000 <- 1 200000",
        "late sender in Wait: 0 50 <- 1 50",
    ];
    assert_eq!(waits_in(&found), expected);
    assert_has(
        &notices(&found),
        "1 nonblocking receive, posted on another thread or too long",
    );
}

#[test]
fn a_trace_that_breaks_off_is_used_as_far_as_all_ranks_go() {
    let folder = traced(&[
        "Barrier 0-101 *2; Barrier 101-201 *2; Barrier 201-301 *2",
        "Barrier 100-101 *2; Barrier 200-201 *2; Barrier 300-301 *2",
    ]);
    let path = folder.path().join("tautrace.1.0.0.trc");
    let whole = fs::read(&path).unwrap();
    fs::write(&path, &whole[..13 * 24 + 7]).unwrap();
    let cut = report(&folder);
    assert_eq!(waits_in(&cut), ["barrier in Barrier: 0 199 <- 1 199"]);
    assert_eq!(cut["trace"]["partial"], true);
    assert_has(
        &notices(&cut),
        "Partial: the waits are those of the first 201 µs",
    );
    for length in (0..whole.len()).step_by(24) {
        fs::write(&path, &whole[..length]).unwrap();
        let found = &report(&folder)["trace"];
        assert!(found["waited"].as_u64() <= found["elapsed"].as_u64());
    }
    fs::remove_file(&path).unwrap();
    let alone = report(&folder);
    assert_eq!(alone["trace"]["waited"], 0);
    assert_has(
        &notices(&alone),
        "does not tell whom 301 µs of MPI calls waited for",
    );
}

#[test]
fn the_run_is_over_when_a_rank_aborts() {
    let found = report(&traced(&[
        "Init 0; Barrier 0-101 *2; +solve 101; -solve 5000",
        "Init 0; Barrier 100-101 *2; Abort 200",
    ]));
    assert_eq!(found["trace"]["partial"], true);
    assert_eq!(found["trace"]["elapsed"], 200);
    assert_eq!(found["trace"]["useful_mean"], 149.0);
}

#[test]
fn only_the_stalls_within_the_part_that_counts_are_told() {
    let found = report(&traced(&[
        "stall 0-500; Init 500; stall 600-630; Finalize 700; stall 700-900",
    ]));
    assert_has(&notices(&found), "stood still for 30.0 µs");
}

#[test]
fn a_probe_for_another_message_than_the_next_is_not_taken_for_transfer() {
    let found = report(&traced(&[
        "Probe 10-101; Recv 101 <2; Recv 101 <1",
        "Send 100 >0",
        "Send 5 >0",
    ]));
    assert_has(&notices(&found), "91.0 µs in MPI_Probe");
    assert_eq!(found["trace"]["transfer"], Value::Null);
}

#[test]
fn waits_shorter_than_the_clocks_differ_are_marked() {
    let folder = traced(&[
        "Recv 0-10 <1; Barrier 10-9001 *2",
        "Send 60 >0; Barrier 9000-9001 *2",
    ]);
    let found = report(&folder);
    assert_eq!(
        fields(&rows(&found, "wait"), &["time", "doubtful"]),
        json!([[8990, false], [10, true]])
    );
    assert_has(&notices(&found), "clocks differ by at least that");
    assert_eq!(found["trace"]["clock_error"], 50);
    assert_has(
        &tauprof(&folder, "report --view waits"),
        "MPI_Recv (doubtful)",
    );

    let folder = moving_imbalance();
    for node in 0..2 {
        let path = folder.path().join(format!("events.{node}.edf"));
        let text = fs::read_to_string(&path).unwrap() + &format!("# Host n{node}\n");
        fs::write(path, text).unwrap();
    }
    assert_has(&notices(&report(&folder)), "The ranks ran on 2 hosts");
}

#[test]
fn only_the_trace_of_the_profiles_own_run_is_used() {
    let has_waits = |folder: TempDir, pairs: &[(&str, &str)]| {
        run::write(
            folder.path(),
            &[with(profile(0, &[(ROOT, 1, 9e3, 9e3)]), pairs)],
        );
        !tauprof(&folder, "report --view waits").contains("This run has no trace")
    };
    let (same, later) = (EPOCH.to_string(), (EPOCH + 9_000_000).to_string());
    let id = tau_format::runs::keys::ID;
    assert!(has_waits(moving_imbalance(), &[(id, RUN)]));
    let other = [(id, "00000000002b"), ("Starting Timestamp", &*same)];
    assert!(!has_waits(moving_imbalance(), &other));
    let taus = || as_taus(traced(&["Recv 0-9 <1", "Send 5 >0"]));
    assert!(has_waits(taus(), &[("Starting Timestamp", &same)]));
    assert!(!has_waits(taus(), &[("Starting Timestamp", &later)]));
}

/// A rank in a simulated run, which knows its whole path.
#[derive(Clone, Default)]
struct Simulated {
    time: u64,
    ideal: u64,
    /// Microseconds of work by rank.
    path: [u64; 4],
}

#[test]
fn a_long_random_run_agrees_with_its_simulation() {
    const RANKS: usize = 4;
    const NETWORK: u64 = 3;
    let mut seed = 1u64;
    let mut random = |below: u64| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) % below
    };
    let mut scripts = vec![String::new(); RANKS];
    let mut ranks = vec![Simulated::default(); RANKS];
    let mut waited: BTreeMap<(&str, usize), u64> = BTreeMap::new();
    for _ in 0..6000 {
        let (kind, root) = (random(4), random(RANKS as u64) as usize);
        for (rank, state) in ranks.iter_mut().enumerate() {
            // No two ranks arrive at once, so there is one critical path.
            let end = (state.time + 1 + random(200)).next_multiple_of(RANKS as u64) + rank as u64;
            _ = write!(scripts[rank], "+work {}; -work {end};", state.time);
            state.ideal += end - state.time;
            state.path[rank] += end - state.time;
            state.time = end;
        }
        let entries = ranks.clone();
        for (rank, state) in ranks.iter_mut().enumerate() {
            let (left, right, now) = ((rank + RANKS - 1) % RANKS, (rank + 1) % RANKS, state.time);
            let (needed, call, records) = match kind {
                0 => (Vec::from_iter(0..RANKS), "Allreduce".into(), "*4".into()),
                1 if rank == root => {
                    let last = (0..RANKS).max_by_key(|&it| entries[it].time);
                    (Vec::from_iter(last), "Bcast".into(), format!("*4:{root}"))
                }
                1 => (vec![root], "Bcast".into(), format!("*4:{root}")),
                2 if rank % 2 == 0 => (vec![right], "Ssend".into(), format!(">{right}")),
                2 => (vec![left], "Recv".into(), format!("<{left}")),
                _ => (
                    vec![left],
                    format!("Irecv {now} r1; Isend {now} >{right}; Waitall"),
                    format!("f1 <{left}"),
                ),
            };
            let last = *needed.iter().max_by_key(|&&it| entries[it].time).unwrap();
            state.ideal = (needed.iter().map(|&it| entries[it].ideal)).fold(state.ideal, u64::max);
            if entries[last].time > now {
                (state.time, state.path) = (entries[last].time, entries[last].path);
                *waited.entry(("waiting", rank)).or_default() += state.time - now;
                *waited.entry(("causing", last)).or_default() += state.time - now;
            }
            state.time += NETWORK;
            _ = write!(scripts[rank], "{call} {now}-{} {records};", state.time);
        }
    }
    let found = report(&traced(&scripts));
    let sum = |kind: &str, rank: usize, timer: Value| -> u64 {
        let rows = rows(&found, kind);
        let own = rows.as_array().unwrap().iter();
        (own.filter(|row| row["rank"] == rank && row["timer"] == timer))
            .map(|row| row["time"].as_u64().unwrap())
            .sum()
    };
    for ((kind, rank), micros) in waited {
        assert_eq!(sum(kind, rank, Value::Null), micros);
    }
    let last = ranks.iter().rev().max_by_key(|it| it.time).unwrap();
    assert_eq!(
        [0, 1, 2, 3].map(|rank| sum("path_rank", rank, "work".into())),
        last.path
    );
    assert_eq!(found["trace"]["elapsed"], last.time);
    assert_eq!(
        found["trace"]["ideal"].as_u64(),
        ranks.iter().map(|it| it.ideal).max()
    );
}
