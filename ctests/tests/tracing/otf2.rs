//! The OTF2 archive, as the format's own `otf2-print` reads it.

use std::fs;
use std::path::Path;
use std::process::Command;

use tau_format::ThreadId;
use tau_format::runs::RunId;
use tau_format::trace::{Encoder, Ending, definitions};

use super::perfetto::write_four_threads;
use super::tauprof;
use crate::harness::{Mpi, have, scratch_folder, stage};

fn export(folder: &Path, options: &str) {
    let arguments = format!("export --format otf2 -o archive {options}");
    let (status, _, warnings) = tauprof(folder, arguments.trim());
    assert_eq!((status, &*warnings), (0, ""));
}

/// Its records, without spare blanks or the numbers of definitions. Any warning fails the test.
fn printed(folder: &Path, options: &str) -> Vec<String> {
    let mut command = Command::new("otf2-print");
    command.arg("-Werror").args(options.split_whitespace());
    let output = command.arg(folder.join("archive/traces.otf2")).output();
    let output = output.unwrap();
    let [text, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success() && errors.is_empty(), "{errors}");
    assert!(
        !text.contains("INVALID") && !text.contains("UNKNOWN  "),
        "{text}"
    );
    let tidied = |line: &str| {
        let words = line
            .split_whitespace()
            .map(|word| match word.strip_prefix('<') {
                Some(number) => number.split_once('>').map_or(word, |it| it.1).into(),
                None => format!(" {word}"),
            });
        words.collect::<String>().trim().to_owned()
    };
    let records = text.lines().skip_while(|line| !line.starts_with("-----"));
    records.skip(1).map(tidied).collect()
}

#[track_caller]
fn assert_has(records: &[String], fragments: &[&str]) {
    let is_it = |record: &String| fragments.iter().all(|it| record.contains(it));
    assert!(records.iter().any(is_it), "{fragments:?}: {records:#?}");
}

#[test]
fn messages_requests_and_collectives_name_the_right_ranks() {
    for mpi in Mpi::each().filter(|_| have("otf2-print")) {
        let job = mpi.case("tracing/otf2.c", "kinds", 4);
        job.env("TAU_TRACE", "1").check(|run| {
            let folder = &run.path(".");
            export(folder, "");
            let (mut call, mut records) = (String::new(), Vec::new());
            for record in printed(folder, "--location 3") {
                let words = Vec::from_iter(record.splitn(4, ' '));
                match words[0] {
                    "ENTER" => call = words[3].split('"').nth(1).unwrap().into(),
                    "LEAVE" | "METRIC" => {}
                    kind => records.push(format!("{call}: {kind} {}", words.get(3).unwrap_or(&""))),
                }
            }
            let expected = [
                "MPI_Bcast: MPI_COLLECTIVE_BEGIN",
                "MPI_Bcast: MPI_COLLECTIVE_END|BCAST|\"communicator |Root: 1 |Sent: 0, Received: 8",
                "MPI_Gather: MPI_COLLECTIVE_BEGIN",
                "MPI_Gather: MPI_COLLECTIVE_END|GATHER|WORLD|Root: 3 |Sent: 4, Received: 16",
                "MPI_Irecv: MPI_IRECV_REQUEST",
                "MPI_Isend: MPI_ISEND Receiver: 1 |\"communicator |Tag: 5, Length: 12",
                "MPI_Wait: MPI_ISEND_COMPLETE",
                "MPI_Wait: MPI_IRECV Sender: 1 |\"communicator |Tag: 5, Length: 12",
                "MPI_Iallreduce: NON_BLOCKING_COLLECTIVE_REQUEST",
                "MPI_Wait: NON_BLOCKING_COLLECTIVE_COMPLETE|ALLREDUCE|Sent: 16, Received: 16",
                "MPI_Irecv: MPI_IRECV_REQUEST",
                "MPI_Wait: MPI_REQUEST_CANCELLED",
                "MPI_Send: MPI_SEND Receiver: 0 |WORLD|Tag: 7, Length: 4",
                "MPI_Barrier: MPI_COLLECTIVE_BEGIN",
                "MPI_Barrier: MPI_COLLECTIVE_END|BARRIER|Root: NONE, Sent: 0, Received: 0",
            ];
            assert_eq!(records.len(), expected.len(), "{records:#?}");
            for (record, expected) in records.chunks(1).zip(expected) {
                assert_has(record, &Vec::from_iter(expected.split('|')));
            }
            let request = |place: usize| records[place].split_once("Request: ").unwrap().1;
            assert_eq!([4, 5, 8, 10].map(request), [7, 6, 9, 11].map(request));
            assert_ne!(request(4), request(5));
            let defined = printed(folder, "--show-global-defs");
            assert_has(&defined, &["COMM_GROUP", "2 Members: 3 (", "), 1 ("]);
            assert_has(&defined, &["COMM_GROUP", "2 Members: 2 (", "), 0 ("]);
            assert_has(
                &defined,
                &["\"MPI_Bcast\"", "COLL_ONE2ALL", "File: \"MPI\""],
            );
            let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
            assert_has(&defined, &["LOCATION_GROUP", "\"rank 3\"", host.trim()]);
            assert_has(&printed(folder, ""), &["MPI_RECV 0", "Sender: 3 "]);
        });
    }
}

