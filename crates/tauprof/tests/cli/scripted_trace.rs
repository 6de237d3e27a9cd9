//! Traces that are written from a script for each thread, with times in microseconds.
//!
//! A script's steps are separated by `;`. `+solve 5` and `-solve 9` start and stop a timer, `stall 5-9`
//! is a wait for the disk, and `Recv 5-9` is a call of `MPI_Recv`, with any of these after it:
//!
//! | Word | Record |
//! |---|---|
//! | `>1`, `<1`, `<1:7`, `<1:7:3` | a message to or from rank 1; with tag 7; on communicator 3 |
//! | `*4`, `*4:1`, `*2:1:3:1` | a collective operation of 4 ranks; with root 1; on communicator 3, led by rank 1 |
//! | `s7`, `r7`, `c7`, `f7` | request 7 starts a send, a receive or a collective operation, or is finished |
//! | `@88` | the call comes from that line |

use std::fs;
use std::path::Path;

use tau_format::ThreadId;
use tau_format::names::mpi;
use tau_format::runs::RunId;
use tau_format::trace::record::{self, Record};
use tau_format::trace::{self, Collective, Encoder, Ending, Message, Request, Stage, definitions};
use tempfile::TempDir;

use crate::run::ROOT;

pub const EPOCH: u64 = 1_700_000_000_000_000;
pub const RUN: &str = "00000000002a";

/// Each script is a rank's, and has its threads' separated by `|`.
pub fn traced(ranks: &[impl AsRef<str>]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (node, script) in (0..).zip(ranks) {
        write_rank(folder.path(), node, script.as_ref());
    }
    folder
}

fn write_rank(folder: &Path, node: i32, threads: &str) {
    let (run, mut names): (RunId, _) = (RUN.parse().unwrap(), Vec::new());
    for (thread, script) in (0..).zip(threads.split('|')) {
        let id = ThreadId {
            node,
            context: 0,
            thread,
        };
        let (mut records, mut end) = (Vec::new(), EPOCH);
        let mut out = Encoder::new(&mut records, id);
        let root = id_of(&mut names, ROOT.into());
        out.begin(run, EPOCH);
        out.enter(root, EPOCH);
        for step in script.split(';').filter(|step| !step.trim().is_empty()) {
            end = write_step(&mut records, id, &mut names, step);
        }
        let mut out = Encoder::new(&mut records, id);
        out.exit(root, end);
        out.end(Ending::Complete, end);
        fs::write(folder.join(trace::records_name(id)), records.concat()).unwrap();
    }
    let mut text = definitions::count_line(names.len());
    definitions::write_preamble(&mut text, run);
    for (id, name) in (1..).zip(&names) {
        match name {
            _ if name.starts_with('[') => definitions::write_site(&mut text, id, name),
            _ if name.starts_with("MPI_") => definitions::write_timer(&mut text, id, name, "MPI"),
            _ => definitions::write_timer(&mut text, id, name, "TAU_USER"),
        }
    }
    fs::write(folder.join(trace::definitions_name(node, 0)), text).unwrap();
}

fn id_of(names: &mut Vec<String>, name: String) -> i32 {
    let place = names.iter().position(|known| *known == name);
    definitions::id_after(place.unwrap_or_else(|| {
        names.push(name);
        names.len() - 1
    }))
}

/// Returns its end.
fn write_step(
    records: &mut Vec<[u8; record::BYTES]>,
    id: ThreadId,
    names: &mut Vec<String>,
    step: &str,
) -> u64 {
    let mut words = step.split_whitespace();
    let (name, times) = (words.next().unwrap(), words.next().unwrap());
    let (enter, exit) = times.split_once('-').unwrap_or((times, times));
    let [enter, exit] = [enter, exit].map(|time| EPOCH + time.parse::<u64>().unwrap());
    if name == "stall" {
        let last = Record::from_bytes(records.last().unwrap());
        let edges = [(record::ENTRY, enter), (record::EXIT, exit)];
        records.extend(edges.map(|(parameter, time)| {
            Record {
                id: record::FLUSH,
                parameter,
                time,
                ..last
            }
            .to_bytes()
        }));
        return exit;
    }
    let out = &mut Encoder::new(records, id);
    match name.split_at(1) {
        ("+", timer) => out.enter(id_of(names, timer.into()), enter),
        ("-", timer) => out.exit(id_of(names, timer.into()), exit),
        _ => {
            let call = format!("MPI_{name}()");
            out.enter(id_of(names, call.clone()), enter);
            words.for_each(|word| write_record(out, names, &call, word, [enter, exit]));
            out.exit(id_of(names, call), exit);
        }
    }
    exit
}

fn write_record(out: &mut Encoder, names: &mut Vec<String>, call: &str, word: &str, at: [u64; 2]) {
    let (mark, numbers) = word.split_at(1);
    let numbers = Vec::from_iter(numbers.split(':').map(|it| it.parse::<u32>().ok()));
    let number = |place: usize| numbers.get(place).copied().flatten();
    let [first, second, third, fourth] = [0, 1, 2, 3].map(|place| number(place).unwrap_or(0));
    let message = Message {
        peer: first as i32,
        tag: second as i32,
        communicator: third,
        bytes: 8,
    };
    let request = |stage| Request {
        stage,
        handle: first.into(),
    };
    let collective = Collective {
        communicator: third,
        leader: fourth,
        ranks: first,
        root: number(1),
    };
    let frame = mpi::Frame {
        function: "step",
        file: "/src/heat.c",
        line: first,
    };
    match mark {
        ">" => out.send(message, at[0]),
        "<" => out.receive(message, at[1]),
        "*" => out.collective(collective, at[1]),
        "s" => out.request(request(Stage::Send), at[0]),
        "r" => out.request(request(Stage::Receive), at[0]),
        "c" => out.request(request(Stage::Collective), at[0]),
        "f" => out.request(request(Stage::Finished), at[1]),
        "@" => out.site(id_of(names, mpi::site(call, &frame.spelt())), at[0]),
        _ => panic!("no such record: {word}"),
    }
}

/// Takes out of the files what TAU does not write.
pub fn as_taus(folder: TempDir) -> TempDir {
    for path in fs::read_dir(&folder).unwrap().map(|it| it.unwrap().path()) {
        let bytes = fs::read(&path).unwrap();
        let kept = if path.extension().unwrap() == "edf" {
            let text = String::from_utf8(bytes).unwrap();
            let is_ours = |line: &&str| line.starts_with("601") || line.starts_with("# TAU");
            String::from_iter(text.split_inclusive('\n').filter(|line| !is_ours(line))).into()
        } else {
            use trace::record::{COLLECTIVE, EXTRA, REQUEST};
            let is_taus =
                |it: &&_| ![EXTRA, COLLECTIVE, REQUEST].contains(&Record::from_bytes(it).id);
            Vec::from_iter(
                bytes
                    .as_chunks()
                    .0
                    .iter()
                    .filter(is_taus)
                    .flatten()
                    .copied(),
            )
        };
        fs::write(path, kept).unwrap();
    }
    folder
}
