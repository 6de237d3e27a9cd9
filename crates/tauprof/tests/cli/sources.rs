//! Each kind of file that TAU and its tools leave, and what is said of other files.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tau_format::runs::keys;
use tau_format::trace::record::{BYTES, Record};
use tau_format::trace::{Encoder, Ending, definitions};
use tau_format::{Distribution, ThreadId};

use crate::run::*;

fn timers(folder: &(impl AsRef<Path> + ?Sized), path: &str, names: &[&str]) -> Value {
    let report = json(folder, &format!("report --format json {path}"));
    fields(&report["timers"], names)
}

#[track_caller]
fn assert_refused(folder: &impl AsRef<Path>, arguments: &str, cause: &str) {
    let (status, out, err) = outcome(&mut command(folder, arguments));
    assert_eq!((status, &*out), (2, ""), "{err}");
    assert_has(&err, cause);
}

#[test]
fn a_packed_run_gives_the_same_report_and_keeps_no_secret() {
    let ranks = [(0, 10.0), (1, 30.0)].map(|(rank, each)| {
        let solve = 100.0 * each;
        let rows = [(ROOT, 1, 5.0, solve + 5.0), ("solve", 100, solve, solve)];
        let mut profile = profile(rank, &rows);
        profile.timers[1].durations = Distribution::new(each, each, [(each, 100)]).map(Box::new);
        with(profile, &[("Command Line", "app --api-token=abc")])
    });
    let (run, sent) = (folder_of(&ranks), tempfile::tempdir().unwrap());
    let packed = sent.path().join("run.ppk");
    tauprof(&run, &format!("pack -o {}", packed.display()));
    let [before, after] = [&run, &sent].map(|folder| json(folder, "report --format json"));
    for part in ["timers", "threads", "metadata", "partial"] {
        assert_eq!(before[part], after[part], "{part}");
    }
    let percentiles = fields(&after["timers"], &["name", "call_p50", "call_p99"]);
    assert_eq!(percentiles[0], json!(["solve", 10.0, 30.0]));
    let bytes = flate2::read::GzDecoder::new(fs::File::open(packed).unwrap());
    let bytes = Vec::from_iter(std::io::Read::bytes(std::io::BufReader::new(bytes)).flatten());
    let text = String::from_utf8_lossy(&bytes);
    assert!(text.contains("app --api-token=") && !text.contains("=abc"));

    fs::rename(
        run.path().join("profile.1.0.0"),
        run.path().join("dump.1.0.0"),
    )
    .unwrap();
    tauprof(&run, "pack dump -o dump.ppk");
    assert_eq!(json(&run, "report --format json dump.ppk")["partial"], true);
}

#[test]
fn a_packed_run_that_lacks_a_rank_says_so() {
    let rows = [(ROOT, 1, 5.0, 6.0), ("MPI_Init()", 1, 1.0, 1.0)];
    let run = folder_of(&[with(profile(0, &rows), &[(keys::RANKS, "2")])]);
    tauprof(&run, "pack -o run.ppk");
    assert_has(&tauprof(&run, "report run.ppk"), "no profile of rank 1");
    let (status, _, err) = outcome(&mut command(
        &run,
        "diff . run.ppk --fail-above 10 --rank 0",
    ));
    assert_eq!(status, 0, "{err}");
    fs::copy(run.path().join("run.ppk"), run.path().join("new.ppk")).unwrap();
    let (status, _, err) = outcome(&mut command(&run, "diff run.ppk new.ppk --fail-above 10"));
    assert_eq!(status, 2);
    assert_has(&err, "only 1 of its 2 ranks");
}

#[test]
fn packed_profiles_and_merged_traces_are_not_written_over() {
    let run = folder_of(&[profile(0, &[(ROOT, 1, 5.0, 5.0)])]);
    fs::create_dir(run.path().join("sent")).unwrap();
    for _again in 0..2 {
        tauprof(&run, "pack -o sent/run.ppk");
    }
    for arguments in [
        "html sent/run.ppk -o sent/run.ppk",
        "export --format csv -o sent/run.ppk",
        "pack sent/run.ppk -o ./sent/run.ppk",
        "pack sent -o sent/run.ppk",
        "html -o app.trc",
        "html -o app.edf",
    ] {
        assert_refused(&run, arguments, "is not written over");
    }
}

/// A thread that is in the root for 1 ms from `start`, and in `solve` for `solve` µs of that.
fn records(node: i32, run: &str, start: u64, solve: u64) -> Vec<[u8; BYTES]> {
    let (mut records, id) = (Vec::new(), ThreadId::default());
    let mut encoder = Encoder::new(&mut records, ThreadId { node, ..id });
    encoder.begin(run.parse().unwrap(), start);
    encoder.enter(1, start);
    encoder.enter(2, start + 100);
    encoder.value(3, 0.5, start + 100);
    encoder.exit(2, start + 100 + solve);
    encoder.exit(1, start + 1000);
    encoder.end(Ending::Complete, start + 1000);
    records
}

fn defined(run: &str) -> String {
    let mut text = definitions::count_line(3);
    definitions::write_preamble(&mut text, run.parse().unwrap());
    definitions::write_timer(&mut text, 1, ROOT, "TAU_USER");
    definitions::write_timer(&mut text, 2, "solve", "TAU_USER");
    definitions::write_event(&mut text, 3, "Residual");
    text
}

