//! Traces: ours, TAU's, merged and damaged ones are found, and read as steps that pair up.

#![cfg(feature = "read")]

pub mod profiles;

use std::path::Path;
use std::sync::Arc;

use profiles::put;
use tau_format::ThreadId;
use tau_format::runs::RunId;
use tau_format::trace::definitions::{self, Definitions, Kind};
use tau_format::trace::record::{self, ENTRY, EXIT, FLUSH, Record};
use tau_format::trace::{self, Encoder, Ending, Flaws, Reader, Source, What};
use tempfile::tempdir;

use What::*;

const TAUS_DEFINITIONS: &str = "5 dynamic_trace_events\n1 G 0 \"a \" EntryExit\n2 G 0 \"b \" EntryExit\n\
    3 TAUEVENT 0 \"e\" TriggerValue\n4 TAUEVENT 0 \"key | value\" TriggerValue\n\
    60001 TRACER 0 \"FLUSH\" EntryExit\n60000 TRACER 0 \"EV_INIT\" none\n";

/// Of one node: each record's number, parameter and time, after the first.
fn records(node: u16, rest: &[(i32, i64, u64)]) -> Vec<u8> {
    let first = (record::INIT, record::INIT_PARAMETER, 5 + u64::from(node));
    let record = |&(id, parameter, time)| Record {
        id,
        node,
        thread: 0,
        parameter,
        time,
    };
    let all = std::iter::once(&first).chain(rest).map(record);
    all.flat_map(Record::to_bytes).collect()
}

fn defined(source: &Source) -> Arc<Definitions> {
    Definitions::read(&source.definitions).unwrap().into()
}

fn steps(source: &Source) -> (Vec<(u64, What)>, Flaws) {
    let mut reader = Reader::new(source, defined(source));
    let steps = std::iter::from_fn(|| reader.next_step().unwrap());
    (steps.map(|it| (it.time, it.what)).collect(), reader.flaws())
}

fn as_taus(rest: &[(i32, i64, u64)]) -> (Vec<(u64, What)>, u64) {
    let folder = tempdir().unwrap();
    put(&folder, "events.0.edf", TAUS_DEFINITIONS);
    let path = put(&folder, "tautrace.0.0.0.trc", records(0, rest));
    let (steps, flaws) = steps(&trace::discover(&path).unwrap()[0]);
    (steps, flaws.unusable)
}

fn threads_in(folder: &Path) -> Vec<String> {
    let sources = trace::discover(folder).unwrap();
    sources.iter().map(|it| it.id.to_string()).collect()
}

#[test]
fn our_own_trace_comes_back_with_its_names_and_its_ending() {
    let (folder, run) = (tempdir().unwrap(), RunId::from_bits(7));
    let [plain, grouped, quoted, event] = [0, 1, 70_000, 3].map(definitions::id_after);
    assert_eq!([plain, quoted], [1, 81_001]);
    let mut text = definitions::count_line(4);
    definitions::write_preamble(&mut text, run);
    definitions::write_timer(&mut text, plain, "f [THROTTLED]", "A");
    definitions::write_timer(&mut text, grouped, "g", "A|B");
    definitions::write_timer(&mut text, quoted, "say \"h\"", "A");
    definitions::write_event(&mut text, event, "e");
    let mut bytes = Vec::new();
    let mut out = Encoder::new(&mut bytes, ThreadId::default());
    out.begin(run, 1);
    // More than are read at a time.
    for time in 1..1000 {
        out.enter(plain, time);
        out.exit(plain, time);
    }
    out.enter(quoted, 1000);
    out.value(event, 0.0, 1001);
    out.value(event, 0.5, 1002);
    out.exit(quoted, 1003);
    out.end(Ending::SizeLimit, 1004);
    put(&folder, "events.0.edf", text);
    put(&folder, "tautrace.0.0.0.trc", bytes.concat());

    let source = &trace::discover(folder.path()).unwrap()[0];
    let (steps, flaws) = steps(source);
    let defined = defined(source);
    let (first, ours) = (defined.all.len() - 4, &defined.all[defined.all.len() - 4..]);
    let rows = ours.iter().map(|it| (it.kind, &*it.name, &*it.groups));
    let expected = [
        (Kind::Timer, "f [THROTTLED]", "A"),
        (Kind::Timer, "g", "A|B"),
        (Kind::Timer, "say \"h\"", "A"),
        (Kind::Event, "e", "TAUEVENT"),
    ];
    assert_eq!(Vec::from_iter(rows), expected);
    assert_eq!(ours[0].as_row(true), ("f", "A".into()));
    assert_eq!(
        ours[0].as_row(false),
        ("f [THROTTLED]", "TAU_DISABLE".into())
    );
    let calls = (1..1000).flat_map(|time| [(time, Enter(first)), (time, Exit(first))]);
    let last = [
        Enter(first + 2),
        Value(first + 3, 0.0),
        Value(first + 3, 0.5),
        Exit(first + 2),
    ];
    assert_eq!(steps, Vec::from_iter(calls.chain((1000..).zip(last))));
    let ending = Some(Ending::SizeLimit);
    assert_eq!(
        flaws,
        Flaws {
            ending,
            unusable: 0
        }
    );
    assert_eq!(Reader::end(source, defined).unwrap(), (1004, ending));
}