#[test]
fn a_window_of_some_threads_keeps_their_times_values_and_waits() {
    if !have("otf2-print") {
        return;
    }
    let folder = scratch_folder();
    write_four_threads(folder.path());
    export(folder.path(), "");
    let all = printed(folder.path(), "");
    assert_has(&all, &["ENTER 1 10 Region: \"é \"quick\" \\"]);
    assert_has(&all, &["MPI_SEND 3 10 Receiver: 0 ", "Tag: 1, Length: 8"]);
    export(folder.path(), "--rank 1 --thread 1 --from 25us --to 45us");
    let expected = [
        "ENTER 0 25 Region: \"main\"",
        "ENTER 0 25 Region: \"(waiting to write the trace)\"",
        "LEAVE 0 30 Region: \"(waiting to write the trace)\"",
        "ENTER 0 40 Region: \"MPI_Bcast\"",
        "MPI_COLLECTIVE_BEGIN 0 40",
        "METRIC 0 45 Metric: 0, 1 Value: (\"size\"; DOUBLE; 2.5)",
        "MPI_COLLECTIVE_END 0 45 Operation: BCAST, Communicator: \"MPI_COMM_WORLD\", \
         Root: 0 (\"thread 1\"), Sent: 0, Received: 0",
        "LEAVE 0 45 Region: \"MPI_Bcast\"",
        "LEAVE 0 45 Region: \"main\"",
    ];
    assert_eq!(printed(folder.path(), ""), expected);
    let files = fs::read_dir(folder.path().join("archive/traces")).unwrap();
    assert_eq!(files.count(), 2);
}

/// Call `n` is of timer `n % timers`, and lasts from `3n` to `3n + 1`.
fn write_many_calls(folder: &Path, [calls, timers]: [u64; 2], name: impl Fn(u64) -> String) {
    let run = RunId::from_bits(7);
    let (mut text, mut records) = (definitions::count_line(timers as usize), Vec::new());
    definitions::write_preamble(&mut text, run);
    for timer in 0..timers {
        definitions::write_timer(&mut text, timer as i32 + 1, &name(timer), "TAU_USER");
    }
    let mut encoder = Encoder::new(&mut records, ThreadId::default());
    encoder.begin(run, START);
    for call in 0..calls {
        encoder.enter((call % timers) as i32 + 1, START + 3 * call);
        encoder.exit((call % timers) as i32 + 1, START + 3 * call + 1);
    }
    encoder.end(Ending::Complete, START + 3 * calls);
    fs::write(folder.join("tautrace.0.0.0.trc"), records.as_flattened()).unwrap();
    fs::write(folder.join("events.0.edf"), text).unwrap();
}

const START: u64 = 1_800_000_000_000_000;

