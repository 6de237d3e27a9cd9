use serde_json::json;
use tau_format::names::mpi::{self, Frame, SiteEvent};
use tau_format::runs::keys;
use tau_format::{EventRow, Profile};

use crate::run::*;

fn site(call: &str, frames: &[(&str, &str, u32)]) -> String {
    let spelt = frames.iter().map(|&(function, file, line)| {
        let frame = Frame {
            function,
            file,
            line,
        };
        frame.spelt()
    });
    mpi::site(call, &spelt.collect::<String>())
}

fn grouped(mut profile: Profile) -> Profile {
    for row in &mut profile.timers {
        if row.name.contains("[CALLSITE] MPI_") {
            row.groups = "TAU_CALLSITE | MPI".into();
        } else if row.name.contains("[CALLSITE]") {
            row.groups = "TAU_CALLSITE | TAU_USER".into();
        } else if row.name.starts_with("MPI_") {
            row.groups = "MPI".into();
        }
    }
    profile
}

fn event(name: String, count: u64, [min, mean, max]: [f64; 3]) -> EventRow {
    EventRow {
        name,
        count,
        max,
        min,
        mean,
        sum_of_squares: 0.0,
        values: None,
    }
}

/// `dot` waits for 1 ms on rank 0, for 1 + 2 ms on rank 1, and for 2 ms on rank 2. Only rank 2 sends.
fn job() -> [Profile; 4] {
    let dot = [("dot", "/src/cg.c", 88), ("main", "/src/cg.c", 7)];
    let dot = site("MPI_Allreduce()  ", &dot);
    let send = site("MPI_Send()  ", &[("dump", "/lib/libout.so", 0)]);
    let threads = [(0, 0, 1e3), (1, 0, 1e3), (1, 1, 2e3), (2, 0, 2e3)];
    threads.map(|(rank, thread, time)| {
        let sent = if rank == 2 { 2e3 } else { 0.0 };
        let mut rows = vec![
            (ROOT, 1, 1e4 - time - sent, 1e4),
            ("MPI_Allreduce()  ", 10, time, time),
            (&dot, 10, time, time),
        ];
        if rank == 2 {
            rows.extend([("MPI_Send()  ", 1, sent, sent), (&send, 1, sent, sent)]);
        }
        let mut profile = grouped(profile(rank, &rows));
        profile.id.thread = thread;
        let times = [time / 20.0, time / 10.0, time / 2.0];
        profile.events = vec![
            event(SiteEvent::Bytes.name(&dot), 10, [8.0; 3]),
            event(SiteEvent::Time(Some(8)).name(&dot), 10, times),
        ];
        profile
    })
}

#[test]
fn sites_are_ranked_with_their_spread_over_all_ranks() {
    let folder = folder_of(&job());
    for view in ["summary", "sites"] {
        assert_has(
            &tauprof(&folder, &format!("report --view {view}")),
            "15.0% 75.0% 6.00 ms 4.00 ms 40 320 B 1.00 ms 2.00 ms 3.00 ms 1 0.41 MPI_Allreduce dot [cg.c:88] < main [cg.c:7] \
             5.0% 25.0% 2.00 ms 1 1 0 667 µs 2.00 ms 2 1.41 MPI_Send dump [libout.so]",
        );
    }
    let report = json(&folder, "report --format json --sort imbalance");
    let names = ["call", "file", "line", "bytes", "ranks", "rank_min"];
    assert_eq!(
        fields(&report["sites"], &names),
        json!([
            ["MPI_Send()", "/lib/libout.so", null, null, 1, 0.0],
            ["MPI_Allreduce()", "/src/cg.c", 88, 320.0, 3, 1000.0]
        ])
    );
    let names = ["bytes_from", "bytes_to", "calls", "call_min", "call_mean"];
    assert_eq!(
        fields(&report["site_sizes"], &names),
        json!([[8, 15, 40, 50.0, 150.0]])
    );
    let csv = tauprof(&folder, "report --view sites --format csv --filter dump");
    assert_eq!(csv.lines().count(), 2);
    assert_has(&csv, ",MPI_Send(),dump,/lib/libout.so,,TIME,0.05,0.25,1,");
}

