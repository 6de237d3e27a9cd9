//! `tauprof` on traces whose times are known, on damaged ones, and on an earlier release's.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tau_format::ThreadId;
use tau_format::trace::record::{self, BYTES, Record};
use tau_format::trace::{Encoder, Ending, Message, definitions};

use super::recording::ORDER;
use super::{Thread, tauprof, timeline};
use crate::harness::{scratch_folder, suite_file};

const START: u64 = 1_800_000_000_000_000;

/// Rank 1 sends at 2 s, and rank 0 receives in the same microsecond.
fn write_two_ranks(folder: &Path) {
    let at = |seconds: u64| START + seconds * 1_000_000;
    let run = tau_format::runs::RunId::from_bits(7);
    let mut text = definitions::count_line(3);
    definitions::write_preamble(&mut text, run);
    definitions::write_timer(&mut text, 1, "main", "TAU_USER");
    definitions::write_timer(&mut text, 2, "</script>\"", "A|B");
    definitions::write_event(&mut text, 3, "size");
    for node in 0..2 {
        let mut records = Vec::new();
        let id = ThreadId {
            node,
            ..ThreadId::default()
        };
        let mut encoder = Encoder::new(&mut records, id);
        let message = Message {
            peer: 1 - node,
            tag: 9,
            communicator: 0,
            bytes: 1 << 40,
        };
        encoder.begin(run, at(node as u64));
        encoder.enter(1, at(node as u64));
        match node {
            0 => encoder.receive(message, at(2)),
            _ => encoder.send(message, at(2)),
        }
        encoder.enter(2, at(3));
        encoder.value(3, 2.5, at(4));
        encoder.exit(2, at(6));
        encoder.exit(1, at(8));
        encoder.end(Ending::Complete, at(8));
        let name = format!("tautrace.{id}.trc");
        fs::write(folder.join(name), records.as_flattened()).unwrap();
        fs::write(folder.join(format!("events.{node}.edf")), &text).unwrap();
    }
}

/// Each event as its `pid`, seconds, phase and name.
fn outline(events: &[Value]) -> Vec<String> {
    let line = |event: &Value| {
        let text = |key| event[key].as_str().unwrap_or("");
        let seconds = event["ts"].as_f64()? / 1e6;
        let line = format!("{} {seconds} {} {}", event["pid"], text("ph"), text("name"));
        Some(line.trim_end().to_owned())
    };
    events.iter().filter_map(line).collect()
}

#[test]
fn ranks_are_merged_by_time_and_a_send_comes_before_its_receive() {
    let folder = scratch_folder();
    write_two_ranks(folder.path());
    let (events, warnings) = timeline(folder.path(), "--to 2");
    let expected = [
        "1 0 B main",
        "2 1 B main",
        "2 2 B send",
        "2 2 E",
        "1 2 B receive",
        "1 2 E",
        "1 2 E",
        "2 2 E",
    ];
    assert_eq!(
        (outline(&events), &*warnings),
        (expected.map(Into::into).into(), "")
    );
    let ends: Vec<_> = events
        .iter()
        .filter(|event| event["cat"] == "message")
        .collect();
    assert!(ends[0]["bind_id"].is_string() && ends[0]["bind_id"] == ends[1]["bind_id"]);
    assert_eq!(ends[1]["args"]["bytes"], 1u64 << 40);
}

#[test]
fn a_window_cuts_the_timers_that_cross_it_and_keeps_the_whole_run_s_times() {
    let folder = scratch_folder();
    write_two_ranks(folder.path());
    let (events, warnings) = timeline(folder.path(), "--rank 1 --from 3500ms --to 7s");
    let expected = [
        "1 3.5 B main",
        "1 3.5 B </script>\"",
        "1 4 C size",
        "1 6 E",
        "1 7 E",
    ];
    assert_eq!(
        (outline(&events), &*warnings),
        (expected.map(Into::into).into(), "")
    );
    assert!(events.iter().any(|event| event["args"]["value"] == 2.5));
    assert!(events.iter().any(|event| event["args"]["name"] == "rank 1"));
    assert!(timeline(folder.path(), "--from 9").1.contains("nothing"));
    let backward = tauprof(folder.path(), "export --format chrome --from 2 --to 1");
    assert_eq!(backward.0, 2);
}