#[test]
fn a_call_takes_at_most_25_bytes_and_40_in_protobuf_and_none_is_lost_between_chunks() {
    const CALLS: u64 = 40_000;
    /// OTF2 takes a byte more for the number of any further one.
    const TIMERS: u64 = 256;
    let folder = scratch_folder();
    let name = |timer| format!("f{timer} [{{a.c}} {{7,1}}-{{9,1}}]");
    write_many_calls(folder.path(), [CALLS, TIMERS], name);
    export(folder.path(), "");
    tauprof(folder.path(), "export --format perfetto -o calls.pftrace");
    let bytes = |file| fs::metadata(folder.path().join(file)).unwrap().len();
    assert!(bytes("archive/traces/0.evt") + bytes("archive/traces.def") <= 25 * CALLS);
    assert!(bytes("calls.pftrace") <= 40 * CALLS);
    if !have("otf2-print") {
        return;
    }
    let expected = (0..CALLS).flat_map(|call| {
        [("ENTER", 3 * call), ("LEAVE", 3 * call + 1)]
            .map(|(kind, time)| format!("{kind} 0 {time} Region: \"f{}\"", call % TIMERS))
    });
    assert!(expected.eq(printed(folder.path(), "")));
    let defined = printed(folder.path(), "--show-global-defs");
    assert_has(&defined, &["\"f255\"", "File: \"a.c\", Begin: 7, End: 9"]);
    assert_has(&defined, &["LOCATION 0", "Events: 80000"]);
}

#[test]
fn long_names_fill_several_chunks_of_definitions() {
    let (folder, name) = (scratch_folder(), |timer| format!("{timer:x<5000}"));
    write_many_calls(folder.path(), [1000, 1000], name);
    export(folder.path(), "");
    if have("otf2-print") {
        let last = printed(folder.path(), "").pop().unwrap();
        assert_eq!(last, format!("LEAVE 0 2998 Region: \"{}\"", name(999)));
    }
}

/// Each file below it, with its content.
fn contents(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let entries = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    let mut all = Vec::from_iter(entries.flat_map(|path| match path.is_dir() {
        true => contents(&path),
        false => vec![(path.display().to_string(), fs::read(path).unwrap())],
    }));
    all.sort();
    all
}

#[test]
fn only_an_earlier_export_is_replaced() {
    for (is_after_export, file) in [
        (false, "traces"),
        (false, "traces/0.evt"),
        (false, "traces.def"),
        (true, "traces.otf2"),
        (true, "traces/notes.txt"),
    ] {
        let folder = scratch_folder();
        write_four_threads(folder.path());
        if is_after_export {
            export(folder.path(), "");
        }
        let path = folder.path().join("archive").join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "mine").unwrap();
        let before = contents(folder.path());
        let (status, _, message) = tauprof(folder.path(), "export --format otf2 -o archive");
        assert!(
            status == 2 && message.contains("is not written over"),
            "{message}"
        );
        assert_eq!(contents(folder.path()), before);
    }
    let folder = scratch_folder();
    write_four_threads(folder.path());
    let before = contents(folder.path());
    for name in [".", "traces.otf2"] {
        let (status, ..) = tauprof(folder.path(), &format!("export --format otf2 -o {name}"));
        let after = contents(folder.path());
        assert_eq!((status, after.len()), (0, before.len() + 2 + 2 * 4));
        assert!(before.iter().all(|file| after.contains(file)));
    }
    let (status, _, message) = tauprof(folder.path(), "export --format otf2");
    assert!(status == 2 && message.contains("-o"), "{message}");
}

#[test]
fn an_export_that_cannot_be_written_leaves_the_earlier_one() {
    let folder = scratch_folder();
    write_many_calls(folder.path(), [20_000, 1], |timer| format!("f{timer}"));
    export(folder.path(), "--to 1ms");
    let before = contents(folder.path());
    let script = "trap '' XFSZ; ulimit -f 200; exec \"$0\" export --format otf2 -o archive";
    let mut command = Command::new("sh");
    command
        .args(["-c", script])
        .arg(stage().join("bin/tauprof"));
    let output = command.current_dir(&folder).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(message.contains("traces.otf2: not written"), "{message}");
    assert_eq!(
        (output.status.code(), contents(folder.path())),
        (Some(2), before)
    );
}