#[test]
fn a_merged_trace_is_read_by_thread_in_either_byte_order() {
    const RUN: &str = "00000000000a";
    let ranks = [records(0, RUN, 5000, 200), records(1, RUN, 5050, 600)];
    let mut merged = Vec::from_iter(ranks.iter().flatten().map(Record::from_bytes));
    merged.sort_by_key(|record| record.time);
    // `tau_merge` gives new numbers to the tracer's own records too.
    let renumbered = |id: i32| id % 59_900 + 1;
    merged.iter_mut().for_each(|it| it.id = renumbered(it.id));
    let lines = defined(RUN);
    let lines = (lines.lines().enumerate()).filter(|line| !line.1.starts_with('#'));
    let lines = lines.map(|(number, line)| match line.split_once(' ') {
        Some((id, rest)) if number > 0 => format!("{} {rest}\n", renumbered(id.parse().unwrap())),
        _ => format!("{line}\n"),
    });
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("tau.edf"), String::from_iter(lines)).unwrap();
    for (order, path) in [
        (std::convert::identity as fn(_) -> _, ""),
        (Record::swap_bytes, "tau.trc"),
    ] {
        let bytes = merged.iter().flat_map(|&record| order(record).to_bytes());
        fs::write(folder.path().join("tau.trc"), Vec::from_iter(bytes)).unwrap();
        let report = json(&folder, &format!("report --format json {path}"));
        assert_eq!(
            fields(
                &report["timers"],
                &["name", "exclusive", "exclusive_min_thread"]
            ),
            json!([[ROOT, 1200.0, "1.0.0"], ["solve", 800.0, "0.0.0"]])
        );
        assert_eq!(
            fields(&report["events"], &["count", "mean"]),
            json!([[2, 0.5]])
        );
        assert_eq!(report["notices"], json!([]));
    }
    fs::remove_file(folder.path().join("tau.edf")).unwrap();
    assert_refused(&folder, "report tau.trc", "needs the tau.edf");
}

#[test]
fn of_a_killed_runs_trace_and_another_the_later_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let put = |prefix: &str, run: &str, start, solve| {
        let file = |name| folder.path().join([prefix, name].concat());
        fs::write(file("events.0.edf"), defined(run)).unwrap();
        let records = records(0, run, start, solve);
        fs::write(file("tautrace.0.0.0.trc"), records.as_flattened()).unwrap();
    };
    put("", "00000000000a", 5000, 200);
    for (start, solve) in [(9000, 300.0), (1000, 200.0)] {
        put("pending_77_", "00000000000b", start, 300);
        assert_eq!(timers(&folder, "", &["exclusive"])[1], json!([solve]));
    }
}

#[test]
fn a_child_that_has_ended_is_no_dump() {
    for (answer, is_partial) in [("yes", false), ("no", true)] {
        let child = profile(0, &[(ROOT, 1, 5.0, 5.0)]);
        let folder = folder_of(&[with(child, &[("TAU Profile Final", answer)])]);
        let file = |name| folder.path().join(name);
        fs::rename(file("profile.0.0.0"), file("child_77.0.0.0")).unwrap();
        let report = json(&folder, "report --format json child_77");
        assert_eq!(report["partial"], is_partial);
        assert_eq!(report["notices"] != json!([]), is_partial);
    }
}

#[test]
fn latin_1_names_stay_apart_and_xml_may_end_its_lines_in_cr() {
    let folder = tempfile::tempdir().unwrap();
    let text = b"2 templated_functions\n# Name Calls Subrs Excl Incl ProfileCalls\n\
        \"caf\xe9\" 1 0 9 9 0\n\"caf\xe8\" 1 0 4 4 0\n0 aggregates\n";
    let xml = b"<profile_xml>\r<thread id=\"a\" node=\"0\" context=\"0\" thread=\"0\"/>\r\
        <definitions thread=\"a\">\r<metric id=\"0\"><name>TIME</name></metric>\r\
        <event id=\"0\"><name>caf\xe9</name></event>\r<event id=\"1\"><name>caf\xe8</name></event>\r\
        </definitions>\r<profile thread=\"a\">\r<interval_data metrics=\"0\">\r0 1 0 9 9\r1 1 0 4 4\r\
        </interval_data>\r</profile>\r</profile_xml>\r";
    for (name, bytes) in [("profile.0.0.0", &text[..]), ("run.xml", xml)] {
        fs::write(folder.path().join(name), bytes).unwrap();
        assert_eq!(
            timers(&folder, name, &["name", "exclusive"]),
            json!([["café", 9.0], ["cafè", 4.0]])
        );
    }
}

#[test]
fn an_archive_or_a_program_is_named_as_one() {
    let folder = folder_of(&[profile(0, &[(ROOT, 1, 5.0, 5.0)])]);
    let mut tar = std::process::Command::new("tar");
    let tar = tar.args(["czf", "run.tgz", "profile.0.0.0"]);
    assert!(tar.current_dir(&folder).status().unwrap().success());
    assert_refused(
        &folder,
        "report run.tgz",
        "this is a tar archive; unpack it first",
    );
    assert_refused(&folder, "report /bin/sh", "this is a program");
}