#[test]
fn taus_values_stand_between_zeros_even_across_a_flush() {
    let flushed = [
        (3, 0, 10),
        (FLUSH, ENTRY, 10),
        (FLUSH, EXIT, 10),
        (3, 7, 10),
        (3, 0, 10),
    ];
    assert_eq!(as_taus(&flushed).0, [(10, Value(2, 7.0))]);
    let pair_and_lone_zero = [
        (4, 0, 10),
        (4, 1, 10),
        (4, 0, 10),
        (3, 0, 11),
        (1, ENTRY, 12),
    ];
    let expected = [
        (10, Metadata(3)),
        (11, Value(2, 0.0)),
        (12, Enter(0)),
        (12, Exit(0)),
    ];
    assert_eq!(as_taus(&pair_and_lone_zero).0, expected);
}

#[test]
fn exits_are_made_to_pair_up_and_time_never_falls() {
    let damaged = [
        (1, ENTRY, 10),
        (2, ENTRY, 9),
        (1, EXIT, 20),
        (2, EXIT, 21),
        (99, ENTRY, 22),
    ];
    let expected = vec![(10, Enter(0)), (10, Enter(1)), (20, Exit(1)), (20, Exit(0))];
    assert_eq!(as_taus(&damaged), (expected, 2));
}

#[test]
fn a_wait_begins_after_the_last_step() {
    let (begins, ends) = ((FLUSH, ENTRY, 10), (FLUSH, EXIT, 30));
    assert_eq!(as_taus(&[begins, ends, ends]).0, [(10, Wait(20))]);
    let expected = [(20, Enter(0)), (20, Wait(10)), (30, Exit(0))];
    assert_eq!(as_taus(&[begins, (1, ENTRY, 20), ends]).0, expected);
}

#[test]
fn a_merged_file_is_sorted_out_by_thread() {
    let folder = tempdir().unwrap();
    let of = |node| records(node, &[(1, ENTRY, 10), (3, 0, 11), (3, 4, 11), (3, 0, 11)]);
    let (first, second) = (of(0), of(2));
    let in_turns = (first
        .chunks(record::BYTES)
        .zip(second.chunks(record::BYTES)))
    .flat_map(|(first, second)| [first, second].concat());
    put(&folder, "tau.edf", TAUS_DEFINITIONS);
    put(&folder, "run.trc", Vec::from_iter(in_turns));
    assert_eq!(threads_in(folder.path()), ["0.0.0", "2.0.0"]);
    for (source, began) in trace::discover(folder.path()).unwrap().iter().zip([5, 7]) {
        assert_eq!(Reader::beginning(source).unwrap(), Some(began));
        assert_eq!(
            steps(source).0,
            [(10, Enter(0)), (11, Value(2, 4.0)), (11, Exit(0))]
        );
    }
}

#[test]
fn files_with_a_prefix_count_only_if_they_are_alone_or_of_a_later_run() {
    let folder = tempdir().unwrap();
    put(&folder, "pending_1_tautrace.3.0.0.trc", records(3, &[]));
    assert_eq!(threads_in(folder.path()), ["3.0.0"]);
    put(&folder, "tautrace.0.0.0.trc", records(0, &[(1, ENTRY, 7)]));
    assert_eq!(threads_in(folder.path()), ["3.0.0"]);
    put(&folder, "tautrace.1.0.0.trc", records(1, &[(1, ENTRY, 8)]));
    assert_eq!(threads_in(folder.path()), ["0.0.0", "1.0.0"]);
}