#[test]
fn a_file_cut_anywhere_gives_what_is_whole_and_a_warning() {
    let folder = scratch_folder();
    write_two_ranks(folder.path());
    let path = folder.path().join("tautrace.1.0.0.trc");
    let whole = fs::read(&path).unwrap();
    for length in (0..whole.len() - BYTES).step_by(17) {
        fs::write(&path, &whole[..length]).unwrap();
        let (events, warnings) = timeline(folder.path(), "");
        assert!(
            warnings.contains("1.0.0.trc is cut off"),
            "{length}: {warnings}"
        );
        let count = |phase| events.iter().filter(|event| event["ph"] == phase).count();
        assert_eq!(count("B"), count("E"));
        let values = events.iter().filter(|event| event["ph"] == "C");
        assert!(
            values
                .map(|event| &event["args"]["value"])
                .all(|value| value == 2.5)
        );
    }
    fs::write(&path, [7; 100]).unwrap();
    let (status, _, message) = tauprof(folder.path(), "report");
    assert!(status == 2 && message.contains("EV_INIT"), "{message}");
}

#[test]
fn traces_as_tau_writes_them_are_read_in_either_byte_order() {
    let definitions = "3 dynamic_trace_events\r\n# FunctionId Group Tag\r\n\
                       3 TAUEVENT 0 \"Hostname | n01\" TriggerValue\r\n\
                       1 TAU_USER 0 \"f \" EntryExit\r\n2 TAUEVENT 0 \"n\" TriggerValue\r\n";
    let steps = [
        (record::INIT, 3),
        (1, 1),
        (2, 0),
        (2, 40),
        (record::FLUSH, 1),
    ];
    let more = [(record::FLUSH, -1), (2, 0), (2, 0), (2, 0), (2, 0), (1, -1)];
    let all = (steps.iter().chain(&more)).chain(&[(3, 0), (3, 1), (3, 0), (record::CLOSE, 0)]);
    for order in [std::convert::identity, Record::swap_bytes] {
        let record = |&(id, parameter)| Record {
            id,
            parameter,
            time: START,
            ..Record::default()
        };
        let bytes: Vec<u8> = (all.clone().map(record).map(order))
            .flat_map(Record::to_bytes)
            .collect();
        let folder = scratch_folder();
        fs::write(folder.path().join("events.0.edf"), definitions).unwrap();
        fs::write(folder.path().join("tautrace.0.0.0.trc"), bytes).unwrap();
        let (events, warnings) = timeline(folder.path(), "");
        let expected = ["1 0 B f", "1 0 C n", "1 0 C n", "1 0 E"];
        assert_eq!(
            (outline(&events), &*warnings),
            (expected.map(Into::into).into(), "")
        );
        let values = events
            .iter()
            .filter_map(|event| event["args"]["value"].as_f64());
        assert_eq!(values.collect::<Vec<_>>(), [40.0, 0.0]);
        let metadata = tauprof(folder.path(), "report --view metadata --format csv").1;
        assert!(metadata.contains("Hostname,n01"), "{metadata}");
    }
}

#[test]
fn a_trace_in_format_1_opens_whole() {
    let thread = Thread::read(&suite_file("tracing/v1/tautrace.0.0.0.trc"));
    assert_eq!(thread.ending, Some(Ending::Complete));
    assert_eq!(thread.steps, ORDER);
}

/// The first release named a process's files so until it knew its node.
#[test]
fn the_pending_trace_of_a_killed_run_is_read_if_it_is_the_later() {
    for (start, expected) in [(START + 60_000_000, "killed"), (START - 60_000_000, "main")] {
        let folder = scratch_folder();
        write_two_ranks(folder.path());
        let run = tau_format::runs::RunId::from_bits(8);
        let (mut text, mut records) = (definitions::count_line(1), Vec::new());
        definitions::write_preamble(&mut text, run);
        definitions::write_timer(&mut text, 1, "killed", "TAU_USER");
        let mut encoder = Encoder::new(&mut records, ThreadId::default());
        encoder.begin(run, start);
        encoder.enter(1, start);
        encoder.exit(1, start + 10);
        let file = |name| folder.path().join(format!("pending_1_ab_{name}"));
        fs::write(file("tautrace.0.0.0.trc"), records.as_flattened()).unwrap();
        fs::write(file("events.0.edf"), text).unwrap();
        for command in ["report", "export --format chrome"] {
            let (status, out, warnings) = tauprof(folder.path(), command);
            let found = ["killed", "main"].into_iter().filter(|it| out.contains(it));
            let found = (status, Vec::from_iter(found));
            assert_eq!(found, (0, vec![expected]), "{command}: {warnings}");
        }
    }
}
