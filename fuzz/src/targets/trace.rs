//! A trace's steps pair up and never go back in time. They are the same in the other byte order,
//! without the quick path, and when written again. An input is the definitions and the records.

use std::sync::Arc;

use tau_format::runs::RunId;
use tau_format::trace::definitions::{self, Definitions, Kind};
use tau_format::trace::record::{self, BYTES, Record};
use tau_format::trace::{
    self, Collective, Encoder, Ending, Flaws, Message, Reader, Request, Source, Step, Volume, What,
};
use tau_format::{ReadError, ThreadId, names};

use super::profiles::check_refusal;
use super::{fixture, halves, joined};
use crate::scratch;

const RECORDS: &str = "tautrace.0.0.0.trc";

pub fn seeds() -> Vec<Vec<u8>> {
    let (run, mut text) = (RunId::from_bits(7), definitions::count_line(3));
    definitions::write_preamble(&mut text, run);
    definitions::write_timer(&mut text, 1, "say \"a\"", "TAU_USER|TAU_IO");
    definitions::write_event(&mut text, 2, "a | b");
    definitions::write_site(&mut text, 3, "[CALLSITE] f [@] [g] [{a.c} {1}]");
    text += "#+ 1 0 5 0 9 9 1\n# Host h\n";
    let steps = [
        What::Enter(0),
        What::Site(2),
        What::Value(1, 0.5),
        What::Send(Message::unpack(-1).with_extras([2, 4])),
        What::Volume(Volume::unpack([2, 4])),
        What::Collective(Collective::unpack([2, 4])),
        What::Request(Request::unpack(8)),
        What::Enter(0),
        What::Exit(0),
        What::Wait(5),
        What::Exit(0),
    ];
    let steps = Vec::from_iter((1..).zip(steps).map(|(at, what)| Step {
        time: at * 10,
        what,
    }));
    let [old_text, old_records] =
        ["events.0.edf", RECORDS].map(|name| fixture(&format!("ctests/tests/tracing/v1/{name}")));
    vec![joined(text, encoded(&steps)), joined(old_text, old_records)]
}

/// A definition's number is its place plus one.
fn encoded(steps: &[Step]) -> Vec<u8> {
    let (mut records, id) = (Vec::new(), definitions::id_after);
    let mut out = Encoder::new(&mut records, ThreadId::default());
    out.begin(RunId::from_bits(7), 0);
    for &Step { time, what } in steps {
        match what {
            What::Enter(place) => out.enter(id(place), time),
            What::Exit(place) => out.exit(id(place), time),
            What::Value(place, value) => out.value(id(place), value, time),
            What::Site(place) => out.site(id(place), time),
            What::Send(message) => out.send(message, time),
            What::Receive(message) => out.receive(message, time),
            What::Collective(collective) => out.collective(collective, time),
            What::Volume(volume) => out.volume(volume, time),
            What::Request(request) => out.request(request, time),
            What::Wait(length) => {
                out.enter(record::FLUSH, time);
                out.exit(record::FLUSH, time + length);
            }
            What::Metadata(_) => unreachable!("only TAU writes those"),
        }
    }
    out.end(Ending::Complete, 0);
    records.concat()
}

fn read(source: &Source, defined: &Arc<Definitions>) -> Result<(Vec<Step>, Flaws), ReadError> {
    let (mut reader, mut steps) = (Reader::new(source, defined.clone()), Vec::new());
    let (mut open, mut time) = (Vec::new(), 0);
    while let Some(step) = reader.next_step().inspect_err(check_refusal)? {
        assert!(
            std::mem::replace(&mut time, step.time) <= step.time,
            "{step:?}"
        );
        let has_kind = |place: usize, kind| assert_eq!(defined.all[place].kind, kind);
        match step.what {
            What::Enter(place) => {
                has_kind(place, Kind::Timer);
                open.push(place);
            }
            What::Exit(place) => assert_eq!(open.pop(), Some(place)),
            What::Value(place, _) | What::Metadata(place) => has_kind(place, Kind::Event),
            What::Site(place) => has_kind(place, Kind::Site),
            _ => {}
        }
        steps.push(step);
    }
    assert_eq!(open, [0; 0]);
    Reader::end(source, defined.clone())?;
    Ok((steps, reader.flaws()))
}

fn read_thread(bytes: &[u8], defined: &Arc<Definitions>) -> Option<(Vec<Step>, Flaws)> {
    let sources = trace::discover(&scratch::put(RECORDS, bytes)).unwrap();
    read(&sources[0], defined).ok()
}

/// A record that follows one which says nothing takes the general path.
fn without_quick_path(records: &[Record]) -> Vec<u8> {
    let mut bytes = Vec::from_iter(records.first().map(|first| first.to_bytes()));
    for pair in records.windows(2) {
        let belongs_to_last = [pair[1].id, record::EXTRA, record::FLUSH].contains(&pair[0].id);
        if pair[1].id < record::INIT && !belongs_to_last {
            let id = record::WALL_CLOCK;
            bytes.push(Record { id, ..pair[1] }.to_bytes());
        }
        bytes.push(pair[1].to_bytes());
    }
    bytes.concat()
}

fn check_round_trip(mut steps: Vec<Step>, defined: &Definitions) {
    let mut text = definitions::count_line(defined.all.len());
    let fit = |name: &str| names::event(name.as_bytes()).trim_end().to_owned();
    for (id, it) in (1..).zip(&defined.all) {
        let (name, groups) = (fit(&it.name), names::groups(it.groups.as_bytes()));
        match it.kind {
            Kind::Timer => definitions::write_timer(&mut text, id, &name, &groups),
            Kind::Event | Kind::Other => definitions::write_event(&mut text, id, &name),
            Kind::Site => definitions::write_site(&mut text, id, &format!("[CALLSITE] f{name}")),
        }
    }
    let again = Arc::new(Definitions::read(&scratch::put("again.edf", text)).unwrap());
    assert_eq!(again.all.len(), defined.all.len());
    for (written, read) in defined.all.iter().zip(&again.all) {
        assert!(
            read.name.ends_with(&fit(&written.name)),
            "{written:?} {read:?}"
        );
    }
    steps.retain(|step| !matches!(step.what, What::Metadata(_)));
    assert_eq!(read_thread(&encoded(&steps), &again).unwrap().0, steps);
}

pub fn check(input: &[u8]) -> bool {
    let (text, bytes) = halves(input);
    let defined = Definitions::read(&scratch::put("tau.edf", text)).inspect_err(check_refusal);
    let Ok(defined) = defined.map(Arc::new) else {
        return false;
    };
    for source in trace::discover(&scratch::put("tau.trc", bytes)).unwrap_or_default() {
        _ = read(&source, &defined);
    }
    let found = read_thread(bytes, &defined);
    let records = Vec::from_iter(bytes.as_chunks::<BYTES>().0.iter().map(Record::from_bytes));
    let swapped = Vec::from_iter(records.iter().flat_map(|it| it.swap_bytes().to_bytes()));
    assert_eq!(read_thread(&swapped, &defined), found);
    if records
        .first()
        .is_some_and(|first| first.id == record::INIT)
    {
        assert_eq!(read_thread(&without_quick_path(&records), &defined), found);
    }
    (found.map(|(steps, _)| check_round_trip(steps, &defined))).is_some()
}