#[test]
fn sites_and_their_events_are_in_no_other_view() {
    let folder = folder_of(&job());
    for view in ["timers", "imbalance", "tree", "threads", "events"] {
        for format in ["text", "csv"] {
            let out = tauprof(&folder, &format!("report --view {view} --format {format}"));
            assert!(!out.contains("cg.c"), "{out}");
        }
    }
    for format in ["folded", "speedscope"] {
        assert!(!tauprof(&folder, &format!("export --format {format}")).contains("cg.c"));
    }
}

#[test]
fn taus_sites_may_lack_a_place_share_a_name_or_lie_on_a_path() {
    let rows = [
        (ROOT, 1, 20.0, 100.0),
        ("f", 1, 30.0, 80.0),
        ("[CALLSITE] f", 1, 30.0, 80.0),
        ("MPI_Barrier()  ", 2, 50.0, 50.0),
        ("[CALLSITE] MPI_Barrier()", 1, 40.0, 40.0),
        ("[CALLSITE] MPI_Barrier()", 1, 10.0, 10.0),
        ("f => [CALLSITE] MPI_Barrier()", 2, 50.0, 50.0),
    ];
    let out = tauprof(
        &folder_of(&[grouped(profile(0, &rows))]),
        "report --view sites",
    );
    assert_has(
        &out,
        "50.0% 100.0% 50.0 µs 2 MPI_Barrier (unknown places) 30.0% 30.0 µs 1 f (unknown places)",
    );
    assert_eq!(out.matches("MPI_Barrier").count(), 1, "{out}");
}

#[test]
fn a_fatal_mpi_error_leads_the_report_and_a_rank_without_a_file_is_named() {
    let rank = |rank, pairs| with(profile(rank, &[(ROOT, 1, 9.0, 9.0)]), pairs);
    let error = [
        (keys::RANKS, "2"),
        (mpi::ERROR_KEY, "invalid rank"),
        (mpi::ERROR_PLACE_KEY, "MPI_Send() at halo.c:31"),
        ("BACKTRACE(1) 1", "exchange"),
    ];
    let folder = folder_of(&[rank(0, &[("SIGNAL", "Terminated")]), rank(1, &error)]);
    assert_has(
        &tauprof(&folder, "report"),
        "2 threads Ended by an MPI error on rank 1: invalid rank, in MPI_Send() at halo.c:31 1 exchange Ended by a signal",
    );
    let report = json(&folder, "report --format json");
    assert_eq!(report["partial"], true);
    assert_eq!(
        fields(&report["crashes"], &["signal", "mpi_error", "place"]),
        json!([
            [null, "invalid rank", "MPI_Send() at halo.c:31"],
            ["Terminated", null, null]
        ])
    );
    let book = folder.path().join(".tau-runs/41b54ee4f60e");
    std::fs::create_dir_all(&book).unwrap();
    std::fs::write(
        book.join("record"),
        "started=1\nranks=2\nseat=1.0\nside=top\n",
    )
    .unwrap();
    let member = "measures=true\nending=MPI error\nended=2\n";
    std::fs::write(book.join("process.1.0"), member).unwrap();
    let of_run = |profile| with(profile, &[(keys::ID, "41b54ee4f60e")]);
    write(folder.path(), &[rank(0, &[]), rank(1, &error)].map(of_run));
    for arguments in ["report", "report --rank 0"] {
        let text = tauprof(&folder, arguments);
        assert_eq!(text.matches("MPI error").count(), 1, "{text}");
    }
    for (present, absent) in [(0, 1), (1, 0)] {
        assert_has(
            &tauprof(&folder_of(&[rank(present, &error)]), "report"),
            &format!("there is no profile of rank {absent}."),
        );
    }
}
